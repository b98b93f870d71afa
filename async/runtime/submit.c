#include "async/runtime/submit.h"

#include "async/plan/claims.h"
#include "async/plan/lower.h"
#include "async/runtime/check.h"
#include "async/runtime/plan_hook.h"
#include "async/sched/admit.h"
#include "async/sched/run_queue.h"
#include "async/sched/tracer.h"

/* Everything that can refuse a run without leaving a trace. */
static weir_status prepare_run(weir_runtime *runtime, weir__run *run, weir_stream *stream,
                               weir_error *error) {
    if (stream) weir__run_keep_to_context(run, stream);
    weir_status status = weir__lower(&run->plan, run->op, NULL, error);
    if (!status && runtime->plan_hook)
        status = runtime->plan_hook->offer(runtime->plan_hook, &run->plan, error);
    if (!status) status = weir__run_reserve(run, stream, error);
    if (!status) status = weir__plan_claim(&run->plan, error);
    return status;
}

weir_status weir__start_run(weir_future *future, weir_device_op *op, weir_error *error) {
    weir__scheduler *scheduler = &future->runtime->scheduler;
    uint64_t span = weir__span_begin(scheduler);
    weir__run *run = weir__run_new(scheduler, op);
    if (!run) return weir__no_memory(error);
    run->priority = future->options.priority;
    weir_status status = prepare_run(future->runtime, run, future->options.stream, error);
    if (status) {
        weir__run_free(run);
        return status;
    }
    if (!weir__run_admit(run)) return weir__no_memory(error);
    run->future = future;
    run->outcome = &future->error;
    future->run = run;
    weir__span_end(scheduler, span, WEIR__SPAN_SUBMIT, run->plan.serial, NULL);
    return WEIR_OK;
}

weir_future *weir_submit(weir_runtime *runtime, weir_device_op *op, const weir_submit_options *options,
                         weir_error *error) {
    /* An error op's failure came first, so it is the one to report. */
    if (op && op->form == WEIR__OP_ERROR) weir_op_status(op, error);
    weir_future *future = weir__future_new(runtime, WEIR__SUBMISSION, options, 0, error);
    if (!future || weir__runtime_check_open(runtime, error) || weir__future_prepare(future, error)) {
        weir_unref(op);
        if (future) weir__future_refuse(future);
        return NULL;
    }
    if (weir__start_run(future, op, error)) {
        weir__loop_wake(&runtime->loop); /* so that a turn detaches it again */
        weir__future_refuse(future);
        return NULL;
    }
    weir__future_accept(weir_ref(future));
    weir__schedule(&runtime->scheduler);
    weir__loop_wake(&runtime->loop);
    return future;
}
