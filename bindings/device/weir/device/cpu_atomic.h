/* <weir/device/atomic.h> on the CPU device. Every access has the strongest order and scope, because TSan does
 * not see a fence that a kernel puts beside a relaxed one. */
#pragma once

#include <weir/device/atomic.h>
#include <weir/device/cpu.h>
#include <weir/device/cpu_tsan.h>

static inline void weir__begin_atomic(const void *address, size_t bytes, weir_order order, weir_scope scope) {
    (void)order;
    (void)scope;
    weir__require_aligned(address, bytes);
}

/* Replaces `old` with the expression `next`. */
#define WEIR__DEFINE_UPDATE(T, suffix, name, next)                                                         \
    WEIR__UPDATE(T, name) {                                                                                \
        T old = weir__atomic_load_##suffix(address, order, scope), wanted;                                 \
        do {                                                                                               \
            wanted = (T)(next);                                                                            \
        } while (                                                                                          \
            !__atomic_compare_exchange(address, &old, &wanted, true, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)); \
        return old;                                                                                        \
    }

#define WEIR__NUMBER_ATOMICS(T, suffix, ptx)                                                              \
    WEIR__LOAD(T, suffix) {                                                                               \
        weir__begin_atomic(address, sizeof(T), order, scope);                                             \
        T value;                                                                                          \
        __atomic_load(address, &value, __ATOMIC_ACQUIRE);                                                 \
        weir__tsan_acquire(address);                                                                      \
        return value;                                                                                     \
    }                                                                                                     \
    WEIR__STORE(T, suffix) {                                                                              \
        weir__begin_atomic(address, sizeof(T), order, scope);                                             \
        weir__tsan_release(address);                                                                      \
        __atomic_store(address, &value, __ATOMIC_RELEASE);                                                \
    }                                                                                                     \
    WEIR__CAS(T, suffix) {                                                                                \
        weir__begin_atomic(address, sizeof(T), order, scope);                                             \
        __atomic_compare_exchange(address, &expected, &value, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE); \
        return expected;                                                                                  \
    }                                                                                                     \
    WEIR__DEFINE_UPDATE(T, suffix, exchange_##suffix, value)

#define WEIR__INTEGER_ATOMICS(T, suffix, ptx)                                     \
    WEIR__DEFINE_UPDATE(T, suffix, add_##suffix, (uint64_t)old + (uint64_t)value) \
    WEIR__DEFINE_UPDATE(T, suffix, min_##suffix, value < old ? value : old)       \
    WEIR__DEFINE_UPDATE(T, suffix, max_##suffix, value > old ? value : old)       \
    WEIR__DEFINE_UPDATE(T, suffix, and_##suffix, (old & value))                   \
    WEIR__DEFINE_UPDATE(T, suffix, or_##suffix, old | value)                      \
    WEIR__DEFINE_UPDATE(T, suffix, xor_##suffix, old ^ value)

WEIR__EACH_NUMBER(WEIR__NUMBER_ATOMICS)
WEIR__EACH_INTEGER(WEIR__INTEGER_ATOMICS)
WEIR__DEFINE_UPDATE(float, f32, add_f32, old + value)
WEIR__DEFINE_UPDATE(double, f64, add_f64, old + value)
