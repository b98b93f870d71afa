/* Matrix-vector products, which are nearly all of a step's time.
 *
 * A block takes a few rows, and its threads lie along them. It loads its first weights before it waits for
 * the kernel ahead. So as one kernel's last blocks end, the next one's take their places, and memory is never
 * idle. */
#include "vec8.h"

enum { MAX_ROWS = 8, MAX_DEPTH = 4, MAX_WARPS = MAX_PRODUCT_THREADS / 32 };

typedef struct {
    uint32_t rows, depth; /* constants; see shapes.h */
    const weir_bf16 *matrix;
    uint32_t width; /* of a row, in vectors */
    /* Half of the block's rows run from `first`, and half from `second`. Indices are clamped to `last`. */
    uint32_t first, second, last;
    const void *input; /* floats if it normalises, and otherwise bf16 */
    bool normalises;   /* by the input's root mean square, with these: */
    const weir_bf16 *gains;
    float epsilon;
} product;

INLINE const weir_u32x4 *weights_at(product p, uint32_t row, uint32_t column) {
    uint32_t half = p.rows / 2, index = row < half ? p.first + row : p.second + row - half;
    return vec_at(p.matrix, (size_t)(index < p.last ? index : p.last) * p.width + column);
}

/* Leaves the warp's total for one row in sums[0] of each lane: 32 / rows lanes for the first row, and so on.
 * Each exchange halves the rows that a lane keeps, which takes far fewer shuffles than a sum for each. */
INLINE void sum_rows_in_warp(float *sums, uint32_t rows) {
    UNROLLED for (uint32_t half = MAX_ROWS / 2; half; half /= 2) {
        if (half >= rows) continue;
        uint32_t bit = half * 32 / rows;
        bool upper = weir_thread_index().x & bit;
        UNROLLED for (uint32_t r = 0; r < half; r++) {
            float low = sums[r], high = sums[r + half];
            sums[r] = (upper ? high : low) + weir_shuffle_xor(WEIR_ALL_LANES, upper ? low : high, bit);
        }
    }
    sums[0] = sum_over_lanes(sums[0], 1, 32 / rows);
}

/* Gives thread r the product with the block's row r. */
INLINE float multiply(product p) {
    WEIR_SHARED(float, totals, (MAX_ROWS + 1) * MAX_WARPS);
    uint32_t thread = weir_thread_index().x, threads = weir_block_size().x;
    float sums[MAX_ROWS] = {0}, squares = 0;
    for (uint32_t start = 0; start < p.width; start += p.depth * threads) {
        weir_u32x4 weights[MAX_DEPTH * MAX_ROWS], gains[MAX_DEPTH];
        UNROLLED for (uint32_t d = 0; d < p.depth; d++) {
            uint32_t column = start + d * threads + thread, next = column + p.depth * threads;
            UNROLLED for (uint32_t r = 0; r < p.rows; r++) {
                weights[d * p.rows + r] = weir_load_readonly(weights_at(p, r, column < p.width ? column : 0));
                if (next < p.width && thread % 8 == 0) weir_prefetch_l2(weights_at(p, r, next));
            }
            if (p.normalises) gains[d] = *vec_at(p.gains, column < p.width ? column : 0);
        }
        if (!start) weir_wait_for_predecessors();
        UNROLLED for (uint32_t d = 0; d < p.depth; d++) {
            uint32_t column = start + d * threads + thread;
            if (column >= p.width) continue;
            vec8 x = p.normalises ? load_floats(p.input, column) : from_bf16(*vec_at(p.input, column));
            if (p.normalises) {
                squares += dot(x, x);
                x = vec_multiply(x, from_bf16(gains[d]));
            }
            UNROLLED for (uint32_t r = 0; r < p.rows; r++) {
                sums[r] += dot(from_bf16(weights[d * p.rows + r]), x);
            }
        }
    }

    sum_rows_in_warp(sums, p.rows);
    if (p.normalises) squares = weir_warp_sum(squares);
    uint32_t lane = thread % 32, stride = p.rows + 1;
    if (lane % (32 / p.rows) == 0) totals[thread / 32 * stride + lane / (32 / p.rows)] = sums[0];
    if (lane == 0) totals[thread / 32 * stride + p.rows] = squares;
    weir_barrier();

    if (thread >= p.rows) return 0;
    float total = 0;
    squares = 0;
    for (uint32_t warp = 0; warp < threads / 32; warp++) {
        total += totals[warp * stride + thread];
        squares += totals[warp * stride + p.rows];
    }
    return p.normalises ? total * weir_rsqrtf(squares / (float)(p.width * VEC_SIZE) + p.epsilon) : total;
}

/* y += w x, where m is a multiple of the rows. */
INLINE void add_product(uint32_t rows, uint32_t depth, uint32_t m, uint32_t n, const weir_bf16 *w,
                        const weir_bf16 *x, float *y) {
    uint32_t first = weir_block_index().x * rows, thread = weir_thread_index().x;
    float sum = multiply((product){rows, depth, w, n / VEC_SIZE, first, first + rows / 2, m - 1, .input = x});
    if (thread < rows) y[first + thread] += sum;
}

/* clang-format off */

/* y = w norm(x) */
WEIR_KERNEL WEIR_MANUAL_WAIT WEIR_LAUNCH_BOUNDS(MAX_PRODUCT_THREADS, 3)
void project(uint32_t m, uint32_t n, float epsilon, const weir_bf16 *w WEIR_COUNT(m * n),
             const weir_bf16 *gains WEIR_COUNT(n), const float *x WEIR_COUNT(n), float *y WEIR_COUNT(m) WEIR_OUT) {
    uint32_t first = weir_block_index().x * PROJECT_ROWS, thread = weir_thread_index().x;
    float sum = multiply((product){PROJECT_ROWS, PROJECT_DEPTH, w, n / VEC_SIZE, first, first + PROJECT_ROWS / 2, m - 1,
                                   x, true, gains, epsilon});
    if (thread < PROJECT_ROWS && first + thread < m) y[first + thread] = sum;
}

/* y = silu(g norm(x)) * (u norm(x)), where w is the rows of g and then those of u. */
WEIR_KERNEL WEIR_MANUAL_WAIT WEIR_LAUNCH_BOUNDS(MAX_PRODUCT_THREADS, 4)
void gate(uint32_t m, uint32_t n, float epsilon, const weir_bf16 *w WEIR_COUNT(2 * m * n),
          const weir_bf16 *gains WEIR_COUNT(n), const float *x WEIR_COUNT(n), weir_bf16 *y WEIR_COUNT(m) WEIR_OUT) {
    uint32_t first = weir_block_index().x * (GATE_ROWS / 2), thread = weir_thread_index().x;
    float sum = multiply((product){GATE_ROWS, GATE_DEPTH, w, n / VEC_SIZE, first, m + first, 2 * m - 1,
                                   x, true, gains, epsilon});
    if (thread >= 32) return;
    float up = weir_shuffle_down(WEIR_ALL_LANES, sum, GATE_ROWS / 2);
    if (thread < GATE_ROWS / 2) y[first + thread] = weir_bf16_from_float(sum / (1 + weir_expf(-sum)) * up);
}

/* Adds the heads' results to the hidden state. All of the matrix fits in registers while attention runs. */
WEIR_KERNEL WEIR_MANUAL_WAIT WEIR_LAUNCH_BOUNDS(MAX_PRODUCT_THREADS, 2)
void merge(uint32_t m, uint32_t n, const weir_bf16 *w WEIR_COUNT(m * n), const weir_bf16 *x WEIR_COUNT(n),
           float *y WEIR_COUNT(m)) {
    add_product(MERGE_ROWS, MERGE_DEPTH, m, n, w, x, y);
}

/* The same for the gate's results, where the matrix's rows are too long to fit in registers. */
WEIR_KERNEL WEIR_MANUAL_WAIT WEIR_LAUNCH_BOUNDS(MAX_PRODUCT_THREADS, 3)
void down(uint32_t m, uint32_t n, const weir_bf16 *w WEIR_COUNT(m * n), const weir_bf16 *x WEIR_COUNT(n),
          float *y WEIR_COUNT(m)) {
    add_product(DOWN_ROWS, DOWN_DEPTH, m, n, w, x, y);
}
