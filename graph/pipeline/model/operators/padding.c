/* Operators that fill the edges or a corner of a tensor. */
#include "graph/pipeline/model/operators/families.h"
#include "graph/pipeline/model/program/fold.h"
#include "graph/pipeline/model/program/maps.h"
#include "graph/pipeline/model/program/movement.h"
#include "graph/pipeline/model/program/views.h"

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
    if (k) { /* clamped, so that the sum cannot wrap */
        k = weir__with_number(program, PLAIN_MAX, weir__reshape(program, k, (weir__shape){0}),
                              -WEIR__MAX_ELEMENTS);
        rows = weir__binary(program, PLAIN_ADD, rows,
                            weir__with_number(program, PLAIN_MIN, k, WEIR__MAX_ELEMENTS));
    }
    weir__value *is_kept = weir__integer(call, "upper", 1)
                               ? weir__binary(program, PLAIN_LESS_EQUAL, rows, columns)
                               : weir__binary(program, PLAIN_LESS_EQUAL, columns, rows);
    return weir__select(program, is_kept, x, weir__scalar(program, x->type, 0));
}

const weir__operator weir__padding_operators[] = {
    {"Pad", pad, 2, 4, .attributes = "mode=constant|reflect|edge|wrap",
     .shape_inputs = WEIR__INPUT_BIT(1) | WEIR__INPUT_BIT(3)},
    {"Trilu", trilu, 1, 2, .attributes = "upper"},
    {0},
};
