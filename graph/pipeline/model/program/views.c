#include "graph/pipeline/model/program/views.h"

#include <stdlib.h>

/* Converting only that part saves converting the whole weight again for each. */
static bool takes_part_of_conversion(const weir__value *x, const weir__strided *layout) {
    return weir__is_map_of(x, PLAIN_CAST) && x->inputs[0]->primitive == WEIR__WEIGHT &&
           !weir__repeats(layout) && weir__shape_count(&layout->shape) < x->count;
}

weir__value *weir__view(weir__program *program, weir__value *x, const weir__strided *layout) {
    weir__require_valid_shape(program, &layout->shape);
    if (!weir__shape_count(&layout->shape)) return weir__literal(program, x->type, layout->shape, NULL);
    weir__strided own = *layout;
    for (uint32_t axis = 0; axis < own.shape.rank; axis++)
        if (own.shape.sizes[axis] == 1) own.strides[axis] = 0;
    while (x->primitive == WEIR__VIEW) {
        weir__strided inner = weir__layout_of(x);
        if (!weir__compose(&own, &inner, &own, NULL)) break;
        x = x->inputs[0];
    }
    if (weir__shape_equals(&own.shape, &x->shape) && weir__is_dense(&own)) return x;
    if (takes_part_of_conversion(x, &own)) {
        WEIR__VALUE(part, WEIR__MAP, x->type, own.shape);
        part.as.operation = PLAIN_CAST;
        return WEIR__ADD(program, &part, weir__view(program, x->inputs[0], &own));
    }
    WEIR__VALUE(view, WEIR__VIEW, x->type, own.shape);
    view.as.view.offset = own.offset;
    memcpy(view.as.view.strides, own.strides, own.shape.rank * sizeof *own.strides);
    return WEIR__ADD(program, &view, x);
}

weir__value *weir__reshape(weir__program *program, weir__value *x, weir__shape shape) {
    weir__require_valid_shape(program, &shape);
    if (weir__shape_count(&shape) != x->count)
        weir__refuse(program, "cannot reshape %s to %s", weir__shape_text_of(&x->shape).text,
                     weir__shape_text_of(&shape).text);
    weir__strided layout = weir__dense(&shape);
    return weir__view(program, x, &layout);
}

weir__value *weir__permute(weir__program *program, weir__value *x, weir__permutation order) {
    weir__strided dense = weir__dense(&x->shape), layout = dense;
    for (uint32_t axis = 0; axis < x->shape.rank; axis++) {
        layout.shape.sizes[axis] = dense.shape.sizes[order.axes[axis]];
        layout.strides[axis] = dense.strides[order.axes[axis]];
    }
    return weir__view(program, x, &layout);
}

weir__value *weir__unpermute(weir__program *program, weir__value *x, weir__permutation order) {
    weir__permutation inverse = {0};
    for (uint32_t axis = 0; axis < x->shape.rank; axis++) inverse.axes[order.axes[axis]] = axis;
    return weir__permute(program, x, inverse);
}

weir__value *weir__move_axis(weir__program *program, weir__value *x, uint32_t from, uint32_t to) {
    weir__permutation order = {0};
    uint32_t next = 0;
    for (uint32_t axis = 0; axis < x->shape.rank; axis++) {
        if (next == from) next++;
        order.axes[axis] = axis == to ? from : next++;
    }
    return weir__permute(program, x, order);
}

weir__value *weir__transpose(weir__program *program, weir__value *x) {
    return weir__move_axis(program, x, x->shape.rank - 1, x->shape.rank - 2);
}

weir__value *weir__slice_by(weir__program *program, weir__value *x, uint32_t axis, int64_t first,
                            int64_t count, int64_t step) {
    weir__strided layout = weir__dense(&x->shape);
    layout.offset = first * layout.strides[axis];
    layout.shape.sizes[axis] = count;
    layout.strides[axis] *= count > 1 ? step : 0;
    return weir__view(program, x, &layout);
}

weir__value *weir__slice(weir__program *program, weir__value *x, uint32_t axis, int64_t first,
                         int64_t count) {
    return weir__slice_by(program, x, axis, first, count, 1);
}

weir__value *weir__pick(weir__program *program, weir__value *x, uint32_t axis, int64_t index) {
    return weir__reshape(program, weir__slice(program, x, axis, index, 1),
                         weir__shape_without(&x->shape, axis));
}

weir__value *weir__insert_axis(weir__program *program, weir__value *x, uint32_t axis) {
    weir__shape shape = {0};
    for (uint32_t each = 0; each <= x->shape.rank; each++)
        weir__shape_add(program, &shape, each == axis ? 1 : x->shape.sizes[each - (each > axis)]);
    return weir__reshape(program, x, shape);
}

weir__value *weir__along(weir__program *program, weir__value *vector, uint32_t axis, uint32_t rank) {
    weir__shape shape = {0};
    for (uint32_t each = 0; each < rank; each++)
        weir__shape_add(program, &shape, each == axis ? vector->count : 1);
    return weir__reshape(program, vector, shape);
}

static _Noreturn void refuse_broadcast(weir__program *program, const weir__shape *a, const weir__shape *b) {
    weir__refuse(program, "cannot broadcast %s to %s", weir__shape_text_of(a).text,
                 weir__shape_text_of(b).text);
}

weir__shape weir__common_shape(weir__program *program, const weir__shape *a, const weir__shape *b) {
    weir__shape common = a->rank > b->rank ? *a : *b;
    const weir__shape *shorter = a->rank > b->rank ? b : a;
    for (uint32_t axis = 0; axis < shorter->rank; axis++) {
        int64_t size = shorter->sizes[axis], *other = &common.sizes[common.rank - shorter->rank + axis];
        if (size != 1 && *other != 1 && size != *other) refuse_broadcast(program, a, b);
        if (size != 1) *other = size;
    }
    return common;
}

weir__value *weir__broadcast(weir__program *program, weir__value *x, weir__shape shape) {
    if (x->shape.rank > shape.rank) refuse_broadcast(program, &x->shape, &shape);
    weir__strided dense = weir__dense(&x->shape), layout = {.shape = shape};
    for (uint32_t axis = 0; axis < x->shape.rank; axis++) {
        uint32_t to = shape.rank - x->shape.rank + axis;
        if (x->shape.sizes[axis] != 1 && x->shape.sizes[axis] != shape.sizes[to])
            refuse_broadcast(program, &x->shape, &shape);
        layout.strides[to] = dense.strides[axis];
    }
    return weir__view(program, x, &layout);
}

weir__value *weir__filled(weir__program *program, weir_type type, weir__shape shape, double number) {
    return weir__broadcast(program, weir__scalar(program, type, number), shape);
}

weir__value *weir__without_repeats(weir__program *program, weir__value *x) {
    if (x->primitive != WEIR__VIEW) return x;
    weir__strided layout = weir__layout_of(x);
    for (uint32_t axis = 0; axis < layout.shape.rank; axis++)
        if (!layout.strides[axis]) layout.shape.sizes[axis] = 1;
    return weir__view(program, x->inputs[0], &layout);
}

/* An axis with no stride stays where it is, and the others are sorted around it. */
weir__permutation weir__memory_order(const weir__value *x) {
    weir__strided layout = weir__layout_of(x);
    weir__permutation order = {0};
    for (uint32_t axis = 0; axis < x->shape.rank; axis++) order.axes[axis] = axis;
    for (uint32_t i = 0; i < x->shape.rank; i++) {
        for (uint32_t j = i + 1; j < x->shape.rank; j++) {
            uint32_t outer = order.axes[i], inner = order.axes[j];
            if (!layout.strides[outer] || llabs(layout.strides[outer]) >= llabs(layout.strides[inner]))
                continue;
            order.axes[i] = inner;
            order.axes[j] = outer;
        }
    }
    return order;
}

uint32_t weir__place_in(weir__permutation order, uint32_t axis) {
    uint32_t place = 0;
    while (order.axes[place] != axis) place++;
    return place;
}
