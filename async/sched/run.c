/* The life of a run as a whole. */
#include "async/sched/run.h"

#include "core/memory/claim.h"

enum { SPARE_RUNS_KEPT = 256 };

weir__run *weir__run_new(weir_runtime *runtime, weir_device_op *op) {
    weir__run *run = WEIR__FIRST(&runtime->spare_runs, weir__run, link);
    if (run) {
        weir__list_remove(&run->link);
        runtime->spare_count--;
    } else if (!(run = weir__calloc(1, sizeof *run + WEIR__MAX_CONTEXTS * sizeof(size_t)))) {
        weir_unref(op);
        return NULL;
    }
    *run = (weir__run){.op = op, .root = run};
    run->plan.serial = ++runtime->last_serial;
    run->plan.arena.cache = &runtime->arena_cache;
    run->plan.context = runtime->context;
    run->plan.several = runtime->several;
    run->plan.runtime = runtime;
    weir__link *lists[] = {&run->link, &run->queue, &run->due, &run->ready, &run->nested};
    for (size_t i = 0; i < WEIR__LENGTH(lists); i++) weir__list_init(lists[i]);
    return run;
}

void weir__run_unclaim(weir__run *run) {
    for (weir__resource *resource = run->plan.resources; resource; resource = resource->next) {
        if (resource->claimed) weir__unclaim(resource->buffer, resource->written);
        resource->claimed = false;
    }
}

void weir__run_free(weir__run *run) {
    weir_runtime *runtime = run->plan.runtime;
    weir__run_unclaim(run);
    if (run->lane) run->lane->pins--;
    weir__list_remove(&run->link);
    weir__list_remove(&run->queue);
    weir__list_remove(&run->due);
    weir__arena_free(&run->plan.arena);
    run->plan.serial = 0;
    weir__list_prepend(&runtime->spare_runs, &run->link);
    runtime->spare_count++;
    weir_unref(run->op); /* last, since it can run the program's destructors */
}

void weir__runs_drop_spares(weir_runtime *runtime) {
    if (runtime->spare_count <= SPARE_RUNS_KEPT && !runtime->released) return;
    weir__tracker_clear(&runtime->tracker);
    for (weir__link *link = runtime->spare_runs.next, *next; link != &runtime->spare_runs; link = next) {
        next = link->next;
        free(WEIR__CONTAINER(link, weir__run, link));
    }
    weir__list_init(&runtime->spare_runs);
    runtime->spare_count = 0;
}

void weir__run_begin(weir__run *run) {
    run->unretired = run->plan.steps.count;
    run->plan.runtime->step_count += run->unretired;
    if (run->plan.has_temps) weir__temps_expect(run);
    for (weir__step *step = run->plan.steps.first; step; step = step->next) {
        weir__list_init(&step->link);
        if (step->kind->begin) step->kind->begin(step);
        weir__step_unblock(step);
    }
}

void weir__run_touch(weir__run *run) {
    if (weir__list_empty(&run->due)) weir__list_append(&run->plan.runtime->due_runs, &run->due);
}

static void stop_waiting(weir__run *run) {
    for (weir__step *step = run->plan.steps.first; step; step = step->next) {
        bool waits = step->phase == WEIR__SHORT || step->phase == WEIR__PARKED;
        if (waits || (step->phase == WEIR__AWAITING && step->kind->abandon(step))) weir__step_resume(step);
    }
    if (weir__list_empty(&run->ready)) return;
    weir__list_remove(&run->queue);
    weir__list_append(&run->plan.runtime->runnable[run->root->priority], &run->queue);
}

void weir__run_stop(weir__run *root) {
    if (root->stopped) return;
    root->stopped = true;
    stop_waiting(root);
    for (weir__run *run = WEIR__FIRST(&root->nested, weir__run, link); run;
         run = WEIR__NEXT(&root->nested, run, weir__run, link))
        stop_waiting(run);
    weir__run_touch(root);
}
