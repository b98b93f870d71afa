/* The `nn` kernels that work element by element, or row by row. */
#include "graph/pipeline/nn/device.h"

/* A thread takes four elements. */
SPECIALISED void map(uint64_t n, float *x, float (*function)(float)) {
    size_t first = weir_index_1d() * 4;
    if (first + 4 <= n && is_quad_aligned(x)) {
        weir_f32x4 quad = *(weir_f32x4 *)(x + first);
        UNROLLED for (int i = 0; i < 4; i++) quad[i] = function(quad[i]);
        *(weir_f32x4 *)(x + first) = quad;
    } else {
        for (size_t i = first; i < first + 4 && i < n; i++) x[i] = function(x[i]);
    }
}

static inline float gelu_of(float x) {
    const float sqrt_half = 0.70710678f;
    return 0.5f * x * (1 + weir_erff(x * sqrt_half));
}

static inline float sigmoid_of(float x) {
    return 1 / (1 + weir_expf(-x));
}

WEIR_KERNEL void relu(uint64_t n, float *x WEIR_COUNT(n)) {
    map(n, x, relu_of);
}

WEIR_KERNEL void gelu(uint64_t n, float *x WEIR_COUNT(n)) {
    map(n, x, gelu_of);
}

WEIR_KERNEL void sigmoid(uint64_t n, float *x WEIR_COUNT(n)) {
    map(n, x, sigmoid_of);
}

WEIR_KERNEL void tanh(uint64_t n, float *x WEIR_COUNT(n)) {
    map(n, x, weir_tanhf);
}

WEIR_KERNEL void add(uint64_t n, const float *a WEIR_COUNT(n), const float *b WEIR_COUNT(n),
                     float *y WEIR_COUNT(n) WEIR_OUT) {
    size_t first = weir_index_1d() * 4;
    if (first + 4 <= n && is_quad_aligned(a) && is_quad_aligned(b) && is_quad_aligned(y))
        *(weir_f32x4 *)(y + first) = *(const weir_f32x4 *)(a + first) + *(const weir_f32x4 *)(b + first);
    else
        for (size_t i = first; i < first + 4 && i < n; i++) y[i] = a[i] + b[i];
}

/* The elements of a row that this thread takes. A thread has a short row to itself, and a block shares a
 * longer one. */
typedef struct {
    size_t row, first, stride;
    bool is_whole_row;
} row_slice;

static inline row_slice slice_of_row(uint32_t n) {
    if (n <= NN_SHORT_ROW) return (row_slice){weir_index_1d(), 0, 1, true};
    return (row_slice){weir_block_index().x, weir_thread_index().x, weir_block_size().x, false};
}

#define FOR_EACH_IN_SLICE(i, slice, n) \
    UNROLLED_BY_4 for (size_t i = (slice).first; i < (n); i += (slice).stride)

static inline float row_sum(row_slice slice, float part) {
    return slice.is_whole_row ? part : weir_block_sum(part);
}

WEIR_KERNEL WEIR_LAUNCH_BOUNDS(1024) void softmax(uint32_t m, uint32_t n, float *x WEIR_COUNT(m *n)) {
    row_slice slice = slice_of_row(n);
    if (slice.row >= m) return;
    x += slice.row * n;

    float row_max = -__builtin_inff(), sum = 0;
    FOR_EACH_IN_SLICE(i, slice, n) row_max = weir_fmaxf(row_max, x[i]);
    if (!slice.is_whole_row) row_max = weir_block_max(row_max);
    FOR_EACH_IN_SLICE(i, slice, n) sum += weir_expf(x[i] - row_max);
    float scale = 1 / row_sum(slice, sum);
    FOR_EACH_IN_SLICE(i, slice, n) x[i] = weir_expf(x[i] - row_max) * scale;
}

WEIR_KERNEL WEIR_LAUNCH_BOUNDS(1024) void layer_norm(uint32_t m, uint32_t n, float eps,
                                                     const float *w WEIR_COUNT(n),
                                                     const float *bias WEIR_COUNT(n),
                                                     float *x WEIR_COUNT(m *n)) {
    row_slice slice = slice_of_row(n);
    if (slice.row >= m) return;
    x += slice.row * n;

    /* Subtracting one element first avoids cancellation in a row that lies far from 0. */
    float origin = x[0], sum = 0, squares = 0;
    FOR_EACH_IN_SLICE(i, slice, n) sum += x[i] - origin;
    float mean = row_sum(slice, sum) / (float)n;
    FOR_EACH_IN_SLICE(i, slice, n) {
        float deviation = x[i] - origin - mean;
        squares += deviation * deviation;
    }
    float scale = weir_rsqrtf(row_sum(slice, squares) / (float)n + eps);
    FOR_EACH_IN_SLICE(i, slice, n) x[i] = (x[i] - origin - mean) * scale * w[i] + bias[i];
}
