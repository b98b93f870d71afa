#include <weir/op.h>

#include "async/plan/leaf.h"
#include "core/memory/buffer_check.h"
#include "core/memory/managed.h"

typedef struct {
    weir_device_op op;
    weir_buffer *buffer;
    weir_destination to;
} prefetch_op;

static weir_status enqueue(weir__step *step, const weir__values *values, cu_stream stream,
                           weir_error *error) {
    const weir__access *access = &step->accesses[0];
    return weir__prefetch(access->resource->buffer->context, weir__address(access, values),
                          weir__access_bytes(access), ((const prefetch_op *)step->op)->to, stream, error);
}

static const weir__step_kind prefetch_step = {.name = "a prefetch", .enqueue = enqueue};

static weir_status lower(const weir_device_op *op, weir__lowering *lowering) {
    const prefetch_op *prefetch = (const prefetch_op *)op;
    weir__access access;
    if (weir__resolve(lowering, prefetch->buffer, WEIR__READ | WEIR__SCRATCH, "buffer", &access))
        return weir__lower_fail_in(lowering, "prefetch");
    bool is_open = access.resource->kind == WEIR__SLOT;
    if (!is_open && weir__check_prefetch(access.resource->buffer, prefetch->to, &lowering->error))
        return lowering->error.status;
    const weir__step_kind *kind = weir__is_freezing(lowering->plan) ? &weir__empty_step : &prefetch_step;
    weir__add_step(lowering, kind, op, &access, 1, 0);
    return lowering->error.status;
}

static void destroy(void *object) {
    weir_unref(((prefetch_op *)object)->buffer);
    free(object);
}

weir_device_op *weir_op_prefetch(weir_buffer *buffer, weir_destination to) {
    weir_error error = {0};
    if (weir__check_buffer(buffer, WEIR__READ, "prefetch: the buffer", &error))
        return weir__op_fail(error.status, "%s", error.message);
    prefetch_op *op = weir__op_new(sizeof *op, WEIR__OP_LEAF, lower, destroy);
    if (!op) return weir__op_no_memory();
    op->buffer = weir_ref(buffer);
    op->to = to;
    return &op->op;
}
