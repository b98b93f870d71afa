/* Operators that pick, join and replace elements. */
#include "graph/pipeline/model/operators/families.h"
#include "graph/pipeline/model/program/fold.h"
#include "graph/pipeline/model/program/maps.h"
#include "graph/pipeline/model/program/movement.h"
#include "graph/pipeline/model/program/views.h"

#include <inttypes.h>

static uint32_t axis_of(const weir__call *call) {
    return weir__axis(call, weir__integer(call, "axis", 0), call->inputs[0]->shape.rank);
}

static weir__value *concat(const weir__call *call) {
    return weir__concat(call->program, call->inputs, call->node->input_count, axis_of(call));
}

static weir__value *gather(const weir__call *call) {
    return weir__gather(call->program, call->inputs[0], axis_of(call), call->inputs[1]);
}

static weir__value *gather_elements(const weir__call *call) {
    weir__value *table = call->inputs[0], *indices = call->inputs[1];
    uint32_t axis = axis_of(call);
    weir__require_rank(call, indices, table->shape.rank, table->shape.rank);
    for (uint32_t each = 0; each < table->shape.rank; each++)
        if (each != axis && indices->shape.sizes[each] > table->shape.sizes[each])
            weir__refuse(call->program, "indices of %s do not fit data of %s",
                         weir__shape_text_of(&indices->shape).text, weir__shape_text_of(&table->shape).text);
    return weir__gather_elements(call->program, table, axis, indices);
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
        weir__value *is_too_low = weir__with_number(program, PLAIN_LESS, part, -size);
        is_valid = weir__binary(program, PLAIN_AND, weir__unary(program, PLAIN_NOT, is_too_low), is_valid);
        is_valid =
            weir__binary(program, PLAIN_AND, weir__with_number(program, PLAIN_LESS, part, size), is_valid);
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

/* `rows` is a matrix. With PLAIN_CAST an update replaces its row. */
static weir__value *scatter(weir__program *program, plain_operation operation, weir__value *rows,
                            weir__value *indices, weir__value *updates) {
    WEIR__VALUE(result, WEIR__SCATTER, rows->type, rows->shape);
    result.as.scatter.operation = operation;
    result.as.scatter.combines = operation != PLAIN_CAST;
    return WEIR__ADD(program, &result, rows, indices, updates);
}

/* A mean of integers is rounded down. */
static weir__value *scatter_means(weir__program *program, weir__value *rows, weir__value *indices,
                                  weir__value *updates) {
    weir_type type = weir__is_real(rows->type) ? WEIR__MAX(rows->type, WEIR_F32) : WEIR_I64;
    weir__value *sums = scatter(program, PLAIN_ADD, weir__cast(program, rows, type), indices,
                                weir__cast(program, updates, type));
    weir__value *ones = weir__filled(program, type, WEIR__SHAPE(rows->shape.sizes[0], 1), 1);
    weir__value *counts =
        scatter(program, PLAIN_ADD, ones, indices, weir__filled(program, type, indices->shape, 1));
    if (type == WEIR_I64)
        sums = weir__binary(program, PLAIN_SUBTRACT, sums, weir__binary(program, PLAIN_MODULO, sums, counts));
    return weir__cast(program, weir__binary(program, PLAIN_DIVIDE, sums, counts), rows->type);
}

static plain_operation scatter_operation(const weir__call *call) {
    if (weir__text_is(call, "reduction", "add")) return PLAIN_ADD;
    if (weir__text_is(call, "reduction", "mul")) return PLAIN_MULTIPLY;
    if (weir__text_is(call, "reduction", "min")) return PLAIN_MIN;
    return weir__text_is(call, "reduction", "max") ? PLAIN_MAX : PLAIN_CAST;
}

static weir__value *scatter_nd(const weir__call *call) {
    weir__program *program = call->program;
    weir__value *data = call->inputs[0], *updates = call->inputs[2];
    uint32_t length = tuple_length(call, 0);
    weir__value *flat = flatten_tuples(call, 0, length);
    weir__require_same_type(program, data, updates);
    weir__require_shape(call, "updates", updates, shape_of_slices(call, flat, length));
    if (!updates->count) return data;
    if (!data->count) weir__refuse(program, "every index is out of range for a size of 0");

    int64_t count = weir__shape_span(&data->shape, 0, length);
    weir__value *rows = weir__reshape(program, data, WEIR__SHAPE(count, data->count / count));
    if (weir__text_is(call, "reduction", "mean"))
        rows = scatter_means(program, rows, flat, updates);
    else
        rows = scatter(program, scatter_operation(call), rows, flat, updates);
    return weir__reshape(program, rows, data->shape);
}

static int64_t wrapped(int64_t place, int64_t period) {
    return period ? (place % period + period) % period : 0;
}

/* For the modes that repeat elements of the input. */
static weir__value *pad_by_repeating(const weir__call *call, weir__value *x, uint32_t axis, int64_t before,
                                     int64_t after) {
    int64_t size = x->shape.sizes[axis], length = before + size + after;
    int64_t *places = weir__take_folded(call->program, length, sizeof *places);
    bool wraps = weir__text_is(call, "mode", "wrap"), reflects = weir__text_is(call, "mode", "reflect");
    for (int64_t i = 0; i < length; i++) {
        int64_t place = i - before, period = 2 * (size - 1);
        if (wraps)
            places[i] = wrapped(place, size);
        else if (reflects)
            places[i] = WEIR__MIN(wrapped(place, period), wrapped(-place, period));
        else
            places[i] = WEIR__MIN(WEIR__MAX(place, 0), size - 1);
    }
    return weir__gather(call->program, x, axis,
                        weir__literal(call->program, WEIR_I64, WEIR__SHAPE(length), places));
}

/* A negative pad cuts. */
static weir__value *cut(const weir__call *call, weir__value *x, uint32_t axis, int64_t before,
                        int64_t after) {
    int64_t kept = weir__add_sizes(call->program, x->shape.sizes[axis], WEIR__MIN(before, 0));
    kept = weir__add_sizes(call->program, kept, WEIR__MIN(after, 0));
    if (kept < 0) weir__refuse(call->program, "its negative pads take more than axis %u has", axis);
    return weir__slice(call->program, x, axis, -WEIR__MIN(before, 0), kept);
}

static weir__value *pad_axis(const weir__call *call, weir__value *x, uint32_t axis, int64_t before,
                             int64_t after) {
    weir__program *program = call->program;
    int64_t added_before = WEIR__MAX(before, 0), added_after = WEIR__MAX(after, 0);
    if (weir__add_sizes(program, added_before, added_after) == 0) return cut(call, x, axis, before, after);
    if (weir__attribute_named(call, "mode") && !weir__text_is(call, "mode", "constant"))
        return pad_by_repeating(call, cut(call, x, axis, before, after), axis, added_before, added_after);
    weir__value *filler = weir__optional_input(call, 2);
    if (!filler || !filler->count) filler = weir__scalar(program, x->type, 0);
    x = weir__pad(program, x, axis, added_before, added_after,
                  weir__reshape(program, filler, (weir__shape){0}));
    return cut(call, x, axis, before, after);
}

static weir__value *pad(const weir__call *call) {
    weir__value *x = call->inputs[0];
    weir__integers pads = weir__integers_at(call, 1), axes = weir__integers_at(call, 3);
    size_t count = axes.items ? axes.count : x->shape.rank;
    weir__axis_set(call, axes, x->shape.rank);
    if (pads.count != 2 * count)
        weir__refuse(call->program, "expected %zu pads, found %zu", 2 * count, pads.count);
    for (size_t i = 0; i < count; i++) {
        uint32_t axis = weir__axis(call, axes.items ? axes.items[i] : (int64_t)i, x->shape.rank);
        x = pad_axis(call, x, axis, pads.items[i], pads.items[count + i]);
    }
    return x;
}

static weir__value *trilu(const weir__call *call) {
    weir__program *program = call->program;
    weir__value *x = call->inputs[0], *k = weir__optional_input(call, 1);
    weir__require_rank(call, x, 2, WEIR_MAX_RANK);
    if (!x->count) return x;
    weir__value *rows =
        weir__along(program, weir__count_from(program, 0, x->shape.sizes[x->shape.rank - 2]), 0, 2);
    weir__value *columns = weir__count_from(program, 0, x->shape.sizes[x->shape.rank - 1]);
    if (k) rows = weir__binary(program, PLAIN_ADD, rows, weir__reshape(program, k, (weir__shape){0}));
    weir__value *is_kept = weir__integer(call, "upper", 1)
                               ? weir__binary(program, PLAIN_LESS_EQUAL, rows, columns)
                               : weir__binary(program, PLAIN_LESS_EQUAL, columns, rows);
    return weir__select(program, is_kept, x, weir__scalar(program, x->type, 0));
}

const weir__operator weir__indexing_operators[] = {
    {"Concat", concat, 1, WEIR__ANY_NUMBER, .attributes = "axis"},
    {"Gather", gather, 2, 2, .attributes = "axis"},
    {"GatherElements", gather_elements, 2, 2, .attributes = "axis"},
    {"GatherND", gather_nd, 2, 2, .attributes = "batch_dims"},
    {"Pad", pad, 2, 4, .attributes = "mode=constant|reflect|edge|wrap",
     .shape_inputs = WEIR__INPUT_BIT(1) | WEIR__INPUT_BIT(3)},
    {"ScatterND", scatter_nd, 3, 3, .attributes = "reduction=none|add|mul|min|max|mean"},
    {"Trilu", trilu, 1, 2, .attributes = "upper"},
    {0},
};
