/* A runtime's parts. One submission goes through them in this order:
 * submit.c, lower.c, order.c, schedule.c, place.c, issue.c, retire.c, deliver.c. loop.c drives them. */
#pragma once

#include "async/plan/lower.h"
#include "async/plan/tracker.h"
#include "async/thread/inbox.h"

#include <weir/future.h>
#include <weir/runtime.h>

enum { WEIR__PRIORITIES = 2, WEIR__MAX_STREAMS = 32 };

/* The longest that the runtime issues work, or calls back, in one turn of the loop. */
#define WEIR__TURN_NS 500000U

/* Just short of the idle time after which a hypervisor takes the core away, and waking gets slow. */
#define WEIR__NAP_NS 190000U

/* A stream of the pool, or one that a submission was pinned to. */
typedef struct weir__lane {
    weir__link in_flight; /* steps, in the stream's order */
    weir__link backlog;   /* runs that wait for room in the driver's queue */
    weir__step *tail;     /* the step that its last work belongs to */
    uint64_t serial;      /* of that step's submission */
    uint64_t wanted;      /* scratch: the latest of its fences that a step must wait for */
    struct weir__lane *next;
    uint8_t site;
    int priority;        /* -1 if it is not of the pool */
    weir_stream *stream; /* the caller's */
    size_t pins;         /* runs pinned to it */
    weir__job alarm;
    cu_result alarm_result;
    weir__timeline timeline;
} weir__lane;

typedef struct {
    weir__lane *lanes[WEIR__MAX_STREAMS];
    size_t count, next_in_turn;
    weir__link starved; /* runs that wait for an idle lane */
} weir__level;

typedef struct {
    size_t block_bytes, block_count, free_count;
    cu_address *free;
    weir__link waiters;
} weir__staging;

/* Steps that wait for device memory. See temps.c. */
typedef struct {
    weir__link waiters;
    weir__job growth;
    size_t bytes;
    weir__block *grown;
    weir_error error;
    bool growing, failed, trim, stuck;
    uint64_t newest;     /* the last submission before the failure */
    size_t held, needed; /* bytes of temps that have their memory, and that have yet to get it */
    size_t ceiling;      /* a guess at how large the pool can grow */
} weir__shortage;

/* What a runtime has for each of its contexts. */
typedef struct weir__site {
    struct weir__site *next;
    weir_runtime *runtime;
    weir_context *context;
    uint8_t index;
    bool fault_handled;
    weir__level levels[WEIR__PRIORITIES];
    weir__shortage shortage;
} weir__site;

/* Its link is initialised, and is in no list while it is not set. */
typedef struct weir__task {
    weir__link link;
    uint64_t due;
    void (*run)(struct weir__task *task, uint64_t deadline);
} weir__task;

struct weir_runtime {
    weir__object object;
    weir_context *context;   /* the first */
    weir__contexts contexts; /* references */
    weir__contexts *several; /* those, once there are two */
    weir__site *sites[WEIR__MAX_CONTEXTS];
    uint64_t id;
    weir_runtime_options options;

    weir__link runs;       /* not yet freed, oldest first */
    weir__link spare_runs; /* the tracker may still read their serials */
    size_t spare_count, step_count;
    uint64_t last_serial;
    weir__tracker tracker;
    weir__walk walk;
    weir__arena_cache arena_cache;

    weir__lane *lanes;
    weir__link runnable[WEIR__PRIORITIES]; /* runs with steps to issue */
    uint64_t issuing_ns;                   /* spent since the last turn */
    uint32_t stamp;
    bool scheduling, tracing;
    struct weir__trace *trace; /* the last that was started, or NULL */
    weir__link retiring;       /* steps */

    weir__block *staging_memory;
    weir__staging staging[2]; /* small blocks, and large */

    weir__link futures;     /* not yet retired */
    weir__link due_futures; /* to call back */
    weir__link due_runs;    /* to look at again */
    weir__link due_calls;   /* steps that call the program */
    weir__link tasks;
    weir_future **deadlines; /* a heap */
    size_t deadline_count, deadline_capacity;
    _Atomic uint64_t counters[WEIR_RUNTIME_PENDING + 1];

    weir__inbox inbox;
    weir__crew sleepers, copiers, builders;
    size_t senders;

    uv_loop_t *loop;
    struct weir__handles *handles; /* only while there is work */
    int ticker;                    /* a timerfd, since libuv's timers count whole milliseconds; or -1 */
    bool owns_loop, fd_watched, dispatching, turning;
    uint64_t last_progress, last_query, poll_ns;
    bool faulted, fault_due;
    bool closing, cancelling, closed;
    void (*on_closed)(void *data);
    void *closed_data;
    bool released; /* its last reference is gone, and it is freed once it is idle */
    weir__deferred_release wind_down;
    uv_loop_t own_loop;
};

struct weir_future {
    weir__object object;
    weir_runtime *runtime; /* a reference, until the future has retired */
    uint64_t runtime_id;
    struct weir__run *run;
    weir_submit_options options;
    weir__link link, due;
    weir__link watchers;
    uint64_t deadline;
    size_t deadline_index; /* SIZE_MAX if it is not in the heap */
    bool settled, called_back, left_pending;
    bool own; /* see weir__submit_own() */

    /* If it has no run: called as it fails, to take it out of whatever would have settled it. */
    void (*withdraw)(weir_future *future);

    weir_device_op *sent_op; /* on its way from a sender */
    weir__message message;

    /* For weir_future_all() and weir_future_any(). */
    struct weir__watcher *members;
    size_t member_count, members_pending, winner;
    bool any;

    weir_error error;
};

/* WEIR_OK unless the runtime is NULL, or one of its contexts is unusable. */
weir_status weir__runtime_check(weir_runtime *runtime, weir_error *error);
weir_status weir__check_open(const weir_runtime *runtime, weir_error *error);
weir_status weir__refuse_closed(weir_error *error);
void weir__runtime_free(weir_runtime *runtime);

/* site.c */
weir_status weir__site_add(weir_runtime *runtime, weir_context *context, weir_error *error);
void weir__sites_free(weir_runtime *runtime);

/* lane.c */

/* Gives the site its pool; or, on failure, no lanes at all. */
weir_status weir__lanes_init(weir__site *site, weir_error *error);
weir__lane *weir__lane_for(weir_runtime *runtime, weir_stream *stream, weir_error *error);
bool weir__lanes_are_busy(const weir_runtime *runtime);

/* Frees the lanes over callers' streams that are no longer used; or every lane. */
void weir__lanes_prune(weir_runtime *runtime, bool all);

/* Has a thread wait for each busy lane. False if one cannot be waited for, and must be polled. */
bool weir__lanes_set_alarms(weir_runtime *runtime);

/* Asks the driver about each busy lane, which is how a fault shows while polling. */
void weir__lanes_query(weir_runtime *runtime);

/* For the scheduler, in which the first context is current: makes the lane's so until the end of the scope.
 */
#define WEIR__ON_LANE(lane)                                                                            \
    __attribute__((cleanup(weir__context_leave), unused)) const weir__context_guard weir__lane_visit = \
        (lane)->site ? weir__context_enter((lane)->timeline.context) : (weir__context_guard){0}

/* loop.c */
weir_status weir__attach(weir_runtime *runtime, weir_error *error);
weir_status weir__check_may_block(const weir_runtime *runtime, weir_error *error);
void weir__detach(weir_runtime *runtime);

/* Asks for a turn soon. The runtime is attached. */
void weir__wake(weir_runtime *runtime);

/* turn.c */
#define WEIR__IDLE UINT64_MAX

/* Does what can be done. Returns the nanoseconds until the next turn is needed, unless a message comes first:
 * 0 to go on polling, or WEIR__IDLE if there is no work at all. */
uint64_t weir__turn(weir_runtime *runtime);
bool weir__is_idle(weir_runtime *runtime);

/* future.c */

/* A future that is counted as pending, and is not the runtime's yet. Any thread. On failure the data is
 * destroyed. */
weir_future *weir__future_new(weir_runtime *runtime, const weir_submit_options *options, weir_error *error);

/* The same, with `extra` bytes behind it that are not cleared. */
weir_future *weir__future_new_with(weir_runtime *runtime, const weir_submit_options *options, size_t extra,
                                   weir_error *error);

/* The same, but it is in no counter and under no limit. */
weir_future *weir__future_new_own(weir_runtime *runtime, const weir_submit_options *options,
                                  weir_error *error);

/* Ends such a future without a callback. */
void weir__future_refuse(weir_future *future);

/* Gets the runtime ready for it; after this, accepting cannot fail. */
weir_status weir__future_admit(weir_future *future, weir_error *error);

/* Takes over the caller's reference. */
void weir__future_accept(weir_future *future);

/* Fails the future, and stops its run, unless its outcome is settled. */
bool weir__future_fail(weir_future *future, const weir_error *error, const char *label);
void weir__future_settle(weir_future *future);
void weir__future_call_back(weir_future *future);
void weir__future_retire(weir_future *future);

/* combine.c */
void weir__tell_watchers(weir_future *future);
void weir__release_members(weir_future *future);

/* deadlines.c */
void weir__deadline_add(weir_future *future);
void weir__deadline_remove(weir_future *future);
bool weir__deadlines_expire(weir_runtime *runtime, uint64_t now);

/* submit.c: consumes the op, and gives the future a run. */
weir_status weir__start(weir_future *future, weir_device_op *op, weir_error *error);

/* Submits work on behalf of futures that are pending, so neither a close nor the limit refuses it. It
 * is called within a turn, with no timeout, and with an `error` that is clear. */
weir_status weir__submit_own(weir_runtime *runtime, weir_device_op *op, const weir_submit_options *options,
                             weir_error *error);

/* tasks.c */

/* Has the task run once, in the first turn after uv_hrtime() reaches `due`. The runtime is attached. */
void weir__task_set(weir_runtime *runtime, weir__task *task, uint64_t due);

/* When the first is due, or UINT64_MAX. */
uint64_t weir__tasks_next(const weir_runtime *runtime);

/* Runs those that are due, while the runtime is at rest. Returns whether there were any. */
bool weir__tasks_run(weir_runtime *runtime);

/* deliver.c: everything that calls the program. Returns whether there was anything. */
bool weir__deliver(weir_runtime *runtime, uint64_t deadline);
bool weir__has_deliveries(const weir_runtime *runtime);

/* staging.c */
weir_status weir__staging_init(weir_runtime *runtime, weir_error *error);
void weir__staging_destroy(weir_runtime *runtime);
