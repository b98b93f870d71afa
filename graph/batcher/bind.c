#include "graph/batcher/bind.h"

#include <string.h>

static size_t binding_count(const weir_device_op *bindings) {
    return ((const weir__wrapper_op *)bindings)->count;
}

weir_device_op *weir__with_bindings(weir_device_op *op, const weir_device_op *bindings) {
    if (!bindings) return weir_ref(op);
    return weir_op_bind(weir_ref(op), weir__wrapper_items(bindings), binding_count(bindings));
}

static weir_status check_kinds(const weir_batcher *batcher, const weir_device_op *held, weir_error *error) {
    const weir_binding *bindings = weir__wrapper_items(held);
    for (size_t i = 0; i < binding_count(held); i++) {
        const weir_binding *binding = &bindings[i];
        for (size_t slot = 0; slot < batcher->slot_count; slot++)
            if (strcmp(binding->name, batcher->slots[slot].name) == 0)
                return WEIR__INVALID(error, "slot '%s' holds the requests' rows, and cannot be bound",
                                     binding->name);
        if (binding->kind != WEIR_BINDS_ARG ||
            (binding->arg.type == WEIR_BUFFER && !weir__has_memory(binding->arg.as.buffer->root->kind)))
            return WEIR__INVALID(error, "slot '%s' of a batcher needs a scalar, or a device or pinned buffer",
                                 binding->name);
    }
    return WEIR_OK;
}

/* Finds the mistakes that a submit would, and runs nothing. The other batches differ only in their memory. */
static weir_status check_submit(const weir_runtime *runtime, const weir__batch_shape *shape,
                                const weir_device_op *bindings, weir_error *error) {
    WEIR__LOCAL_ERROR(cause);
    const weir__placed_shape *placed = &shape->placed[0];
    weir_device_op *op = weir__with_bindings(placed->replay ? placed->replay : placed->op, bindings);
    weir__plan *plan =
        weir_op_status(op, &cause) ? NULL : weir__runtime_plan(runtime, WEIR__FOR_RUN, op, &cause);
    if (plan) weir__plan_free(plan);
    weir_unref(op);
    return plan ? WEIR_OK : weir__propagate(error, &cause, NULL);
}

/* With `build_at` there may be a thousand shapes, which is too many for the loop. */
static weir_status check_shapes(const weir_batcher *batcher, const weir_device_op *bindings,
                                weir_error *error) {
    WEIR__FOR_EACH(shape, &batcher->shapes, weir__batch_shape, by_use) {
        if (shape->state != WEIR__SHAPE_READY) continue;
        weir_status status = check_submit(batcher->runtime, shape, bindings, error);
        if (status || batcher->build_at) return status;
    }
    return WEIR_OK;
}

weir_status weir_batcher_bind(weir_batcher *batcher, const weir_binding *bindings, size_t count,
                              weir_error *error) {
    if (!batcher) return WEIR__INVALID(error, "the batcher is NULL");
    weir_status status = weir__runtime_check(batcher->runtime, error);
    if (status) return status;
    weir_device_op *held = weir_op_bind(weir_op_empty(), bindings, count);
    status = weir_op_status(held, error);
    if (!status) status = check_kinds(batcher, held, error);
    if (!status) status = check_shapes(batcher, held, error);
    if (status) {
        weir_unref(held);
        return status;
    }
    weir_unref(batcher->bindings);
    batcher->bindings = held;
    batcher->binds++;
    atomic_store_explicit(&batcher->counters[WEIR_BATCHER_STALE_BATCHES], batcher->running,
                          memory_order_relaxed);
    return WEIR_OK;
}
