#include "async/sched/deferred_failure.h"

/* Both are in one plan. */
static bool comes_before(const weir__step *step, const weir__step *other) {
    const weir__step *first = step->plan->steps.first;
    while (first != step && first != other) first = first->next;
    return first != other;
}

void weir__step_defer_failure(weir__step *step, const weir_error *error) {
    weir__run *run = weir__run_of(step);
    if (run->deferred_failure && !comes_before(step, run->deferred_failure->step)) return;
    if (!run->deferred_failure)
        run->deferred_failure = WEIR__TAKE(&run->plan.arena, weir__deferred_failure, 1);
    if (run->deferred_failure)
        *run->deferred_failure = (weir__deferred_failure){step, *error};
    else
        weir__step_fail_no_memory(step);
}

void weir__run_pass_on_failure(weir__run *run) {
    if (!run->deferred_failure || run->root->stopped) return;
    if (run->parent)
        weir__step_defer_failure(run->parent, &run->deferred_failure->error);
    else
        weir__propagate(run->outcome, &run->deferred_failure->error, NULL);
}
