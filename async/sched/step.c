/* Moving a step between phases. */
#include "async/sched/run.h"

/* The loop copies this much in some tens of microseconds, which is what a hand-over would cost. */
enum { MAX_COPY_ON_LOOP = 128 << 10 };

void weir__step_hold(weir__step *step, weir__phase phase, weir__link *queue) {
    weir__list_remove(&step->link);
    weir__step_set_phase(step, phase);
    if (!queue) return;
    if (weir__root_of(step)->priority == WEIR_PRIORITY_HIGH)
        weir__list_prepend(queue, &step->link);
    else
        weir__list_append(queue, &step->link);
}

void weir__step_resume(weir__step *step) {
    weir__list_remove(&step->link);
    if (step->issued) {
        weir__step_end(step);
        return;
    }
    weir__run *run = weir__run_of(step);
    weir__step_set_phase(step, WEIR__READY);
    if (weir__has_device_work(step)) {
        weir__list_append(&run->ready, &step->link);
    } else { /* it needs no lane, so it does not queue behind steps that wait for one */
        weir__list_prepend(&run->ready, &step->link);
        weir__list_remove(&run->queue);
    }
    if (weir__list_empty(&run->queue))
        weir__list_append(&run->plan.runtime->runnable[run->root->priority], &run->queue);
}

void weir__step_unblock(weir__step *step) {
    if (step->phase == WEIR__BLOCKED && !(step->after_retirement ? step->unretired : step->unissued))
        weir__step_resume(step);
}

bool weir__step_wait_for_device(weir__step *step) {
    const weir__edge *edge = step->in;
    while (edge && !weir__pending_fence(edge)) edge = edge->next_in;
    if (!edge) return false;
    step->after_retirement = true;
    weir__step_hold(step, WEIR__BLOCKED, NULL);
    return true;
}

void weir__step_fail(weir__step *step, const weir_error *error) {
    weir__run *root = weir__root_of(step);
    if (!root->stopped) weir__future_fail(root->future, error, step->label);
}

static void run_errand(weir__job *job) {
    weir__errand *errand = WEIR__CONTAINER(job, weir__errand, job);
    errand->run(errand);
}

static void resume_after_errand(weir__job *job) {
    weir__step_resume(WEIR__CONTAINER(job, weir__errand, job)->step);
}

bool weir__step_copy(weir__step *step, void (*copy)(weir__errand *errand), size_t bytes) {
    weir__errand *errand = step->state;
    errand->step = step;
    errand->run = copy;
    if (bytes <= MAX_COPY_ON_LOOP) {
        copy(errand);
        return true;
    }
    errand->job.work = run_errand;
    errand->job.done = resume_after_errand;
    weir__step_hold(step, WEIR__WORKING, NULL);
    weir__crew_add(&step->plan->runtime->copiers, &errand->job);
    return false;
}

void weir__step_call(weir__step *step, void (*call)(weir__errand *errand)) {
    weir__errand *errand = step->state;
    errand->step = step;
    errand->run = call;
    weir__step_hold(step, WEIR__PARKED, &step->plan->runtime->due_calls);
}
