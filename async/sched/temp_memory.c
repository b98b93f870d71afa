#include "async/sched/temp_memory.h"

#include "async/sched/run.h"

static weir__pool *pool_of(const weir__run_temps *temps) {
    return temps->allocator->growth.pool;
}

/* The block that the run's remaining temps need. */
static size_t peak(const weir__run_temps *temps, size_t missing_bytes) {
    return temps->layout.count ? WEIR__MIN(missing_bytes, temps->layout.bytes) : missing_bytes;
}

void weir__update_reservation(weir__run_temps *temps) {
    if (!temps->is_reserving) return;
    weir__temp_allocator *allocator = temps->allocator;
    temps->is_reserving = temps->missing_bytes && !temps->run->root->stopped;
    if (temps->is_reserving) {
        temps->reservation.bytes = temps->arena ? 0 : peak(temps, temps->missing_bytes);
        temps->reservation.started = temps->held_bytes > 0;
        temps->reservation.waiting = temps->waiters.root && !temps->arena;
        weir__tree_update(&allocator->reservations, &temps->reservation.node);
    } else {
        weir__tree_remove(&allocator->reservations, &temps->reservation.node);
        weir__list_remove(&temps->link);
    }
    size_t largest = weir__reserved_in_all(&allocator->reservations).largest;
    largest = WEIR__MIN(largest, allocator->growth.device_bytes);
    if (largest == allocator->published) return;
    atomic_fetch_add(&allocator->context->reserved_for_temps, largest - allocator->published);
    allocator->published = largest;
}

void weir__temps_stop(weir__run *run) {
    for (size_t i = 0; i < run->temp_contexts; i++) {
        run->temps[i].waiters.root = NULL;
        weir__update_reservation(&run->temps[i]);
    }
}

static void lay_out(weir__run_temps *temps) {
    weir__list_remove(&temps->link);
    if (weir__lay_out_temps(&temps->run->plan, temps->allocator->context_index, &temps->layout))
        weir__update_reservation(temps);
}

/* While memory is plentiful the sum of a run's temps will do for its peak, and costs less to find. */
void weir__reserve_temps(weir__run_temps *temps) {
    enum { PLENTY = 8 };
    const weir__run *run = temps->run;
    weir__temp_allocator *allocator = temps->allocator;
    temps->reservation = (weir__reservation){
        .submission = run->root->plan.serial, .serial = run->plan.serial, .depth = run->depth};
    weir__reservations_add(&allocator->reservations, &temps->reservation);
    weir__list_append(&allocator->without_layout, &temps->link);
    temps->is_reserving = true;
    if (temps->missing_bytes > weir__room(&allocator->growth) / PLENTY) lay_out(temps);
    weir__update_reservation(temps);
}

/* Other runtimes on the context wait for held bytes only while these will come back. */
static size_t returning_bytes(const weir__temp_allocator *allocator) {
    return allocator->stalled ? 0 : allocator->held_bytes;
}

void weir__set_stalled(weir__temp_allocator *allocator, bool stalled) {
    if (stalled == allocator->stalled) return;
    size_t before = returning_bytes(allocator);
    allocator->stalled = stalled;
    atomic_fetch_add(&allocator->context->returning_bytes, returning_bytes(allocator) - before);
}

/* A `change` that is negative has wrapped. */
static void change_held(weir__run_temps *temps, size_t change) {
    weir__temp_allocator *allocator = temps->allocator;
    weir__set_stalled(allocator, false);
    temps->held_bytes += change;
    allocator->held_bytes += change;
    if (temps->run->plan.has_continuations) allocator->held_with_continuations += change;
    atomic_fetch_add(&allocator->context->returning_bytes, change);
}

static void give_back(weir__run_temps *temps, weir__block **block) {
    change_held(temps, -(*block)->bytes);
    weir__pool_give(pool_of(temps), *block);
    *block = NULL;
    temps->allocator->freed = true;
}

static weir__temp_outcome set_address(weir__run_temps *temps, weir__resource *temp, cu_address address) {
    temp->address = address;
    temps->missing_bytes -= weir__temp_bytes(temp);
    temps->is_stuck = false;
    weir__update_reservation(temps);
    return WEIR__TEMP_OBTAINED;
}

static weir__temp_outcome set_block(weir__run_temps *temps, weir__resource *temp, weir__block *block) {
    temp->block = block;
    change_held(temps, block->bytes);
    return set_address(temps, temp, block->address);
}

/* A block after which one of `keep` bytes can still be had, or NULL. If growing the pool would give it,
 * `*growth` gets the size that the new chunk may have. */
static weir__block *take_leaving(const weir__run_temps *temps, size_t bytes, size_t keep, size_t *growth) {
    weir__block *block = weir__pool_take(pool_of(temps), bytes);
    *growth = 0;
    if (block && !keep) return block;
    size_t room = weir__room(&temps->allocator->growth);
    if (block && room >= keep) return block;
    if (!block && room >= bytes && room - bytes >= keep) *growth = room - keep;
    weir__pool_give(pool_of(temps), block);
    return NULL;
}

/* Runtimes that share a context have no order, so each leaves what the others have reserved. */
static size_t reserved_elsewhere(const weir__temp_allocator *allocator) {
    return atomic_load(&allocator->context->reserved_for_temps) - allocator->published;
}

/* A run that follows others keeps its memory until they have ended. So it leaves enough for any earlier run
 * to finish while another stands still. */
static size_t keep_for_dependencies(const weir__run_temps *temps, weir__reserved earlier) {
    return temps->run->root->dependencies ? earlier.largest + earlier.second_largest : 0;
}

/* It leaves enough for every run that has started, this one too, to finish while the runs before it stand
 * still. It also leaves as much as the run holds, so that one run cannot fill the device by getting ahead of
 * itself. Runs that have an and_then do that together, which leaves half for the temps that they do not know
 * of yet. */
static weir__block *take_ahead(const weir__run_temps *temps, const weir__resource *temp, size_t *growth) {
    const weir__temp_allocator *allocator = temps->allocator;
    weir__reserved earlier = weir__reserved_before(&temps->reservation);
    size_t elsewhere = reserved_elsewhere(allocator), keep = WEIR__MAX(earlier.largest, elsewhere);
    if (!temps->arena) keep += peak(temps, temps->missing_bytes - weir__temp_bytes(temp));
    keep = WEIR__MAX(keep, keep_for_dependencies(temps, earlier));
    size_t to_finish = weir__reserved_in_all(&allocator->reservations).to_finish;
    size_t held = temps->run->plan.has_continuations ? allocator->held_with_continuations : temps->held_bytes;
    return take_leaving(temps, temp->bytes, WEIR__MAX(keep, WEIR__MAX(to_finish, held)), growth);
}

/* Whether every temp that ends before this one is needed has been released. */
static bool has_turn(weir__run_temps *temps, const weir__resource *temp) {
    weir__temp_lifetime *const *by_last = temps->layout.by_last;
    while (!by_last[temps->released]->temp->pending_accesses) temps->released++;
    return by_last[temps->released]->last >= temp->lifetime->needed_at;
}

static weir__temp_outcome place_in_arena(weir__run_temps *temps, weir__resource *temp) {
    size_t offset = temps->arena_used;
    if (temps->arena_is_shared) {
        if (!has_turn(temps, temp)) return WEIR__TEMP_MUST_WAIT;
        offset = temp->lifetime->offset;
    }
    WEIR__ASSERT(offset + temp->bytes <= temps->arena->bytes);
    temps->arena_used += weir__temp_bytes(temp);
    temps->arena_temps++;
    return set_address(temps, temp, temps->arena->address + offset);
}

/* Sets `*growth` as take_leaving() does. */
static bool take_arena(weir__run_temps *temps, size_t *growth) {
    size_t bytes = peak(temps, temps->missing_bytes);
    weir__reserved earlier = weir__reserved_before(&temps->reservation);
    size_t keep = WEIR__MAX(earlier.largest, earlier.to_finish);
    keep = WEIR__MAX(keep, keep_for_dependencies(temps, earlier));
    /* The first run ignores other runtimes, or theirs and it could wait for each other. */
    if (keep) keep = WEIR__MAX(keep, reserved_elsewhere(temps->allocator));
    temps->arena = take_leaving(temps, bytes, keep, growth);
    if (!temps->arena) return false;
    temps->arena_is_shared = bytes < temps->missing_bytes;
    temps->arena_used = 0;
    change_held(temps, temps->arena->bytes);
    weir__update_reservation(temps);
    return true;
}

/* Whether anything that was pending when the run got stuck is still getting further. */
static bool is_making_progress(weir__run_temps *temps) {
    weir__scheduler *scheduler = temps->allocator->scheduler;
    if (!temps->is_stuck) weir__watch_pending_runs(scheduler);
    temps->is_stuck = true;
    if (scheduler->watched_active_steps || !weir__list_empty(&scheduler->retiring)) return true;
    if (weir__has_completions(&scheduler->completions)) return true; /* callbacks may release buffers */
    for (const weir__sched_context *state = scheduler->context_states[0]; state; state = state->next)
        if (state->temps.growth.running) return true;
    return false;
}

static bool memory_may_be_freed(weir__run_temps *temps, bool is_settled) {
    if (!is_settled) return true;
    bool progressing = is_making_progress(temps);
    weir__set_stalled(temps->allocator, !progressing);
    return progressing || atomic_load(&temps->allocator->context->returning_bytes);
}

/* Apart from the run and its parents, which will give nothing back before it has ended. */
static bool others_hold_memory(const weir__run_temps *temps) {
    const weir__temp_allocator *allocator = temps->allocator;
    if (atomic_load(&allocator->context->returning_bytes) > returning_bytes(allocator)) return true;
    size_t own = 0, index = allocator->context_index;
    for (const weir__run *run = temps->run; run; run = run->parent ? weir__run_of(run->parent) : NULL)
        if (index < run->temp_contexts) own += run->temps[index].held_bytes;
    return allocator->held_bytes > own;
}

/* With no room for the peak in one block, each temp gets a chunk of its own size. No memory is then lost
 * between blocks, at the price of a trim whenever the sizes change. */
static weir__temp_outcome take_piecemeal(weir__run_temps *temps, weir__resource *temp, bool is_settled) {
    weir__pool_growth *growth = &temps->allocator->growth;
    if (!has_turn(temps, temp)) return WEIR__TEMP_MUST_WAIT;
    if (others_hold_memory(temps) && memory_may_be_freed(temps, is_settled)) return WEIR__TEMP_MUST_WAIT;
    size_t room = weir__room(growth), bytes = peak(temps, temps->missing_bytes);
    bool is_snug = bytes > room && temps->missing_bytes > weir__temp_bytes(temp);
    weir__block *block = is_snug ? weir__pool_take_snug(growth->pool, temp->bytes)
                                 : weir__pool_take(growth->pool, temp->bytes);
    if (block) return set_block(temps, temp, block);

    if (growth->running) return WEIR__TEMP_MUST_WAIT;
    if (!growth->failed || growth->bytes != temp->bytes || room >= weir__temp_bytes(temp)) {
        weir__pool_growth_start(growth, temp->bytes, is_snug ? temp->bytes : bytes);
        return WEIR__TEMP_MUST_WAIT;
    }
    return memory_may_be_freed(temps, is_settled) ? WEIR__TEMP_MUST_WAIT : WEIR__TEMP_DOES_NOT_FIT;
}

/* Returns whether any reservation may have become smaller. */
static bool lay_out_all(weir__temp_allocator *allocator) {
    bool any = !weir__list_empty(&allocator->without_layout);
    while (!weir__list_empty(&allocator->without_layout))
        lay_out(WEIR__FIRST(&allocator->without_layout, weir__run_temps, link));
    return any;
}

weir__temp_outcome weir__obtain_temp(weir__run_temps *temps, weir__resource *temp, bool is_settled) {
    WEIR__ASSERT(temps->is_reserving && weir__lacks_memory(temp));
    weir__temp_allocator *allocator = temps->allocator;
    allocator->attempts++;
    size_t growth;
    weir__block *block = take_ahead(temps, temp, &growth);
    if (!block && lay_out_all(allocator)) block = take_ahead(temps, temp, &growth);
    if (block) return set_block(temps, temp, block);
    if (!temps->layout.count) return WEIR__TEMP_NO_HOST_MEMORY;
    if (temps->arena) return place_in_arena(temps, temp);

    size_t bytes = temp->bytes;
    bool is_first = !weir__reserved_before(&temps->reservation).largest;
    /* An arena would hold memory that the op of an and_then may need. */
    if (!growth && !temps->run->plan.has_continuations) {
        if (take_arena(temps, &growth)) return place_in_arena(temps, temp);
        bytes = peak(temps, temps->missing_bytes);
    }
    if (growth) weir__pool_growth_start(&allocator->growth, bytes, growth);
    return growth || !is_first ? WEIR__TEMP_MUST_WAIT : take_piecemeal(temps, temp, is_settled);
}

void weir__release_temp(weir__run_temps *temps, weir__resource *temp) {
    if (temp->block)
        give_back(temps, &temp->block);
    else if (temp->address)
        temps->arena_temps--;
    else
        temps->missing_bytes -= weir__temp_bytes(temp); /* all its steps were skipped */
    temp->address = 0;
    if (temps->arena && !temps->arena_temps) give_back(temps, &temps->arena);
    weir__update_reservation(temps);
}
