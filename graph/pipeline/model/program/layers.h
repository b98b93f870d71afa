/* Reductions, and the values that <weir/nn.h> computes. */
#pragma once

#include "graph/pipeline/model/program/program.h"

/* A set of axes, with a bit for each. */
typedef uint32_t weir__axes;

/* The axes from `first` to the last of `x`. */
static inline weir__axes weir__axes_from(const weir__value *x, uint32_t first) {
    return (1u << x->shape.rank) - (1u << first);
}

/* The largest or the least number of a type, as a scalar. */
weir__value *weir__extreme_of(weir__program *program, weir_type type, bool is_largest);

/* The reduced axes stay, with a size of 1. One that gives an index has one axis, and is of i64. */
weir__value *weir__reduce(weir__program *program, weir__value *x, weir__axes axes, plain_reduction how);
weir__value *weir__mean(weir__program *program, weir__value *x, weir__axes axes);

/* As NumPy's matmul, for a rank of 2 or more. */
weir__value *weir__matmul(weir__program *program, weir__value *a, weir__value *b);

/* The shapes are those of WEIR__CONV, and the window is known to fit. */
weir__value *weir__convolve(weir__program *program, weir__value *x, weir__value *weights, weir__layer layer);

/* These take all the axes from `first` together. The norm has no weight or bias. */
weir__value *weir__normalise(weir__program *program, weir__value *x, uint32_t first, float epsilon,
                             bool subtracts_mean);
weir__value *weir__softmax(weir__program *program, weir__value *x, uint32_t first);

/* As [outer, length, inner] around an axis. */
weir__value *weir__around(weir__program *program, weir__value *x, uint32_t axis);
