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

void weir__begin_stall(const weir_context *context) {
    device_state *state = state_of(context);
    atomic_fetch_add(&state->stalls, 1);
    for (int naps = 0; !own_launches && atomic_load(&state->launchers) && naps < MAX_NAPS; naps++)
        nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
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
