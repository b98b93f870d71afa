/* Operators whose results never depend on data. */
#include "graph/pipeline/model/operators/families.h"
#include "graph/pipeline/model/program/fold.h"
#include "graph/pipeline/model/program/maps.h"
#include "graph/pipeline/model/program/views.h"

#include <math.h>

static weir__value *constant(const weir__call *call) {
    const weir__attribute *value = call->node->attributes;
    if (call->node->attribute_count != 1 || !(value->tensor || value->integers || value->reals))
        weir__refuse(call->program, "expected one attribute, with a tensor or numbers");
    if (value->tensor) return weir__weight_value(call->program, value->tensor);
    bool is_list = value->count != 1 || value->name[strlen(value->name) - 1] == 's';
    weir__shape shape = is_list ? WEIR__SHAPE((int64_t)value->count) : (weir__shape){0};
    if (value->integers) return weir__literal(call->program, WEIR_I64, shape, value->integers);
    return weir__literal(call->program, WEIR_F32, shape, value->reals);
}

static weir__value *constant_of_shape(const weir__call *call) {
    weir__program *program = call->program;
    const weir__attribute *value = weir__attribute_named(call, "value");
    weir__value *element = value && value->tensor ? weir__weight_value(program, value->tensor)
                                                  : weir__scalar(program, WEIR_F32, 0);
    return weir__broadcast(program, weir__reshape(program, element, (weir__shape){0}),
                           weir__shape_of_list(call, weir__integers_at(call, 0)));
}

static int64_t clamp_axis(int64_t axis, int64_t rank) {
    if (axis < 0) axis += rank;
    return WEIR__MIN(WEIR__MAX(axis, 0), rank);
}

static weir__value *shape(const weir__call *call) {
    const weir__shape *of = &call->inputs[0]->shape;
    int64_t start = clamp_axis(weir__integer(call, "start", 0), of->rank);
    int64_t end = clamp_axis(weir__integer(call, "end", of->rank), of->rank);
    return weir__literal(call->program, WEIR_I64, WEIR__SHAPE(WEIR__MAX(end - start, 0)), of->sizes + start);
}

static weir__value *size(const weir__call *call) {
    return weir__integer_scalar(call->program, WEIR_I64, call->inputs[0]->count);
}

static weir__value *range(const weir__call *call) {
    weir__program *program = call->program;
    weir__value *bounds[3]; /* start, limit and step */
    weir_type type = call->inputs[0]->type, wide = weir__is_real(type) ? WEIR_F64 : WEIR_I64;
    for (size_t i = 0; i < 3; i++)
        bounds[i] =
            weir__cast(program, weir__reshape(program, weir__constant_at(call, i), (weir__shape){0}), wide);
    double span = *weir__fold_reals(program, weir__binary(program, PLAIN_SUBTRACT, bounds[1], bounds[0]));
    double count = ceil(span / *weir__fold_reals(program, bounds[2]));
    if (!(count <= (double)WEIR__MAX_ELEMENTS) || isinf(count))
        weir__refuse(program, "its step is 0, or its size overflows");
    weir__value *steps = weir__cast(program, weir__count_from(program, 0, (int64_t)fmax(count, 0)), wide);
    steps = weir__binary(program, PLAIN_MULTIPLY, steps, bounds[2]);
    return weir__cast(program, weir__binary(program, PLAIN_ADD, steps, bounds[0]), type);
}

const weir__operator weir__constant_operators[] = {
    {"Constant", constant, 0, 0, .attributes = "value value_float value_floats value_int value_ints"},
    {"ConstantOfShape", constant_of_shape, 1, 1, .attributes = "value", .shape_inputs = WEIR__INPUT_BIT(0)},
    {"Range", range, 3, 3, .attributes = "stash_type", .shape_inputs = ~0u},
    {"Shape", shape, 1, 1, .attributes = "start end", .unread_inputs = WEIR__INPUT_BIT(0)},
    {"Size", size, 1, 1, .unread_inputs = WEIR__INPUT_BIT(0)},
    {0},
};
