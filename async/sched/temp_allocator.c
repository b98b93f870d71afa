#include "async/sched/temp_allocator.h"

#include "async/sched/step.h"
#include "core/context/reclaim.h"

void weir__temp_allocator_init(weir__temp_allocator *allocator, weir__scheduler *scheduler,
                               weir_context *context, uint8_t context_index) {
    *allocator = (weir__temp_allocator){.scheduler = scheduler,
                                        .context = context,
                                        .context_index = context_index,
                                        .ceiling = context->limits.free_memory};
    weir__list_init(&allocator->waiters);
}

static weir__pool *device_pool(const weir__temp_allocator *allocator) {
    return &allocator->context->pools[WEIR_MEMORY_DEVICE];
}

static weir__temp_allocator *allocator_of(const weir__run *run, const weir__resource *temp) {
    return &run->scheduler->context_states[temp->context_index]->temps;
}

/* Other runtimes on the context wait for held bytes only while these will come back. */
static void set_held(weir__temp_allocator *allocator, size_t held_bytes, bool stalled) {
    size_t before = allocator->stalled ? 0 : allocator->held_bytes;
    size_t after = stalled ? 0 : held_bytes;
    if (after != before) atomic_fetch_add(&allocator->context->returning_bytes, after - before);
    allocator->held_bytes = held_bytes;
    allocator->stalled = stalled;
}

static size_t *need_of(const weir__temp_allocator *allocator, weir__run *root) {
    return &root->temp_bytes_needed[allocator->context_index];
}

static void add_need(weir__temp_allocator *allocator, weir__run *root, const weir__resource *temp) {
    size_t bytes = weir__round_up(temp->bytes, WEIR__POOL_ALIGNMENT);
    *need_of(allocator, root) += bytes;
    allocator->needed_bytes += bytes;
}

static void remove_need(weir__temp_allocator *allocator, weir__run *root, const weir__resource *temp) {
    size_t bytes = weir__round_up(temp->bytes, WEIR__POOL_ALIGNMENT);
    *need_of(allocator, root) -= bytes;
    allocator->needed_bytes -= bytes;
}

static bool is_own_temp(const weir__resource *resource) {
    return resource->kind == WEIR__TEMP && !resource->inherited;
}

void weir__temps_expect(weir__run *run) {
    for (const weir__resource *temp = run->plan.resources; temp; temp = temp->next)
        if (is_own_temp(temp) && temp->pending_accesses) add_need(allocator_of(run, temp), run->root, temp);
}

/* The step's first temp that lacks memory from this allocator, or from any if that is NULL. */
static weir__resource *missing_temp(const weir__step *step, const weir__temp_allocator *allocator) {
    for (uint32_t i = 0; i < step->access_count; i++) {
        weir__resource *resource = step->accesses[i].resource;
        if (!is_own_temp(resource) || resource->block || !resource->bytes) continue;
        if (!allocator || resource->context_index == allocator->context_index) return resource;
    }
    return NULL;
}

static bool leaves_enough_for_earlier_runs(weir__temp_allocator *allocator, const weir__step *step) {
    weir__run *root = weir__root_of(step);
    size_t own_need = *need_of(allocator, root);
    if (allocator->needed_bytes == own_need) return true;
    /* A block cannot span two chunks, so free bytes that lie apart are not to be counted on. */
    size_t room = weir__pool_largest_available(device_pool(allocator), allocator->ceiling);
    if (allocator->needed_bytes <= room) return true;
    size_t earlier_need = 0;
    WEIR__FOR_EACH(run, &allocator->scheduler->runs, weir__run, link) {
        if (run == root || earlier_need > room) break;
        earlier_need += *need_of(allocator, run);
    }
    return !earlier_need || earlier_need + own_need <= room;
}

/* Returns the first temp that the pool has no room for, or NULL. */
static const weir__resource *take_from_pool(weir__temp_allocator *allocator, const weir__step *step) {
    for (weir__resource *temp = missing_temp(step, allocator); temp; temp = missing_temp(step, allocator)) {
        temp->block = weir__pool_take(device_pool(allocator), temp->bytes);
        if (!temp->block) return temp;
        temp->address = temp->block->address;
        remove_need(allocator, weir__root_of(step), temp);
        set_held(allocator, allocator->held_bytes + temp->bytes, allocator->stalled);
    }
    return NULL;
}

static uint64_t serial_of(const weir__step *step) {
    return weir__root_of(step)->plan.serial;
}

static bool is_behind_a_waiter(const weir__temp_allocator *allocator, const weir__step *step) {
    const weir__step *first = WEIR__FIRST(&allocator->waiters, weir__step, link);
    return first && serial_of(first) < serial_of(step);
}

/* A step of the oldest submission goes to the front. Any other's place is searched for from the back. */
static void add_waiter(weir__temp_allocator *allocator, weir__step *step) {
    weir__link *list = &allocator->waiters;
    weir__link *previous = is_behind_a_waiter(allocator, step) ? list->previous : list;
    while (previous != list && serial_of(WEIR__CONTAINER(previous, weir__step, link)) > serial_of(step))
        previous = previous->previous;
    weir__step_suspend(step, WEIR__WAITING_MEMORY);
    weir__list_insert_after(previous, &step->link);
}

static bool try_acquire(weir__temp_allocator *allocator, const weir__step *step) {
    if (allocator->growth.failed && is_behind_a_waiter(allocator, step)) return false;
    return leaves_enough_for_earlier_runs(allocator, step) && !take_from_pool(allocator, step);
}

bool weir__temps_acquire(weir__step *step) {
    for (const weir__resource *temp = missing_temp(step, NULL); temp; temp = missing_temp(step, NULL)) {
        weir__temp_allocator *allocator = allocator_of(weir__run_of(step), temp);
        if (!try_acquire(allocator, step)) {
            add_waiter(allocator, step);
            return false;
        }
    }
    return true;
}

static void free_temp(weir__run *run, weir__resource *temp) {
    weir__temp_allocator *allocator = allocator_of(run, temp);
    if (!temp->block) { /* all its steps were skipped */
        remove_need(allocator, run->root, temp);
        return;
    }
    WEIR__ASSERT(allocator->held_bytes >= temp->bytes);
    weir__pool_give(device_pool(allocator), temp->block);
    set_held(allocator, allocator->held_bytes - temp->bytes, allocator->stalled);
    temp->block = NULL;
    temp->address = 0;
}

void weir__temps_release(weir__step *step) {
    for (uint32_t i = 0; i < step->access_count; i++) {
        weir__resource *resource = step->accesses[i].resource;
        if (!is_own_temp(resource)) continue;
        WEIR__ASSERT(resource->pending_accesses > 0);
        resource->pending_accesses--;
        if (!resource->pending_accesses) free_temp(weir__run_of(step), resource);
    }
}

static void grow_pool(weir__job *job) {
    weir__temp_allocator *allocator = WEIR__CONTAINER(job, weir__temp_allocator, growth.job);
    weir__pool_growth *growth = &allocator->growth;
    weir__context_reclaim(allocator->context);
    if (growth->trim_first) weir__pool_trim(device_pool(allocator));
    growth->block = weir__pool_allocate(device_pool(allocator), growth->bytes, &growth->error);
}

static void after_growth(weir__job *job) {
    weir__temp_allocator *allocator = WEIR__CONTAINER(job, weir__temp_allocator, growth.job);
    weir__pool_growth *growth = &allocator->growth;
    growth->running = false;
    growth->failed = !growth->block;
    growth->last_serial = allocator->scheduler->last_serial;
    size_t reserved = weir__pool_reserved(device_pool(allocator));
    if (growth->failed)
        allocator->ceiling = WEIR__MIN(allocator->ceiling, reserved + growth->bytes - 1);
    else
        allocator->ceiling = WEIR__MAX(allocator->ceiling, reserved);
    weir__pool_give(device_pool(allocator), growth->block);
    weir__temp_allocator_retry(allocator); /* before anything else takes that block */
}

static void start_growth(weir__temp_allocator *allocator, size_t bytes, bool trim_first) {
    weir__pool_growth *growth = &allocator->growth;
    WEIR__ASSERT(!growth->running);
    growth->running = true;
    growth->bytes = bytes;
    growth->trim_first = trim_first;
    growth->error.status = WEIR_OK;
    growth->job = (weir__job){.work = grow_pool, .done = after_growth};
    weir__thread_pool_submit(&allocator->scheduler->build_threads, &growth->job);
}

/* Whether anything that was pending when the growth failed is still getting further. */
static bool is_making_progress(const weir__temp_allocator *allocator) {
    const weir__scheduler *scheduler = allocator->scheduler;
    if (weir__has_completions(&scheduler->completions)) return true; /* callbacks may release buffers */
    for (const weir__sched_context *state = scheduler->context_states[0]; state; state = state->next)
        if (state->temps.growth.running) return true; /* a run that waits for that may hold memory here */
    WEIR__FOR_EACH(run, &scheduler->runs, weir__run, link) {
        if (run->plan.serial > allocator->growth.last_serial) break;
        if (run->active_steps) return true;
    }
    return false;
}

static bool memory_may_be_freed(weir__temp_allocator *allocator) {
    bool progressing = is_making_progress(allocator);
    set_held(allocator, allocator->held_bytes, !progressing);
    return progressing || atomic_load(&allocator->context->returning_bytes);
}

/* Returns whether the step has stopped waiting. */
static bool retry_step(weir__temp_allocator *allocator, weir__step *step) {
    WEIR__ASSERT(step->phase == WEIR__WAITING_MEMORY);
    WEIR__ASSERT(step->unskippable || !weir__root_of(step)->stopped);
    const weir__pool_growth *growth = &allocator->growth;
    if (!leaves_enough_for_earlier_runs(allocator, step)) return false;
    const weir__resource *temp = take_from_pool(allocator, step);
    if (!temp) {
        weir__step_resume(step);
        return true;
    }
    if (growth->running) return false;
    if (!growth->failed || growth->bytes != temp->bytes) {
        start_growth(allocator, temp->bytes, false);
        return false;
    }
    size_t limit = WEIR__MIN(device_pool(allocator)->cap, allocator->context->limits.memory);
    bool could_fit = growth->error.status == WEIR_ERR_NO_MEMORY && temp->bytes <= limit;
    if (could_fit && memory_may_be_freed(allocator)) return false;
    /* The free memory may lie in chunks that are each too small. Trimming stalls, so it comes last. */
    if (could_fit && !growth->trim_first) {
        start_growth(allocator, temp->bytes, true);
        return false;
    }
    weir_error error = {0};
    weir__propagate(&error, &growth->error, "a temp");
    weir__step_fail(step, &error);
    return true;
}

void weir__temp_allocator_retry(weir__temp_allocator *allocator) {
    while (!weir__list_empty(&allocator->waiters)) {
        if (!retry_step(allocator, WEIR__CONTAINER(allocator->waiters.next, weir__step, link))) return;
        allocator->growth.failed = false; /* the next step gets an attempt of its own */
    }
    allocator->growth.failed = false;
    if (allocator->stalled) set_held(allocator, allocator->held_bytes, false);
}
