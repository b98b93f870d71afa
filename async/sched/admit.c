#include "async/sched/admit.h"

#include "async/plan/claims.h"
#include "async/sched/group.h"
#include "async/sched/plan_hook.h"
#include "async/sched/step.h"
#include "async/sched/stop.h"

#define MAX_PENDING_STEPS ((size_t)1 << 24)

static weir_status check_step_limit(const weir__run *run, weir_error *error) {
    if (run->scheduler->pending_steps + run->plan.steps.count <= MAX_PENDING_STEPS) return WEIR_OK;
    return WEIR__FAIL(error, WEIR_ERR_LIMIT, "the runtime is at its limit of %zu pending steps",
                      MAX_PENDING_STEPS);
}

/* To the program's stream, or to one that the policy picks. The default policy pins nothing. */
static weir_status pin_to_stream(weir__run *run, weir_stream *stream, weir_error *error) {
    weir__scheduler *scheduler = run->scheduler;
    if (stream) {
        weir_error cause = {0};
        run->pinned_stream = weir__stream_for_user(scheduler, stream, &cause);
        if (!run->pinned_stream) return weir__propagate(error, &cause, NULL);
    } else if (scheduler->options->policy != WEIR_POLICY_DEFAULT && !scheduler->options->choose_stream) {
        weir__stream_pool *pool = &scheduler->context_states[0]->pools[run->priority];
        run->pinned_stream = pool->streams[pool->round_robin++ % pool->count];
    }
    if (run->pinned_stream) run->pinned_stream->pinned_runs++;
    return WEIR_OK;
}

static bool add_dependent(weir__run *earlier, weir__run *run) {
    if (earlier->dependents_released) return true;
    if (earlier->last_dependent && earlier->last_dependent->run == run) return true;
    weir__dependent *dependent = WEIR__TAKE(&run->plan.arena, weir__dependent, 1);
    if (!dependent) return false;
    *dependent = (weir__dependent){.run = run};
    if (earlier->last_dependent)
        earlier->last_dependent->next = dependent;
    else
        earlier->dependents = dependent;
    earlier->last_dependent = dependent;
    run->dependencies++;
    return true;
}

void weir__run_release_dependents(weir__run *run) {
    WEIR__ASSERT(!run->dependencies && !run->dependents_released);
    run->dependents_released = true;
    for (const weir__dependent *dependent = run->dependents; dependent; dependent = dependent->next) {
        WEIR__ASSERT(dependent->run->dependencies > 0);
        dependent->run->dependencies--;
        if (!dependent->run->dependencies) weir__run_notify(dependent->run);
    }
}

static bool follows_host_access(const weir__step *step) {
    for (const weir__edge *edge = step->in; edge; edge = edge->next_in)
        if (edge->from && edge->flags & WEIR__EDGE_HOST) return true;
    return false;
}

/* Decides what becomes of an edge from a step of an earlier run. */
static bool on_edge_between_runs(weir__step **from, weir__step *to, unsigned *flags) {
    weir__step *earlier_step = *from;
    weir__run *earlier = weir__run_of(earlier_step);
    /* After its callback, a run's host memory is the program's again, whatever the device is still doing. The
     * edge is then needed only if it passes on the order of a still earlier access. */
    if ((earlier->called_back || earlier->refused) && earlier_step->kind != &weir__join_step) {
        *flags &= ~(unsigned)WEIR__EDGE_HOST_DATA;
        if (*flags & WEIR__EDGE_HOST && !follows_host_access(earlier_step)) {
            *from = NULL;
            return true;
        }
    }
    if (earlier_step->phase == WEIR__RETIRED) {
        *from = NULL;
        bool wrote_nothing = earlier_step->skipped || earlier_step->host_input_missing;
        if (wrote_nothing && *flags & WEIR__EDGE_HOST_DATA && !earlier->called_back)
            to->host_input_missing = true;
    }
    return add_dependent(earlier, weir__run_of(to));
}

weir_status weir__run_check_groups(weir__run *run, weir_error *error) {
    if (!weir__order(&run->plan, &run->plan.steps, NULL)) return weir__no_memory(error);
    weir_status status = WEIR_OK;
    for (weir__step *step = run->plan.steps.first; step && !status; step = step->next)
        if (step->kind->check_group) status = step->kind->check_group(step, error);
    return status;
}

bool weir__run_order(weir__run *run, const weir__history *history) {
    if (!weir__order(&run->plan, &run->plan.steps, history)) return false;
    for (weir__step *step = run->plan.has_groups ? run->plan.steps.first : NULL; step; step = step->next)
        if (step->kind->check_group && !weir__group_link(step)) return false;
    return true;
}

static void offer_to_hook(weir__run *run) {
    const weir__scheduler *scheduler = run->scheduler;
    if (run->root->skips_plan_hook) return;
    if (scheduler->plan_hook && !scheduler->tracing && !scheduler->options->choose_stream)
        scheduler->plan_hook->offer(scheduler->plan_hook, &run->plan);
}

void weir__run_begin(weir__run *run) {
    run->unretired_steps = run->plan.steps.count;
    run->scheduler->pending_steps += run->unretired_steps;
    if (run->plan.has_temps) weir__temps_begin(run);
    for (weir__step *step = run->plan.steps.first; step; step = step->next) {
        weir__expect_later_step(step);
        weir__list_init(&step->link);
        if (step->kind->begin) step->kind->begin(step);
        weir__step_try_unblock(step);
    }
}

weir_status weir__run_admit(weir__run *run, weir_stream *stream, weir_error *error) {
    weir_status status = check_step_limit(run, error);
    if (!status && run->plan.has_groups) status = weir__run_check_groups(run, error);
    if (!status && run->plan.has_temps) status = weir__temps_prepare(run, error);
    if (!status) status = pin_to_stream(run, stream, error);
    if (!status) status = weir__plan_claim(&run->plan, error);
    if (status) {
        weir__run_free(run);
        return status;
    }

    weir__scheduler *scheduler = run->scheduler;
    weir__tracker_sweep(&scheduler->tracker);
    const weir__history history = {&scheduler->tracker, on_edge_between_runs};
    run->refused = !weir__run_order(run, &history);
    if (!run->refused) offer_to_hook(run);
    weir__list_append(&scheduler->runs, &run->link);
    weir__run_begin(run);
    if (!run->refused) return WEIR_OK;
    /* Some of its steps are in the order already, so it stays until they have been skipped. */
    weir__run_stop(run);
    return weir__no_memory(error);
}
