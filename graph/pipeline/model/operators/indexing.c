/* Operators that pick, join and replace elements. */
#include "graph/pipeline/model/operators/families.h"
#include "graph/pipeline/model/program/maps.h"
#include "graph/pipeline/model/program/movement.h"
#include "graph/pipeline/model/program/views.h"

static uint32_t axis_of(const weir__call *call) {
    return weir__axis(call, weir__integer(call, "axis", 0), call->inputs[0]->shape.rank);
}

static weir__value *concat(const weir__call *call) {
    return weir__concat(call->program, call->inputs, call->node->input_count, axis_of(call));
}

static weir__value *gather(const weir__call *call) {
    return weir__gather(call->program, call->inputs[0], axis_of(call), call->inputs[1]);
}

/* Also checks that the indices fit the other axes. */
static uint32_t axis_of_elements(const weir__call *call) {
    const weir__value *table = call->inputs[0], *indices = call->inputs[1];
    uint32_t axis = axis_of(call);
    weir__require_rank(call, indices, table->shape.rank, table->shape.rank);
    for (uint32_t each = 0; each < table->shape.rank; each++)
        if (each != axis && indices->shape.sizes[each] > table->shape.sizes[each])
            weir__refuse(call->program, "indices of %s do not fit data of %s",
                         weir__shape_text_of(&indices->shape).text, weir__shape_text_of(&table->shape).text);
    return axis;
}

static weir__value *gather_elements(const weir__call *call) {
    return weir__gather_elements(call->program, call->inputs[0], axis_of_elements(call), call->inputs[1]);
}

static weir__value *is_in_range(weir__program *program, weir__value *indices, int64_t size) {
    weir__value *is_too_low = weir__with_number(program, PLAIN_LESS, indices, (double)-size);
    return weir__binary(program, PLAIN_AND, weir__unary(program, PLAIN_NOT, is_too_low),
                        weir__with_number(program, PLAIN_LESS, indices, (double)size));
}

/* The number of axes that each tuple of indices covers, from axis `first` of the data. */
static uint32_t tuple_length(const weir__call *call, uint32_t first) {
    const weir__value *data = call->inputs[0], *tuples = call->inputs[1];
    weir__require_rank(call, tuples, first + 1, WEIR_MAX_RANK);
    int64_t length = tuples->shape.sizes[tuples->shape.rank - 1];
    if (first + length > data->shape.rank)
        weir__refuse(call->program, "indices of %s do not fit data of %s",
                     weir__shape_text_of(&tuples->shape).text, weir__shape_text_of(&data->shape).text);
    return (uint32_t)length;
}

/* Each tuple as one index into the axes that it covers. If a part is out of range, then so is that. */
static weir__value *flatten_tuples(const weir__call *call, uint32_t first, uint32_t length) {
    weir__program *program = call->program;
    const weir__shape *shape = &call->inputs[0]->shape;
    weir__value *tuples = weir__cast(program, weir__as_indices(program, call->inputs[1]), WEIR_I64);
    if (length == 0)
        return weir__filled(program, WEIR_I64, weir__shape_without(&tuples->shape, tuples->shape.rank - 1),
                            0);
    if (length == 1) return weir__pick(program, tuples, tuples->shape.rank - 1, 0);
    weir__value *flat = weir__scalar(program, WEIR_I64, 0), *is_valid = weir__scalar(program, WEIR_BOOL, 1);
    for (uint32_t i = 0; i < length; i++) {
        double size = (double)shape->sizes[first + i];
        weir__value *part = weir__pick(program, tuples, tuples->shape.rank - 1, i);
        is_valid =
            weir__binary(program, PLAIN_AND, is_in_range(program, part, shape->sizes[first + i]), is_valid);
        flat = weir__binary(program, PLAIN_ADD, weir__with_number(program, PLAIN_MODULO, part, size),
                            weir__with_number(program, PLAIN_MULTIPLY, flat, size));
    }
    int64_t past_the_end = weir__shape_span(shape, first, first + length);
    return weir__select(program, is_valid, flat, weir__integer_scalar(program, WEIR_I64, past_the_end));
}

/* The shape of the tuples, and then the axes of the data from `rest`. */
static weir__shape shape_of_slices(const weir__call *call, const weir__value *flat, uint32_t rest) {
    weir__shape shape = flat->shape;
    const weir__shape *data = &call->inputs[0]->shape;
    for (uint32_t axis = rest; axis < data->rank; axis++)
        weir__shape_add(call->program, &shape, data->sizes[axis]);
    return shape;
}

static weir__value *gather_nd(const weir__call *call) {
    weir__program *program = call->program;
    weir__value *data = call->inputs[0];
    uint32_t first = weir__axis(call, weir__integer(call, "batch_dims", 0), data->shape.rank);
    uint32_t length = tuple_length(call, first), rest = first + length;
    weir__value *flat = flatten_tuples(call, first, length);
    if (memcmp(flat->shape.sizes, data->shape.sizes, first * sizeof(int64_t)) != 0)
        weir__refuse(program, "the data and the indices differ in their first %u axes", first);
    weir__shape shape = shape_of_slices(call, flat, rest);
    int64_t batch = weir__shape_span(&data->shape, 0, first),
            count = weir__shape_span(&flat->shape, first, flat->shape.rank);
    int64_t inner = weir__shape_span(&data->shape, rest, data->shape.rank);

    data =
        weir__reshape(program, data, WEIR__SHAPE(batch, weir__shape_span(&data->shape, first, rest), inner));
    weir__value *slices;
    if (batch == 1) {
        slices = weir__gather(program, weir__pick(program, data, 0, 0), 0, flat);
    } else {
        flat = weir__reshape(program, flat, WEIR__SHAPE(batch, count, 1));
        slices = weir__gather_elements(program, data, 1,
                                       weir__broadcast(program, flat, WEIR__SHAPE(batch, count, inner)));
    }
    return weir__reshape(program, slices, shape);
}

/* `rows` is a matrix. An update is combined with its row by the operation, or replaces it if that is NULL. */
static weir__value *scatter(weir__program *program, const plain_operation *operation, weir__value *rows,
                            weir__value *indices, weir__value *updates) {
    WEIR__VALUE(result, WEIR__SCATTER, rows->type, rows->shape);
    result.as.scatter.combines = operation != NULL;
    if (operation) result.as.scatter.operation = *operation;
    return WEIR__ADD(program, &result, rows, indices, updates);
}

/* A mean of integers is rounded down. */
static weir__value *scatter_means(weir__program *program, weir__value *rows, weir__value *indices,
                                  weir__value *updates) {
    static const plain_operation add = PLAIN_ADD;
    weir_type type = weir__is_real(rows->type) ? weir__widened(rows->type) : WEIR_I64;
    weir__value *sums =
        scatter(program, &add, weir__cast(program, rows, type), indices, weir__cast(program, updates, type));
    weir__value *ones = weir__filled(program, type, WEIR__SHAPE(rows->shape.sizes[0], 1), 1);
    weir__value *counts =
        scatter(program, &add, ones, indices, weir__filled(program, type, indices->shape, 1));
    if (type == WEIR_I64)
        sums = weir__binary(program, PLAIN_SUBTRACT, sums, weir__binary(program, PLAIN_MODULO, sums, counts));
    return weir__cast(program, weir__binary(program, PLAIN_DIVIDE, sums, counts), rows->type);
}

/* Applies the node's updates to its data, taken as `count` rows. */
static weir__value *scatter_rows(const weir__call *call, int64_t count, weir__value *indices) {
    static const char *const names[] = {"add", "mul", "min", "max"};
    static const plain_operation operations[] = {PLAIN_ADD, PLAIN_MULTIPLY, PLAIN_MIN, PLAIN_MAX};
    weir__program *program = call->program;
    weir__value *data = call->inputs[0], *updates = call->inputs[2];
    weir__require_same_type(program, data, updates);
    if (!updates->count) return data;
    if (!data->count) weir__refuse(program, "every index is out of range for a size of 0");

    weir__value *rows = weir__reshape(program, data, WEIR__SHAPE(count, data->count / count));
    const plain_operation *operation = NULL;
    for (size_t i = 0; i < WEIR__LENGTH(names); i++)
        if (weir__text_is(call, "reduction", names[i])) operation = &operations[i];
    if (weir__text_is(call, "reduction", "mean"))
        rows = scatter_means(program, rows, indices, updates);
    else
        rows = scatter(program, operation, rows, indices, updates);
    return weir__reshape(program, rows, data->shape);
}

static weir__value *scatter_nd(const weir__call *call) {
    uint32_t length = tuple_length(call, 0);
    weir__value *flat = flatten_tuples(call, 0, length);
    weir__require_shape(call, "updates", call->inputs[2], shape_of_slices(call, flat, length));
    return scatter_rows(call, weir__shape_span(&call->inputs[0]->shape, 0, length), flat);
}

static weir__value *scatter_elements(const weir__call *call) {
    weir__program *program = call->program;
    const weir__value *data = call->inputs[0];
    uint32_t axis = axis_of_elements(call);
    weir__value *indices = weir__cast(program, weir__as_indices(program, call->inputs[1]), WEIR_I64);
    weir__require_shape(call, "updates", call->inputs[2], indices->shape);
    weir__strided dense = weir__dense(&data->shape);
    weir__value *flat = weir__with_number(program, PLAIN_MODULO, indices, (double)dense.shape.sizes[axis]);
    flat = weir__with_number(program, PLAIN_MULTIPLY, flat, (double)dense.strides[axis]);
    for (uint32_t each = 0; each < dense.shape.rank; each++) {
        if (each == axis) continue;
        weir__value *places = weir__along(program, weir__count_from(program, 0, indices->shape.sizes[each]),
                                          each, dense.shape.rank);
        flat = weir__binary(program, PLAIN_ADD, flat,
                            weir__with_number(program, PLAIN_MULTIPLY, places, (double)dense.strides[each]));
    }
    weir__value *past_the_end = weir__integer_scalar(program, WEIR_I64, data->count);
    return scatter_rows(
        call, data->count,
        weir__select(program, is_in_range(program, indices, dense.shape.sizes[axis]), flat, past_the_end));
}

/* An index out of range matches no place. */
static weir__value *one_hot(const weir__call *call) {
    weir__program *program = call->program;
    weir__value *indices = weir__cast(program, call->inputs[0], WEIR_I64), *values = call->inputs[2];
    uint32_t rank = indices->shape.rank + 1, axis = weir__axis(call, weir__integer(call, "axis", -1), rank);
    int64_t depth = weir__integer_at(call, 1, 0);
    if (depth < 0) weir__refuse(program, "its depth is negative");
    weir__require_shape(call, "values", values, WEIR__SHAPE(2));
    indices = weir__insert_axis(program, indices, axis);
    weir__value *places = weir__along(program, weir__count_from(program, 0, depth), axis, rank);
    weir__value *from_the_end = weir__with_number(program, PLAIN_SUBTRACT, places, (double)depth);
    weir__value *is_hot = weir__binary(program, PLAIN_OR, weir__binary(program, PLAIN_EQUAL, indices, places),
                                       weir__binary(program, PLAIN_EQUAL, indices, from_the_end));
    return weir__select(program, is_hot, weir__pick(program, values, 0, 1),
                        weir__pick(program, values, 0, 0));
}

#define REDUCTIONS "reduction=none|add|mul|min|max|mean"

const weir__operator weir__indexing_operators[] = {
    {"Concat", concat, 1, WEIR__ANY_NUMBER, .attributes = "axis"},
    {"Gather", gather, 2, 2, .attributes = "axis"},
    {"GatherElements", gather_elements, 2, 2, .attributes = "axis"},
    {"GatherND", gather_nd, 2, 2, .attributes = "batch_dims"},
    {"OneHot", one_hot, 3, 3, .attributes = "axis", .shape_inputs = WEIR__INPUT_BIT(1)},
    {"ScatterElements", scatter_elements, 3, 3, .attributes = "axis " REDUCTIONS},
    {"ScatterND", scatter_nd, 3, 3, .attributes = REDUCTIONS},
    {0},
};
