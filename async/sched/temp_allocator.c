#include "async/sched/temp_allocator.h"

#include "async/sched/step.h"
#include "core/base/lookahead.h"

/* The search for a run to serve goes by an estimate. It gives up for the turn once this many did not fit. */
enum { MAX_MISSES = 8 };

/* How often to look for memory that another process or an explicit stream has freed, while steps wait. */
#define RECHECK_NS UINT64_C(100000000)

static weir__run_temps *temps_of(const weir__step *step, const weir__resource *temp) {
    return &weir__run_of(step)->temps[temp->context_index];
}

static weir__resource *awaited_temp(const weir__temp_wait *wait) {
    return wait->step->accesses[wait->access].resource;
}

static weir__temp_wait *wait_of(const weir__tree_node *node) {
    return node ? WEIR__CONTAINER(node, weir__temp_wait, node) : NULL;
}

static void fail_for_temp(weir__step *step, const weir_error *cause) {
    weir_error error = {0};
    weir__propagate(&error, cause, "a temp");
    weir__step_fail(step, &error);
}

static void fail_with_outcome(weir__step *step, weir__run_temps *temps, weir__temp_outcome outcome) {
    weir__pool_growth *growth = &temps->allocator->growth;
    if (outcome == WEIR__TEMP_NO_HOST_MEMORY) {
        weir__step_fail_no_memory(step);
        return;
    }
    growth->failed = false; /* the next run gets an attempt of its own */
    fail_for_temp(step, &growth->error);
}

/* Resumes the run's waiting steps in program order. Returns whether any was resumed, or failed. */
static bool serve_run(weir__run_temps *temps, bool between_turns) {
    bool any = false;
    while (temps->waiters.root) {
        weir__temp_wait *wait = wait_of(weir__tree_first(&temps->waiters));
        weir__resource *temp = awaited_temp(wait);
        weir__temp_outcome outcome =
            temp->address ? WEIR__TEMP_OBTAINED : weir__obtain_temp(temps, temp, between_turns);
        if (outcome == WEIR__TEMP_MUST_WAIT) break;
        any = true;
        if (outcome == WEIR__TEMP_OBTAINED) {
            weir__tree_remove(&temps->waiters, &wait->node);
            weir__step_resume(wait->step);
        } else {
            fail_with_outcome(wait->step, temps, outcome);
        }
    }
    weir__update_reservation(temps);
    return any;
}

static void serve_runs(weir__temp_allocator *allocator, bool between_turns) {
    allocator->freed = false;
    const weir__reservation *previous = NULL;
    for (int misses = 0; misses < MAX_MISSES;) {
        weir__reservation *next = weir__next_to_serve(&allocator->reservations, previous,
                                                      weir__largest_obtainable(&allocator->growth));
        if (!next) return;
        if (!serve_run(WEIR__CONTAINER(next, weir__run_temps, reservation), between_turns)) misses++;
        previous = next;
    }
}

static void after_growth(weir__pool_growth *growth) {
    weir__temp_allocator *allocator = WEIR__CONTAINER(growth, weir__temp_allocator, growth);
    serve_runs(allocator, false);
    if (!growth->running) weir__share_set_growing(&allocator->share, 0);
}

void weir__temp_allocator_retry(weir__temp_allocator *allocator) {
    if (weir__temps_are_awaited(allocator)) {
        if (uv_hrtime() - allocator->growth.ended_at > RECHECK_NS)
            weir__pool_growth_start(&allocator->growth, 0, 0);
        serve_runs(allocator, true);
    }
    if (weir__temps_are_awaited(allocator)) return;
    allocator->growth.failed = false;
    weir__share_set_stuck(&allocator->share, false);
    weir__share_end_wait(&allocator->share);
}

void weir__temp_allocator_init(weir__temp_allocator *allocator, weir__scheduler *scheduler,
                               weir_context *context, uint8_t context_index) {
    *allocator = (weir__temp_allocator){
        .scheduler = scheduler, .share.context = context, .context_index = context_index};
    weir__pool_growth_init(&allocator->growth, &context->pools[WEIR_MEMORY_DEVICE], &scheduler->build_threads,
                           after_growth);
    weir__reservations_init(&allocator->reservations);
    weir__list_init(&allocator->without_layout);
    weir__list_init(&allocator->with_continuations);
}

weir_status weir__temps_prepare(weir__run *run, weir_error *error) {
    run->temp_contexts = run->plan.contexts ? run->plan.contexts->count : 1;
    run->temps = WEIR__TAKE(&run->plan.arena, weir__run_temps, run->temp_contexts);
    if (!run->temps) return weir__no_memory(error);
    for (size_t i = 0; i < run->temp_contexts; i++) {
        run->temps[i] = (weir__run_temps){.allocator = &run->scheduler->context_states[i]->temps, .run = run};
        weir__list_init(&run->temps[i].link);
        weir__list_init(&run->temps[i].holder_link);
    }
    return WEIR_OK;
}

void weir__temps_begin(weir__run *run) {
    for (weir__resource *temp = run->plan.resources; temp; temp = temp->next) {
        weir__expect_later_item(temp, temp->next, sizeof *temp);
        if (!weir__lacks_memory(temp)) continue;
        weir__run_temps *temps = &run->temps[temp->context_index];
        /* Its run will fail there, so other runs need leave no room for it. */
        temp->too_large = !weir__could_ever_fit(&temps->allocator->growth, temp->bytes);
        if (!temp->too_large) temps->missing_bytes += weir__temp_bytes(temp);
    }
    for (size_t i = 0; i < run->temp_contexts; i++)
        if (run->temps[i].missing_bytes) weir__reserve_temps(&run->temps[i]);
}

static void add_waiter(weir__run_temps *temps, weir__step *step, uint32_t access) {
    if (!step->temp_wait) step->temp_wait = WEIR__TAKE(&step->plan->arena, weir__temp_wait, 1);
    weir__temp_wait *wait = step->temp_wait;
    if (!wait) {
        weir__step_fail_no_memory(step);
        return;
    }
    *wait = (weir__temp_wait){.step = step, .access = access};
    weir__tree_node *next = NULL;
    for (weir__tree_node *node = temps->waiters.root; node;) {
        bool goes_before =
            awaited_temp(wait)->lifetime->needed_at < awaited_temp(wait_of(node))->lifetime->needed_at;
        if (goes_before) next = node;
        node = goes_before ? node->left : node->right;
    }
    weir__tree_insert(&temps->waiters, next, &wait->node);
    weir__step_suspend(step, WEIR__WAITING_MEMORY);
}

static void refuse_too_large(weir__step *step, weir__pool *pool, size_t bytes) {
    weir_error error = {0};
    weir__pool_refuse(pool, bytes, bytes > pool->cap, &error);
    fail_for_temp(step, &error);
}

static bool acquire_temp(weir__step *step, uint32_t access) {
    weir__resource *temp = step->accesses[access].resource;
    weir__run_temps *temps = temps_of(step, temp);
    weir__temp_allocator *allocator = temps->allocator;
    if (temp->too_large) {
        refuse_too_large(step, allocator->growth.pool, temp->bytes);
        return false;
    }
    if (allocator->freed && weir__temps_are_awaited(allocator))
        serve_runs(allocator, false); /* they came first */
    if (temp->address) return true;
    weir__temp_outcome outcome = weir__obtain_temp(temps, temp, false);
    if (outcome == WEIR__TEMP_MUST_WAIT)
        add_waiter(temps, step, access);
    else if (outcome != WEIR__TEMP_OBTAINED)
        fail_with_outcome(step, temps, outcome);
    /* Steps that waited may have their temp too now, or their place in a new arena. */
    if (temps->waiters.root) serve_run(temps, false);
    return outcome == WEIR__TEMP_OBTAINED;
}

bool weir__temps_acquire(weir__step *step) {
    for (uint32_t i = step->temp_wait ? step->temp_wait->access : 0; i < step->access_count; i++)
        if (weir__lacks_memory(step->accesses[i].resource) && !acquire_temp(step, i)) return false;
    return true;
}

void weir__temps_release(weir__step *step) {
    for (uint32_t i = 0; i < step->access_count; i++) {
        weir__resource *temp = step->accesses[i].resource;
        if (temp->kind != WEIR__TEMP || temp->inherited || temp->placed_by_lead) continue;
        WEIR__ASSERT(temp->pending_accesses > 0);
        temp->pending_accesses--;
        if (!temp->pending_accesses && temp->bytes && !temp->too_large)
            weir__release_temp(temps_of(step, temp), temp);
    }
    const weir__run *run = weir__run_of(step);
    for (size_t i = 0; i < run->temp_contexts; i++)
        if (run->temps[i].waiters.root) serve_run(&run->temps[i], false);
}
