/* One turn of the runtime, and whether to poll or to sleep after it. */
#include "async/sched/run.h"
#include "async/trace/trace.h"

#define MICROSECOND UINT64_C(1000)
#define MILLISECOND UINT64_C(1000000)

/* Napping adds some 100 us to a wait, so the loop polls through waits of which that is over a twentieth. */
#define LONG_POLL (2 * MILLISECOND)
#define SHORT_POLL (5 * MICROSECOND)
/* Between polling and sleeping, the loop naps: it sleeps, and looks at the counters on a timer. In a virtual
 * machine the driver's blocking wait can cost half a millisecond of delay and nearly as much CPU time, so it
 * is kept for waits long enough to bear that. */
#define NAPPING (10 * MILLISECOND)
/* The longest that polling keeps the loop from its other handles. */
#define SPIN (10 * MICROSECOND)
#define BETWEEN_QUERIES MILLISECOND
/* Nothing announces memory that another thread releases, or a fault that another runtime finds. */
#define SHORTAGE_RETRY MILLISECOND
#define MAX_SLEEP (500 * MILLISECOND)

static weir__site *newly_faulted(const weir_runtime *runtime) {
    weir__site *site = runtime->sites[0];
    while (site && (!weir__faulted(site->context) || site->fault_handled)) site = site->next;
    return site;
}

/* The device will write no more counters, and touch no more memory. The others finish what they have. */
static void handle_fault(weir_runtime *runtime, weir__site *site) {
    weir_error error = {0};
    weir__context_check(site->context, &error);
    runtime->fault_due |= !runtime->faulted;
    runtime->faulted = site->fault_handled = true;
    for (weir__run *run = WEIR__FIRST(&runtime->runs, weir__run, link); run;
         run = WEIR__NEXT(&runtime->runs, run, weir__run, link))
        if (run->future && run->unretired) weir__future_fail(run->future, &error, NULL);
    for (weir__lane *lane = runtime->lanes; lane; lane = lane->next)
        if (lane->site == site->index) weir__timeline_advance(&lane->timeline, lane->timeline.issued);
    weir__collect(runtime);
}

static void note_progress(weir_runtime *runtime, uint64_t now) {
    if (!runtime->options.poll_us)
        runtime->poll_ns = now - runtime->last_progress <= LONG_POLL ? LONG_POLL : SHORT_POLL;
    runtime->last_progress = now;
}

static void do_what_is_due(weir_runtime *runtime, uint64_t now) {
    runtime->turning = true;
    runtime->issuing_ns = 0;
    bool messages = weir__inbox_drain(&runtime->inbox, now + WEIR__TURN_NS / 2);
    if (weir__collect(runtime)) note_progress(runtime, now);
    if (messages && runtime->copiers.unfinished) runtime->last_progress = now;
    for (weir__site *site; (site = newly_faulted(runtime));) handle_fault(runtime, site);
    weir__schedule(runtime);
    uint64_t deadline = now + runtime->issuing_ns + WEIR__TURN_NS;
    weir__deliver(runtime, deadline);
    if (weir__tasks_run(runtime)) weir__deliver(runtime, deadline);
    /* After the callbacks, so that work which has ended does not time out. */
    if (weir__deadlines_expire(runtime, now)) {
        weir__schedule(runtime);
        weir__deliver(runtime, deadline);
    }
    for (weir__site *site = runtime->sites[0]; site; site = site->next) weir__shortage_tend(site);
    if (runtime->trace) weir__trace_collect(runtime->trace);
    runtime->turning = false;
}

bool weir__is_idle(weir_runtime *runtime) {
    return weir__list_empty(&runtime->futures) && weir__list_empty(&runtime->runs) && !runtime->fault_due &&
           weir__list_empty(&runtime->tasks) && (!runtime->senders || runtime->closing) &&
           !runtime->sleepers.unfinished && !runtime->copiers.unfinished && !runtime->builders.unfinished &&
           !weir__inbox_has_messages(&runtime->inbox) && !weir__lanes_are_busy(runtime);
}

static bool has_work(weir_runtime *runtime) {
    return weir__inbox_has_messages(&runtime->inbox) || weir__has_deliveries(runtime) ||
           weir__has_runnable(runtime) || !weir__list_empty(&runtime->retiring) || newly_faulted(runtime);
}

static bool should_poll(weir_runtime *runtime, uint64_t now) {
    bool expecting = weir__lanes_are_busy(runtime) || runtime->copiers.unfinished;
    return expecting && now - runtime->last_progress < runtime->poll_ns;
}

static bool should_nap(const weir_runtime *runtime, uint64_t now) {
    return !runtime->options.poll_us && runtime->ticker >= 0 && now - runtime->last_progress < NAPPING &&
           weir__lanes_are_busy(runtime);
}

static void spin(weir_runtime *runtime, uint64_t since) {
    for (uint64_t now = since; now - since < SPIN; now = uv_hrtime()) {
        if (!weir__lanes_have_news(runtime) && !weir__inbox_has_messages(&runtime->inbox)) continue;
        do_what_is_due(runtime, now);
        return;
    }
}

/* A task is on time to the microsecond: the loop sleeps until it is near, naps, and polls for the rest. */
static uint64_t sleep_before_task(const weir_runtime *runtime, uint64_t now) {
    uint64_t due = weir__tasks_next(runtime);
    if (due <= now + WEIR__NAP_NS) return 0;
    return due - now <= 3 * MILLISECOND ? WEIR__NAP_NS : due - now - 2 * MILLISECOND;
}

static uint64_t sleep_time(const weir_runtime *runtime, uint64_t now) {
    uint64_t longest = WEIR__MIN(MAX_SLEEP, sleep_before_task(runtime, now));
    for (const weir__site *site = runtime->sites[0]; site; site = site->next)
        if (!weir__list_empty(&site->shortage.waiters)) longest = WEIR__MIN(longest, SHORTAGE_RETRY);
    if (!runtime->deadline_count) return longest;
    uint64_t deadline = runtime->deadlines[0]->deadline;
    return deadline <= now ? 0 : WEIR__MIN(deadline - now, longest);
}

uint64_t weir__turn(weir_runtime *runtime) {
    do_what_is_due(runtime, uv_hrtime());
    if (weir__is_idle(runtime)) return WEIR__IDLE;
    if (has_work(runtime)) return 0;

    uint64_t now = uv_hrtime();
    if (weir__tasks_next(runtime) <= now) return 0;
    bool polling = should_poll(runtime, now);
    if (!polling && should_nap(runtime, now)) return WEIR__MIN(WEIR__NAP_NS, sleep_time(runtime, now));
    if (!polling && weir__lanes_set_alarms(runtime))
        return weir__lanes_have_news(runtime) || has_work(runtime) ? 0 : sleep_time(runtime, now);
    if (now - WEIR__MAX(runtime->last_progress, runtime->last_query) > BETWEEN_QUERIES) {
        runtime->last_query = now;
        weir__lanes_query(runtime);
    }
    spin(runtime, now);
    return weir__is_idle(runtime) ? WEIR__IDLE : 0;
}
