#include "bindings/cpu/engine/counters.h"

#include <stdatomic.h>

static _Thread_local uint64_t stalls;
static atomic_size_t objects;

void weir__cpu_count_stall(void) {
    stalls++;
}

uint64_t weir__cpu_stall_count(void) {
    return stalls;
}

void weir__cpu_count_created(void) {
    objects++;
}

void weir__cpu_count_released(void) {
    objects--;
}

size_t weir__cpu_object_count(void) {
    return objects;
}
