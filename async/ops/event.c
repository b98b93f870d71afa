/* Ordering against explicit streams: waiting for an event, and recording one. */
#include <weir/host_op.h>

#include "async/plan/leaf.h"
#include "async/sched/run.h"
#include "core/context/driver_status.h"
#include "core/stream/event.h"

typedef struct {
    weir_device_op op;
    weir_event *event;
} event_op;

static weir_event *event_of(const weir__step *step) {
    return ((const event_op *)step->op)->event;
}

static weir_context *context_of(const weir__step *step) {
    return weir__scheduler_of(step)->contexts.at[step->context_index];
}

static const weir__vector_clock *event_clock(const weir__step *step) {
    return &event_of(step)->clock;
}

static weir_status enqueue_wait(weir__step *step, const weir__values *values, cu_stream stream,
                                weir_error *error) {
    (void)values;
    weir_context *context = context_of(step);
    if (atomic_load(&event_of(step)->pending_records) &&
        atomic_load(&event_of(step)->recording_runtime) != step->plan->runtime_id)
        return WEIR__FAIL(error, WEIR_ERR_BUSY,
                          "another runtime has yet to issue the op that records this event");
    return weir__driver_status(context, context->driver->StreamWaitEvent(stream, event_of(step)->raw, 0),
                               "the wait", error);
}

/* Until the record is issued, the driver would let a wait for the event pass at once. So the event counts the
 * records that are on their way. The step's state says whether it is in that count. */
static void announce_record(weir__step *step) {
    atomic_store(&event_of(step)->recording_runtime, step->plan->runtime_id);
    atomic_fetch_add(&event_of(step)->pending_records, 1);
    *(bool *)step->state = true;
}

static void withdraw_announcement(weir__step *step) {
    bool *announced = step->state;
    if (*announced) atomic_fetch_sub(&event_of(step)->pending_records, 1);
    *announced = false;
}

static weir_status enqueue_record(weir__step *step, const weir__values *values, cu_stream stream,
                                  weir_error *error) {
    (void)values;
    weir_context *context = context_of(step);
    cu_result result = context->driver->EventRecord(event_of(step)->raw, stream);
    withdraw_announcement(step);
    return weir__driver_status(context, result, "recording it", error);
}

static const weir__step_kind wait_step = {
    .name = "an event wait", .enqueue = enqueue_wait, .event_clock = event_clock};
static const weir__step_kind record_step = {.name = "an event record",
                                            .begin = announce_record,
                                            .enqueue = enqueue_record,
                                            .release = withdraw_announcement};

static weir_status add_event_step(weir__lowering *lowering, const weir__step_kind *kind,
                                  const weir_device_op *op, unsigned mode) {
    weir__access access;
    if (!weir__resolve_event(lowering, ((const event_op *)op)->event, mode, &access))
        weir__add_step(lowering, kind, op, &access, 1, sizeof(bool));
    return lowering->error.status;
}

static weir_status lower_wait(const weir_device_op *op, weir__lowering *lowering) {
    if (((const event_op *)op)->event->context->driver != lowering->plan->context->driver)
        return WEIR__INVALID(&lowering->error,
                             "a CUDA device and the CPU device cannot wait for each other's events");
    lowering->plan->has_event_waits = true;
    return add_event_step(lowering, &wait_step, op, WEIR__READ);
}

static weir_status lower_record(const weir_device_op *op, weir__lowering *lowering) {
    return add_event_step(lowering, &record_step, op, WEIR__WRITE);
}

static void destroy(void *object) {
    weir_unref(((event_op *)object)->event);
    free(object);
}

static weir_device_op *new_event_op(weir__lower_leaf *lower, weir_event *event) {
    if (!event) return weir__op_fail(WEIR_ERR_INVALID, "the event is NULL");
    event_op *op = weir__op_new(sizeof *op, WEIR__OP_LEAF, lower, destroy);
    if (!op) return weir__op_no_memory();
    op->event = weir_ref(event);
    return &op->op;
}

weir_device_op *weir_op_wait_event(weir_event *event) {
    return new_event_op(lower_wait, event);
}

weir_device_op *weir_op_record(weir_event *event) {
    if (event && event->from_stream)
        return weir__op_fail(WEIR_ERR_INVALID,
                             "record: the event stands for a point on a stream; use weir_event_new");
    return new_event_op(lower_record, event);
}
