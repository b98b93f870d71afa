/* The first convolution of a model has few channels, and so makes poor use of the tensor cores. This moves
 * the pixels of each step of its window into the channels. What remains has a stride of 1 and no padding. If
 * the windows tile the image, as in a vision transformer, it is a plain product. */
#include "graph/pipeline/model/passes/match.h"
#include "graph/pipeline/model/passes/passes.h"
#include "graph/pipeline/model/program/layers.h"
#include "graph/pipeline/model/program/movement.h"
#include "graph/pipeline/model/program/views.h"

enum { IMAGES, HEIGHT, WIDTH, CHANNELS };
enum { MAX_FEW_CHANNELS = 4 };

/* The zeros that fill a block would cost f32 more than it gains, unless the windows tile the image. */
static bool gains(const weir__value *conv, bool is_narrow) {
    const weir__layer *layer = &conv->as.layer;
    const weir__value *weights = conv->inputs[WEIR__LAYER_WEIGHT];
    if (layer->groups != 1 || !weights->is_constant || weights->shape.sizes[CHANNELS] > MAX_FEW_CHANNELS)
        return false;
    for (uint32_t axis = 0; axis < 2; axis++) {
        int64_t window = weights->shape.sizes[HEIGHT + axis];
        if (layer->dilation[axis] != 1 || layer->stride[axis] > window) return false;
        if (!is_narrow && layer->stride[axis] != window) return false;
    }
    return weights->shape.sizes[HEIGHT] * weights->shape.sizes[WIDTH] > 1;
}

static weir__value *pad_to_multiple(weir__program *program, weir__value *x, uint32_t axis, int64_t multiple) {
    int64_t missing = (multiple - x->shape.sizes[axis] % multiple) % multiple;
    return weir__pad(program, x, axis, 0, missing, weir__scalar(program, x->type, 0));
}

static weir__value *weights_in_blocks(weir__program *program, weir__value *weights, const uint32_t side[2]) {
    weights = pad_to_multiple(program, pad_to_multiple(program, weights, HEIGHT, side[0]), WIDTH, side[1]);
    const int64_t *sizes = weights->shape.sizes;
    weir__shape shape = WEIR__SHAPE(sizes[0], sizes[HEIGHT] / side[0], sizes[WIDTH] / side[1],
                                    sizes[CHANNELS] * side[0] * side[1]);
    weights = weir__reshape(
        program, weights,
        WEIR__SHAPE(sizes[0], shape.sizes[HEIGHT], side[0], shape.sizes[WIDTH], side[1], sizes[CHANNELS]));
    weights = weir__reshape(program, WEIR__PERMUTE(program, weights, 0, 1, 3, 5, 2, 4), shape);
    return pad_to_multiple(program, weights, CHANNELS, PLAIN_BLOCK_MULTIPLE);
}

static weir__value *rewrite_stem(weir__program *program, weir__value *conv, const void *is_narrowed) {
    if (conv->primitive != WEIR__CONV ||
        !gains(conv, *(const bool *)is_narrowed || weir__is_half(conv->type)))
        return NULL;
    const weir__layer *layer = &conv->as.layer;
    weir__value *weights = weights_in_blocks(program, conv->inputs[WEIR__LAYER_WEIGHT], layer->stride);
    WEIR__VALUE(blocks, WEIR__BLOCKS, conv->type, conv->shape);
    for (uint32_t axis = 0; axis < 2; axis++) {
        blocks.shape.sizes[HEIGHT + axis] += weights->shape.sizes[HEIGHT + axis] - 1;
        blocks.as.blocks.side[axis] = layer->stride[axis];
        blocks.as.blocks.padding[axis] = layer->padding[axis];
    }
    blocks.shape.sizes[CHANNELS] = weights->shape.sizes[CHANNELS];
    return weir__convolve(program, WEIR__ADD(program, &blocks, conv->inputs[WEIR__LAYER_X]), weights,
                          (weir__layer){.groups = 1, .stride = {1, 1}, .dilation = {1, 1}});
}

void weir__rewrite_stems(weir__program *program, bool is_narrowed) {
    weir__rewrite(program, rewrite_stem, &is_narrowed);
}
