#include "async/sched/run.h"

#include "async/plan/claims.h"
#include "core/base/deferred_release.h"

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

static void free_runs(weir__link *list) {
    for (weir__link *link = list->next, *next; link != list; link = next) {
        next = link->next;
        free(WEIR__CONTAINER(link, weir__run, link));
    }
    weir__list_init(list);
}

void weir__free_run_cache(weir__scheduler *scheduler) {
    WEIR__ASSERT(weir__list_empty(&scheduler->runs));
    weir__tracker_clear(&scheduler->tracker); /* it points to their serials */
    free_runs(&scheduler->free_runs);
    scheduler->free_run_count = 0;
}

typedef struct {
    weir__deferred_release release;
    weir__link list;
} discarded_runs;

static bool free_in_background(weir__deferred_release *release) {
    discarded_runs *discarded = WEIR__CONTAINER(release, discarded_runs, release);
    free_runs(&discarded->list);
    free(discarded);
    return true;
}

void weir__discard_run_cache(weir__scheduler *scheduler) {
    enum { MAX_FREED_AT_ONCE = 1024 };
    bool takes_long = scheduler->free_run_count > MAX_FREED_AT_ONCE;
    discarded_runs *discarded = takes_long ? weir__malloc(sizeof *discarded) : NULL;
    if (discarded) {
        /* The new head takes the old one's place in the ring. */
        weir__list_init(&discarded->list);
        weir__list_insert_after(&scheduler->free_runs, &discarded->list);
        weir__list_remove(&scheduler->free_runs);
    }
    weir__free_run_cache(scheduler);
    if (discarded) weir__defer_release(&discarded->release, free_in_background);
}
