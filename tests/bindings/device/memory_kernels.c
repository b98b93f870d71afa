#include "cases.h"

#include <weir/device.h>

WEIR_KERNEL void number_3d(uint32_t width, uint32_t height, uint32_t depth, uint32_t *x) {
    weir_size3 first = weir_index_3d(), stride = weir_stride_3d();
    for (size_t k = first.z; k < depth; k += stride.z)
        for (size_t j = first.y; j < height; j += stride.y)
            for (size_t i = first.x; i < width; i += stride.x) {
                size_t place = (k * height + j) * width + i;
                x[place] += (uint32_t)place;
            }
}

/* Every thread offers its index less 100. The order and the scope are not constants, so all are compiled. */
#define UPDATE_NUMBERS(T)                                                                                 \
    T value = (T)((int32_t)weir_index_1d() - 100);                                                        \
    weir_atomic_add(&cells[ADDED], value, order, scope);                                                  \
    for (T seen = weir_atomic_load(&cells[SWAPPED_IN], order, scope), guess = seen + 1; seen != guess;) { \
        guess = seen;                                                                                     \
        seen = weir_atomic_cas(&cells[SWAPPED_IN], guess, guess + 2, order, scope);                       \
    }                                                                                                     \
    T old = weir_atomic_exchange(&cells[EXCHANGED], value, order, scope);                                 \
    weir_atomic_add(&cells[EXCHANGED_OUT], old, order, scope);                                            \
    weir_atomic_store(&cells[STORED], 7, order, scope)

#define FLOAT_KERNEL(name, T)                                                               \
    WEIR_KERNEL void name(weir_order order, weir_scope scope, T *cells WEIR_COUNT(CELLS)) { \
        UPDATE_NUMBERS(T);                                                                  \
    }

#define INTEGER_KERNEL(name, T)                                                             \
    WEIR_KERNEL void name(weir_order order, weir_scope scope, T *cells WEIR_COUNT(CELLS)) { \
        UPDATE_NUMBERS(T);                                                                  \
        weir_atomic_min(&cells[MINIMUM], value, order, scope);                              \
        weir_atomic_max(&cells[MAXIMUM], value, order, scope);                              \
        weir_atomic_and(&cells[ANDED], value | 6, order, scope);                            \
        weir_atomic_or(&cells[ORED], value & ~6, order, scope);                             \
        weir_atomic_xor(&cells[XORED], value, order, scope);                                \
    }

INTEGER_KERNEL(update_u32, uint32_t)
INTEGER_KERNEL(update_i32, int32_t)
INTEGER_KERNEL(update_u64, uint64_t)
INTEGER_KERNEL(update_i64, int64_t)
FLOAT_KERNEL(update_f32, float)
FLOAT_KERNEL(update_f64, double)

/* Each block counts its threads in shared memory, and the last to finish adds up the counts. */
WEIR_KERNEL void count_threads(uint32_t *counts, uint32_t *finished, uint32_t *total) {
    WEIR_SHARED(uint32_t, count, 1);
    if (weir_thread_rank() == 0) *count = 0;
    weir_barrier();
    weir_atomic_add(count, 1, WEIR_RELAXED, WEIR_SCOPE_BLOCK);
    weir_fence_block();
    weir_barrier();
    if (weir_thread_rank() != 0) return;
    counts[weir_block_index().x] = *count;
    if (weir_atomic_add(finished, 1, WEIR_ACQ_REL, WEIR_SCOPE_DEVICE) + 1 < weir_grid_size().x) return;
    for (uint32_t i = 0; i < weir_grid_size().x; i++) *total += counts[i];
}

WEIR_KERNEL void multiply_vectors(uint32_t n, const weir_f32x4 *x WEIR_COUNT(n),
                                  const weir_f32x4 *y WEIR_COUNT(n), weir_f32x4 *z WEIR_COUNT(n) WEIR_OUT) {
    WEIR_GRID_LOOP(i, n) {
        weir_prefetch_l2(&y[i]);
        weir_store_streaming(&z[i], weir_load_readonly(&x[i]) * weir_load_streaming(&y[i]));
    }
}

/* For one block: reverses the vectors of each tile, with later tiles on their way meanwhile. */
WEIR_KERNEL void reverse_tiles(uint32_t tiles, const weir_u32x4 *x, weir_u32x4 *y WEIR_OUT) {
    WEIR_SHARED(weir_u32x4, stages, COPY_STAGES * COPY_THREADS);
    uint32_t self = weir_thread_rank();
    for (uint32_t next = 0; next < tiles + COPY_STAGES - 1; next++) {
        if (next < tiles)
            weir_copy_async(&stages[next % COPY_STAGES * COPY_THREADS + self],
                            &x[next * COPY_THREADS + self]);
        weir_copy_commit();
        if (next < COPY_STAGES - 1) continue;
        uint32_t tile = next - (COPY_STAGES - 1);
        weir_copy_wait(COPY_STAGES - 1);
        weir_barrier();
        y[tile * COPY_THREADS + self] = stages[tile % COPY_STAGES * COPY_THREADS + COPY_THREADS - 1 - self];
        weir_barrier();
    }
}

/* y = x + weights. It writes late, so a successor that did not wait would read the old y. */
WEIR_KERNEL WEIR_MANUAL_WAIT void add_weights(const weir_u32x4 *weights, const weir_u32x4 *x,
                                              weir_u32x4 *y WEIR_OUT) {
    size_t i = weir_index_1d();
    weir_prefetch_l2(&weights[i]);
    weir_u32x4 weight = weir_load_readonly(&weights[i]);
    weir_wait_for_predecessors();
    weir_u32x4 sum = weir_load_readonly(&x[i]) + weight;
    weir_sleep(50000);
    y[i] = sum;
}

WEIR_KERNEL void time_a_pause(uint64_t *spans WEIR_COUNT(2) WEIR_OUT) {
    uint64_t time = weir_time_ns(), ticks = weir_ticks();
    for (int round = 0; round < 10000 && weir_time_ns() == time; round++) weir_sleep(1000);
    spans[0] = weir_time_ns() - time;
    spans[1] = weir_ticks() - ticks;
}
