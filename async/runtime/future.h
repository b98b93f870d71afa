/* A future goes through these states:
 *
 *   new          counted as pending, but unknown to the loop. It is either refused, or prepared and accepted.
 *   accepted     its callback is now certain. It may fail here, and wait for its run to stop.
 *   settled      its outcome is final, and it is in the completion queue.
 *   called back
 *   retired      the device has finished with its run, and it has let go of the runtime. */
#pragma once

#include "async/runtime/state.h"

typedef enum {
    WEIR__SUBMISSION,  /* the program's: of an op, or a request that a higher layer serves */
    WEIR__COMBINATION, /* of other futures. It is pending, but in no other counter. */
    WEIR__INTERNAL     /* of work on behalf of other futures. It is in no counter, and under no limit. */
} weir__future_kind;

struct weir_future {
    weir__object object;
    weir_runtime *runtime; /* a reference, until the future has retired */
    uint64_t runtime_id;
    struct weir__run *run; /* or NULL */
    weir_submit_options options;
    weir__future_kind kind;
    bool settled, called_back;
    bool skips_graph_cache;
    bool counted_as_pending;
    weir__link link; /* in the runtime's futures */
    weir__link completion_link;
    weir__timeout timeout; /* with a deadline of 0 if it has none */

    /* If it has no run: called as it fails, to take it out of whatever would have settled it. */
    void (*on_failure)(weir_future *future);

    struct weir__combination *combination; /* see combine.c */
    weir__link combinations;               /* that wait for it */

    weir_error error; /* last, since its message is not cleared */
};

void weir__delivery_init(weir__delivery *delivery);
void weir__delivery_destroy(weir__delivery *delivery);

/* A new future with `state_bytes` for the caller, which are not cleared; or NULL, and then the options' data
 * has been destroyed. Any thread. */
weir_future *weir__future_new(weir_runtime *runtime, weir__future_kind kind,
                              const weir_submit_options *options, size_t state_bytes, weir_error *error);

static inline void *weir__future_state(weir_future *future) {
    return future + 1;
}

/* Ends a new future with no callback, and releases the caller's reference. Any thread. */
void weir__future_refuse(weir_future *future);

/* Gets the runtime ready for a new future, so that accepting it cannot fail. */
weir_status weir__future_prepare(weir_future *future, weir_error *error);

/* Takes over one reference, until the future retires. */
void weir__future_accept(weir_future *future);

/* Sets the error, and stops the run or else settles the future. Returns false, and does nothing, if the
 * future has an outcome already. */
bool weir__future_fail(weir_future *future, const weir_error *error);

/* It does nothing to a future that is settled. */
void weir__future_settle(weir_future *future);

/* These two call the program. */
void weir__future_call_back(weir_future *future);
void weir__future_retire(weir_future *future);

/* Fails the futures whose timeouts have passed. Returns whether there were any. */
bool weir__expire_timeouts(weir__delivery *delivery, uint64_t now);
