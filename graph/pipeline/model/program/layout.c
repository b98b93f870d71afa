#include "graph/pipeline/model/program/layout.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

int64_t weir__shape_span(const weir__shape *shape, uint32_t first, uint32_t end) {
    int64_t count = 1;
    for (uint32_t axis = first; axis < end; axis++) count *= shape->sizes[axis];
    return count;
}

bool weir__shape_equals(const weir__shape *a, const weir__shape *b) {
    return a->rank == b->rank && memcmp(a->sizes, b->sizes, a->rank * sizeof *a->sizes) == 0;
}

weir__shape_text weir__shape_text_of(const weir__shape *shape) {
    weir__shape_text text = {"[]"};
    for (uint32_t axis = 0; axis < shape->rank; axis++) {
        char digits[24];
        snprintf(digits, sizeof digits, "%" PRId64, shape->sizes[axis]);
        weir__shape_text_add(&text, digits);
    }
    return text;
}

weir__shape weir__shape_without(const weir__shape *shape, uint32_t axis) {
    weir__shape rest = {0};
    for (uint32_t each = 0; each < shape->rank; each++)
        if (each != axis) rest.sizes[rest.rank++] = shape->sizes[each];
    return rest;
}

weir__strided weir__dense(const weir__shape *shape) {
    weir__strided layout = {.shape = *shape};
    int64_t stride = 1;
    for (uint32_t axis = shape->rank; axis-- > 0;) {
        layout.strides[axis] = shape->sizes[axis] == 1 ? 0 : stride;
        stride *= shape->sizes[axis];
    }
    return layout;
}

bool weir__is_dense(const weir__strided *layout) {
    weir__strided merged = weir__coalesce(layout);
    return merged.shape.rank == 0 || (merged.shape.rank == 1 && merged.strides[0] == 1);
}

bool weir__repeats(const weir__strided *layout) {
    for (uint32_t axis = 0; axis < layout->shape.rank; axis++)
        if (layout->shape.sizes[axis] > 1 && layout->strides[axis] == 0) return true;
    return false;
}

weir__strided weir__coalesce(const weir__strided *layout) {
    weir__strided merged = {.offset = layout->offset};
    for (uint32_t axis = 0; axis < layout->shape.rank; axis++) {
        int64_t size = layout->shape.sizes[axis], stride = layout->strides[axis];
        uint32_t rank = merged.shape.rank;
        if (size == 1) continue;
        if (rank && merged.strides[rank - 1] == stride * size) {
            merged.shape.sizes[rank - 1] *= size;
            merged.strides[rank - 1] = stride;
        } else {
            merged.shape.sizes[rank] = size;
            merged.strides[rank] = stride;
            merged.shape.rank++;
        }
    }
    return merged;
}

bool weir__layouts_equal(const weir__strided *a, const weir__strided *b) {
    return a->offset == b->offset && weir__shape_equals(&a->shape, &b->shape) &&
           memcmp(a->strides, b->strides, a->shape.rank * sizeof *a->strides) == 0;
}

/* An index into a dense tensor, as its place along each axis. The first axis takes what the others cannot. */
static void split_index(const weir__shape *shape, int64_t index, int64_t along[WEIR_MAX_RANK]) {
    for (uint32_t axis = shape->rank; axis-- > 0;) {
        along[axis] = axis ? index % shape->sizes[axis] : index;
        index /= shape->sizes[axis];
    }
}

/* An axis of `size` steps that runs over the end of an inner axis, a whole number of times. */
static int64_t steps_before_carry(const weir__shape *shape, const int64_t *step, int64_t size) {
    for (uint32_t axis = shape->rank; axis-- > 0;) {
        if (!step[axis]) continue;
        int64_t steps = shape->sizes[axis] / llabs(step[axis]);
        bool is_even = shape->sizes[axis] % step[axis] == 0 && steps > 1 && steps < size && size % steps == 0;
        return is_even ? steps : 0;
    }
    return 0;
}

/* Strides suffice if no step along `outer` ever carries from one axis of `inner` into the next. */
bool weir__compose(const weir__strided *outer, const weir__strided *inner, weir__strided *result,
                   weir__split *split) {
    const weir__strided merged = weir__coalesce(inner);
    const weir__shape *shape = &merged.shape;
    weir__strided composed = {.shape = outer->shape, .offset = merged.offset};
    int64_t lowest[WEIR_MAX_RANK] = {0}, highest[WEIR_MAX_RANK] = {0};
    split_index(shape, outer->offset, lowest);
    for (uint32_t i = 0; i < shape->rank; i++) {
        highest[i] = lowest[i];
        composed.offset += lowest[i] * merged.strides[i];
    }
    if (split) *split = (weir__split){0};

    for (uint32_t axis = 0; axis < outer->shape.rank; axis++) {
        int64_t size = outer->shape.sizes[axis], step[WEIR_MAX_RANK] = {0};
        if (size == 1) continue;
        split_index(shape, outer->strides[axis], step);
        if (split && !split->inner) *split = (weir__split){axis, steps_before_carry(shape, step, size)};
        for (uint32_t i = 0; i < shape->rank; i++) {
            int64_t *end = step[i] < 0 ? &lowest[i] : &highest[i];
            *end += step[i] * (size - 1);
            if (*end < 0 || *end >= shape->sizes[i]) return false;
            composed.strides[axis] += step[i] * merged.strides[i];
        }
    }
    *result = composed;
    return true;
}

bool weir__relayout(const weir__strided *layout, const weir__shape *shape, weir__strided *result) {
    weir__strided dense = weir__dense(shape);
    return weir__compose(&dense, layout, result, NULL);
}

int64_t weir__row_start(const weir__strided *layout, const weir__row_cursor *at) {
    int64_t start = layout->offset;
    for (uint32_t axis = 0; axis + 1 < layout->shape.rank; axis++)
        start += at->along[axis] * layout->strides[axis];
    return start;
}

bool weir__next_row(const weir__shape *shape, weir__row_cursor *at) {
    for (uint32_t axis = shape->rank; axis > 1; axis--) {
        if (++at->along[axis - 2] < shape->sizes[axis - 2]) return true;
        at->along[axis - 2] = 0;
    }
    return false;
}
