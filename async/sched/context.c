#include "async/sched/context.h"

#include "async/sched/state.h"
#include "core/context/stall.h"

/* Where this fails, the driver takes copies through the host. It stays on, as others may rely on it too. */
static void try_peer_access(const weir_context *from, const weir_context *to) {
    if (from->device == to->device) return;
    int possible = 0;
    if (from->driver->DeviceCanAccessPeer(&possible, from->device, to->device) || !possible) return;
    WEIR__USE_CONTEXT(from);
    from->driver->CtxEnablePeerAccess(to->raw, 0);
}

weir_status weir__scheduler_add_context(weir__scheduler *scheduler, weir_context *context,
                                        weir_error *error) {
    size_t index = scheduler->contexts.count;
    WEIR__ASSERT(index < WEIR__MAX_CONTEXTS && weir__context_index(&scheduler->contexts, context) < 0);
    weir__sched_context *state = weir__calloc(1, sizeof *state);
    if (!state) return weir__no_memory(error);
    state->context = context;
    state->index = (uint8_t)index;
    weir__temp_allocator_init(&state->temps, scheduler, context, state->index);
    if (weir__stream_pools_init(scheduler, state->pools, context, state->index, error)) {
        free(state);
        return error->status;
    }
    scheduler->context_states[index] = state;
    if (index) scheduler->context_states[index - 1]->next = state;
    scheduler->contexts.at[index] = weir_ref(context);
    scheduler->contexts.count = index + 1; /* last, since other threads read the list */

    for (size_t other = 0; other < index; other++) {
        try_peer_access(context, scheduler->contexts.at[other]);
        try_peer_access(scheduler->contexts.at[other], context);
    }
    return WEIR_OK;
}

/* The driver writes out what kernels have printed in any synchronize, even of a stream that has no work. */
static void flush_prints(weir__sched_context *state) {
    const weir__driver *driver = state->context->driver;
    WEIR__USE_CONTEXT(state->context);
    cu_stream made;
    if (!state->idle_stream && !driver->StreamCreateWithPriority(&made, CU__STREAM_NON_BLOCKING, 0))
        state->idle_stream = made;
    if (state->idle_stream) driver->StreamSynchronize(state->idle_stream);
    state->has_prints = false;
}

void weir__flush_prints(weir__scheduler *scheduler) {
    for (weir__sched_context *state = scheduler->context_states[0]; state; state = state->next) {
        state->has_prints = true;
        weir__retry_flushing_prints(state);
    }
}

void weir__retry_flushing_prints(weir__sched_context *state) {
    if (!state->has_prints || !weir__try_begin_launches(state->context)) return;
    flush_prints(state);
    weir__end_launches(state->context);
}

static void destroy_idle_stream(const weir__sched_context *state) {
    WEIR__USE_CONTEXT(state->context);
    if (state->idle_stream) state->context->driver->StreamDestroy(state->idle_stream);
}

static bool has_no_temps(const weir__temp_allocator *temps) {
    return !temps->share.held_bytes && !temps->reservations.root;
}

void weir__scheduler_release_contexts(weir__scheduler *scheduler) {
    for (size_t i = 0; i < scheduler->contexts.count; i++) {
        WEIR__ASSERT(has_no_temps(&scheduler->context_states[i]->temps));
        if (scheduler->context_states[i]->has_prints) flush_prints(scheduler->context_states[i]);
        destroy_idle_stream(scheduler->context_states[i]);
        weir_unref(scheduler->contexts.at[i]);
        free(scheduler->context_states[i]);
    }
}
