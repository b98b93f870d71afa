/* Convolutions over one to three axes. They are computed with channels last. */
#include "graph/pipeline/model/operators/families.h"
#include "graph/pipeline/model/operators/window.h"
#include "graph/pipeline/model/program/layers.h"
#include "graph/pipeline/model/program/maps.h"
#include "graph/pipeline/model/program/movement.h"
#include "graph/pipeline/model/program/views.h"

#include <inttypes.h>

/* Both have five axes. Each plane of the window is a convolution of two axes, over all the planes that it
 * meets. */
static weir__value *convolve(weir__program *program, weir__value *x, weir__value *weights,
                             const weir__window *window, int64_t groups) {
    const weir__window_axis *deep = &window->axes[0], *down = &window->axes[1], *across = &window->axes[2];
    weir__layer layer = {.groups = weir__check_stored(program, groups),
                         .stride = {(uint32_t)down->stride, (uint32_t)across->stride},
                         .dilation = {(uint32_t)down->dilation, (uint32_t)across->dilation},
                         .padding = {(uint32_t)down->before, (uint32_t)across->before, (uint32_t)down->after,
                                     (uint32_t)across->after}};
    x = weir__pad(program, x, 1, deep->before, deep->after, weir__scalar(program, x->type, 0));
    int64_t images = x->shape.sizes[0];
    weir__shape planes = weir__shape_without(&x->shape, 0);
    planes.sizes[0] = images * deep->output;
    weir__value *sum = NULL;
    for (int64_t tap = 0; tap < deep->window; tap++) {
        weir__value *met = weir__slice_by(program, x, 1, tap * deep->dilation, deep->output, deep->stride);
        weir__value *term = weir__convolve(program, weir__reshape(program, met, planes),
                                           weir__pick(program, weights, 1, tap), layer);
        sum = sum ? weir__binary(program, PLAIN_ADD, sum, term) : term;
    }
    return weir__reshape(
        program, sum,
        WEIR__SHAPE(images, deep->output, down->output, across->output, weights->shape.sizes[0]));
}

static weir__window read_window(const weir__call *call) {
    const weir__value *x = call->inputs[0], *weights = call->inputs[1];
    weir__require_rank(call, x, 3, 5);
    weir__require_rank(call, weights, x->shape.rank, x->shape.rank);
    return weir__read_window(call, (weir__integers){weights->shape.sizes + 2, weights->shape.rank - 2});
}

static int64_t read_groups(const weir__call *call, bool is_transposed) {
    const weir__shape *x = &call->inputs[0]->shape, *weights = &call->inputs[1]->shape;
    int64_t groups = weir__integer(call, "group", 1);
    bool fits = groups >= 1 && x->sizes[1] % groups == 0 && weights->sizes[0] % groups == 0;
    if (fits)
        fits = is_transposed ? weights->sizes[0] == x->sizes[1] : weights->sizes[1] == x->sizes[1] / groups;
    if (!fits || !call->inputs[1]->count)
        weir__refuse(call->program, "weights of %s in %" PRId64 " groups do not fit an input of %s",
                     weir__shape_text_of(weights).text, groups, weir__shape_text_of(x).text);
    return groups;
}

static weir__value *finish(const weir__call *call, weir__value *y) {
    weir__value *bias = weir__optional_input(call, 2);
    if (bias) {
        weir__require_shape(call, "a bias", bias, WEIR__SHAPE(y->shape.sizes[4]));
        y = weir__binary(call->program, PLAIN_ADD, y, bias);
    }
    return weir__to_channels_first(call->program, y, call->inputs[0]->shape.rank);
}

static weir__value *conv(const weir__call *call) {
    weir__program *program = call->program;
    weir__window window = read_window(call);
    weir__slide_window(call, &window);
    return finish(call, convolve(program, weir__to_channels_last(program, call->inputs[0]),
                                 weir__to_channels_last(program, call->inputs[1]), &window,
                                 read_groups(call, false)));
}

/* Sets the size of the output, and the padding that is cut from it. */
static void size_transposed_axis(const weir__call *call, weir__window_axis *axis, size_t index,
                                 size_t count) {
    weir__program *program = call->program;
    weir__integers extra = weir__integers_named(call, "output_padding"),
                   sizes = weir__integers_named(call, "output_shape");
    if ((extra.items && extra.count != count) || (sizes.items && sizes.count < count))
        weir__refuse(program, "expected %zu numbers in output_padding and in output_shape", count);
    if (!axis->input) weir__refuse(program, "its input has no pixels");
    int64_t more = extra.items ? extra.items[index] : 0;
    int64_t whole = weir__add_sizes(program, (axis->input - 1) * axis->stride + weir__reach(axis), more);
    if (sizes.items || weir__pads_itself(call)) {
        int64_t wanted = sizes.items ? sizes.items[sizes.count - count + index] : axis->input * axis->stride;
        int64_t surplus = whole - weir__add_sizes(program, wanted, 0);
        weir__share_padding(axis, WEIR__MAX(surplus, 0), weir__text_is(call, "auto_pad", "SAME_UPPER"));
        axis->after += WEIR__MIN(surplus, 0);
    }
    axis->output = whole - axis->before - axis->after;
    if (axis->output < 1) weir__refuse(program, "its padding leaves no output");
    weir__check_stored(program, axis->output + weir__reach(axis));
}

/* Puts zeros between the pixels, and turns the axis into that of the plain convolution of the result. */
static weir__value *spread_out(weir__program *program, weir__value *x, uint32_t place,
                               weir__window_axis *axis) {
    weir__value *zero = weir__scalar(program, x->type, 0);
    weir__shape shape = x->shape;
    int64_t length = axis->input * axis->stride, needed = axis->output + weir__reach(axis) - 1;
    shape.sizes[place] = length;
    x = weir__pad(program, weir__insert_axis(program, x, place + 1), place + 1, 0, axis->stride - 1, zero);
    x = weir__reshape(program, x, shape);

    int64_t before = weir__reach(axis) - 1 - axis->before, first = WEIR__MIN(WEIR__MAX(-before, 0), length);
    axis->before = WEIR__MIN(WEIR__MAX(before, 0), needed);
    axis->input = WEIR__MIN(length - first, needed - axis->before);
    axis->after = needed - axis->before - axis->input;
    axis->stride = 1;
    return weir__slice(program, x, place, first, axis->input);
}

/* From [channels, depth, height, width, a group's filters] to the weights of a plain convolution. */
static weir__value *turn_weights(weir__program *program, weir__value *weights, int64_t groups) {
    const int64_t *sizes = weights->shape.sizes;
    weir__value *turned = weir__reshape(
        program, weights, WEIR__SHAPE(groups, sizes[0] / groups, sizes[1], sizes[2], sizes[3], sizes[4]));
    turned = WEIR__PERMUTE(program, turned, 0, 5, 2, 3, 4, 1);
    for (uint32_t axis = 2; axis < 5; axis++)
        turned = weir__slice_by(program, turned, axis, sizes[axis - 1] - 1, sizes[axis - 1], -1);
    return weir__reshape(program, turned,
                         WEIR__SHAPE(groups * sizes[4], sizes[1], sizes[2], sizes[3], sizes[0] / groups));
}

static bool has_tiled_output(const weir__window *window) {
    for (const weir__window_axis *axis = window->axes; axis < window->axes + 3; axis++)
        if (axis->stride != axis->window || axis->dilation != 1 || axis->before ||
            axis->output != axis->input * axis->stride)
            return false;
    return true;
}

/* Where windows do not overlap, each pixel's is a product by itself. */
static weir__value *paint_tiles(weir__program *program, weir__value *x, weir__value *weights) {
    const int64_t *pixels = x->shape.sizes, *window = weights->shape.sizes;
    weir__value *y = weir__matmul(
        program, x, weir__reshape(program, weights, WEIR__SHAPE(window[0], weights->count / window[0])));
    y = weir__reshape(
        program, y,
        WEIR__SHAPE(pixels[0], pixels[1], pixels[2], pixels[3], window[1], window[2], window[3], window[4]));
    return weir__reshape(program, WEIR__PERMUTE(program, y, 0, 1, 4, 2, 5, 3, 6, 7),
                         WEIR__SHAPE(pixels[0], pixels[1] * window[1], pixels[2] * window[2],
                                     pixels[3] * window[3], window[4]));
}

static weir__value *conv_transpose(const weir__call *call) {
    weir__program *program = call->program;
    weir__window window = read_window(call);
    int64_t groups = read_groups(call, true);
    weir__value *x = weir__to_channels_last(program, call->inputs[0]),
                *weights = weir__to_channels_last(program, call->inputs[1]);
    for (uint32_t i = window.first; i < 3; i++)
        size_transposed_axis(call, &window.axes[i], i - window.first, 3 - window.first);
    if (groups == 1 && has_tiled_output(&window)) return finish(call, paint_tiles(program, x, weights));
    for (uint32_t i = window.first; i < 3; i++) x = spread_out(program, x, i + 1, &window.axes[i]);
    return finish(call, convolve(program, x, turn_weights(program, weights, groups), &window, groups));
}

const weir__operator weir__conv_operators[] = {
    {"Conv", conv, 2, 3, .attributes = WEIR__WINDOW_ATTRIBUTES " group"},
    {"ConvTranspose", conv_transpose, 2, 3,
     .attributes = WEIR__WINDOW_ATTRIBUTES " group output_padding output_shape"},
    {0},
};
