#include "async/thread/timer.h"

#include <uv.h>

void weir__timer_init(weir__timer *timer, void (*callback)(weir__timer *timer, uint64_t deadline)) {
    timer->callback = callback;
    weir__list_init(&timer->link);
}

void weir__timer_start(weir__link *timers, weir__timer *timer, uint64_t due) {
    timer->due = due;
    if (!weir__is_linked(&timer->link)) weir__list_append(timers, &timer->link);
}

void weir__timer_stop(weir__timer *timer) {
    weir__list_remove(&timer->link);
}

uint64_t weir__timers_next_due(const weir__link *timers) {
    uint64_t next = UINT64_MAX;
    WEIR__FOR_EACH(timer, timers, weir__timer, link) {
        next = WEIR__MIN(next, timer->due);
    }
    return next;
}

static weir__timer *first_due(const weir__link *timers, uint64_t now) {
    WEIR__FOR_EACH(timer, timers, weir__timer, link) {
        if (timer->due <= now) return timer;
    }
    return NULL;
}

bool weir__timers_run(weir__link *timers, uint64_t budget_ns) {
    if (weir__list_empty(timers)) return false;
    bool any = false;
    for (uint64_t now = uv_hrtime(), deadline = now + budget_ns; now < deadline; now = uv_hrtime()) {
        weir__timer *timer = first_due(timers, now);
        if (!timer) break;
        weir__timer_stop(timer); /* so one that is set again goes behind the others */
        timer->callback(timer, deadline);
        any = true;
    }
    return any;
}
