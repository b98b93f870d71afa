/* Taking requests, and deciding when they become a batch. */
#include "graph/batcher/batcher.h"

#define NEVER UINT64_MAX

static void leave_queue(weir__request *request) {
    weir__list_remove(&request->link);
    request->batcher->queued_rows -= request->rows;
    weir__batcher_count(request->batcher, WEIR_BATCHER_QUEUED, -1);
}

static weir__request *first_in(weir_batcher *batcher, weir_priority priority) {
    return WEIR__FIRST(&batcher->queues[priority], weir__request, link);
}

static uint64_t next_batch_time(weir_batcher *batcher) {
    if (!batcher->queued_rows || weir__list_empty(&batcher->free_trays)) return NEVER;
    if (!batcher->running || batcher->queued_rows >= batcher->max_rows) return 0;
    const weir__request *high = first_in(batcher, WEIR_PRIORITY_HIGH);
    const weir__request *normal = first_in(batcher, WEIR_PRIORITY_NORMAL);
    return WEIR__MIN(high ? high->due : NEVER, normal ? normal->due : NEVER);
}

static void take_requests(weir__tray *tray, weir_priority priority, size_t *room) {
    for (weir__request *request; (request = first_in(tray->batcher, priority)) && request->rows <= *room;) {
        leave_queue(request);
        *room -= request->rows;
        request->tray = tray;
        weir__list_append(&tray->to_copy, &request->link);
    }
}

static bool begin_batch(weir_batcher *batcher) {
    uint64_t due = next_batch_time(batcher);
    weir__tray *tray = WEIR__FIRST(&batcher->free_trays, weir__tray, link);
    if (!tray || due == NEVER || (due && due > uv_hrtime())) return false;
    batcher->filling = tray;
    weir__list_remove(&tray->link);
    tray->rows = 0;
    tray->priority = first_in(batcher, WEIR_PRIORITY_HIGH) ? WEIR_PRIORITY_HIGH : WEIR_PRIORITY_NORMAL;
    size_t room = batcher->max_rows;
    take_requests(tray, WEIR_PRIORITY_HIGH, &room);
    take_requests(tray, WEIR_PRIORITY_NORMAL, &room);
    return true;
}

/* Feeding the device comes first. Returns false if there is more to do than there was time for. */
static bool move_trays(weir_batcher *batcher, uint64_t deadline) {
    weir__copy_budget budget = {.deadline = deadline};
    do {
        weir__tray *tray = WEIR__FIRST(&batcher->finished_trays, weir__tray, link);
        if (batcher->filling || begin_batch(batcher)) {
            if (!weir__tray_gather(batcher->filling, &budget)) return false;
            weir__tray_launch(batcher->filling);
            batcher->filling = NULL;
        } else if (tray) {
            if (!weir__tray_scatter(tray, &budget)) return false;
            weir__list_remove(&tray->link);
            weir__list_prepend(&batcher->free_trays, &tray->link);
        } else {
            return true;
        }
    } while (uv_hrtime() < deadline);
    return false;
}

void weir__batcher_tend(weir__task *task, uint64_t deadline) {
    weir_batcher *batcher = WEIR__CONTAINER(task, weir_batcher, task);
    uint64_t due = move_trays(batcher, deadline) ? next_batch_time(batcher) : 0;
    if (due != NEVER) {
        weir__task_set(batcher->runtime, task, due);
        return;
    }
    weir__list_remove(&task->link);
    if (batcher->running) return;
    batcher->busy = false;
    weir_unref(batcher);
}

static void withdraw(weir_future *future) {
    weir__request *request = (weir__request *)(future + 1);
    weir_batcher *batcher = request->batcher;
    if (request->tray) {
        weir__tray_drop(request->tray, request);
    } else {
        leave_queue(request);
        weir__task_set(batcher->runtime, &batcher->task, 0);
    }
}

static weir_status take_memory(weir__request *request, const void *const *inputs, void *const *outputs,
                               weir_error *error) {
    const weir_batcher *batcher = request->batcher;
    for (size_t i = 0; i < batcher->slot_count; i++) {
        bool is_input = i < batcher->input_count;
        const void *const *given = is_input ? inputs : (const void *const *)outputs;
        request->memory[i] = given ? (char *)given[is_input ? i : i - batcher->input_count] : NULL;
        if (!request->memory[i])
            return WEIR__INVALID(error, "the memory for %s '%s' is NULL", is_input ? "input" : "output",
                                 batcher->slots[i].name);
    }
    return WEIR_OK;
}

static weir_status check_request(weir__request *request, weir_error *error) {
    const weir_batcher *batcher = request->batcher;
    if (!request->rows || request->rows > batcher->max_rows)
        return WEIR__INVALID(error, "the request has %zu rows, but the batcher takes from 1 to %zu",
                             request->rows, batcher->max_rows);
    if (weir__request_future(request)->options.stream)
        return WEIR__INVALID(error, "a request shares its batch with others, so it cannot choose a stream");
    weir_status status = weir__check_open(batcher->runtime, error);
    if (status || weir__batcher_counted(batcher, WEIR_BATCHER_QUEUED) < batcher->max_queued) return status;
    return WEIR__FAIL(error, WEIR_ERR_LIMIT, "the batcher's queue is at its limit of %zu requests",
                      batcher->max_queued);
}

static void enqueue(weir__request *request, weir_priority priority) {
    weir_batcher *batcher = request->batcher;
    if (!batcher->busy) weir_ref(batcher);
    batcher->busy = true;
    bool is_first = !batcher->queued_rows;
    request->due = uv_hrtime() + batcher->max_delay_ns;
    weir__list_append(&batcher->queues[priority], &request->link);
    batcher->queued_rows += request->rows;
    weir__batcher_count(batcher, WEIR_BATCHER_QUEUED, 1);
    if (is_first || batcher->queued_rows >= batcher->max_rows)
        weir__task_set(batcher->runtime, &batcher->task, 0);
}

weir_future *weir_batcher_submit(weir_batcher *batcher, size_t rows, const void *const *inputs,
                                 void *const *outputs, const weir_submit_options *options,
                                 weir_error *error) {
    if (!batcher) {
        weir_fail(error, WEIR_ERR_INVALID, "the batcher is NULL");
        return weir__future_new(NULL, options, NULL); /* it refuses, and destroys the data */
    }
    size_t bytes = sizeof(weir__request) + batcher->slot_count * sizeof(char *);
    weir_future *future = weir__future_new_with(batcher->runtime, options, bytes, error);
    if (!future) return NULL;
    weir__request *request = (weir__request *)(future + 1);
    *request = (weir__request){.batcher = batcher, .rows = rows};
    if (take_memory(request, inputs, outputs, error) || check_request(request, error) ||
        weir__future_admit(future, error)) {
        weir__future_refuse(future);
        return NULL;
    }
    future->withdraw = withdraw;
    weir__future_accept(weir_ref(future));
    enqueue(request, future->options.priority);
    if (!future->deadline_index) weir__wake(batcher->runtime); /* it may be asleep past this timeout */
    return future;
}
