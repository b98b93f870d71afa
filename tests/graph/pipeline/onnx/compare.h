/* Runs the builder's model both with and without the passes, on the same random inputs. */
#pragma once

#include <weir/nn.h>

/* Its inputs have fixed sizes, and are of f32, or masks of i64. Its outputs are of f32. */
typedef struct {
    size_t fused_kernels, unfused_kernels;
    double error; /* the largest of any output: the root of its mean square, over 1 plus the output's */
} comparison;

/* The unfused model always computes in f32. With an `nn`, its kernels stay loaded from one call to the next.
 */
comparison compare_with_unfused(weir_nn *nn, weir_type precision);

/* Above this, the error is more than rounding. */
double tolerance_of(weir_type precision);
