#include "graph/batcher/schedule.h"

#include "graph/batcher/batch.h"
#include "graph/batcher/builder.h"
#include "graph/batcher/queue.h"

#define NEVER UINT64_MAX

static bool is_in_state(const weir__batch_shape *shape, weir__shape_state state) {
    return shape && shape->state == state;
}

/* The most rows that a batch of this queue can have now. */
static size_t ready_rows(const weir_batcher *batcher, const weir__batch_queue *queue) {
    for (size_t bucket = batcher->bucket_count; bucket-- > 0;)
        if (is_in_state(queue->shapes[bucket], WEIR__SHAPE_READY)) return queue->shapes[bucket]->rows;
    return 0;
}

/* Going by age starves no length. */
static bool goes_before(const weir__batch_queue *queue, const weir__batch_queue *other) {
    if (!other) return true;
    const weir__batch_request *first = weir__queue_first(queue), *other_first = weir__queue_first(other);
    if (weir__priority_of(first) != weir__priority_of(other_first))
        return weir__priority_of(first) > weir__priority_of(other_first);
    return first->submitted_at < other_first->submitted_at;
}

typedef struct {
    weir__batch_queue *due;     /* the first of those that should become a batch now, or NULL */
    weir__batch_queue *blocked; /* the first of those that have no shape to run on, or NULL */
    uint64_t next_time;         /* by uv_hrtime(), when some queue is due */
} queue_choice;

static queue_choice choose_queues(const weir_batcher *batcher) {
    queue_choice choice = {.next_time = NEVER};
    bool has_free_batch = !weir__list_empty(&batcher->free_batches);
    uint64_t now = uv_hrtime();
    WEIR__FOR_EACH(queue, &batcher->waiting, weir__batch_queue, in_waiting) {
        if (weir__queue_first(queue)->rows > ready_rows(batcher, queue)) {
            if (goes_before(queue, choice.blocked)) choice.blocked = queue;
        } else if (has_free_batch) {
            bool may_wait = batcher->running && queue->rows < batcher->max_rows && !queue->own_rows;
            uint64_t time = may_wait ? weir__queue_oldest(queue) + batcher->max_delay_ns : 0;
            choice.next_time = WEIR__MIN(choice.next_time, time);
            if (time <= now && goes_before(queue, choice.due)) choice.due = queue;
        }
    }
    return choice;
}

/* The bucket for these rows, or the next smaller one that has not failed, down to `least`. */
static size_t wanted_bucket(const weir_batcher *batcher, const weir__batch_queue *queue, size_t rows,
                            size_t least) {
    size_t bucket = weir__bucket_for(batcher, queue, rows);
    while (bucket > least && queue->shapes[bucket] && queue->shapes[bucket]->state != WEIR__SHAPE_READY)
        bucket--;
    return bucket;
}

static weir_status run_alone(weir__batch_request *request, weir_error *error) {
    weir__batch_queue *shared = request->queue;
    weir__batch_queue *own = weir__queue_for_alone(request->batcher, shared, request->rows);
    if (!own) return weir__no_memory(error);
    weir__queue_remove(request);
    request->queue = own;
    weir__queue_append(request);
    weir__tidy_queue(request->batcher, shared);
    return WEIR_OK;
}

/* Builds a shape that holds the first request. If its own bucket cannot be had, the request leaves. */
static void unblock(weir_batcher *batcher, weir__batch_queue *queue) {
    weir__batch_request *first = weir__queue_first(queue);
    size_t bucket = wanted_bucket(batcher, queue, queue->rows, weir__bucket_for(batcher, queue, first->rows));
    const weir__batch_shape *known = queue->shapes[bucket];
    WEIR__LOCAL_ERROR(error);
    if (!known)
        weir__want_shape(batcher, queue, bucket, &error);
    else if (known->state == WEIR__SHAPE_MIXES_ROWS)
        run_alone(first, &error);
    else
        error = known->error;
    if (error.status) weir__request_complete(first->future, &error);
}

static void take_requests(weir__batch *batch, weir__batch_queue *queue) {
    size_t room = ready_rows(batch->batcher, queue), count = 0, max_count = SIZE_MAX;
    batch->rows = 0;
    batch->taken_rows = 0;
    for (size_t priority = WEIR__BATCHER_PRIORITIES; priority-- > 0;) {
        for (;;) {
            weir__batch_request *request = WEIR__FIRST(&queue->requests[priority], weir__batch_request, link);
            if (!request || request->rows > room - batch->taken_rows) break;
            if (count >= WEIR__MIN(max_count, request->max_requests)) break;
            max_count = WEIR__MIN(max_count, request->max_requests);
            count++;
            weir__queue_remove(request);
            batch->taken_rows += request->rows;
            request->batch = batch;
            weir__list_append(&batch->to_copy, &request->link);
        }
    }
}

/* While the right bucket is being built, a larger one serves, or a smaller one with fewer requests. */
static void begin_batch(weir_batcher *batcher, weir__batch_queue *queue) {
    weir__batch *batch = WEIR__FIRST(&batcher->free_batches, weir__batch, link);
    weir__list_remove(&batch->link);
    batcher->filling = batch;
    batch->priority = weir__priority_of(weir__queue_first(queue));
    size_t waiting_rows = queue->rows;
    take_requests(batch, queue);

    size_t snug = weir__bucket_for(batcher, queue, batch->taken_rows), ready = snug;
    while (!is_in_state(queue->shapes[ready], WEIR__SHAPE_READY)) ready++;
    batch->shape = queue->shapes[ready];
    batch->shape->users++;
    size_t wanted = queue->shapes[snug] ? wanted_bucket(batcher, queue, waiting_rows, snug) : snug;
    weir__want_shape(batcher, queue, wanted, NULL);
    weir__tidy_queue(batcher, queue);
}

static void end_batch(weir__batch *batch) {
    batch->shape->users--;
    batch->shape = NULL;
    weir__list_remove(&batch->link);
    weir__list_prepend(&batch->batcher->free_batches, &batch->link);
}

/* Feeding the builder and the device comes first. Returns when to go on: 0 if there is more to do than there
 * was time for, or NEVER. */
static uint64_t advance(weir_batcher *batcher, uint64_t deadline) {
    weir__copy_budget budget = {.deadline = deadline};
    do {
        queue_choice choice = choose_queues(batcher);
        weir__batch *finished = WEIR__FIRST(&batcher->finished_batches, weir__batch, link);
        if (choice.blocked && !batcher->builder.shape) {
            unblock(batcher, choice.blocked);
        } else if (batcher->filling || choice.due) {
            if (!batcher->filling) begin_batch(batcher, choice.due);
            if (!weir__batch_gather(batcher->filling, &budget)) return 0;
            weir__batch_launch(batcher->filling);
            batcher->filling = NULL;
        } else if (finished) {
            if (!weir__batch_scatter(finished, &budget)) return 0;
            end_batch(finished);
        } else {
            return choice.next_time;
        }
    } while (uv_hrtime() < deadline);
    return 0;
}

static void on_timer(weir__timer *timer, uint64_t deadline) {
    weir_batcher *batcher = WEIR__CONTAINER(timer, weir_batcher, timer);
    uint64_t due = advance(batcher, deadline);
    if (due != NEVER) {
        weir__runtime_start_timer(batcher->runtime, timer, due);
        return;
    }
    weir__timer_stop(timer); /* a request or a batch that failed has set it again */
    if (batcher->running || batcher->builder.shape) return;
    batcher->holds_itself = false;
    weir_unref(batcher);
}

void weir__batcher_init_timer(weir_batcher *batcher) {
    weir__timer_init(&batcher->timer, on_timer);
}
