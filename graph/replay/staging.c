#include "graph/replay/staging.h"

void weir__copy_staged_slots(const weir__replay *replay, unsigned mode, weir__thread_pool *threads) {
    const weir__instance *instance = replay->instance;
    weir__copier copier;
    weir__copier_begin(&copier, threads);
    for (size_t i = 0; i < instance->graph->footprint.slot_count; i++) {
        const weir__access *location = &replay->locations[i];
        const weir__operand *operand = &instance->graph->footprint.operands[i];
        if (!location->resource || location->resource->kind != WEIR__HOST) continue;
        for (size_t a = 0; a < operand->access_count; a++) {
            const weir__access *access = &operand->accesses[a];
            if (!weir__is_copied(access, mode)) continue;
            weir__region staged = weir__access_region(access), plain = staged;
            staged.begin += instance->slots[i].staging->address;
            plain.begin += weir__address(location, NULL);
            if (mode == WEIR__READ)
                weir__copier_add(&copier, staged, plain);
            else
                weir__copier_add(&copier, plain, staged);
        }
    }
    weir__copier_flush(&copier);
}

void weir__expect_inputs(const weir__instance *instance) {
    enum { MAX_BYTES = 8 << 10 };
    const weir__footprint *footprint = &instance->graph->footprint;
    for (size_t i = 0, room = MAX_BYTES; i < footprint->slot_count; i++) {
        size_t bytes = footprint->operands[i].resource->bytes;
        if (!instance->slots[i].staging || !footprint->operands[i].bytes_read || bytes > room) continue;
        weir__expect_writes(weir__pointer(instance->slots[i].staging->address), bytes);
        room -= bytes;
    }
}
