/* The `nn` steps of pipeline files that work element by element. */
#include "graph/pipeline/nn/kernels/activation.h"

/* A thread takes four elements. */
WEIR_INLINE void map(uint64_t n, float *x, float (*function)(float)) {
    size_t first = weir_index_1d() * 4;
    if (first + 4 <= n && is_vector_aligned(x)) {
        weir_f32x4 quad = *(weir_f32x4 *)(x + first);
        WEIR_UNROLL for (int i = 0; i < 4; i++) quad[i] = function(quad[i]);
        *(weir_f32x4 *)(x + first) = quad;
    } else {
        for (size_t i = first; i < first + 4 && i < n; i++) x[i] = function(x[i]);
    }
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
    if (first + 4 <= n && is_vector_aligned(a) && is_vector_aligned(b) && is_vector_aligned(y))
        *(weir_f32x4 *)(y + first) = *(const weir_f32x4 *)(a + first) + *(const weir_f32x4 *)(b + first);
    else
        for (size_t i = first; i < first + 4 && i < n; i++) y[i] = a[i] + b[i];
}

/* The same in 16 bits, computed in f32. A thread takes four elements here too. */

WEIR_INLINE void map_halves(nn_type type, uint64_t n, void *x, float (*function)(float)) {
    size_t first = weir_index_1d() * 4;
    for (size_t i = first; i < first + 4 && i < n; i++) store_one(type, x, i, function(load_one(type, x, i)));
}

WEIR_INLINE void add_halves(nn_type type, uint64_t n, const void *a, const void *b, void *y) {
    size_t first = weir_index_1d() * 4;
    for (size_t i = first; i < first + 4 && i < n; i++)
        store_one(type, y, i, load_one(type, a, i) + load_one(type, b, i));
}

WEIR_KERNEL void relu_f16(uint64_t n, weir_f16 *x WEIR_COUNT(n)) {
    map_halves(NN_F16, n, x, relu_of);
}

WEIR_KERNEL void relu_bf16(uint64_t n, weir_bf16 *x WEIR_COUNT(n)) {
    map_halves(NN_BF16, n, x, relu_of);
}

WEIR_KERNEL void gelu_f16(uint64_t n, weir_f16 *x WEIR_COUNT(n)) {
    map_halves(NN_F16, n, x, gelu_of);
}

WEIR_KERNEL void gelu_bf16(uint64_t n, weir_bf16 *x WEIR_COUNT(n)) {
    map_halves(NN_BF16, n, x, gelu_of);
}

WEIR_KERNEL void sigmoid_f16(uint64_t n, weir_f16 *x WEIR_COUNT(n)) {
    map_halves(NN_F16, n, x, sigmoid_of);
}

WEIR_KERNEL void sigmoid_bf16(uint64_t n, weir_bf16 *x WEIR_COUNT(n)) {
    map_halves(NN_BF16, n, x, sigmoid_of);
}

WEIR_KERNEL void tanh_f16(uint64_t n, weir_f16 *x WEIR_COUNT(n)) {
    map_halves(NN_F16, n, x, weir_tanhf);
}

WEIR_KERNEL void tanh_bf16(uint64_t n, weir_bf16 *x WEIR_COUNT(n)) {
    map_halves(NN_BF16, n, x, weir_tanhf);
}

WEIR_KERNEL void add_f16(uint64_t n, const weir_f16 *a WEIR_COUNT(n), const weir_f16 *b WEIR_COUNT(n),
                         weir_f16 *y WEIR_COUNT(n) WEIR_OUT) {
    add_halves(NN_F16, n, a, b, y);
}

WEIR_KERNEL void add_bf16(uint64_t n, const weir_bf16 *a WEIR_COUNT(n), const weir_bf16 *b WEIR_COUNT(n),
                          weir_bf16 *y WEIR_COUNT(n) WEIR_OUT) {
    add_halves(NN_BF16, n, a, b, y);
}
