#include "async/sched/step.h"

static bool is_unblocked(const weir__step *step) {
    return (step->after_retirement ? step->unretired : step->unissued) == 0;
}

bool weir__step_may_enter(const weir__step *step, weir__phase phase) {
    weir__phase from = step->phase;
    switch (phase) {
    case WEIR__BLOCKED:
    case WEIR__WAITING_MEMORY:
    case WEIR__QUEUED:
    case WEIR__WAITING_EXTERNAL: return from == WEIR__READY && !step->issued;
    case WEIR__READY: return !step->issued && !step->unissued;
    case WEIR__RUNNING_CHILD: return (from == WEIR__READY || from == WEIR__ON_HOST) && !step->unretired;
    case WEIR__ON_HOST:
        return from == WEIR__READY || from == WEIR__QUEUED || from == WEIR__WAITING_EXTERNAL ||
               from == WEIR__ENDED;
    case WEIR__IN_FLIGHT: return from == WEIR__READY && step->issued && step->fence.timeline;
    case WEIR__ENDED:
        return (from == WEIR__READY || from == WEIR__IN_FLIGHT || from == WEIR__ON_HOST) && step->issued;
    case WEIR__RETIRED: return from == WEIR__ENDED && !step->unretired && weir__fence_passed(step->fence);
    }
    return false;
}

void weir__step_suspend(weir__step *step, weir__phase phase) {
    weir__list_remove(&step->link);
    weir__step_set_phase(step, phase);
}

void weir__step_wait_in(weir__step *step, weir__step_queue *queue) {
    weir__step_suspend(step, WEIR__QUEUED);
    weir__list_append(&queue->steps[weir__root_of(step)->priority], &step->link);
}

void weir__step_wait_external(weir__step *step) {
    WEIR__ASSERT(step->kind->abandon);
    weir__step_suspend(step, WEIR__WAITING_EXTERNAL);
}

bool weir__step_wait_for_device(weir__step *step) {
    const weir__edge *edge = step->in;
    while (edge && !weir__pending_fence(edge)) edge = edge->next_in;
    if (!edge) return false;
    step->after_retirement = true;
    weir__step_suspend(step, WEIR__BLOCKED);
    return true;
}

void weir__step_end(weir__step *step) {
    WEIR__ASSERT(!weir__is_linked(&step->link));
    weir__step_set_phase(step, WEIR__ENDED);
    if (!step->unretired) weir__list_append(&weir__scheduler_of(step)->retiring, &step->link);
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
    } else {
        /* It needs no stream, so neither it nor its run should queue for one. */
        weir__list_prepend(&run->ready, &step->link);
        weir__list_remove(&run->queue_link);
    }
    if (!weir__is_linked(&run->queue_link)) weir__list_append(weir__runnable_list(run), &run->queue_link);
}

void weir__step_try_unblock(weir__step *step) {
    WEIR__ASSERT(step->unissued <= step->unretired);
    if (step->phase == WEIR__BLOCKED && is_unblocked(step)) weir__step_resume(step);
}
