#include "async/runtime/combine.h"

#include "async/runtime/check.h"
#include "async/runtime/future.h"

typedef struct {
    weir__link link;     /* in the member's `combinations`, until that has called back */
    weir_future *future; /* a reference */
    weir_future *combined;
} member;

typedef struct weir__combination {
    bool any; /* or else all */
    size_t winner, pending;
    size_t count; /* 0 once the members have been released */
    member members[];
} combination;

static void take_outcome(weir_future *combined, const weir_future *from) {
    if (from && from->error.status)
        weir__future_fail(combined, &from->error);
    else
        weir__future_settle(combined);
}

static const weir_future *first_failed(const combination *all) {
    for (size_t i = 0; i < all->count; i++)
        if (all->members[i].future->error.status) return all->members[i].future;
    return NULL;
}

static void on_member_completed(const member *completed) {
    weir_future *combined = completed->combined;
    combination *state = combined->combination;
    if (combined->settled) return;
    if (state->any) {
        state->winner = (size_t)(completed - state->members);
        take_outcome(combined, completed->future);
        return;
    }
    state->pending--;
    if (!state->pending) take_outcome(combined, first_failed(state));
}

static void release_members(combination *state) {
    for (size_t i = 0; i < state->count; i++) {
        weir__list_remove(&state->members[i].link);
        weir_unref(state->members[i].future);
    }
    state->count = 0;
}

void weir__update_combinations(weir_future *future) {
    if (future->combination) release_members(future->combination);
    while (!weir__list_empty(&future->combinations)) {
        member *first = WEIR__CONTAINER(future->combinations.next, member, link);
        weir__list_remove(&first->link);
        on_member_completed(first);
    }
}

static weir_status prepare(weir_future *combined, weir_future *const *futures, size_t count, bool any,
                           weir_error *error) {
    if (any && !count) return WEIR__INVALID(error, "weir_future_any needs at least one future");
    for (size_t i = 0; i < count; i++) {
        if (!futures || !futures[i]) return WEIR__INVALID(error, "future %zu is NULL", i);
        if (futures[i]->runtime_id != combined->runtime_id)
            return WEIR__INVALID(error, "future %zu belongs to another runtime", i);
    }
    weir_status status = weir__runtime_check_open(combined->runtime, error);
    if (status) return status;
    combined->combination = weir__malloc(sizeof(combination) + count * sizeof(member));
    if (!combined->combination) return weir__no_memory(error);
    *combined->combination = (combination){.any = any, .winner = SIZE_MAX, .pending = count, .count = count};
    return weir__future_prepare(combined, error);
}

static weir_future *combine(weir_runtime *runtime, weir_future *const *futures, size_t count, bool any,
                            const weir_submit_options *options, weir_error *error) {
    weir_future *combined = weir__future_new(runtime, WEIR__COMBINATION, options, 0, error);
    if (!combined) return NULL;
    if (prepare(combined, futures, count, any, error)) {
        weir__future_refuse(combined);
        return NULL;
    }
    weir__future_accept(weir_ref(combined));
    for (size_t i = 0; i < count; i++) {
        member *added = &combined->combination->members[i];
        *added = (member){.future = weir_ref(futures[i]), .combined = combined};
        weir__list_init(&added->link);
        if (futures[i]->called_back)
            on_member_completed(added);
        else
            weir__list_append(&futures[i]->combinations, &added->link);
    }
    if (!count) weir__future_settle(combined);
    weir__loop_wake(&runtime->loop);
    return combined;
}

weir_future *weir_future_all(weir_runtime *runtime, weir_future *const *futures, size_t count,
                             const weir_submit_options *options, weir_error *error) {
    return combine(runtime, futures, count, false, options, error);
}

weir_future *weir_future_any(weir_runtime *runtime, weir_future *const *futures, size_t count,
                             const weir_submit_options *options, weir_error *error) {
    return combine(runtime, futures, count, true, options, error);
}

size_t weir_future_winner(const weir_future *future) {
    if (!future || !future->called_back || !future->combination) return SIZE_MAX;
    return future->combination->winner;
}
