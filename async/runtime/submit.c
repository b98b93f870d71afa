/* From an op to a run that is in the runtime's order. */
#include "async/sched/run.h"

#include "async/plan/order.h"
#include "async/trace/trace.h"
#include "core/memory/claim.h"
#include "core/stream/stream.h"

#define MAX_PENDING_STEPS ((size_t)1 << 24)

static bool call_back_after(weir__run *leader, weir__run *run) {
    if (leader->followers_released || (leader->last_follower && leader->last_follower->run == run))
        return true;
    struct weir__follower *follower = WEIR__TAKE(&run->plan.arena, struct weir__follower, 1);
    if (!follower) return false;
    *follower = (struct weir__follower){.run = run};
    *(leader->last_follower ? &leader->last_follower->next : &leader->followers) = follower;
    leader->last_follower = follower;
    run->leaders++;
    return true;
}

static bool follows_host_access(const weir__step *step) {
    for (const weir__edge *edge = step->in; edge; edge = edge->next_in)
        if (edge->from && edge->flags & WEIR__EDGE_HOST) return true;
    return false;
}

static bool cross_runs(weir__step **from, weir__step *to, unsigned *flags) {
    weir__step *earlier = *from;
    weir__run *leader = weir__run_of(earlier);
    /* After its callback, a run's host memory is the program's again, whatever the device is still doing. */
    bool gave_back = (leader->called_back || leader->refused) && earlier->kind != &weir__join_step;
    if (gave_back) *flags &= ~(unsigned)WEIR__EDGE_HOST_DATA;
    if (gave_back && *flags & WEIR__EDGE_HOST && !follows_host_access(earlier)) {
        *from = NULL;
        return true;
    }
    if (earlier->phase == WEIR__RETIRED) {
        *from = NULL;
        if (*flags & WEIR__EDGE_HOST_DATA && !leader->called_back)
            to->starved_of_data |= earlier->skipped || earlier->starved_of_data;
    }
    return call_back_after(leader, weir__run_of(to));
}

static weir_status claim_buffers(weir__run *run, weir_error *error) {
    for (weir__resource *resource = run->plan.resources; resource; resource = resource->next) {
        if (!weir__has_memory(resource->kind) || resource->sealed || !resource->first_user) continue;
        weir_status status = weir__claim(resource->buffer, run->plan.runtime->id, resource->written);
        if (status == WEIR_ERR_BUSY && run->plan.has_event_waits)
            status = weir__claim_after_event(run, resource);
        if (status == WEIR_ERR_NO_MEMORY) return weir__no_memory(error);
        if (status) return weir__refuse_access(resource->first_user, resource, status, error);
        resource->claimed = true;
    }
    return WEIR_OK;
}

static weir_status pin_to_lane(weir__run *run, weir_stream *stream, weir_error *error) {
    weir_runtime *runtime = run->plan.runtime;
    weir__level *level = &runtime->sites[0]->levels[run->priority];
    weir_policy policy = runtime->options.choose_stream ? WEIR_POLICY_DEFAULT : runtime->options.policy;
    if (stream) {
        weir_error cause = {0};
        if (!(run->lane = weir__lane_for(runtime, stream, &cause)))
            return weir__propagate(error, &cause, NULL);
    } else if (policy != WEIR_POLICY_DEFAULT) {
        run->lane = level->lanes[level->next_in_turn++ % level->count];
    }
    if (run->lane) run->lane->pins++;
    return WEIR_OK;
}

static void confine(weir__plan *plan, const weir_stream *stream) {
    int site = weir__find_site(&plan->runtime->contexts, stream->context);
    if ((plan->confined = site >= 0)) plan->home = (uint8_t)site;
}

weir_status weir__start(weir_future *future, weir_device_op *op, weir_error *error) {
    weir_runtime *runtime = future->runtime;
    uint64_t traced = weir__trace_begin(runtime);
    weir__run *run = weir__run_new(runtime, op);
    if (!run) return weir__no_memory(error);
    run->priority = future->options.priority;
    if (future->options.stream) confine(&run->plan, future->options.stream);
    weir_status status = weir__lower(&run->plan, &runtime->walk, op, NULL, error);
    if (!status && runtime->step_count + run->plan.steps.count > MAX_PENDING_STEPS)
        status = WEIR__FAIL(error, WEIR_ERR_LIMIT, "the runtime is at its limit of %zu pending steps",
                            MAX_PENDING_STEPS);
    if (!status) status = pin_to_lane(run, future->options.stream, error);
    if (!status) status = claim_buffers(run, error);
    if (status) {
        for (const weir__resource *resource = run->plan.resources; resource; resource = resource->next)
            if (resource->taken_from.owner) weir__restore_last_use(resource->buffer, resource->taken_from);
        weir__run_free(run);
        return status;
    }

    weir__tracker_tidy(&runtime->tracker);
    run->refused =
        !weir__order(&run->plan, &run->plan.steps, &(weir__history){&runtime->tracker, cross_runs});
    weir__list_append(&runtime->runs, &run->link);
    weir__run_begin(run);
    if (run->refused) {
        weir__run_stop(run);
        return weir__no_memory(error);
    }
    run->future = future;
    future->run = run;
    if (traced) weir__trace_end(runtime, traced, WEIR__SPAN_SUBMIT, run->plan.serial, NULL);
    return WEIR_OK;
}

weir_future *weir_submit(weir_runtime *runtime, weir_device_op *op, const weir_submit_options *options,
                         weir_error *error) {
    if (op && op->form == WEIR__OP_ERROR) weir_op_status(op, error); /* it came first, so it says the most */
    weir_future *future = weir__future_new(runtime, options, error);
    if (future && !weir__check_open(runtime, error) && !weir__future_admit(future, error)) {
        if (!weir__start(future, op, error)) {
            weir__future_accept(weir_ref(future));
            weir__schedule(runtime);
            weir__wake(runtime);
            return future;
        }
        weir__wake(runtime); /* to let go of the loop again */
    } else {
        weir_unref(op);
    }
    if (future) weir__future_refuse(future);
    return NULL;
}

weir_status weir__submit_own(weir_runtime *runtime, weir_device_op *op, const weir_submit_options *options,
                             weir_error *error) {
    weir_future *future = weir__future_new_own(runtime, options, error);
    if (!future) {
        weir_unref(op);
        return error->status;
    }
    weir_status status = weir__start(future, op, error);
    (status ? weir__future_refuse : weir__future_accept)(future);
    weir__schedule(runtime);
    return status;
}

weir_status weir_sync(weir_runtime *runtime, weir_device_op *op, weir_error *error) {
    WEIR__LOCAL_ERROR(cause);
    if (runtime && weir__check_may_block(runtime, &cause)) {
        weir_unref(op);
    } else {
        WEIR_AUTO weir_future *future = weir_submit(runtime, op, NULL, &cause);
        if (future) weir_future_wait(future, &cause);
    }
    return cause.status ? weir__propagate(error, &cause, NULL) : WEIR_OK;
}
