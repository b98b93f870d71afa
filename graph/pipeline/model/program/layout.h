/* Shapes, and strided layouts of elements. */
#pragma once

#include "core/base/shape_text.h"

#include <weir/tensor.h>

typedef struct {
    uint32_t rank;
    int64_t sizes[WEIR_MAX_RANK]; /* 0 past the rank, so shapes compare as bytes do */
} weir__shape;

#define WEIR__SHAPE(...) ((weir__shape){sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), {__VA_ARGS__}})

/* For each place in a shape, the index of an element of some dense tensor. */
typedef struct {
    weir__shape shape;
    int64_t offset;
    int64_t strides[WEIR_MAX_RANK];
} weir__strided;

/* An order of axes: axis i of a result is axis axes[i] of its source. */
typedef struct {
    uint32_t axes[WEIR_MAX_RANK];
} weir__permutation;

/* The product of the sizes from axis `first` to before `end`. */
int64_t weir__shape_span(const weir__shape *shape, uint32_t first, uint32_t end);

static inline int64_t weir__shape_count(const weir__shape *shape) {
    return weir__shape_span(shape, 0, shape->rank);
}

bool weir__shape_equals(const weir__shape *a, const weir__shape *b);
weir__shape_text weir__shape_text_of(const weir__shape *shape);
weir__shape weir__shape_without(const weir__shape *shape, uint32_t axis);

weir__strided weir__dense(const weir__shape *shape);

/* Whether it takes neighbouring elements in order. It may have an offset. */
bool weir__is_dense(const weir__strided *layout);

/* Whether it takes some element more than once. */
bool weir__repeats(const weir__strided *layout);

/* The same elements in the same order, on as few axes as can be. */
weir__strided weir__coalesce(const weir__strided *layout);

bool weir__layouts_equal(const weir__strided *a, const weir__strided *b);

/* An axis that must become two, of which the inner has this size. */
typedef struct {
    uint32_t axis;
    int64_t inner; /* 0 if no such split is known */
} weir__split;

/* `outer` indexes a tensor whose own elements lie as `inner` says. This finds where the elements of `outer`
 * then lie. It is false if strides cannot say that, and `split`, unless NULL, may then say what would help.
 * Neither is empty. */
bool weir__compose(const weir__strided *outer, const weir__strided *inner, weir__strided *result,
                   weir__split *split);

/* The layout as one of another shape with as many elements, if strides can say that. */
bool weir__relayout(const weir__strided *layout, const weir__shape *shape, weir__strided *result);

/* Steps through the rows of a layout, each of which runs along its last axis. Starts as {0}. */
typedef struct {
    int64_t along[WEIR_MAX_RANK];
} weir__row_cursor;

int64_t weir__row_start(const weir__strided *layout, const weir__row_cursor *at);

/* False after the last row. */
bool weir__next_row(const weir__shape *shape, weir__row_cursor *at);
