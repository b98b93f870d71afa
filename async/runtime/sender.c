/* Submitting from other threads. The future is made on the sending thread, so that once the send has
 * succeeded, running out of memory on the loop cannot cost it its callback. */
#include "async/runtime/check.h"
#include "async/runtime/submit.h"

#include <weir/op.h>

struct weir_sender {
    weir__object object;
    weir_runtime *runtime;
    weir__message released; /* tells the loop that the sender is gone */
};

/* The state of a future that is on its way to the loop. */
typedef struct {
    weir__message message;
    weir_future *future;
    weir_device_op *op;
} sent_op;

static void free_sender(weir_sender *sender) {
    weir_unref(sender->runtime);
    free(sender);
}

static void on_released(weir__message *message) {
    weir_sender *sender = WEIR__CONTAINER(message, weir_sender, released);
    sender->runtime->lifecycle.senders--;
    free_sender(sender);
}

static void destroy(void *object) {
    weir_sender *sender = object;
    if (weir__forked()) return;
    weir__message_init(&sender->released, on_released);
    /* A runtime that is closing no longer counts its senders. */
    if (!weir__inbox_try_post(&sender->runtime->loop.inbox, &sender->released)) free_sender(sender);
}

weir_sender *weir_sender_new(weir_runtime *runtime, weir_error *error) {
    if (weir__runtime_check(runtime, error) || weir__runtime_check_open(runtime, error) ||
        weir__loop_attach(&runtime->loop, error))
        return NULL;
    weir_sender *sender = weir__object_new(sizeof *sender, destroy, error);
    if (!sender) return NULL;
    sender->runtime = weir_ref(runtime);
    runtime->lifecycle.senders++;
    return sender;
}

/* The future is accepted whatever happens, and reports a failure through its callback. */
static void on_submission(weir__message *message) {
    const sent_op *sent = WEIR__CONTAINER(message, sent_op, message);
    weir_future *future = sent->future;
    weir_runtime *runtime = future->runtime;
    WEIR__LOCAL_ERROR(error);
    if (weir__runtime_check(runtime, &error) || weir__future_prepare(future, &error) ||
        runtime->lifecycle.cancelling)
        weir_unref(sent->op);
    else
        weir__start_run(future, sent->op, &error);
    if (error.status) future->timeout.deadline = 0; /* the heap may have no room for it */
    weir__future_accept(future);
    if (error.status)
        weir__future_fail(future, &error);
    else if (runtime->lifecycle.cancelling)
        weir_future_cancel(future);
}

weir_status weir_sender_submit(weir_sender *sender, weir_device_op *op, const weir_submit_options *options,
                               weir_error *error) {
    WEIR__LOCAL_ERROR(cause);
    if (!weir_op_status(op, &cause) && !sender) weir_fail(&cause, WEIR_ERR_INVALID, "the sender is NULL");
    /* Called after a failure too, since it sees to the options' data. */
    weir_future *future =
        weir__future_new(sender ? sender->runtime : NULL, WEIR__SUBMISSION, options, sizeof(sent_op), &cause);
    if (future && !cause.status) {
        sent_op *sent = weir__future_state(future);
        weir__message_init(&sent->message, on_submission);
        sent->future = future;
        sent->op = op;
        if (weir__inbox_try_post(&future->runtime->loop.inbox, &sent->message)) return WEIR_OK;
        weir__refuse_closed(&cause);
    }
    weir_unref(op);
    if (future) weir__future_refuse(future);
    return weir__propagate(error, &cause, NULL);
}
