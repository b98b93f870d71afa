/* Submitting from other threads. The future is made on the sending thread, so that once it is accepted no
 * want of memory on the loop can cost it its callback. */
#include "async/runtime/runtime.h"

struct weir_sender {
    weir__object object;
    weir_runtime *runtime;
    weir__message farewell;
};

static void free_sender(weir_sender *sender) {
    weir_unref(sender->runtime);
    free(sender);
}

static void receive_farewell(weir__message *message) {
    weir_sender *sender = WEIR__CONTAINER(message, weir_sender, farewell);
    sender->runtime->senders--;
    free_sender(sender);
}

static void destroy(void *object) {
    weir_sender *sender = object;
    sender->farewell.receive = receive_farewell;
    if (!weir__forked() && !weir__inbox_offer(&sender->runtime->inbox, &sender->farewell))
        free_sender(sender);
}

weir_sender *weir_sender_new(weir_runtime *runtime, weir_error *error) {
    if (weir__runtime_check(runtime, error) || weir__check_open(runtime, error) ||
        weir__attach(runtime, error))
        return NULL;
    weir_sender *sender = weir__object_new(sizeof *sender, destroy, error);
    if (!sender) return NULL;
    sender->runtime = weir_ref(runtime);
    runtime->senders++;
    return sender;
}

static void receive_submission(weir__message *message) {
    weir_future *future = WEIR__CONTAINER(message, weir_future, message);
    weir_runtime *runtime = future->runtime;
    WEIR__LOCAL_ERROR(error);
    if (weir__runtime_check(runtime, &error) || weir__future_admit(future, &error) || runtime->cancelling)
        weir_unref(future->sent_op);
    else
        weir__start(future, future->sent_op, &error);
    if (error.status) future->deadline = 0;
    weir__future_accept(future);
    if (error.status)
        weir__future_fail(future, &error, NULL);
    else if (runtime->cancelling)
        weir_future_cancel(future);
}

weir_status weir_sender_submit(weir_sender *sender, weir_device_op *op, const weir_submit_options *options,
                               weir_error *error) {
    WEIR__LOCAL_ERROR(cause);
    if (!weir_op_status(op, &cause) && !sender) weir_fail(&cause, WEIR_ERR_INVALID, "the sender is NULL");
    weir_future *future = weir__future_new(sender ? sender->runtime : NULL, options, &cause);
    if (future && !cause.status) {
        future->sent_op = op;
        future->message.receive = receive_submission;
        if (weir__inbox_offer(&future->runtime->inbox, &future->message)) return WEIR_OK;
        weir__refuse_closed(&cause);
    }
    weir_unref(op);
    if (future) weir__future_refuse(future);
    return weir__propagate(error, &cause, NULL);
}
