#include "graph/batcher/batch.h"

static weir__batch_request *first_request(const weir__link *list) {
    return WEIR__CONTAINER(list->next, weir__batch_request, link);
}

static size_t bucket_of(const weir__batch *batch) {
    size_t bucket = 0;
    while (batch->batcher->buckets[bucket] < batch->rows) bucket++;
    return bucket;
}

static size_t padding_rows(const weir__batch *batch) {
    return batch->batcher->buckets[bucket_of(batch)] - batch->rows;
}

bool weir__batch_gather(weir__batch *batch, weir__copy_budget *budget) {
    weir__row_copier copier = weir__start_copying(batch, WEIR__GATHER, batch->taken_rows, budget);
    while (!weir__list_empty(&batch->to_copy)) {
        weir__batch_request *request = first_request(&batch->to_copy);
        if (!weir__copy_rows(&copier, request, batch->rows, request->rows)) return false;
        request->first_row = batch->rows;
        batch->rows += request->rows;
        weir__list_remove(&request->link);
        weir__list_append(&batch->gathered, &request->link);
    }
    size_t padding = padding_rows(batch);
    copier = weir__start_copying(batch, WEIR__PAD, padding, budget);
    return weir__copy_rows(&copier, NULL, batch->rows, padding);
}

bool weir__batch_scatter(weir__batch *batch, weir__copy_budget *budget) {
    weir__row_copier copier = weir__start_copying(batch, WEIR__SCATTER, batch->rows, budget);
    while (!weir__list_empty(&batch->to_copy)) {
        weir__batch_request *request = first_request(&batch->to_copy);
        if (!weir__copy_rows(&copier, request, request->first_row, request->rows)) return false;
        weir__list_remove(&request->link);
        weir__request_complete(request->future, NULL);
    }
    return true;
}

void weir__batch_drop(weir__batch *batch, weir__batch_request *request) {
    if (batch->to_copy.next == &request->link) {
        batch->slot = 0;
        batch->byte = 0;
    }
    weir__list_remove(&request->link);
}

static void on_done(weir_future *future, const weir_error *error, void *data) {
    (void)future;
    weir__batch *batch = data;
    while (!weir__list_empty(&batch->gathered)) {
        weir__batch_request *request = first_request(&batch->gathered);
        weir__list_remove(&request->link);
        if (error)
            weir__request_complete(request->future, error);
        else
            weir__list_append(&batch->to_copy, &request->link);
    }
}

static void finish(weir__batch *batch) {
    weir_batcher *batcher = batch->batcher;
    batcher->running--;
    weir__list_append(&batcher->finished_batches, &batch->link);
    weir__batcher_wake(batcher);
}

static void on_retired(void *data) {
    weir__batch *batch = data;
    weir_batcher *batcher = batch->batcher;
    weir__batcher_count(batcher, WEIR_BATCHER_ENDED_BATCHES, 1);
    if (batch->binds != batcher->binds) weir__batcher_count(batcher, WEIR_BATCHER_STALE_BATCHES, -1);
    finish(batch);
}

void weir__batch_launch(weir__batch *batch) {
    weir_batcher *batcher = batch->batcher;
    size_t replay = (size_t)(batch - batcher->batches) * batcher->bucket_count + bucket_of(batch);
    WEIR__LOCAL_ERROR(error);
    batcher->running++;
    batch->binds = batcher->binds;
    if (weir__list_empty(&batch->gathered) ||
        weir__submit_internal(batcher->runtime, weir_ref(batcher->replays[replay]),
                              WEIR_SUBMIT_OPTIONS(.on_done = on_done, .on_retired = on_retired, .data = batch,
                                                  .priority = batch->priority),
                              &error)) {
        on_done(NULL, &error, batch);
        finish(batch);
        return;
    }
    weir__batcher_count(batcher, WEIR_BATCHER_BATCHES, 1);
    weir__batcher_count(batcher, WEIR_BATCHER_ROWS, (int64_t)batch->rows);
    weir__batcher_count(batcher, WEIR_BATCHER_PADDING_ROWS, (int64_t)padding_rows(batch));
}
