#include "graph/batcher/builder.h"

#include "graph/batcher/graphs.h"
#include "graph/batcher/queue.h"
#include "graph/batcher/shape.h"

/* Of the ops that are kept, which take about 1 KiB for each node. */
enum { MAX_SHAPES = 1024, MAX_NODES = 1 << 16 };

/* Of device memory in buffers that shapes do not share, such as a mask for each length. */
enum { MAX_OWN_BYTES = 256 << 20 };

/* What weir and driver 580 were seen to take for a graph, rounded up. */
enum { GRAPH_BYTES = 128 << 10, GRAPH_NODE_BYTES = 10 << 10 };

/* A shape that comes once is not worth a graph. One gives way to another's graph only when it has been idle
 * for many batches, so shapes that outnumber the limit cause few builds. */
enum { RUNS_TO_FREEZE = 2, RUNS_TO_RETRY = 10000, IDLE_BATCHES = 4096 };

/* A freeze holds launches back. Under load, the time until the next is this many times what it took. */
enum { REST_FACTOR = 8 };

enum { NS_PER_MS = 1000000 };

size_t weir__graph_bytes(const weir__batch_shape *shape) {
    return GRAPH_BYTES + shape->node_count * GRAPH_NODE_BYTES;
}

static void mark_used(weir_batcher *batcher, weir__batch_shape *shape) {
    shape->last_used = weir__batcher_counted(batcher, WEIR_BATCHER_BATCHES);
    pthread_mutex_lock(&batcher->shapes_lock);
    weir__list_remove(&shape->by_use);
    weir__list_append(&batcher->shapes, &shape->by_use);
    pthread_mutex_unlock(&batcher->shapes_lock);
}

void weir__keep_shape(weir_batcher *batcher, weir__batch_shape *shape) {
    shape->queue->shapes[shape->bucket] = shape;
    shape->queue->shape_count++;
    mark_used(batcher, shape);
    weir__batcher_count(batcher, WEIR_BATCHER_SHAPES, 1);
}

void weir__finish_shape(weir_batcher *batcher, weir__batch_shape *shape) {
    if (shape->error.status || shape->mixes_rows) {
        shape->state = shape->mixes_rows ? WEIR__SHAPE_MIXES_ROWS : WEIR__SHAPE_FAILED;
        shape->node_count = 0;
        return;
    }
    shape->state = WEIR__SHAPE_READY;
    shape->runs_to_freeze = RUNS_TO_FREEZE;
    batcher->shared_bytes = WEIR__MIN(batcher->shared_bytes, shape->buffer_bytes);
    shape->own_bytes = shape->buffer_bytes - batcher->shared_bytes;
    batcher->own_bytes += shape->own_bytes;
    batcher->node_count += shape->node_count;
}

bool weir__has_room_for_graph(const weir_batcher *batcher, const weir__batch_shape *shape) {
    return weir__batcher_counted(batcher, WEIR_BATCHER_GRAPH_BYTES) + weir__graph_bytes(shape) <=
           batcher->max_graph_bytes;
}

void weir__keep_graph(weir__batch_shape *shape, const weir__batch *batch, weir_device_op *replay) {
    weir__placed(shape, batch)->replay = replay;
    shape->graph_count++;
    weir__batcher_count(batch->batcher, WEIR_BATCHER_GRAPH_BYTES, (int64_t)weir__graph_bytes(shape));
}

static bool free_in_background(weir__deferred_release *release) {
    weir__shape_free(WEIR__CONTAINER(release, weir__batch_shape, release));
    return true;
}

/* Its queue stays. */
static void drop_shape(weir_batcher *batcher, weir__batch_shape *shape) {
    WEIR__ASSERT(!shape->users);
    shape->queue->shapes[shape->bucket] = NULL;
    shape->queue->shape_count--;
    pthread_mutex_lock(&batcher->shapes_lock);
    weir__list_remove(&shape->by_use);
    pthread_mutex_unlock(&batcher->shapes_lock);
    batcher->node_count -= shape->node_count;
    batcher->own_bytes -= shape->own_bytes;
    weir__batcher_count(batcher, WEIR_BATCHER_SHAPES, -1);
    weir__batcher_count(batcher, WEIR_BATCHER_GRAPH_BYTES,
                        -(int64_t)(shape->graph_count * weir__graph_bytes(shape)));
    weir__defer_release(&shape->release, free_in_background);
}

void weir__tidy_queue(weir_batcher *batcher, weir__batch_queue *queue) {
    if (queue->rows) return;
    for (size_t i = 0; i < batcher->bucket_count; i++)
        if (queue->shapes[i] && queue->shapes[i]->state == WEIR__SHAPE_FAILED)
            drop_shape(batcher, queue->shapes[i]);
    weir__queue_free_if_unused(queue);
}

static void evict(weir_batcher *batcher, weir__batch_shape *shape) {
    weir__batch_queue *queue = shape->queue;
    drop_shape(batcher, shape);
    weir__queue_free_if_unused(queue);
}

/* The least recently used shape that no batch and no waiting request needs, or NULL. */
static weir__batch_shape *find_unneeded(const weir_batcher *batcher) {
    WEIR__FOR_EACH(shape, &batcher->shapes, weir__batch_shape, by_use) {
        if (!shape->users && !shape->queue->rows) return shape;
    }
    return NULL;
}

/* The least recently used shape, if no batch has used it for long; or NULL. */
static weir__batch_shape *find_idle(const weir_batcher *batcher) {
    weir__batch_shape *oldest = WEIR__FIRST(&batcher->shapes, weir__batch_shape, by_use);
    uint64_t now = weir__batcher_counted(batcher, WEIR_BATCHER_BATCHES);
    return oldest && !oldest->users && now - oldest->last_used >= IDLE_BATCHES ? oldest : NULL;
}

static bool is_past_limits(const weir_batcher *batcher) {
    return weir__batcher_counted(batcher, WEIR_BATCHER_SHAPES) > MAX_SHAPES ||
           batcher->node_count > MAX_NODES || batcher->own_bytes > MAX_OWN_BYTES;
}

static void keep_within_limits(weir_batcher *batcher) {
    while (is_past_limits(batcher)) {
        weir__batch_shape *unneeded = find_unneeded(batcher);
        if (!unneeded) return;
        evict(batcher, unneeded);
    }
}

static weir_batcher *batcher_of(weir__job *job) {
    return WEIR__CONTAINER(job, weir_batcher, builder.job);
}

static bool start_job(weir_batcher *batcher, weir__batch_shape *shape, void (*work)(weir__job *job),
                      void (*done)(weir__job *job)) {
    batcher->builder.job = (weir__job){.work = work, .done = done};
    batcher->builder.shape = shape;
    if (weir__runtime_start_job(batcher->runtime, &batcher->builder.job)) {
        shape->users++;
        return true;
    }
    batcher->builder.shape = NULL;
    return false;
}

static weir__batch_shape *end_job(weir_batcher *batcher) {
    weir__batch_shape *shape = batcher->builder.shape;
    batcher->builder.shape = NULL;
    shape->users--;
    weir__batcher_wake(batcher);
    return shape;
}

static void build_and_place(weir_batcher *batcher, weir__batch_shape *shape) {
    shape->mixes_rows = weir__shape_mixes_rows(batcher, shape);
    if (!shape->mixes_rows && !weir__shape_build(batcher, shape)) weir__shape_place(batcher, shape);
}

static void build_now(weir_batcher *batcher, weir__batch_queue *queue, size_t bucket) {
    weir__batch_shape *shape = weir__shape_new(batcher, queue, bucket);
    if (!shape) return;
    weir__keep_shape(batcher, shape);
    build_and_place(batcher, shape);
    weir__finish_shape(batcher, shape);
}

/* The first batches are the ones that a new batcher uses first. */
static void freeze_now(weir_batcher *batcher, weir__batch_shape *shape, size_t graph_count) {
    while (shape->graph_count < WEIR__MIN(graph_count, batcher->batch_count) &&
           weir__has_room_for_graph(batcher, shape)) {
        weir__batch *batch = &batcher->batches[shape->graph_count];
        uint64_t start = uv_hrtime();
        weir_device_op *replay = weir__shape_freeze(shape, batch, &(weir_error){0});
        if (!replay) return;
        weir__keep_graph(shape, batch, replay);
        /* A loop that has been held back would miss a shorter gap between two freezes. */
        if (batcher->builder.pauses_in_set_up) uv_sleep((unsigned)((uv_hrtime() - start) / NS_PER_MS) + 1);
    }
}

bool weir__prepare_shape(weir_batcher *batcher, const weir__wanted_shape *wanted) {
    weir__batch_queue *queue = weir__queue_for(batcher, wanted->sizes);
    if (!queue) return false;
    size_t bucket = weir__bucket_for(batcher, queue, wanted->rows);
    if (!queue->shapes[bucket]) build_now(batcher, queue, bucket);
    weir__batch_shape *shape = queue->shapes[bucket];
    bool had_room = shape && !is_past_limits(batcher);
    if (had_room && wanted->is_inherited) shape->is_inherited = true;
    if (had_room && shape->state == WEIR__SHAPE_READY) freeze_now(batcher, shape, wanted->graph_count);
    if (shape && !had_room) drop_shape(batcher, shape);
    weir__tidy_queue(batcher, queue);
    return had_room;
}

static void build(weir__job *job) {
    weir_batcher *batcher = batcher_of(job);
    build_and_place(batcher, batcher->builder.shape);
}

static void after_build(weir__job *job) {
    weir_batcher *batcher = batcher_of(job);
    weir__finish_shape(batcher, batcher->builder.shape);
    keep_within_limits(batcher);
    weir__tidy_queue(batcher, end_job(batcher)->queue);
}

weir_status weir__want_shape(weir_batcher *batcher, weir__batch_queue *queue, size_t bucket,
                             weir_error *error) {
    if (batcher->builder.shape || queue->shapes[bucket]) return WEIR_OK;
    weir__batch_shape *shape = weir__shape_new(batcher, queue, bucket);
    if (!shape) return weir__no_memory(error);
    if (!start_job(batcher, shape, build, after_build)) {
        weir__shape_free(shape);
        return WEIR__FAIL(error, WEIR_ERR_NO_MEMORY, "cannot start a thread to build a new shape");
    }
    weir__keep_shape(batcher, shape);
    return WEIR_OK;
}

static void freeze(weir__job *job) {
    weir__batch_builder *builder = &batcher_of(job)->builder;
    uint64_t start = uv_hrtime();
    builder->replay = weir__shape_freeze(builder->shape, builder->batch, &(weir_error){0});
    uint64_t end = uv_hrtime();
    builder->rest_until = end + REST_FACTOR * (end - start);
}

/* After a failure, for lack of memory above all, the shape goes on step by step. */
static void after_freeze(weir__job *job) {
    weir_batcher *batcher = batcher_of(job);
    weir__batch_shape *shape = end_job(batcher);
    if (batcher->builder.replay)
        weir__keep_graph(shape, batcher->builder.batch, batcher->builder.replay);
    else
        shape->runs_to_freeze = shape->eager_runs + RUNS_TO_RETRY;
}

static bool make_room_for_graph(weir_batcher *batcher, const weir__batch_shape *shape) {
    if (weir__graph_bytes(shape) > batcher->max_graph_bytes) return false;
    while (!weir__has_room_for_graph(batcher, shape)) {
        weir__batch_shape *idle = find_idle(batcher);
        if (!idle) return false;
        evict(batcher, idle);
    }
    return true;
}

void weir__note_launch(weir__batch *batch) {
    weir_batcher *batcher = batch->batcher;
    weir__batch_shape *shape = batch->shape;
    mark_used(batcher, shape);
    shape->has_run = true;
    if (weir__placed(shape, batch)->replay) return;
    weir__batcher_count(batcher, WEIR_BATCHER_EAGER_BATCHES, 1);
    shape->eager_runs++;
    if (batcher->builder.shape || shape->eager_runs < shape->runs_to_freeze) return;
    bool is_under_load = batcher->running > 1 || !weir__list_empty(&batcher->waiting);
    if (is_under_load && batch->launched_at < batcher->builder.rest_until) return;
    if (!make_room_for_graph(batcher, shape)) return;
    batcher->builder.batch = batch;
    start_job(batcher, shape, freeze, after_freeze);
}
