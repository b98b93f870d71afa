#include "async/sched/run.h"

#include "async/plan/claims.h"

weir__run *weir__run_new(weir__scheduler *scheduler, weir_device_op *op) {
    weir__run *run = WEIR__FIRST(&scheduler->free_runs, weir__run, link);
    if (run) {
        weir__list_remove(&run->link);
        scheduler->free_run_count--;
    } else {
        run = weir__calloc(1, sizeof *run);
    }
    if (!run) {
        weir_unref(op);
        return NULL;
    }
    *run = (weir__run){.scheduler = scheduler, .op = op, .root = run};
    scheduler->last_serial++;
    weir__plan_init(&run->plan, WEIR__FOR_RUN, &scheduler->contexts, scheduler->runtime_id,
                    scheduler->last_serial);
    run->plan.arena.cache = &scheduler->arena_cache;
    weir__list_init(&run->link);
    weir__list_init(&run->queue_link);
    weir__list_init(&run->completion_link);
    weir__list_init(&run->ready);
    weir__list_init(&run->children);
    return run;
}

void weir__run_free(weir__run *run) {
    WEIR__ASSERT(!run->unretired_steps && !run->steps_on_host && !run->dependencies);
    WEIR__ASSERT(weir__list_empty(&run->ready) && weir__list_empty(&run->children));
    weir__scheduler *scheduler = run->scheduler;
    weir__plan_unclaim(&run->plan);
    if (run->pinned_stream) run->pinned_stream->pinned_runs--;
    weir__list_remove(&run->link);
    weir__list_remove(&run->queue_link);
    weir__list_remove(&run->completion_link);
    weir__arena_free(&run->plan.arena);
    run->plan.serial = 0;
    weir__list_prepend(&scheduler->free_runs, &run->link);
    scheduler->free_run_count++;
    weir_unref(run->op); /* last, since it can run the program's destructors */
}

void weir__free_run_cache(weir__scheduler *scheduler) {
    WEIR__ASSERT(weir__list_empty(&scheduler->runs));
    weir__tracker_clear(&scheduler->tracker); /* it points to their serials */
    for (weir__link *link = scheduler->free_runs.next, *next; link != &scheduler->free_runs; link = next) {
        next = link->next;
        free(WEIR__CONTAINER(link, weir__run, link));
    }
    weir__list_init(&scheduler->free_runs);
    scheduler->free_run_count = 0;
}
