#include "async/ops/function.h"

#include <weir/on_stream.h>

typedef struct {
    weir__function_op head;
    weir_stream_function *function;
} on_stream_op;

static weir_status enqueue(weir__step *step, const weir__values *values, cu_stream stream,
                           weir_error *error) {
    const on_stream_op *op = (const on_stream_op *)step->op;
    void **addresses = (void **)step->state;
    for (size_t i = 0; i < op->head.use_count; i++)
        addresses[i] = weir__pointer(weir__address(&step->accesses[i], values));
    weir_error cause = {0};
    weir_status returned = op->function(op->head.data, stream, addresses, &cause);
    if (weir__function_result(returned, &cause, "the function")) return weir__propagate(error, &cause, NULL);
    return WEIR_OK;
}

/* Nobody knows how much the function enqueued, so it counts as a good part of the driver's queue. */
static void count_calls(weir__step *step, weir__timeline *timeline) {
    enum { CALLS_ASSUMED = 15 };
    (void)step;
    timeline->calls += CALLS_ASSUMED;
}

static weir_status lower(const weir_device_op *op, weir__lowering *lowering) {
    static const weir__step_kind kind = {
        .name = "on_stream", .freezable = true, .enqueue = enqueue, .issued = count_calls};
    lowering->plan->may_print |= !lowering->plan->context->driver->is_cpu;
    weir__add_function_step(lowering, &kind, op, 0);
    return lowering->error.status;
}

weir_device_op *weir_op_on_stream(weir_stream_function *function, const weir_function_options *options) {
    weir_device_op *op = weir__function_op_new(sizeof(on_stream_op), lower, function != NULL, options);
    if (op->form == WEIR__OP_LEAF) ((on_stream_op *)op)->function = function;
    return op;
}
