#include "graph/batcher/batch.h"

#include "graph/batcher/bind.h"
#include "graph/batcher/builder.h"
#include "graph/batcher/queue.h"

static weir__batch_request *first_request(const weir__link *list) {
    return WEIR__CONTAINER(list->next, weir__batch_request, link);
}

static size_t padding_rows(const weir__batch *batch) {
    return batch->shape->rows - batch->rows;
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
    size_t padding = batch->rows ? padding_rows(batch) : 0;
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

static void fail_requests(weir__batch *batch, const weir_error *error) {
    while (!weir__list_empty(&batch->gathered)) {
        weir__batch_request *request = first_request(&batch->gathered);
        weir__list_remove(&request->link);
        weir__request_complete(request->future, error);
    }
}

/* A batch still has the rows of requests that have left it, and any of those may be the cause. */
static bool has_one_suspect(const weir__batch *batch) {
    return weir__list_empty(&batch->gathered) || first_request(&batch->gathered)->rows == batch->rows;
}

/* A fail_if does not say which row is bad. The requests run again in batches of half as many, until it is
 * alone. */
static void split(weir__batch *batch) {
    size_t count = 0;
    WEIR__FOR_EACH(request, &batch->gathered, weir__batch_request, link) count++;
    while (!weir__list_empty(&batch->gathered)) {
        weir__batch_request *last = WEIR__CONTAINER(batch->gathered.previous, weir__batch_request, link);
        weir__list_remove(&last->link);
        last->max_requests = (count + 1) / 2;
        weir__queue_prepend(last);
    }
    weir__batcher_count(batch->batcher, WEIR_BATCHER_SPLIT_BATCHES, 1);
}

static weir_tensor own_tensor(const weir__batch *batch, const weir__batch_request *request, size_t slot) {
    const weir_batcher *batcher = batch->batcher;
    weir_tensor tensor = batch->shape->tensors[slot];
    if (batcher->batch_dimension != WEIR__NO_DIMENSION) tensor.shape[0] = request->rows;
    tensor.count = 1;
    for (uint32_t axis = 0; axis < tensor.rank; axis++) {
        if (batcher->slots[slot].padded_axes >> axis & 1) tensor.shape[axis] = request->length;
        tensor.count *= tensor.shape[axis];
    }
    return tensor;
}

static bool allocate_outputs(const weir__batch *batch, weir__batch_request *request) {
    const weir_batcher *batcher = batch->batcher;
    size_t first = batcher->input_count;
    for (size_t i = first; i < batcher->slot_count; i++)
        batcher->outputs[i - first] = own_tensor(batch, request, i);
    return request->allocate(weir__request_options(request->future)->data, batcher->outputs,
                             (void **)request->memory + first);
}

static void begin_scatter(weir__batch *batch) {
    uint64_t run_ns = uv_hrtime() - batch->launched_at;
    while (!weir__list_empty(&batch->gathered)) {
        weir__batch_request *request = first_request(&batch->gathered);
        weir__list_remove(&request->link);
        if (request->allocate && !allocate_outputs(batch, request)) {
            WEIR__LOCAL_ERROR(error);
            weir_fail(&error, WEIR_ERR_NO_MEMORY, "there is no memory for the request's outputs");
            weir__request_complete(request->future, &error);
            continue;
        }
        weir__list_append(&batch->to_copy, &request->link);
        weir__batcher_count(batch->batcher, WEIR_BATCHER_WAIT_NS,
                            (int64_t)(batch->launched_at - request->submitted_at));
        weir__batcher_count(batch->batcher, WEIR_BATCHER_RUN_NS, (int64_t)run_ns);
    }
}

static void on_done(weir_future *future, const weir_error *error, void *data) {
    (void)future;
    weir__batch *batch = data;
    if (!error)
        begin_scatter(batch);
    else if (error->status == WEIR_ERR_INVALID && !has_one_suspect(batch))
        split(batch);
    else
        fail_requests(batch, error);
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

static void count_launch(const weir__batch *batch) {
    weir_batcher *batcher = batch->batcher;
    weir__batcher_count(batcher, WEIR_BATCHER_BATCHES, 1);
    weir__batcher_count(batcher, WEIR_BATCHER_ROWS, (int64_t)batch->rows);
    weir__batcher_count(batcher, WEIR_BATCHER_PADDING_ROWS, (int64_t)padding_rows(batch));
    size_t padded = weir__padded_length(batcher, batch->shape->queue);
    if (!padded) return;
    WEIR__FOR_EACH(request, &batch->gathered, weir__batch_request, link) {
        weir__batcher_count(batcher, WEIR_BATCHER_LENGTH, (int64_t)(request->rows * request->length));
        weir__batcher_count(batcher, WEIR_BATCHER_PADDING_LENGTH,
                            (int64_t)(request->rows * (padded - request->length)));
    }
}

void weir__batch_launch(weir__batch *batch) {
    weir_batcher *batcher = batch->batcher;
    const weir__placed_shape *placed = weir__placed(batch->shape, batch);
    WEIR__LOCAL_ERROR(error);
    batcher->running++;
    batch->binds = batcher->binds;
    batch->launched_at = uv_hrtime();
    /* The runtime's cache would build a second graph, and keep it after the batcher has gone. */
    bool skips_graph_cache = weir__has_room_for_graph(batcher, batch->shape);
    if (weir__list_empty(&batch->gathered) ||
        weir__submit_internal(
            batcher->runtime,
            weir__with_bindings(placed->replay ? placed->replay : placed->op, batcher->bindings),
            skips_graph_cache,
            WEIR_SUBMIT_OPTIONS(.on_done = on_done, .on_retired = on_retired, .data = batch,
                                .priority = batch->priority),
            &error)) {
        fail_requests(batch, &error);
        finish(batch);
        return;
    }
    count_launch(batch);
    weir__note_launch(batch);
}
