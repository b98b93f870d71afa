/* <weir/device.h> on the CPU device. It includes nothing of libc's, whose names are free for kernels. */
#pragma once

#include <weir/device/cpu_thread.h>

/* A kernel's generated entry sets this. Weak, so that a function in another source sees the same one. */
extern _Thread_local struct weir_cpu_thread *weir__self;
__attribute__((weak, visibility("hidden"))) _Thread_local struct weir_cpu_thread *weir__self;

#define WEIR__KERNEL_ATTRIBUTES

/* The address of a static variable is the key that tells one declaration from another. */
#define WEIR__SHARED(type, name, count) \
    static char weir__key_##name;       \
    type *const name =                  \
        (type *)weir__self->services->shared(weir__self, &weir__key_##name, sizeof(type[count]))

static inline void weir__release_dependents(void) {}

static inline void weir_wait_for_predecessors(void) {}

static inline void *weir_dynamic_shared(void) {
    return weir__self->services->dynamic_shared(weir__self);
}

static inline weir_dim3 weir_thread_index(void) {
    return weir__self->thread_index;
}

static inline weir_dim3 weir_block_index(void) {
    return weir__self->block_index;
}

static inline weir_dim3 weir_block_size(void) {
    return weir__self->block_size;
}

static inline weir_dim3 weir_grid_size(void) {
    return weir__self->grid_size;
}

/* Other threads overwrite weir__self while this one waits, so each call that waits restores it. */
static inline void weir_barrier(void) {
    struct weir_cpu_thread *waiter = weir__self;
    waiter->services->barrier(waiter);
    weir__self = waiter;
}

static inline void weir_fence(void) {
    __sync_synchronize();
}

static inline void weir_fence_block(void) {
    __asm__ volatile("" ::: "memory"); /* a block runs on one OS thread */
}

static inline void weir_fence_system(void) {
    __sync_synchronize();
}

static inline void weir_sleep(uint32_t nanoseconds) {
    struct weir_cpu_thread *waiter = weir__self;
    waiter->services->sleep(waiter, nanoseconds);
    weir__self = waiter;
}

static inline uint64_t weir_time_ns(void) {
    return weir__self->services->time_ns();
}

static inline uint64_t weir_ticks(void) {
    return weir_time_ns();
}

static inline void weir_printf(const char *format, ...) {
    va_list values;
    va_start(values, format);
    weir__self->services->print(format, values);
    va_end(values);
}

_Noreturn static inline void weir__fail_assertion(const char *condition, const char *file, uint32_t line,
                                                  const char *function) {
    weir__self->services->fail_assertion(weir__self, condition, file, line, function);
    __builtin_trap();
}

/* A GPU faults on an access that is not aligned to its size. */
static inline void weir__require_aligned(const void *address, size_t bytes) {
    if ((uintptr_t)address % bytes) weir__self->services->misaligned(weir__self);
}

_Noreturn static inline void weir_trap(void) {
    weir__self->services->trap(weir__self);
    __builtin_trap();
}

static inline void weir__set_condition(uint64_t handle, bool value) {
    weir__self->services->set_condition(weir__self, handle, value);
}
