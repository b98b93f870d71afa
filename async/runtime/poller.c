#include "async/runtime/poller.h"

#include "async/runtime/delivery.h"
#include "async/runtime/future.h"
#include "async/sched/retire.h"
#include "async/sched/run_queue.h"
#include "async/sched/scheduler.h"
#include "async/thread/timer.h"

#define MICROSECOND UINT64_C(1000)
#define MILLISECOND UINT64_C(1000000)

/* Sleeping in ticks adds some 100 us to a wait. That is over 5% of a wait shorter than this, so the loop
 * polls through those. */
#define LONG_POLL (2 * MILLISECOND)
#define SHORT_POLL (5 * MICROSECOND)
/* In a virtual machine the driver's blocking wait can cost half a millisecond of delay and nearly as much CPU
 * time. So until a wait is this long, the loop sleeps for a tick at a time, and reads the counters. */
#define MAX_TICKING (10 * MILLISECOND)
/* The longest that polling keeps the loop from its other handles. */
#define MAX_SPIN (10 * MICROSECOND)
#define QUERY_INTERVAL MILLISECOND
/* Nothing announces memory that another thread releases, the end of a stall, or a fault that another runtime
 * finds. */
#define RECHECK_INTERVAL MILLISECOND
#define MAX_SLEEP (500 * MILLISECOND)
#define MAX_POLL_US (INT64_MAX / 1000)

void weir__poller_init(weir__poller *poller, int64_t poll_us) {
    weir__list_init(&poller->timers);
    if (poll_us == WEIR_POLL_ALWAYS) poller->poll_ns = UINT64_MAX;
    if (poll_us > 0) poller->poll_ns = (uint64_t)WEIR__MIN(poll_us, MAX_POLL_US) * MICROSECOND;
}

/* When work was last issued, or seen to end. */
static uint64_t last_activity(const weir_runtime *runtime) {
    return WEIR__MAX(runtime->poller.last_progress, runtime->scheduler.last_issue_time);
}

/* By default the next wait is taken to be like the one that has just ended. */
static void note_progress(weir_runtime *runtime, uint64_t now) {
    weir__poller *poller = &runtime->poller;
    uint64_t waited = now - last_activity(runtime);
    if (!runtime->options.poll_us) poller->poll_ns = waited <= LONG_POLL ? LONG_POLL : SHORT_POLL;
    uint64_t shorter = WEIR__MIN(waited, poller->last_wait), longer = WEIR__MAX(waited, poller->last_wait);
    poller->expected_wait = longer - shorter < shorter / 4 ? shorter : 0;
    poller->last_wait = waited;
    poller->last_progress = now;
}

static void do_what_is_due(weir_runtime *runtime, uint64_t now) {
    weir__scheduler *scheduler = &runtime->scheduler;
    WEIR__ASSERT(!runtime->poller.in_turn);
    runtime->poller.in_turn = true;
    weir__scheduler_begin_turn(scheduler);
    bool had_messages = weir__inbox_drain(&runtime->loop.inbox, now + WEIR__TURN_NS / 2);
    if (weir__retire_finished(scheduler)) note_progress(runtime, now);
    if (had_messages && scheduler->copy_threads.pending_jobs) runtime->poller.last_progress = now;
    weir__scheduler_handle_faults(scheduler);
    weir__schedule(scheduler);

    uint64_t deadline = now + scheduler->issue_ns + WEIR__TURN_NS;
    weir__deliver(runtime, deadline);
    if (weir__timers_run(&runtime->poller.timers, WEIR__TURN_NS / 2)) weir__deliver(runtime, deadline);
    /* After the callbacks, so that work which has ended does not time out. */
    if (weir__expire_timeouts(&runtime->delivery, now)) {
        weir__schedule(scheduler);
        weir__deliver(runtime, deadline);
    }
    weir__scheduler_end_turn(scheduler);
    runtime->poller.in_turn = false;
}

bool weir__runtime_is_idle(weir_runtime *runtime) {
    if (!weir__list_empty(&runtime->delivery.futures) || !weir__list_empty(&runtime->poller.timers))
        return false;
    if (runtime->lifecycle.senders && !runtime->lifecycle.closing) return false;
    return !weir__inbox_has_messages(&runtime->loop.inbox) && weir__scheduler_is_idle(&runtime->scheduler);
}

static bool has_work(weir_runtime *runtime) {
    return weir__inbox_has_messages(&runtime->loop.inbox) || weir__scheduler_has_work(&runtime->scheduler);
}

static bool should_poll(const weir_runtime *runtime, uint64_t now) {
    const weir__scheduler *scheduler = &runtime->scheduler;
    bool expecting = weir__streams_are_busy(scheduler) || scheduler->copy_threads.pending_jobs;
    return expecting && now - last_activity(runtime) < runtime->poller.poll_ns;
}

static bool should_tick(const weir_runtime *runtime, uint64_t now) {
    if (runtime->options.poll_us || runtime->loop.tick_fd < 0) return false;
    return now - last_activity(runtime) < MAX_TICKING && weir__streams_are_busy(&runtime->scheduler);
}

/* Each tick costs CPU time, so they are longer in the middle of a wait that is expected to last. */
static uint64_t tick_time(const weir_runtime *runtime, uint64_t now) {
    uint64_t waited = now - last_activity(runtime);
    bool ends_later = waited + WEIR__LONG_TICK_NS + WEIR__TICK_NS <= runtime->poller.expected_wait;
    return waited >= WEIR__LONG_TICK_NS && ends_later ? WEIR__LONG_TICK_NS : WEIR__TICK_NS;
}

/* A faulted device writes no counters, so after a while with no progress the driver is asked too. */
static void poll_briefly(weir_runtime *runtime, uint64_t start) {
    if (start - WEIR__MAX(last_activity(runtime), runtime->poller.last_query) > QUERY_INTERVAL) {
        runtime->poller.last_query = start;
        weir__streams_query(&runtime->scheduler);
    }
    for (uint64_t now = start; now - start < MAX_SPIN; now = uv_hrtime()) {
        if (weir__poll_streams(&runtime->scheduler) || weir__inbox_has_messages(&runtime->loop.inbox)) {
            do_what_is_due(runtime, now);
            return;
        }
    }
}

/* To fire a timer on the microsecond, the loop sleeps until it is near, then ticks, and polls for the rest.
 */
static uint64_t sleep_before_timer(const weir_runtime *runtime, uint64_t now) {
    uint64_t due = weir__timers_next_due(&runtime->poller.timers);
    if (due <= now + WEIR__TICK_NS) return 0;
    if (due - now <= 3 * MILLISECOND) return WEIR__TICK_NS;
    return due - now - 2 * MILLISECOND;
}

static uint64_t sleep_time(const weir_runtime *runtime, uint64_t now) {
    uint64_t time = sleep_before_timer(runtime, now);
    time = WEIR__MIN(time, MAX_SLEEP);
    if (weir__scheduler_must_recheck(&runtime->scheduler)) time = WEIR__MIN(time, RECHECK_INTERVAL);
    const weir__timeout *timeout = weir__timeout_heap_first(&runtime->delivery.timeouts);
    if (!timeout) return time;
    if (timeout->deadline <= now) return 0;
    return WEIR__MIN(time, timeout->deadline - now);
}

uint64_t weir__take_turn(weir_runtime *runtime) {
    do_what_is_due(runtime, uv_hrtime());
    if (weir__runtime_is_idle(runtime)) return WEIR__IDLE;
    if (has_work(runtime)) return 0;

    uint64_t now = uv_hrtime();
    if (weir__timers_next_due(&runtime->poller.timers) <= now) return 0;
    if (!should_poll(runtime, now)) {
        if (should_tick(runtime, now)) return WEIR__MIN(sleep_time(runtime, now), tick_time(runtime, now));
        if (weir__scheduler_start_waits(&runtime->scheduler)) {
            /* Work may have ended before its wait was started. */
            if (weir__poll_streams(&runtime->scheduler) || has_work(runtime)) return 0;
            return sleep_time(runtime, now); /* only now, since starting the waits may have met a stall */
        }
    }
    poll_briefly(runtime, now);
    return weir__runtime_is_idle(runtime) ? WEIR__IDLE : 0;
}
