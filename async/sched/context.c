/* Giving a runtime a context. */
#include "async/sched/run.h"

weir_status weir__site_add(weir_runtime *runtime, weir_context *context, weir_error *error) {
    weir__site *site = weir__calloc(1, sizeof *site);
    if (!site) return weir__no_memory(error);
    size_t index = runtime->contexts.count;
    site->runtime = runtime;
    site->context = context;
    site->index = (uint8_t)index;
    site->shortage.ceiling = context->limits.free_memory;
    weir__list_init(&site->shortage.waiters);
    for (int priority = 0; priority < WEIR__PRIORITIES; priority++)
        weir__list_init(&site->levels[priority].starved);
    if (weir__lanes_init(site, error)) {
        free(site);
        return error->status;
    }
    runtime->sites[index] = site;
    runtime->contexts.at[index] = weir_ref(context);
    runtime->contexts.count = index + 1; /* last, since other threads read the list */
    if (!index) return WEIR_OK;
    runtime->sites[index - 1]->next = site;
    runtime->several = &runtime->contexts;
    return WEIR_OK;
}

void weir__sites_free(weir_runtime *runtime) {
    for (size_t i = 0; i < runtime->contexts.count; i++) {
        weir_unref(runtime->contexts.at[i]);
        free(runtime->sites[i]);
    }
}

/* Where this fails, the driver takes copies through the host. It stays on, as others may rely on it too. */
static void try_peer_access(const weir_context *from, const weir_context *to) {
    int possible = 0;
    if (from->device == to->device ||
        from->driver->DeviceCanAccessPeer(&possible, from->device, to->device) || !possible)
        return;
    WEIR__USE_CONTEXT(from);
    from->driver->CtxEnablePeerAccess(to->raw, 0);
}

static weir_status check_addition(weir_runtime *runtime, weir_context *context, weir_error *error) {
    if (weir__runtime_check(runtime, error) || weir__check_open(runtime, error) ||
        weir__context_check(context, error))
        return error->status;
    if (context->driver != runtime->context->driver)
        return WEIR__INVALID(error, "a CUDA device and the CPU device cannot share a runtime");
    if (weir__find_site(&runtime->contexts, context) >= 0)
        return WEIR__INVALID(error, "the runtime has this context already");
    if (runtime->contexts.count == WEIR__MAX_CONTEXTS)
        return WEIR__FAIL(error, WEIR_ERR_LIMIT, "the runtime is at its limit of %d contexts",
                          WEIR__MAX_CONTEXTS);
    if (runtime->tracing)
        return WEIR__FAIL(error, WEIR_ERR_BUSY, "a context cannot be added while a trace is on");
    if (runtime->scheduling)
        return WEIR__INVALID(error, "a context cannot be added while a step is being issued");
    return WEIR_OK;
}

weir_status weir_runtime_add_context(weir_runtime *runtime, weir_context *context, weir_error *error) {
    weir_error cause = {0};
    if (check_addition(runtime, context, &cause) || weir__site_add(runtime, context, &cause))
        return weir__propagate(error, &cause, NULL);
    for (const weir__site *other = runtime->sites[0]; other->next; other = other->next) {
        try_peer_access(context, other->context);
        try_peer_access(other->context, context);
    }
    return WEIR_OK;
}
