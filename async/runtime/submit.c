#include "async/runtime/submit.h"

#include "async/plan/assign_context.h"
#include "async/plan/lower.h"
#include "async/runtime/check.h"
#include "async/sched/admit.h"
#include "async/sched/run_queue.h"
#include "async/sched/tracer.h"
#include "core/stream/stream.h"

weir_status weir__start_run(weir_future *future, weir_device_op *op, weir_error *error) {
    weir__scheduler *scheduler = &future->runtime->scheduler;
    uint64_t span = weir__span_begin(scheduler);
    weir__run *run = weir__run_new(scheduler, op);
    if (!run) return weir__no_memory(error);
    run->priority = future->options.priority;
    run->skips_plan_hook = future->skips_graph_cache;
    if (future->options.stream) weir__plan_keep_to_context(&run->plan, future->options.stream->context);
    weir_status status = weir__lower(&run->plan, run->op, NULL, error);
    if (status) {
        weir__run_free(run);
        return status;
    }
    status = weir__run_admit(run, future->options.stream, error);
    if (status) return status;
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
        /* Preparing the future put the runtime on the loop, and only a turn takes it off again. */
        weir__loop_wake(&runtime->loop);
        weir__future_refuse(future);
        return NULL;
    }
    weir__future_accept(weir_ref(future));
    /* A callback's run that would only queue behind others can wait for the next turn, which serves them all.
     */
    if (!runtime->poller.in_turn ||
        !weir__runs_wait_for_streams(&runtime->scheduler, future->options.priority))
        weir__schedule(&runtime->scheduler);
    weir__loop_wake(&runtime->loop);
    return future;
}
