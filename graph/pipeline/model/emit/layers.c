/* Makes the ops of <weir/nn.h>. An input is read where it lies if the op can take its strides, and is
 * otherwise copied. */
#include "graph/pipeline/model/emit/kernels.h"

#include <float.h>

static uint32_t size_of(weir__emitter *emitter, const weir__value *value, uint32_t axis) {
    return weir__check_stored(emitter->program, value->shape.sizes[axis]);
}

static weir_buffer *dense_input(weir__emitter *emitter, const weir__value *value, size_t index) {
    return weir__dense_buffer_of(emitter, value->inputs[index]);
}

typedef struct {
    weir_buffer *buffer;
    size_t stride, batch_stride; /* 0 if they are packed */
    bool is_transposed, is_broadcast;
} factor;

static bool runs_along(const weir__strided *layout, uint32_t axis, uint32_t other) {
    const int64_t *sizes = layout->shape.sizes;
    return (sizes[axis] == 1 || layout->strides[axis] == 1) &&
           (sizes[other] == 1 || layout->strides[other] >= sizes[axis]);
}

/* x is [batch..., rows, k]. A constant is laid out that way, which the kernels take fastest. */
static factor factor_of(weir__emitter *emitter, weir__value *x) {
    enum { BATCH, ROWS, K };
    uint32_t rank = x->shape.rank;
    weir__shape shape = WEIR__SHAPE(weir__shape_span(&x->shape, 0, rank - 2), x->shape.sizes[rank - 2],
                                    x->shape.sizes[rank - 1]);
    weir__strided layout = weir__layout_of(x);
    bool has_strides = weir__relayout(&layout, &shape, &layout) && layout.strides[BATCH] >= 0;
    bool is_broadcast = has_strides && shape.sizes[BATCH] > 1 && layout.strides[BATCH] == 0;
    if (x->is_constant && !is_broadcast) return (factor){.buffer = weir__weights_of(emitter, x)};
    bool is_transposed = has_strides && !runs_along(&layout, K, ROWS);
    if (!has_strides || (is_transposed && !runs_along(&layout, ROWS, K)))
        return (factor){.buffer = weir__buffer_of(emitter, x)};
    return (factor){weir__buffer_from(emitter, weir__source_of(x), layout.offset),
                    (size_t)layout.strides[is_transposed ? K : ROWS], (size_t)layout.strides[BATCH],
                    is_transposed, is_broadcast};
}

void weir__emit_product(weir__emitter *emitter, weir__value *value) {
    uint32_t last = value->shape.rank - 1;
    factor a = factor_of(emitter, value->inputs[WEIR__LAYER_X]),
           b = factor_of(emitter, value->inputs[WEIR__LAYER_WEIGHT]);
    weir_nn_matmul_options options = {.size = sizeof options,
                                      .m = size_of(emitter, value, last - 1),
                                      .n = size_of(emitter, value, last),
                                      .k = size_of(emitter, value->inputs[WEIR__LAYER_X], last),
                                      .batch = (uint32_t)weir__shape_span(&value->shape, 0, last - 1),
                                      .a = a.buffer,
                                      .b = b.buffer,
                                      .y = value->buffer,
                                      .transpose_a = a.is_transposed,
                                      .transpose_b = !b.is_transposed,
                                      .broadcast_a = a.is_broadcast,
                                      .broadcast_b = b.is_broadcast,
                                      .residual_last = value->as.layer.residual_last,
                                      .activation = value->as.layer.activation,
                                      .a_stride = a.stride,
                                      .b_stride = b.stride,
                                      .a_batch_stride = a.batch_stride,
                                      .b_batch_stride = b.batch_stride};
    options.bias = dense_input(emitter, value, WEIR__LAYER_BIAS);
    options.residual = dense_input(emitter, value, WEIR__LAYER_RESIDUAL);
    weir__emit(emitter, weir_nn_matmul(emitter->nn, &options));
}

void weir__emit_conv(weir__emitter *emitter, weir__value *value) {
    weir__value *x = value->inputs[WEIR__LAYER_X], *weights = value->inputs[WEIR__LAYER_WEIGHT];
    const weir__layer *layer = &value->as.layer;
    weir_nn_conv_options options = {.size = sizeof options,
                                    .batch = size_of(emitter, x, 0),
                                    .height = size_of(emitter, x, 1),
                                    .width = size_of(emitter, x, 2),
                                    .channels = size_of(emitter, x, 3),
                                    .filters = size_of(emitter, weights, 0),
                                    .window = {size_of(emitter, weights, 1), size_of(emitter, weights, 2)},
                                    .groups = layer->groups,
                                    .y = value->buffer,
                                    .residual_last = layer->residual_last,
                                    .activation = layer->activation};
    memcpy(options.stride, layer->stride, sizeof options.stride);
    memcpy(options.dilation, layer->dilation, sizeof options.dilation);
    memcpy(options.padding, layer->padding, sizeof options.padding);
    options.x = weir__dense_buffer_of(emitter, x);
    options.weights = weir__weights_of(emitter, weights);
    options.bias = dense_input(emitter, value, WEIR__LAYER_BIAS);
    options.residual = dense_input(emitter, value, WEIR__LAYER_RESIDUAL);
    weir__emit(emitter, weir_nn_conv(emitter->nn, &options));
}

void weir__emit_norm(weir__emitter *emitter, weir__value *value) {
    float epsilon = value->as.norm.epsilon;
    weir_nn_norm_options options = {.size = sizeof options,
                                    .rows = size_of(emitter, value, 0),
                                    .columns = size_of(emitter, value, 1),
                                    .y = value->buffer,
                                    .epsilon = epsilon == 0 ? FLT_MIN : epsilon}; /* 0 would be the default */
    options.x = dense_input(emitter, value, WEIR__LAYER_X);
    options.weight = dense_input(emitter, value, WEIR__LAYER_WEIGHT);
    options.bias = dense_input(emitter, value, WEIR__LAYER_BIAS);
    options.residual = dense_input(emitter, value, WEIR__LAYER_RESIDUAL);
    if (value->as.norm.subtracts_mean)
        weir__emit(emitter, weir_nn_layer_norm(emitter->nn, &options));
    else
        weir__emit(emitter, weir_nn_rms_norm(emitter->nn, &options));
}

void weir__emit_softmax(weir__emitter *emitter, weir__value *value) {
    weir_buffer *x = dense_input(emitter, value, WEIR__LAYER_X);
    weir__emit(emitter,
               weir_nn_softmax(emitter->nn, WEIR_NN_SOFTMAX_OPTIONS(.rows = size_of(emitter, value, 0),
                                                                    .columns = size_of(emitter, value, 1),
                                                                    .x = x, .y = value->buffer)));
}

enum { BATCH, HEADS, TOKENS, HEAD_SIZE };

/* To the op, a stride of 0 means its default. */
static weir_buffer *vectors_of(weir__emitter *emitter, weir__value *x, weir_nn_strides *strides) {
    weir__strided layout = weir__layout_of(x);
    const int64_t *sizes = layout.shape.sizes;
    bool has_strides = sizes[HEAD_SIZE] == 1 || layout.strides[HEAD_SIZE] == 1;
    for (uint32_t axis = 0; axis < HEAD_SIZE; axis++)
        has_strides &= sizes[axis] == 1 || layout.strides[axis] > 0;
    if (!has_strides) layout = weir__dense(&x->shape);
    *strides = (weir_nn_strides){.head = (size_t)layout.strides[HEADS],
                                 .token = (size_t)layout.strides[TOKENS],
                                 .batch = (size_t)layout.strides[BATCH]};
    return has_strides ? weir__buffer_from(emitter, weir__source_of(x), layout.offset)
                       : weir__buffer_of(emitter, x);
}

void weir__emit_attention(weir__emitter *emitter, weir__value *value) {
    weir__value *q = value->inputs[WEIR__QUERIES], *k = value->inputs[WEIR__KEYS];
    const weir__value *bias = value->inputs[WEIR__SCORE_BIAS];
    weir_nn_attention_options options = {.size = sizeof options,
                                         .batch = size_of(emitter, q, BATCH),
                                         .heads = size_of(emitter, q, HEADS),
                                         .key_heads = size_of(emitter, k, HEADS),
                                         .queries = size_of(emitter, q, TOKENS),
                                         .keys = size_of(emitter, k, TOKENS),
                                         .head_size = size_of(emitter, q, HEAD_SIZE),
                                         .y = value->buffer,
                                         .scale = value->as.attention.scale,
                                         .causal = value->as.attention.is_causal,
                                         .broadcast_bias_batch = bias && bias->shape.sizes[BATCH] == 1,
                                         .broadcast_bias_heads = bias && bias->shape.sizes[HEADS] == 1,
                                         .broadcast_bias_queries = bias && bias->shape.sizes[TOKENS] == 1};
    options.q = vectors_of(emitter, q, &options.q_strides);
    options.k = vectors_of(emitter, k, &options.k_strides);
    options.v = vectors_of(emitter, value->inputs[WEIR__VALUES], &options.v_strides);
    options.bias = dense_input(emitter, value, WEIR__SCORE_BIAS);
    options.key_mask = dense_input(emitter, value, WEIR__KEY_MASK);
    weir__emit(emitter, weir_nn_attention(emitter->nn, &options));
}
