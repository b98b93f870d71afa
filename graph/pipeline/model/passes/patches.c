/* A convolution of few channels makes poor use of the tensor cores. If its windows tile the image, as in a vision
 * transformer, it is a product with a row for each window. */
#include "graph/pipeline/model/passes/match.h"
#include "graph/pipeline/model/passes/passes.h"
#include "graph/pipeline/model/program/layers.h"
#include "graph/pipeline/model/program/views.h"

enum { IMAGES, HEIGHT, WIDTH, CHANNELS };
enum { MAX_FEW_CHANNELS = 16 };

static bool tiles_image(const weir__value *conv) {
    const weir__layer *layer = &conv->as.layer;
    const int64_t *window = conv->inputs[WEIR__LAYER_WEIGHT]->shape.sizes + HEIGHT;
    for (uint32_t axis = 0; axis < 2; axis++) {
        if (layer->padding[axis] || layer->padding[axis + 2]) return false;
        if (layer->stride[axis] != window[axis] || layer->dilation[axis] != 1) return false;
    }
    return window[0] * window[1] > 1;
}

/* Channels come first within a row, as they do in the images that a model is given. */
static weir__value *as_product(weir__program *program, const weir__value *conv) {
    weir__value *x = conv->inputs[WEIR__LAYER_X], *weights = conv->inputs[WEIR__LAYER_WEIGHT];
    const int64_t *y = conv->shape.sizes, *window = weights->shape.sizes;
    int64_t k = weights->count / y[CHANNELS];
    for (uint32_t axis = HEIGHT; axis <= WIDTH; axis++) x = weir__slice(program, x, axis, 0, y[axis] * window[axis]);
    x = weir__reshape(program, x, WEIR__SHAPE(y[IMAGES], y[HEIGHT], window[HEIGHT], y[WIDTH], window[WIDTH], window[CHANNELS]));
    x = weir__reshape(program, WEIR__PERMUTE(program, x, 0, 1, 3, 5, 2, 4), WEIR__SHAPE(conv->count / y[CHANNELS], k));
    weights = weir__reshape(program, WEIR__PERMUTE(program, weights, 0, 3, 1, 2), WEIR__SHAPE(y[CHANNELS], k));
    return weir__reshape(program, weir__matmul(program, x, weir__transpose(program, weights)), conv->shape);
}

static weir__value *find_patches(weir__program *program, weir__value *value, const void *data) {
    (void)data;
    if (value->primitive != WEIR__CONV || value->as.layer.groups != 1) return NULL;
    if (value->inputs[WEIR__LAYER_X]->shape.sizes[CHANNELS] > MAX_FEW_CHANNELS) return NULL;
    return tiles_image(value) ? as_product(program, value) : NULL;
}

void weir__find_patches(weir__program *program) {
    weir__rewrite(program, find_patches, NULL);
}
