#include "graph/pipeline/model/program/maps.h"

#include "graph/pipeline/model/program/fold.h"
#include "graph/pipeline/model/program/views.h"

void weir__require_real(weir__program *program, const weir__value *x) {
    if (!weir__is_real(x->type))
        weir__refuse(program, "expected floating-point numbers, found %s", weir_type_name(x->type));
}

void weir__require_same_type(weir__program *program, const weir__value *x, const weir__value *y) {
    if (x->type != y->type)
        weir__refuse(program, "expected inputs of one type, found %s and %s", weir_type_name(x->type),
                     weir_type_name(y->type));
}

/* Cuts the axes along which all the inputs repeat themselves. */
static void drop_repeats(weir__program *program, weir__value **inputs, size_t count) {
    for (uint32_t axis = 0; axis < inputs[0]->shape.rank; axis++) {
        bool varies = inputs[0]->shape.sizes[axis] == 1;
        for (size_t i = 0; i < count; i++) varies |= weir__layout_of(inputs[i]).strides[axis] != 0;
        for (size_t i = 0; i < count && !varies; i++) inputs[i] = weir__slice(program, inputs[i], axis, 0, 1);
    }
}

/* The input whose order in memory the result takes. */
static const weir__value *leading_input(weir__value *const *inputs, size_t count) {
    const weir__value *leader = inputs[0];
    int best = -1;
    for (size_t i = 0; i < count; i++) {
        weir__strided layout = weir__layout_of(inputs[i]);
        int merit = 2 * !weir__repeats(&layout) + !inputs[i]->is_constant;
        if (merit <= best) continue;
        best = merit;
        leader = inputs[i];
    }
    return leader;
}

static weir__value *add_map(weir__program *program, plain_operation operation, weir_type type,
                            weir__value **inputs, size_t count) {
    weir__shape shape = inputs[0]->shape;
    for (size_t i = 1; i < count; i++) shape = weir__common_shape(program, &shape, &inputs[i]->shape);
    for (size_t i = 0; i < count; i++) inputs[i] = weir__broadcast(program, inputs[i], shape);
    if (!inputs[0]->count) return weir__literal(program, type, shape, NULL);

    drop_repeats(program, inputs, count);
    weir__permutation order = weir__memory_order(leading_input(inputs, count));
    for (size_t i = 0; i < count; i++) inputs[i] = weir__permute(program, inputs[i], order);
    WEIR__VALUE(map, WEIR__MAP, type, inputs[0]->shape);
    map.as.operation = operation;
    weir__value *result = weir__add_with(program, &map, inputs, count);
    return weir__broadcast(program, weir__unpermute(program, result, order), shape);
}

weir__value *weir__unary(weir__program *program, plain_operation operation, weir__value *x) {
    if (plain_needs_reals(operation)) weir__require_real(program, x);
    if (plain_is_logic(operation) && x->type != WEIR_BOOL)
        weir__refuse(program, "expected bool, found %s", weir_type_name(x->type));
    return add_map(program, operation, plain_is_test(operation) ? WEIR_BOOL : x->type, &x, 1);
}

/* Whether x is unchanged by the operation with y as its second input. */
static bool is_neutral(weir__program *program, plain_operation operation, weir__value *y) {
    double neutral, number;
    if (operation == PLAIN_ADD || operation == PLAIN_SUBTRACT || operation == PLAIN_OR)
        neutral = 0;
    else if (operation == PLAIN_MULTIPLY || operation == PLAIN_DIVIDE || operation == PLAIN_AND)
        neutral = 1;
    else
        return false;
    return weir__is_number(program, y, &number) && number == neutral;
}

/* Where the order is free, a constant or a scalar comes second, so that the passes have fewer forms to look
 * for. */
static weir__value *add_binary(weir__program *program, plain_operation operation, weir__value *x,
                               weir__value *y) {
    bool is_swapped = plain_commutes(operation) && x->is_constant &&
                      (!y->is_constant || (x->type == y->type && y->count > 1 && x->count == 1));
    if (is_swapped) return add_binary(program, operation, y, x);
    if (is_neutral(program, operation, y))
        return weir__broadcast(program, x, weir__common_shape(program, &x->shape, &y->shape));
    return add_map(program, operation, plain_is_test(operation) ? WEIR_BOOL : x->type,
                   (weir__value *[]){x, y}, 2);
}

weir__value *weir__binary(weir__program *program, plain_operation operation, weir__value *x, weir__value *y) {
    weir__require_same_type(program, x, y);
    if (plain_is_logic(operation) && x->type != WEIR_BOOL)
        weir__refuse(program, "expected bool, found %s", weir_type_name(x->type));
    if (plain_is_arithmetic(operation) && x->type == WEIR_BOOL)
        weir__refuse(program, "expected numbers, found bool");
    return add_binary(program, operation, x, y);
}

weir__value *weir__with_wide(weir__program *program, plain_operation operation, weir__value *x,
                             weir__value *y) {
    return add_binary(program, operation, x, weir__cast(program, y, weir__widened(x->type)));
}

weir__value *weir__with_number(weir__program *program, plain_operation operation, weir__value *x, double y) {
    return add_binary(program, operation, x, weir__scalar(program, weir__widened(x->type), y));
}

weir__value *weir__select(weir__program *program, weir__value *condition, weir__value *x, weir__value *y) {
    if (condition->type != WEIR_BOOL)
        weir__refuse(program, "expected a condition of bool, found %s", weir_type_name(condition->type));
    weir__require_same_type(program, x, y);
    double truth;
    if (!weir__is_number(program, condition, &truth))
        return add_map(program, PLAIN_SELECT, x->type, (weir__value *[]){condition, x, y}, 3);
    weir__shape shape = weir__common_shape(program, &x->shape, &y->shape);
    return weir__broadcast(program, truth != 0 ? x : y,
                           weir__common_shape(program, &shape, &condition->shape));
}

weir__value *weir__cast(weir__program *program, weir__value *x, weir_type type) {
    return x->type == type ? x : add_map(program, PLAIN_CAST, type, &x, 1);
}

weir__value *weir__narrow(weir__program *program, weir__value *x, weir_type type) {
    return x->type == type ? x : add_map(program, PLAIN_NARROW, type, &x, 1);
}

weir__value *weir__count_from(weir__program *program, int64_t first, int64_t count) {
    int64_t *numbers = weir__take_folded(program, count, sizeof *numbers);
    for (int64_t i = 0; i < count; i++) numbers[i] = first + i;
    return weir__literal(program, WEIR_I64, WEIR__SHAPE(count), numbers);
}
