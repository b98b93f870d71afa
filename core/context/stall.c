#include "core/context/stall.h"

#include <time.h>

enum { MAX_DEVICES = 64, CACHE_LINE = 64 };

/* A thread that is launching may be in a function of the program's, which may be waiting for this one. */
enum { NAP_NS = 20000, MAX_NAPS = 10000 };

typedef struct {
    _Alignas(CACHE_LINE) atomic_uint stalls, launchers;
} device_state;

static _Thread_local unsigned own_launches;

static device_state *state_of(const weir_context *context) {
    static device_state devices[2][MAX_DEVICES];
    return &devices[context->driver->is_cpu][(unsigned)context->device % MAX_DEVICES];
}

static void nap(long nanoseconds) {
    nanosleep(&(struct timespec){.tv_nsec = nanoseconds}, NULL);
}

void weir__begin_stall(const weir_context *context) {
    device_state *state = state_of(context);
    atomic_fetch_add(&state->stalls, 1);
    for (int naps = 0; !own_launches && atomic_load(&state->launchers) && naps < MAX_NAPS; naps++)
        nap(NAP_NS);
}

void weir__end_stall(const weir_context *context) {
    atomic_fetch_sub(&state_of(context)->stalls, 1);
}

bool weir__is_stalled(const weir_context *context) {
    return atomic_load(&state_of(context)->stalls) != 0;
}

bool weir__try_begin_launches(const weir_context *context) {
    atomic_fetch_add(&state_of(context)->launchers, 1);
    own_launches++;
    if (!weir__is_stalled(context)) return true;
    weir__end_launches(context);
    return false;
}

void weir__end_launches(const weir_context *context) {
    own_launches--;
    atomic_fetch_sub(&state_of(context)->launchers, 1);
}

/* A stream that has failed has no work either. */
static bool are_idle(const weir_context *context, const cu_stream *streams, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (context->driver->StreamQuery(streams[i]) == CU__ERROR_NOT_READY) return false;
    return true;
}

/* Streams that are never idle by themselves may be so once they get no new work. */
static bool stall_until_idle(const weir_context *context, const cu_stream *streams, size_t count) {
    enum { MAX_LOOKS = 12 }; /* a nap takes some 80 us */
    weir__begin_stall(context);
    for (int looks = 0; looks < MAX_LOOKS; looks++) {
        if (are_idle(context, streams, count)) return true;
        nap(NAP_NS);
    }
    weir__end_stall(context);
    return false;
}

bool weir__begin_stall_when_idle(const weir_context *context, const cu_stream *streams, size_t count) {
    enum { MAX_TRIES = 100, TRIES_BETWEEN_STALLS = 25, RETRY_NS = 1000000 };
    for (int tries = 0; tries < MAX_TRIES; tries++) {
        bool may_hold_back = tries % TRIES_BETWEEN_STALLS == 0 || are_idle(context, streams, count);
        if (may_hold_back && stall_until_idle(context, streams, count)) return true;
        nap(RETRY_NS);
    }
    return false;
}
