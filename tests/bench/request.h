/* The request of replay_request, and its baseline, for every row that does that work. */
#pragma once

#include "bare.h"
#include "bench.h"

/* A request uploads 4 KiB, adds 1 to its first floats three times, and downloads it all. */
enum { FLOATS = 1024, CHANGED = 256, KERNELS = 3 };

struct payload {
    float in[FLOATS], out[FLOATS];
};

/* These two are timed in replay_inflight, so they have no branches and the compiler can vectorise them. */
static inline void write_input(struct payload *payload, size_t request) {
    int first = (int)(request % MIB);
    for (int i = 0; i < FLOATS; i++) payload->in[i] = (float)(first + i);
}

static inline void check_output(const struct payload *payload) {
    int wrong = 0;
    for (int i = 0; i < CHANGED; i++) wrong |= payload->out[i] != payload->in[i] + KERNELS;
    for (int i = CHANGED; i < FLOATS; i++) wrong |= payload->out[i] != payload->in[i];
    if (wrong) die("wrong result: a request's output does not match its input");
}

/* One captured graph. Its caller works straight in its pinned memory, so the baseline stages nothing. */
struct lane {
    cu_stream stream;
    cu_exec graph;
    cu_address x;
    struct payload *payload;
};

/* These three need the context current. The first puts the lane's work on its stream. */
void enqueue_request(const struct lane *lane);
struct lane capture_request(cu_stream stream);
void free_lane(const struct lane *lane);

/* The baseline: one checked request through the lane's graph. Returns the microseconds that count. */
double time_request(const struct lane *lane, size_t request);
