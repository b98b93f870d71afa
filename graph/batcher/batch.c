/* One batch: copying its rows in, running it, and copying its rows out. */
#include "graph/batcher/batcher.h"

#include <string.h>

/* A piece takes some microseconds. A short copy counts as if it were longer, for the work around it. */
enum { PIECE_BYTES = 64 << 10, MIN_CHARGE = 512 };

typedef enum { GATHER, PAD, SCATTER } direction;

static bool has_time(weir__copy_budget *budget) {
    if (budget->bytes < PIECE_BYTES) return true;
    if (uv_hrtime() > budget->deadline) return false;
    budget->bytes = 0;
    return true;
}

/* Goes on with these rows of each slot. `plain` has the request's memory, and is not read for padding. */
static bool copy_rows(weir__tray *tray, direction way, char *const *plain, size_t first_row, size_t rows,
                      weir__copy_budget *budget) {
    const weir_batcher *batcher = tray->batcher;
    size_t first = way == SCATTER ? batcher->input_count : 0;
    size_t end = way == SCATTER ? batcher->slot_count : batcher->input_count;
    for (size_t slot; (slot = first + tray->slot) < end; tray->slot++, tray->byte = 0) {
        size_t row_bytes = batcher->slots[slot].row_bytes;
        char *pinned = weir__pointer(weir__buffer_address(tray->memory[slot]) + first_row * row_bytes);
        for (size_t bytes; (bytes = WEIR__MIN(rows * row_bytes - tray->byte, PIECE_BYTES));) {
            if (!has_time(budget)) return false;
            if (way == GATHER)
                memcpy(pinned + tray->byte, plain[slot] + tray->byte, bytes);
            else if (way == SCATTER)
                memcpy(plain[slot] + tray->byte, pinned + tray->byte, bytes);
            else
                memset(pinned + tray->byte, 0, bytes);
            tray->byte += bytes;
            budget->bytes += WEIR__MAX(bytes, MIN_CHARGE);
        }
    }
    tray->slot = 0;
    return true;
}

static size_t bucket_of(const weir__tray *tray) {
    size_t bucket = 0;
    while (tray->batcher->buckets[bucket] < tray->rows) bucket++;
    return bucket;
}

static size_t padding_rows(const weir__tray *tray) {
    return tray->batcher->buckets[bucket_of(tray)] - tray->rows;
}

bool weir__tray_gather(weir__tray *tray, weir__copy_budget *budget) {
    for (weir__request *request; (request = WEIR__FIRST(&tray->to_copy, weir__request, link));) {
        if (!copy_rows(tray, GATHER, request->memory, tray->rows, request->rows, budget)) return false;
        request->first_row = tray->rows;
        tray->rows += request->rows;
        weir__list_remove(&request->link);
        weir__list_append(&tray->gathered, &request->link);
    }
    return copy_rows(tray, PAD, NULL, tray->rows, padding_rows(tray), budget);
}

bool weir__tray_scatter(weir__tray *tray, weir__copy_budget *budget) {
    for (weir__request *request; (request = WEIR__FIRST(&tray->to_copy, weir__request, link));) {
        if (!copy_rows(tray, SCATTER, request->memory, request->first_row, request->rows, budget))
            return false;
        weir__list_remove(&request->link);
        weir__future_settle(weir__request_future(request));
    }
    return true;
}

void weir__tray_drop(weir__tray *tray, weir__request *request) {
    if (tray->to_copy.next == &request->link) tray->slot = tray->byte = 0;
    weir__list_remove(&request->link);
}

static void on_done(weir_future *future, const weir_error *error, void *data) {
    (void)future;
    weir__tray *tray = data;
    for (weir__request *request; (request = WEIR__FIRST(&tray->gathered, weir__request, link));) {
        weir__list_remove(&request->link);
        if (error)
            weir__future_fail(weir__request_future(request), error, NULL);
        else
            weir__list_append(&tray->to_copy, &request->link);
    }
}

static void on_retired(void *data) {
    weir__tray *tray = data;
    weir_batcher *batcher = tray->batcher;
    batcher->running--;
    weir__list_append(&batcher->finished_trays, &tray->link);
    weir__task_set(batcher->runtime, &batcher->task, 0);
}

void weir__tray_launch(weir__tray *tray) {
    weir_batcher *batcher = tray->batcher;
    size_t replay = (size_t)(tray - batcher->trays) * batcher->bucket_count + bucket_of(tray);
    WEIR__LOCAL_ERROR(error);
    batcher->running++;
    if (weir__list_empty(&tray->gathered) ||
        weir__submit_own(batcher->runtime, weir_ref(batcher->replays[replay]),
                         WEIR_SUBMIT_OPTIONS(.on_done = on_done, .on_retired = on_retired, .data = tray,
                                             .priority = tray->priority),
                         &error)) {
        on_done(NULL, &error, tray);
        on_retired(tray);
        return;
    }
    weir__batcher_count(batcher, WEIR_BATCHER_BATCHES, 1);
    weir__batcher_count(batcher, WEIR_BATCHER_ROWS, (int64_t)tray->rows);
    weir__batcher_count(batcher, WEIR_BATCHER_PADDING_ROWS, (int64_t)padding_rows(tray));
}
