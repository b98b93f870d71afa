#include "graph/pipeline/model/program/movement.h"

#include "graph/pipeline/model/program/evaluate.h"
#include "graph/pipeline/model/program/fold.h"
#include "graph/pipeline/model/program/maps.h"
#include "graph/pipeline/model/program/views.h"

weir__value *weir__as_indices(weir__program *program, weir__value *indices) {
    if (indices->type == WEIR_BOOL || weir__is_real(indices->type))
        weir__refuse(program, "expected indices of an integer type, found %s", weir_type_name(indices->type));
    return indices->type == WEIR_I32 ? indices : weir__cast(program, indices, WEIR_I64);
}

/* Checks constant indices. If strides can say what they are, this gives those. */
static bool find_spacing(weir__program *program, weir__value *indices, int64_t length,
                         weir__strided *spacing) {
    weir__value *distinct = weir__without_repeats(program, indices);
    const int64_t *numbers = weir__fold_integers(program, distinct);
    weir__strided dense = weir__dense(&distinct->shape);
    *spacing =
        (weir__strided){.shape = distinct->shape, .offset = weir__check_index(program, numbers[0], length)};
    for (uint32_t axis = 0; axis < dense.shape.rank; axis++)
        spacing->strides[axis] =
            weir__check_index(program, numbers[dense.strides[axis]], length) - spacing->offset;

    bool is_even = true;
    for (int64_t i = 0; i < distinct->count; i++) {
        int64_t expected = spacing->offset, rest = i;
        for (uint32_t axis = dense.shape.rank; axis-- > 0 && is_even; rest /= dense.shape.sizes[axis])
            expected += rest % dense.shape.sizes[axis] * spacing->strides[axis];
        if (weir__check_index(program, numbers[i], length) != expected) is_even = false;
    }
    return is_even;
}

/* `layout` has the strides of the table's other axes, and the indices have its shape. */
static weir__value *add_gather(weir__program *program, weir__value *table, uint32_t axis,
                               weir__value *indices, weir__strided layout) {
    int64_t length = table->shape.sizes[axis], step = weir__dense(&table->shape).strides[axis];
    if (!indices->count) return weir__literal(program, table->type, layout.shape, NULL);
    if (!length) weir__refuse(program, "every index is out of range for a size of 0");
    weir__check_stored(program, length);
    weir__strided spacing;
    if (indices->is_constant && find_spacing(program, indices, length, &spacing)) {
        layout.offset = spacing.offset * step;
        for (uint32_t each = 0; each < layout.shape.rank; each++)
            layout.strides[each] += spacing.strides[each] * step;
        return weir__view(program, table, &layout);
    }
    WEIR__VALUE(gather, WEIR__GATHER, table->type, layout.shape);
    gather.as.gather.length = length;
    gather.as.gather.step = step;
    memcpy(gather.as.gather.strides, layout.strides, sizeof layout.strides);
    return WEIR__ADD(program, &gather, table, indices);
}

static weir__value *gather_dense(weir__program *program, weir__value *table, uint32_t axis,
                                 weir__value *indices) {
    weir__strided of_table = weir__dense(&table->shape), of_indices = weir__dense(&indices->shape);
    weir__strided layout = {0}, spread = {0};
    for (uint32_t each = 0; each < table->shape.rank; each++) {
        for (uint32_t i = 0; each == axis && i < indices->shape.rank; i++) {
            weir__shape_add(program, &layout.shape, indices->shape.sizes[i]);
            spread.strides[layout.shape.rank - 1] = of_indices.strides[i];
        }
        if (each == axis) continue;
        weir__shape_add(program, &layout.shape, table->shape.sizes[each]);
        layout.strides[layout.shape.rank - 1] = of_table.strides[each];
    }
    spread.shape = layout.shape;
    return add_gather(program, table, axis, weir__view(program, indices, &spread), layout);
}

weir__value *weir__gather(weir__program *program, weir__value *table, uint32_t axis, weir__value *indices) {
    indices = weir__as_indices(program, indices);
    if (indices->shape.rank != 1) return gather_dense(program, table, axis, indices);
    weir__permutation order = weir__memory_order(table);
    weir__value *result =
        gather_dense(program, weir__permute(program, table, order), weir__place_in(order, axis), indices);
    return weir__unpermute(program, result, order);
}

weir__value *weir__gather_elements(weir__program *program, weir__value *table, uint32_t axis,
                                   weir__value *indices) {
    weir__strided layout = weir__dense(&table->shape);
    layout.shape = indices->shape;
    layout.strides[axis] = 0;
    return add_gather(program, table, axis, weir__as_indices(program, indices), layout);
}

/* A kernel joins a limited number of pieces, so more are joined in groups first. */
static weir__value *join(weir__program *program, weir__values pieces, uint32_t axis) {
    while (pieces.count > 1) {
        size_t groups = 0;
        for (size_t first = 0; first < pieces.count; first += PLAIN_MAX_PIECES) {
            weir__value **group = pieces.items + first;
            size_t count = WEIR__MIN(pieces.count - first, PLAIN_MAX_PIECES);
            WEIR__VALUE(concat, WEIR__CONCAT, group[0]->type, group[0]->shape);
            concat.as.axis = axis;
            for (size_t i = 1; i < count; i++) concat.shape.sizes[axis] += group[i]->shape.sizes[axis];
            pieces.items[groups++] = count == 1 ? group[0] : weir__add_with(program, &concat, group, count);
        }
        pieces.count = groups;
    }
    return pieces.items[0];
}

weir__value *weir__concat(weir__program *program, weir__value *const *inputs, size_t count, uint32_t axis) {
    weir__shape shape = inputs[0]->shape;
    const weir__value *largest = inputs[0];
    int64_t length = 0;
    for (size_t i = 0; i < count; i++) {
        weir__require_same_type(program, inputs[0], inputs[i]);
        shape.sizes[axis] = inputs[i]->shape.sizes[axis];
        if (!weir__shape_equals(&shape, &inputs[i]->shape))
            weir__refuse(program, "cannot join %s and %s along axis %u",
                         weir__shape_text_of(&inputs[0]->shape).text,
                         weir__shape_text_of(&inputs[i]->shape).text, axis);
        length = weir__add_sizes(program, length, shape.sizes[axis]);
        if (inputs[i]->count > largest->count) largest = inputs[i];
    }
    shape.sizes[axis] = length;
    if (!largest->count) return weir__literal(program, largest->type, shape, NULL);

    /* Constants may be a layer's weights, whose order is the layer's. */
    weir__permutation order = {{0, 1, 2, 3, 4, 5, 6, 7}};
    if (!largest->is_constant) order = weir__memory_order(largest);
    weir__values pieces = {0};
    for (size_t i = 0; i < count; i++)
        if (inputs[i]->count) weir__values_add(program, &pieces, weir__permute(program, inputs[i], order));
    return weir__unpermute(program, join(program, pieces, weir__place_in(order, axis)), order);
}

weir__value *weir__pad(weir__program *program, weir__value *x, uint32_t axis, int64_t before, int64_t after,
                       weir__value *filler) {
    weir__shape start = x->shape, end = x->shape;
    start.sizes[axis] = before;
    end.sizes[axis] = after;
    weir__value *pieces[] = {weir__broadcast(program, filler, start), x,
                             weir__broadcast(program, filler, end)};
    return weir__concat(program, pieces, 3, axis);
}
