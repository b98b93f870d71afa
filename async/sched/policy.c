#include "async/sched/policy.h"

#include "async/sched/step.h"

static weir__sched_stream *use_if_room(weir__sched_stream *stream, weir__link **queue) {
    if (weir__stream_has_room(stream)) return stream;
    *queue = &stream->backlog;
    return NULL;
}

/* Out of line, so that the default policy does not pay for its stack frame. */
__attribute__((noinline)) static weir__sched_stream *
ask_program(weir__step *step, const weir__stream_pool *pool, weir__link **queue) {
    const weir_runtime_options *options = weir__scheduler_of(step)->options;
    size_t queued[WEIR__MAX_STREAMS];
    for (size_t i = 0; i < pool->count; i++) queued[i] = weir__timeline_depth(&pool->streams[i]->timeline);
    size_t choice =
        options->choose_stream(options->data, step->label ? step->label : "", queued, pool->count);
    if (choice < pool->count) return use_if_room(pool->streams[choice], queue);
    weir_error error = {0};
    weir_fail(&error, WEIR_ERR_INVALID, "the policy chose stream %zu, expected one below %zu", choice,
              pool->count);
    weir__step_fail(step, &error);
    return NULL;
}

/* A stream of the pool whose last work is one of the step's predecessors, or NULL. It sets `*must_wait` if
 * any predecessor is still on the device. */
static weir__sched_stream *stream_to_continue(const weir__step *step, weir_priority priority,
                                              bool *must_wait) {
    for (const weir__edge *edge = step->in; edge; edge = edge->next_in) {
        const weir__fence *fence = weir__pending_fence(edge);
        if (!fence) continue;
        *must_wait = true;
        weir__sched_stream *stream = weir__stream_of(*fence);
        if (fence->sequence == stream->timeline.issued && !stream->user_stream &&
            stream->priority == priority)
            return stream;
    }
    return NULL;
}

/* The first idle stream, if at least `min_idle` are idle. */
static weir__sched_stream *find_idle(const weir__stream_pool *pool, size_t min_idle) {
    weir__sched_stream *first = NULL;
    size_t idle = 0;
    for (size_t i = 0; i < pool->count; i++) {
        if (!weir__timeline_is_idle(&pool->streams[i]->timeline)) continue;
        if (!first) first = pool->streams[i];
        idle++;
        if (idle == min_idle) return first;
    }
    return NULL;
}

/* Of the streams that have room and whose last work is this submission's, the one with the least queued. */
static weir__sched_stream *find_own(const weir__stream_pool *pool, uint64_t serial) {
    weir__sched_stream *best = NULL;
    for (size_t i = 0; i < pool->count; i++) {
        weir__sched_stream *stream = pool->streams[i];
        if (stream->last_serial != serial || !weir__stream_has_room(stream)) continue;
        if (!best || weir__timeline_depth(&stream->timeline) < weir__timeline_depth(&best->timeline))
            best = stream;
    }
    return best;
}

static weir__sched_stream *choose_by_default(weir__step *step, weir__stream_pool *pool, weir__link **queue) {
    const weir__run *root = weir__root_of(step);
    const weir__run *waiting = WEIR__FIRST(&pool->waiting_runs, weir__run, queue_link);
    uint64_t serial = root->plan.serial;
    bool must_wait = false;
    weir__sched_stream *stream = stream_to_continue(step, root->priority, &must_wait);
    /* An endless chain of submissions must not keep its stream from an older one. */
    bool older_run_waits = waiting && waiting->root->plan.serial < serial;
    if (stream && (stream->last_serial == serial || !older_run_waits)) return use_if_room(stream, queue);

    /* A step that would only wait there leaves the last idle stream for one that can run. */
    stream = find_idle(pool, must_wait && pool->count > 1 ? 2 : 1);
    if (stream) return stream;
    if (must_wait) {
        weir__step_wait_for_device(step);
        return NULL;
    }
    stream = waiting ? NULL : find_own(pool, serial);
    if (!stream) *queue = &pool->waiting_runs;
    return stream;
}

/* A step waits on the host for work on other contexts. An event would be quicker, but nothing promises that a
 * stream ever gets past one whose context has faulted. Returns whether the step waits. */
__attribute__((noinline)) static bool wait_for_other_contexts(weir__step *step) {
    /* A step with no device work goes where its first pending predecessor is, if the plan allows that. */
    bool context_is_fixed = weir__has_device_work(step) || step->plan->single_context;
    if (!weir__has_device_work(step)) step->context_index = step->plan->default_context;
    for (const weir__edge *edge = step->in; edge; edge = edge->next_in) {
        const weir__fence *fence = weir__pending_fence(edge);
        if (!fence) continue;
        uint8_t theirs = weir__stream_of(*fence)->context_index;
        if (!context_is_fixed) step->context_index = theirs;
        context_is_fixed = true;
        if (theirs != step->context_index) return weir__step_wait_for_device(step);
    }
    return false;
}

/* A policy pins a run to a stream of the first context. On another, the run has the stream of the same
 * number. */
static weir__sched_stream *pinned_stream_for(const weir__step *step, const weir__stream_pool *pool) {
    weir__sched_stream *pinned = weir__root_of(step)->pinned_stream;
    if (pinned->context_index == step->context_index) return pinned;
    WEIR__ASSERT(!pinned->user_stream);
    const weir__stream_pool *first_pool =
        &weir__scheduler_of(step)->context_states[0]->pools[pinned->priority];
    size_t index = 0;
    while (first_pool->streams[index] != pinned) index++;
    return pool->streams[index];
}

weir__sched_stream *weir__choose_stream(weir__step *step, weir__link **queue) {
    weir__scheduler *scheduler = weir__scheduler_of(step);
    bool has_several_contexts = scheduler->context_states[1] != NULL;
    if (has_several_contexts && wait_for_other_contexts(step)) return NULL;
    const weir__run *root = weir__root_of(step);
    weir__stream_pool *pool = &scheduler->context_states[step->context_index]->pools[root->priority];
    if (root->pinned_stream) return use_if_room(pinned_stream_for(step, pool), queue);
    if (scheduler->options->choose_stream) return ask_program(step, pool, queue);
    return choose_by_default(step, pool, queue);
}
