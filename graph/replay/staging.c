#include "graph/replay/staging.h"

#include <string.h>

typedef struct {
    weir__thread_pool *threads;
    weir__copy_list list;
} copier;

static void flush(copier *copies) {
    weir__copy_list_run(&copies->list, copies->threads, UINT64_MAX);
    weir__copy_list_clear(&copies->list);
}

static void copy_rows(copier *copies, cu_address to, cu_address from, weir__region region) {
    for (uint64_t row = 0; row < region.rows; row++) {
        uint64_t offset = weir__region_row(region, row).begin;
        void *row_to = weir__pointer(to + offset), *row_from = weir__pointer(from + offset);
        if (!copies->threads) {
            memcpy(row_to, row_from, region.width);
            continue;
        }
        while (!weir__copy_list_add(&copies->list, row_to, row_from, region.width)) flush(copies);
    }
}

void weir__copy_staged_slots(const weir__replay *replay, unsigned mode, weir__thread_pool *threads) {
    const weir__instance *instance = replay->instance;
    copier copies;
    copies.threads = threads;
    weir__copy_list_clear(&copies.list);
    for (size_t i = 0; i < instance->graph->footprint.slot_count; i++) {
        const weir__access *location = &replay->locations[i];
        const weir__operand *operand = &instance->graph->footprint.operands[i];
        if (!location->resource || location->resource->kind != WEIR__HOST) continue;
        for (size_t a = 0; a < operand->access_count; a++) {
            const weir__access *access = &operand->accesses[a];
            if (!weir__is_copied(access, mode)) continue;
            cu_address staged = instance->slots[i].staging->address, plain = weir__address(location, NULL);
            if (mode == WEIR__READ)
                copy_rows(&copies, staged, plain, weir__access_region(access));
            else
                copy_rows(&copies, plain, staged, weir__access_region(access));
        }
    }
    if (threads) flush(&copies);
}
