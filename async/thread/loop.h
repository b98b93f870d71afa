/* A runtime's presence on a libuv loop. It calls one function, for a *turn*, whenever there may be something
 * to do. It has handles on the loop only while it is attached, so an idle runtime lets uv_run() return, and
 * can be released after the loop is gone. Every call here belongs to the loop's thread. */
#pragma once

#include "async/thread/inbox.h"

#include <weir/error.h>

/* The longest that a runtime issues work, or calls back, in one turn. */
#define WEIR__TURN_NS 500000U

/* The period of short sleeps: just under the idle time after which a hypervisor takes the core away, and
 * waking gets slow. */
#define WEIR__TICK_NS 190000U

/* After a much longer sleep the core has lost its caches, which costs more than the ticks saved. */
#define WEIR__LONG_TICK_NS 570000U

typedef struct weir__loop {
    uv_loop_t *uv;
    void (*on_turn)(struct weir__loop *loop);
    weir__inbox inbox;
    struct weir__loop_handles *handles; /* NULL unless it is attached */
    int tick_fd;                        /* a timerfd, since libuv's timers count whole milliseconds; or -1 */

    /* For a runtime that was given no loop. */
    bool owns_uv;
    bool dispatching; /* weir__loop_dispatch() is under way */
    bool fd_watched;  /* the program has asked for the descriptor */
    uv_loop_t own_uv;
} weir__loop;

/* Fills a zeroed loop. If `uv` is NULL, call weir__loop_open_own() before attaching. */
void weir__loop_init(weir__loop *loop, uv_loop_t *uv, void (*on_turn)(weir__loop *loop));
weir_status weir__loop_open_own(weir__loop *loop, weir_error *error);

/* Runs its own libuv loop once, and closes it if nothing is left there. Returns whether it did. Any one
 * thread may call this, once no other uses the loop. */
bool weir__loop_try_close_own(weir__loop *loop);

/* It must be detached. */
void weir__loop_destroy(weir__loop *loop);

static inline bool weir__loop_is_attached(const weir__loop *loop) {
    return loop->handles != NULL;
}

/* Adds the handles and asks for a turn, unless it is attached already. */
weir_status weir__loop_attach(weir__loop *loop, weir_error *error);

/* Closes the handles. The loop may be attached again, or destroyed, at once. `on_closed` may be NULL, and is
 * called when libuv has finished with them. */
void weir__loop_detach(weir__loop *loop, void (*on_closed)(void *data), void *data);

/* Asks for a turn soon. It is attached. */
void weir__loop_wake(weir__loop *loop);

/* Ends a turn: the next comes after this many nanoseconds, or sooner if a message does. With 0 it comes in
 * libuv's next iteration. */
void weir__loop_sleep(weir__loop *loop, uint64_t nanoseconds);

/* For its own libuv loop: runs one iteration, and returns the milliseconds until the next is needed, or -1.
 */
int weir__loop_dispatch(weir__loop *loop);

/* For its own libuv loop: a descriptor that is readable when there is something to dispatch. The first call
 * also dispatches, if it may. */
int weir__loop_watch_fd(weir__loop *loop, bool may_dispatch);
