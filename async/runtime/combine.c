/* Futures for all, and for any, of several futures. */
#include "async/runtime/runtime.h"

typedef struct weir__watcher {
    weir__link link; /* in the member's watchers, until that has called back */
    weir_future *member, *combined;
} watcher;

static void take_outcome(weir_future *combined, const weir_future *member) {
    if (member && member->error.status)
        weir__future_fail(combined, &member->error, NULL);
    else
        weir__future_settle(combined);
}

static const weir_future *first_failed(const weir_future *combined) {
    for (size_t i = 0; i < combined->member_count; i++)
        if (combined->members[i].member->error.status) return combined->members[i].member;
    return NULL;
}

static void member_completed(watcher *watch) {
    weir_future *combined = watch->combined;
    if (combined->settled) return;
    if (combined->any) {
        combined->winner = (size_t)(watch - combined->members);
        take_outcome(combined, watch->member);
    } else if (!--combined->members_pending) {
        take_outcome(combined, first_failed(combined));
    }
}

void weir__tell_watchers(weir_future *future) {
    for (watcher *watch; (watch = WEIR__FIRST(&future->watchers, watcher, link));) {
        weir__list_remove(&watch->link);
        member_completed(watch);
    }
}

void weir__release_members(weir_future *future) {
    for (size_t i = 0; i < future->member_count; i++) {
        weir__list_remove(&future->members[i].link);
        weir_unref(future->members[i].member);
    }
    future->member_count = 0;
}

static weir_status check_members(const weir_future *combined, weir_future *const *futures, size_t count,
                                 weir_error *error) {
    if (combined->any && !count) return WEIR__INVALID(error, "weir_future_any needs at least one future");
    for (size_t i = 0; i < count; i++) {
        if (!futures || !futures[i]) return WEIR__INVALID(error, "future %zu is NULL", i);
        if (futures[i]->runtime_id != combined->runtime_id)
            return WEIR__INVALID(error, "future %zu belongs to another runtime", i);
    }
    return weir__check_open(combined->runtime, error);
}

static weir_future *combine(weir_runtime *runtime, weir_future *const *futures, size_t count, bool any,
                            const weir_submit_options *options, weir_error *error) {
    weir_future *combined = weir__future_new(runtime, options, error);
    if (!combined) return NULL;
    combined->any = any;
    weir_status status = check_members(combined, futures, count, error);
    if (!status && !(combined->members = weir__calloc(count, sizeof(watcher))))
        status = weir__no_memory(error);
    if (status || weir__future_admit(combined, error)) {
        weir__future_refuse(combined);
        return NULL;
    }
    weir__future_accept(weir_ref(combined));
    combined->member_count = combined->members_pending = count;
    for (size_t i = 0; i < count; i++) {
        watcher *watch = &combined->members[i];
        *watch = (watcher){.member = weir_ref(futures[i]), .combined = combined};
        weir__list_init(&watch->link);
        if (futures[i]->called_back)
            member_completed(watch);
        else
            weir__list_append(&futures[i]->watchers, &watch->link);
    }
    if (!count) weir__future_settle(combined);
    weir__wake(runtime);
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
    return future && future->called_back ? future->winner : SIZE_MAX;
}
