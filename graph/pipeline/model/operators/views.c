/* Operators that only say where elements lie. */
#include "graph/pipeline/model/program/views.h"
#include "graph/pipeline/model/operators/families.h"

#include <inttypes.h>

static weir__value *identity(const weir__call *call) {
    return call->inputs[0];
}

static weir__value *reshape(const weir__call *call) {
    weir__value *x = call->inputs[0];
    weir__shape shape = weir__shape_of_list(call, weir__integers_at(call, 1));
    bool copies_zeros = !weir__integer(call, "allowzero", 0);
    int64_t *rest = NULL;
    for (uint32_t axis = 0; axis < shape.rank; axis++) {
        int64_t *size = &shape.sizes[axis];
        if (*size == 0 && copies_zeros) *size = x->shape.sizes[weir__axis(call, axis, x->shape.rank)];
        if (*size != -1 || rest) continue;
        rest = size;
        *rest = 1;
    }
    weir__require_valid_shape(call->program, &shape);
    int64_t known = weir__shape_count(&shape);
    if (rest && known && x->count % known == 0) {
        *rest = x->count / known;
    } else if (rest) {
        *rest = -1;
        weir__refuse(call->program, "cannot reshape %s to %s", weir__shape_text_of(&x->shape).text,
                     weir__shape_text_of(&shape).text);
    }
    return weir__reshape(call->program, x, shape);
}

static weir__value *flatten(const weir__call *call) {
    weir__value *x = call->inputs[0];
    int64_t given = weir__integer(call, "axis", 1);
    uint32_t rank = x->shape.rank, axis = given == rank ? rank : weir__axis(call, given, rank);
    return weir__reshape(
        call->program, x,
        WEIR__SHAPE(weir__shape_span(&x->shape, 0, axis), weir__shape_span(&x->shape, axis, rank)));
}

static weir__value *squeeze(const weir__call *call) {
    weir__value *x = call->inputs[0];
    weir__integers axes = weir__integers_named_or_at(call, "axes", 1);
    uint32_t dropped = weir__axis_set(call, axes, x->shape.rank);
    weir__shape shape = {0};
    for (uint32_t axis = 0; axis < x->shape.rank; axis++) {
        int64_t size = x->shape.sizes[axis];
        if (axes.count ? !(dropped >> axis & 1) : size != 1)
            weir__shape_add(call->program, &shape, size);
        else if (size != 1)
            weir__refuse(call->program, "cannot squeeze axis %u of %s", axis,
                         weir__shape_text_of(&x->shape).text);
    }
    return weir__reshape(call->program, x, shape);
}

static weir__value *unsqueeze(const weir__call *call) {
    weir__value *x = call->inputs[0];
    weir__integers axes = weir__integers_named_or_at(call, "axes", 1);
    weir__shape shape = x->shape;
    for (size_t i = 0; i < axes.count; i++) weir__shape_add(call->program, &shape, 1);
    uint32_t added = weir__axis_set(call, axes, shape.rank), next = 0;
    for (uint32_t axis = 0; axis < shape.rank; axis++)
        shape.sizes[axis] = added >> axis & 1 ? 1 : x->shape.sizes[next++];
    return weir__reshape(call->program, x, shape);
}

static weir__value *transpose(const weir__call *call) {
    weir__value *x = call->inputs[0];
    weir__integers given = weir__integers_named(call, "perm");
    uint32_t rank = x->shape.rank;
    if (given.items && weir__axis_set(call, given, rank) != (1u << rank) - 1)
        weir__refuse(call->program, "perm has %zu axes, but the input has %u", given.count, rank);
    weir__permutation order = {0};
    for (uint32_t axis = 0; axis < rank; axis++)
        order.axes[axis] = given.items ? weir__axis(call, given.items[axis], rank) : rank - 1 - axis;
    return weir__permute(call->program, x, order);
}

static weir__value *expand(const weir__call *call) {
    weir__value *x = call->inputs[0];
    weir__shape shape = weir__shape_of_list(call, weir__integers_at(call, 1));
    return weir__broadcast(call->program, x, weir__common_shape(call->program, &x->shape, &shape));
}

static weir__value *tile(const weir__call *call) {
    weir__program *program = call->program;
    weir__value *x = call->inputs[0];
    weir__integers repeats = weir__integers_at(call, 1);
    if (repeats.count != x->shape.rank)
        weir__refuse(program, "expected %u numbers of repeats, found %zu", x->shape.rank, repeats.count);
    for (uint32_t axis = 0; axis < repeats.count; axis++) {
        weir__shape shape = x->shape;
        int64_t outer = weir__shape_span(&shape, 0, axis), inner = weir__shape_span(&shape, axis, shape.rank);
        shape.sizes[axis] = weir__multiply_sizes(program, shape.sizes[axis], repeats.items[axis]);
        x = weir__reshape(program, x, WEIR__SHAPE(outer, 1, inner));
        x = weir__reshape(program,
                          weir__broadcast(program, x, WEIR__SHAPE(outer, repeats.items[axis], inner)), shape);
    }
    return x;
}

static int64_t clamp_place(int64_t place, int64_t size, int64_t min, int64_t max) {
    if (place < 0) place += size;
    return WEIR__MIN(WEIR__MAX(place, min), max);
}

static weir__value *slice_axis(const weir__call *call, weir__value *x, uint32_t axis, int64_t start,
                               int64_t end, int64_t step) {
    int64_t size = x->shape.sizes[axis];
    if (step == 0) weir__refuse(call->program, "a step is 0");
    if (size == 0) return x;
    step = WEIR__MIN(WEIR__MAX(step, -size), size);
    start = clamp_place(start, size, 0, step > 0 ? size : size - 1);
    end = step > 0 ? clamp_place(end, size, 0, size) : clamp_place(end, size, -1, size - 1);
    int64_t count = (end - start + step + (step > 0 ? -1 : 1)) / step;
    return weir__slice_by(call->program, x, axis, start, WEIR__MAX(count, 0), step);
}

static weir__value *slice(const weir__call *call) {
    weir__value *x = call->inputs[0];
    weir__integers starts = weir__integers_at(call, 1), ends = weir__integers_at(call, 2);
    weir__integers axes = weir__integers_at(call, 3), steps = weir__integers_at(call, 4);
    if (ends.count != starts.count || (axes.items && axes.count != starts.count) ||
        (steps.items && steps.count != starts.count))
        weir__refuse(call->program, "expected as many ends, axes and steps as starts");
    weir__axis_set(call, axes, x->shape.rank);
    for (size_t i = 0; i < starts.count; i++) {
        uint32_t axis = weir__axis(call, axes.items ? axes.items[i] : (int64_t)i, x->shape.rank);
        x = slice_axis(call, x, axis, starts.items[i], ends.items[i], steps.items ? steps.items[i] : 1);
    }
    return x;
}

static weir__value *split(const weir__call *call) {
    weir__value *x = call->inputs[0];
    uint32_t axis = weir__axis(call, weir__integer(call, "axis", 0), x->shape.rank);
    weir__integers sizes = weir__integers_named_or_at(call, "split", 1);
    int64_t parts = (int64_t)call->node->output_count, length = x->shape.sizes[axis], first = 0;
    if (sizes.count && (int64_t)sizes.count != parts)
        weir__refuse(call->program, "it has %zu sizes for %" PRId64 " outputs", sizes.count, parts);
    for (int64_t i = 0; i < parts; i++) {
        int64_t size = sizes.count ? sizes.items[i] : WEIR__MIN((length + parts - 1) / parts, length - first);
        if (size < 0 || size > length - first || (i == parts - 1 && size != length - first))
            weir__refuse(call->program, "its sizes do not add up to %" PRId64, length);
        call->outputs[i] = weir__slice(call->program, x, axis, first, size);
        first += size;
    }
    return call->outputs[0];
}

static weir__value *depth_to_space(const weir__call *call) {
    weir__program *program = call->program;
    weir__value *x = call->inputs[0];
    weir__require_rank(call, x, 4, 4);
    int64_t side = weir__required_integer(call, "blocksize"),
            block = weir__multiply_sizes(program, side, side);
    if (side < 1) weir__refuse(program, "expected a blocksize of 1 or more");
    int64_t images = x->shape.sizes[0], channels = x->shape.sizes[1] / block;
    int64_t height = x->shape.sizes[2], width = x->shape.sizes[3];
    if (weir__text_is(call, "mode", "CRD")) {
        x = weir__reshape(program, x, WEIR__SHAPE(images, channels, side, side, height, width));
        x = WEIR__PERMUTE(program, x, 0, 1, 4, 2, 5, 3);
    } else {
        x = weir__reshape(program, x, WEIR__SHAPE(images, side, side, channels, height, width));
        x = WEIR__PERMUTE(program, x, 0, 3, 4, 1, 5, 2);
    }
    return weir__reshape(program, x, WEIR__SHAPE(images, channels, height * side, width * side));
}

/* Each input but the first. */
#define REST .shape_inputs = ~WEIR__INPUT_BIT(0)

const weir__operator weir__view_operators[] = {
    {"DepthToSpace", depth_to_space, 1, 1, .attributes = "blocksize mode=DCR|CRD"},
    {"Expand", expand, 2, 2, REST},
    {"Flatten", flatten, 1, 1, .attributes = "axis"},
    {"Identity", identity, 1, .max_inputs = 1},
    {"Reshape", reshape, 2, 2, .attributes = "allowzero", REST},
    {"Slice", slice, 3, 5, REST},
    {"Split", split, 1, 2, .attributes = "axis num_outputs split", REST},
    {"Squeeze", squeeze, 1, 2, .attributes = "axes", REST},
    {"Tile", tile, 2, 2, REST},
    {"Transpose", transpose, 1, 1, .attributes = "perm"},
    {"Unsqueeze", unsqueeze, 1, 2, .attributes = "axes", REST},
    {0},
};
