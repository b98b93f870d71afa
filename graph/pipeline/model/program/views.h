/* Values that move no data. A view of a view becomes one view wherever strides can say that. An axis is taken
 * to be in range, and a shape is checked. */
#pragma once

#include "graph/pipeline/model/program/program.h"

/* The layout indexes `x` as though that were dense. */
weir__value *weir__view(weir__program *program, weir__value *x, const weir__strided *layout);

weir__value *weir__reshape(weir__program *program, weir__value *x, weir__shape shape);
weir__value *weir__permute(weir__program *program, weir__value *x, weir__permutation order);

/* Undoes weir__permute(). */
weir__value *weir__unpermute(weir__program *program, weir__value *x, weir__permutation order);
#define WEIR__PERMUTE(program, x, ...) weir__permute(program, x, (weir__permutation){{__VA_ARGS__}})

/* The other axes keep their order. */
weir__value *weir__move_axis(weir__program *program, weir__value *x, uint32_t from, uint32_t to);

/* Swaps the last two axes. */
weir__value *weir__transpose(weir__program *program, weir__value *x);

/* `count` places along an axis, which must all be in range. */
weir__value *weir__slice(weir__program *program, weir__value *x, uint32_t axis, int64_t first, int64_t count);
weir__value *weir__slice_by(weir__program *program, weir__value *x, uint32_t axis, int64_t first,
                            int64_t count, int64_t step);

/* One place along an axis, without that axis. */
weir__value *weir__pick(weir__program *program, weir__value *x, uint32_t axis, int64_t index);

/* Adds an axis of size 1. */
weir__value *weir__insert_axis(weir__program *program, weir__value *x, uint32_t axis);

/* A vector as a tensor of this rank, whose other sizes are 1. */
weir__value *weir__along(weir__program *program, weir__value *vector, uint32_t axis, uint32_t rank);

/* By NumPy's rules. */
weir__shape weir__common_shape(weir__program *program, const weir__shape *a, const weir__shape *b);
weir__value *weir__broadcast(weir__program *program, weir__value *x, weir__shape shape);
weir__value *weir__filled(weir__program *program, weir_type type, weir__shape shape, double number);

/* Cuts each axis along which it only repeats itself down to one place. */
weir__value *weir__without_repeats(weir__program *program, weir__value *x);

/* The order in which the axes of `x` lie in memory, the outermost first. Work that follows this order keeps
 * channels last from one convolution to the next. */
weir__permutation weir__memory_order(const weir__value *x);

/* Where an axis comes in an order. */
uint32_t weir__place_in(weir__permutation order, uint32_t axis);
