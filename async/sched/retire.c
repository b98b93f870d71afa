/* From a fence that has passed to a step that has retired. */
#include "async/sched/run.h"

void weir__step_end(weir__step *step) {
    weir__step_set_phase(step, WEIR__ENDED);
    if (!step->unretired) weir__list_append(&step->plan->runtime->retiring, &step->link);
}

static void release_successors(const weir__step *step) {
    bool wrote_nothing = (step->skipped && !weir__root_of(step)->refused) || step->starved_of_data;
    for (weir__edge *edge = step->out; edge; edge = edge->next_out) {
        weir__step *next = edge->to;
        edge->from = NULL;
        if (wrote_nothing && edge->flags & WEIR__EDGE_HOST_DATA) next->starved_of_data = true;
        if (--next->unretired) continue;
        if (next->phase == WEIR__ENDED)
            weir__list_append(&step->plan->runtime->retiring, &next->link);
        else
            weir__step_unblock(next);
    }
}

static void retire(weir__step *step) {
    weir__run *run = weir__run_of(step);
    if (step->kind->finish && !step->skipped) {
        if (run->root->stopped)
            step->skipped = true; /* its host memory may be the program's again */
        else if (!step->kind->finish(step))
            return;
    }
    if (step->kind->release) step->kind->release(step);
    if (run->plan.has_temps) weir__temps_release(step);
    if (step->fence.timeline && weir__lane_of(step->fence)->tail == step)
        weir__lane_of(step->fence)->tail = NULL;
    weir__step_set_phase(step, WEIR__RETIRED);
    release_successors(step);
    run->plan.runtime->step_count--;
    if (--run->unretired) return;
    weir__run_unclaim(run);
    weir__run_touch(run);
}

void weir__retire_ended(weir_runtime *runtime) {
    for (weir__step *step; (step = WEIR__FIRST(&runtime->retiring, weir__step, link));) {
        weir__list_remove(&step->link);
        retire(step);
    }
}

static bool has_news(weir__lane *lane) {
    const weir__step *oldest = WEIR__FIRST(&lane->in_flight, weir__step, link);
    if (lane->timeline.passed != lane->timeline.issued) weir__timeline_poll(&lane->timeline);
    return oldest && weir__fence_passed(oldest->fence);
}

bool weir__lanes_have_news(weir_runtime *runtime) {
    for (weir__lane *lane = runtime->lanes; lane; lane = lane->next)
        if (has_news(lane)) return true;
    return false;
}

bool weir__collect(weir_runtime *runtime) {
    bool any = !weir__list_empty(&runtime->retiring);
    weir__retire_ended(runtime);
    for (weir__lane *lane = runtime->lanes; lane; lane = lane->next) {
        if (!has_news(lane)) continue;
        any = true;
        for (weir__step *step;
             (step = WEIR__FIRST(&lane->in_flight, weir__step, link)) && weir__fence_passed(step->fence);) {
            weir__list_remove(&step->link);
            weir__step_end(step);
            weir__retire_ended(runtime);
        }
    }
    return any;
}
