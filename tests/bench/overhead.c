/* The overhead row: weir's own time for each eager op, on a driver that takes no time. The clock covers
 * building, submitting, issuing, completing and releasing. */
#include "bench.h"
#include "instant_driver.h"

static double time_per_op(struct session *session, weir_buffer *x, size_t length) {
    double start = now_us();
    run_op(session, build_chain(session, x, length));
    double elapsed = now_us() - start;
    require_instant_calls(length);
    return elapsed / (double)length;
}

void row_overhead(struct session *real, struct result *result) {
    (void)real;
    struct session session;
    session_open_with(&session, open_instant_context(0), no_graph_cache);
    weir_buffer *x = new_zeros(&session, WARP);
    size_t length = sized(1000, 50), trials = sized(1000, 5);
    struct samples times = {0};
    for (size_t i = 0; i < trials / 5; i++) time_per_op(&session, x, length);
    for (size_t i = 0; i < trials; i++) samples_add(&times, time_per_op(&session, x, length));
    result->weir = summarize(&times);
    weir_unref(x);
    session_close(&session);
}
