#include "graph/pipeline/model/operators/node.h"

#include "graph/pipeline/model/program/fold.h"

#include <inttypes.h>

/* Up to this size, equal constants of different nodes become one value. */
enum { MAX_LITERAL_ELEMENTS = 16 };

weir__value *weir__optional_input(const weir__call *call, size_t index) {
    return index < call->node->input_count ? call->inputs[index] : NULL;
}

void weir__set_output(const weir__call *call, size_t index, weir__value *value) {
    if (index < call->node->output_count) call->outputs[index] = value;
}

const weir__attribute *weir__attribute_named(const weir__call *call, const char *name) {
    for (size_t i = 0; i < call->node->attribute_count; i++)
        if (strcmp(call->node->attributes[i].name, name) == 0) return &call->node->attributes[i];
    return NULL;
}

static _Noreturn void refuse_kind(const weir__call *call, const char *name, const char *kind) {
    weir__refuse(call->program, "expected the attribute %s to be %s", name, kind);
}

int64_t weir__required_integer(const weir__call *call, const char *name) {
    const weir__attribute *attribute = weir__attribute_named(call, name);
    if (!attribute || !attribute->integers || attribute->count != 1) refuse_kind(call, name, "an integer");
    return attribute->integers[0];
}

int64_t weir__integer(const weir__call *call, const char *name, int64_t otherwise) {
    return weir__attribute_named(call, name) ? weir__required_integer(call, name) : otherwise;
}

float weir__real(const weir__call *call, const char *name, float otherwise) {
    const weir__attribute *attribute = weir__attribute_named(call, name);
    if (!attribute) return otherwise;
    if (!attribute->reals || attribute->count != 1) refuse_kind(call, name, "a real number");
    return attribute->reals[0];
}

bool weir__text_is(const weir__call *call, const char *name, const char *text) {
    const weir__attribute *attribute = weir__attribute_named(call, name);
    if (!attribute) return false;
    if (!attribute->texts || attribute->count != 1) refuse_kind(call, name, "text");
    return strcmp(attribute->texts[0], text) == 0;
}

weir__integers weir__integers_named(const weir__call *call, const char *name) {
    const weir__attribute *attribute = weir__attribute_named(call, name);
    if (!attribute) return (weir__integers){0};
    if (!attribute->integers) refuse_kind(call, name, "a list of integers");
    return (weir__integers){attribute->integers, attribute->count};
}

weir__value *weir__constant_at(const weir__call *call, size_t index) {
    weir__value *input = weir__optional_input(call, index);
    if (input && !input->is_constant)
        weir__program_fail(call->program, WEIR_ERR_UNSUPPORTED,
                           "input %zu decides a shape, but comes from a layer that runs only on the device",
                           index);
    return input;
}

weir__integers weir__integers_at(const weir__call *call, size_t index) {
    weir__value *input = weir__constant_at(call, index);
    if (!input) return (weir__integers){0};
    return (weir__integers){weir__fold_integers(call->program, input), (size_t)input->count};
}

int64_t weir__integer_at(const weir__call *call, size_t index, int64_t otherwise) {
    weir__integers list = weir__integers_at(call, index);
    if (!list.items) return otherwise;
    if (list.count != 1)
        weir__refuse(call->program, "expected input %zu to have one element, found %zu", index, list.count);
    return list.items[0];
}

weir__integers weir__integers_named_or_at(const weir__call *call, const char *name, size_t index) {
    weir__integers named = weir__integers_named(call, name);
    return named.items ? named : weir__integers_at(call, index);
}

uint32_t weir__axis(const weir__call *call, int64_t axis, uint32_t rank) {
    if (axis < -(int64_t)rank || axis >= rank)
        weir__refuse(call->program, "the axis %" PRId64 " is out of range for a rank of %u", axis, rank);
    return (uint32_t)(axis < 0 ? axis + rank : axis);
}

uint32_t weir__axis_set(const weir__call *call, weir__integers axes, uint32_t rank) {
    uint32_t set = 0;
    for (size_t i = 0; i < axes.count; i++) {
        uint32_t axis = weir__axis(call, axes.items[i], rank);
        if (set >> axis & 1) weir__refuse(call->program, "the axis %u is given twice", axis);
        set |= 1u << axis;
    }
    return set;
}

weir__shape weir__shape_of_list(const weir__call *call, weir__integers sizes) {
    weir__shape shape = {0};
    for (size_t i = 0; i < sizes.count; i++) weir__shape_add(call->program, &shape, sizes.items[i]);
    return shape;
}

void weir__require_rank(const weir__call *call, const weir__value *x, uint32_t min, uint32_t max) {
    if (x->shape.rank >= min && x->shape.rank <= max) return;
    if (min == max)
        weir__refuse(call->program, "expected a tensor of %u axes, found %s", min,
                     weir__shape_text_of(&x->shape).text);
    weir__refuse(call->program, "expected a tensor of %u to %u axes, found %s", min, max,
                 weir__shape_text_of(&x->shape).text);
}

void weir__require_shape(const weir__call *call, const char *what, const weir__value *x, weir__shape shape) {
    if (!weir__shape_equals(&x->shape, &shape))
        weir__refuse(call->program, "expected %s of %s, found %s", what, weir__shape_text_of(&shape).text,
                     weir__shape_text_of(&x->shape).text);
}

weir__value *weir__weight_value(weir__program *program, weir__weight *weight) {
    if (weir__shape_count(&weight->shape) <= MAX_LITERAL_ELEMENTS)
        return weir__literal(program, weight->type, weight->shape, weight->data);
    WEIR__VALUE(value, WEIR__WEIGHT, weight->type, weight->shape);
    value.as.weight = weight;
    return weir__add_value(program, &value);
}

weir_type weir__type_numbered(int64_t number) {
    static const weir_type types[] = {
        [1] = WEIR_F32,  [2] = WEIR_U8,   [3] = WEIR_I8,   [4] = WEIR_U16,  [5] = WEIR_I16,
        [6] = WEIR_I32,  [7] = WEIR_I64,  [9] = WEIR_BOOL, [10] = WEIR_F16, [11] = WEIR_F64,
        [12] = WEIR_U32, [13] = WEIR_U64, [16] = WEIR_BF16};
    return number >= 0 && number < (int64_t)WEIR__LENGTH(types) ? types[number] : 0;
}
