#include "graph/batcher/queue.h"

#include "graph/batcher/batch.h"

#define NEVER UINT64_MAX

static void leave_queue(weir__batch_request *request) {
    weir__list_remove(&request->link);
    request->batcher->queued_rows -= request->rows;
    weir__batcher_count(request->batcher, WEIR_BATCHER_QUEUED, -1);
}

static weir__batch_request *first_in(weir_batcher *batcher, weir_priority priority) {
    return WEIR__FIRST(&batcher->queues[priority], weir__batch_request, link);
}

/* When the queue should become a batch, by uv_hrtime(): 0 for now, or NEVER. */
static uint64_t next_batch_time(weir_batcher *batcher) {
    if (!batcher->queued_rows || weir__list_empty(&batcher->free_batches)) return NEVER;
    if (!batcher->running || batcher->queued_rows >= batcher->max_rows) return 0;
    const weir__batch_request *high = first_in(batcher, WEIR_PRIORITY_HIGH);
    const weir__batch_request *normal = first_in(batcher, WEIR_PRIORITY_NORMAL);
    return WEIR__MIN(high ? high->due : NEVER, normal ? normal->due : NEVER);
}

static void take_requests(weir__batch *batch, weir_priority priority, size_t *room) {
    for (;;) {
        weir__batch_request *request = first_in(batch->batcher, priority);
        if (!request || request->rows > *room) return;
        leave_queue(request);
        *room -= request->rows;
        request->batch = batch;
        weir__list_append(&batch->to_copy, &request->link);
    }
}

static bool begin_batch(weir_batcher *batcher) {
    uint64_t due = next_batch_time(batcher);
    weir__batch *batch = WEIR__FIRST(&batcher->free_batches, weir__batch, link);
    if (!batch || due == NEVER || (due && due > uv_hrtime())) return false;
    batcher->filling = batch;
    weir__list_remove(&batch->link);
    batch->rows = 0;
    batch->priority = first_in(batcher, WEIR_PRIORITY_HIGH) ? WEIR_PRIORITY_HIGH : WEIR_PRIORITY_NORMAL;
    size_t room = batcher->max_rows;
    take_requests(batch, WEIR_PRIORITY_HIGH, &room);
    take_requests(batch, WEIR_PRIORITY_NORMAL, &room);
    batch->taken_rows = batcher->max_rows - room;
    return true;
}

/* Feeding the device comes first. Returns false if there is more to do than there was time for. */
static bool advance_batches(weir_batcher *batcher, uint64_t deadline) {
    weir__copy_budget budget = {.deadline = deadline};
    do {
        weir__batch *batch = WEIR__FIRST(&batcher->finished_batches, weir__batch, link);
        if (batcher->filling || begin_batch(batcher)) {
            if (!weir__batch_gather(batcher->filling, &budget)) return false;
            weir__batch_launch(batcher->filling);
            batcher->filling = NULL;
        } else if (batch) {
            if (!weir__batch_scatter(batch, &budget)) return false;
            weir__list_remove(&batch->link);
            weir__list_prepend(&batcher->free_batches, &batch->link);
        } else {
            return true;
        }
    } while (uv_hrtime() < deadline);
    return false;
}

static void on_timer(weir__timer *timer, uint64_t deadline) {
    weir_batcher *batcher = WEIR__CONTAINER(timer, weir_batcher, timer);
    uint64_t due = advance_batches(batcher, deadline) ? next_batch_time(batcher) : 0;
    if (due != NEVER) {
        weir__runtime_start_timer(batcher->runtime, timer, due);
        return;
    }
    weir__timer_stop(timer); /* a batch that failed to launch has set it again */
    if (batcher->running) return;
    batcher->holds_itself = false;
    weir_unref(batcher);
}

void weir__batcher_queue_init(weir_batcher *batcher) {
    for (size_t i = 0; i < WEIR__BATCHER_QUEUES; i++) weir__list_init(&batcher->queues[i]);
    weir__timer_init(&batcher->timer, on_timer);
}

static void on_request_failed(weir_future *future) {
    weir__batch_request *request = weir__request_state(future);
    weir_batcher *batcher = request->batcher;
    if (request->batch) {
        weir__batch_drop(request->batch, request);
    } else {
        leave_queue(request);
        weir__batcher_wake(batcher);
    }
}

static weir_status take_memory(weir__batch_request *request, const void *const *inputs, void *const *outputs,
                               weir_error *error) {
    const weir_batcher *batcher = request->batcher;
    for (size_t i = 0; i < batcher->slot_count; i++) {
        bool is_input = i < batcher->input_count;
        request->memory[i] = NULL;
        if (is_input && inputs) request->memory[i] = (char *)inputs[i];
        if (!is_input && outputs) request->memory[i] = outputs[i - batcher->input_count];
        if (!request->memory[i])
            return WEIR__INVALID(error, "the memory for %s '%s' is NULL", is_input ? "input" : "output",
                                 batcher->slots[i].name);
    }
    return WEIR_OK;
}

static weir_status check_request(weir__batch_request *request, weir_error *error) {
    const weir_batcher *batcher = request->batcher;
    if (!request->rows || request->rows > batcher->max_rows)
        return WEIR__INVALID(error, "the request has %zu rows, but the batcher takes from 1 to %zu",
                             request->rows, batcher->max_rows);
    if (weir__request_options(request->future)->stream)
        return WEIR__INVALID(error, "a request shares its batch with others, so it cannot choose a stream");
    weir_status status = weir__runtime_check_open(batcher->runtime, error);
    if (status || weir__batcher_counted(batcher, WEIR_BATCHER_QUEUED) < batcher->max_queued) return status;
    return WEIR__FAIL(error, WEIR_ERR_LIMIT, "the batcher's queue is at its limit of %zu requests",
                      batcher->max_queued);
}

static void enqueue(weir__batch_request *request, weir_priority priority) {
    weir_batcher *batcher = request->batcher;
    if (!batcher->holds_itself) weir_ref(batcher);
    batcher->holds_itself = true;
    bool is_first = !batcher->queued_rows;
    request->due = uv_hrtime() + batcher->max_delay_ns;
    weir__list_append(&batcher->queues[priority], &request->link);
    batcher->queued_rows += request->rows;
    weir__batcher_count(batcher, WEIR_BATCHER_QUEUED, 1);
    if (is_first || batcher->queued_rows >= batcher->max_rows) weir__batcher_wake(batcher);
}

weir_future *weir_batcher_submit(weir_batcher *batcher, size_t rows, const void *const *inputs,
                                 void *const *outputs, const weir_submit_options *options,
                                 weir_error *error) {
    if (!batcher) {
        weir_fail(error, WEIR_ERR_INVALID, "the batcher is NULL");
        return weir__request_new(NULL, options, 0, NULL); /* it refuses, and destroys the data */
    }
    size_t bytes = sizeof(weir__batch_request) + batcher->slot_count * sizeof(char *);
    weir_future *future = weir__request_new(batcher->runtime, options, bytes, error);
    if (!future) return NULL;
    weir__batch_request *request = weir__request_state(future);
    *request = (weir__batch_request){.future = future, .batcher = batcher, .rows = rows};
    weir__list_init(&request->link);
    if (take_memory(request, inputs, outputs, error) || check_request(request, error) ||
        weir__request_accept(future, on_request_failed, error)) {
        weir__request_refuse(future);
        return NULL;
    }
    enqueue(request, weir__request_options(future)->priority);
    return future;
}
