#include "graph/pipeline/model/step_table.h"

#include "graph/pipeline/model/basic_steps.h"
#include "graph/pipeline/model/network_step.h"
#include "graph/pipeline/model/nn_checks.h"
#include "graph/pipeline/model/nn_steps.h"

/* clang-format off */

#define TENSOR(name_, mode_) .name = #name_, .mode = WEIR_MODE_##mode_, .has_step_type = true

static const weir__step_param copy[] = {{TENSOR(to, OUT)}, {TENSOR(from, IN)}};
static const weir__step_param fill[] = {{TENSOR(to, OUT)}, {.name = "value", .has_step_type = true}};

static const weir__step_param activation[] = {
    {.name = "n", .type = WEIR_U64},
    {TENSOR(x, INOUT), .extent = {"n"}},
};

static const weir__step_param add[] = {
    {.name = "n", .type = WEIR_U64},
    {TENSOR(a, IN), .extent = {"n"}},
    {TENSOR(b, IN), .extent = {"n"}},
    {TENSOR(y, OUT), .extent = {"n"}},
};

/* Each parameter below sets a field of the struct that OPTIONS names. A number takes its type from there. */
#define FIELD(field) .offset = offsetof(OPTIONS, field)
#define TYPE_OF(field) \
    _Generic((OPTIONS){0}.field, bool: WEIR_BOOL, uint32_t: WEIR_U32, size_t: WEIR_U64, float: WEIR_F32)
#define NUMBER_AS(name_, field) .name = #name_, .type = TYPE_OF(field), FIELD(field)
#define NUMBER(field) NUMBER_AS(field, field)
#define BUFFER(field, mode_) TENSOR(field, mode_), FIELD(field)
#define INTEGERS(field) .name = #field, .mode = WEIR_MODE_IN, FIELD(field)
#define OPTIONAL .is_optional = true
#define STRIDE(field) NUMBER(field), OPTIONAL, .is_stride = true
#define ELEMENT(field, index, length_) NUMBER_AS(field, field[index]), .element = (index), .length = (length_)
#define STRIDE_OF(field, member_) NUMBER_AS(field, field.member_), .member = #member_, OPTIONAL, .is_stride = true
#define STRIDES(field) {STRIDE_OF(field, head)}, {STRIDE_OF(field, token)}, {STRIDE_OF(field, batch)}

static const char *const activations[] = {
    [WEIR_NN_IDENTITY] = "identity", [WEIR_NN_RELU] = "relu", [WEIR_NN_RELU6] = "relu6",
    [WEIR_NN_GELU] = "gelu", [WEIR_NN_GELU_TANH] = "gelu_tanh", [WEIR_NN_SILU] = "silu",
    [WEIR_NN_SIGMOID] = "sigmoid", [WEIR_NN_TANH] = "tanh", NULL,
};

#define OPTIONS weir_nn_matmul_options
static const weir__step_param linear[] = {
    {NUMBER(m)}, {NUMBER(n)}, {NUMBER(k)},
    {TENSOR(x, IN), FIELD(a), .extent = {"m", "k"}},
    {TENSOR(w, IN), FIELD(b), .extent = {"n", "k"}},
    {BUFFER(bias, IN), OPTIONAL, .extent = {"n"}, .is_vector = true},
    {BUFFER(y, OUT), .extent = {"m", "n"}},
};

static const weir__step_param matmul[] = {
    {NUMBER(m)}, {NUMBER(n)}, {NUMBER(k)}, {NUMBER(batch), OPTIONAL},
    {BUFFER(a, IN), .extent = {"batch", "m", "k"}},
    {BUFFER(b, IN), .extent = {"batch", "k", "n"}},
    {BUFFER(y, OUT), .extent = {"batch", "m", "n"}},
    {BUFFER(bias, IN), OPTIONAL, .extent = {"n"}, .is_vector = true},
    {BUFFER(residual, IN), OPTIONAL, .extent = {"batch", "m", "n"}},
    {NUMBER(transpose_a), OPTIONAL}, {NUMBER(transpose_b), OPTIONAL},
    {NUMBER(broadcast_a), OPTIONAL}, {NUMBER(broadcast_b), OPTIONAL},
    {NUMBER(residual_last), OPTIONAL},
    {NUMBER(activation), OPTIONAL, .choices = activations},
    {NUMBER(scale), OPTIONAL},
    {STRIDE(a_stride)}, {STRIDE(b_stride)}, {STRIDE(y_stride)},
    {STRIDE(a_batch_stride)}, {STRIDE(b_batch_stride)}, {STRIDE(y_batch_stride)},
    {NUMBER(max_m), OPTIONAL}, {NUMBER(max_batch), OPTIONAL},
};
#undef OPTIONS

#define OPTIONS weir_nn_conv_options
static const weir__step_param conv[] = {
    {NUMBER(batch), OPTIONAL}, {NUMBER(height)}, {NUMBER(width)}, {NUMBER(channels)}, {NUMBER(filters)},
    {ELEMENT(window, 0, 2)}, {ELEMENT(window, 1, 2)},
    {ELEMENT(stride, 0, 2), OPTIONAL}, {ELEMENT(stride, 1, 2), OPTIONAL},
    {ELEMENT(dilation, 0, 2), OPTIONAL}, {ELEMENT(dilation, 1, 2), OPTIONAL},
    {ELEMENT(padding, 0, 4), OPTIONAL}, {ELEMENT(padding, 1, 4), OPTIONAL},
    {ELEMENT(padding, 2, 4), OPTIONAL}, {ELEMENT(padding, 3, 4), OPTIONAL},
    {NUMBER(groups), OPTIONAL},
    {BUFFER(x, IN), .extent = {"batch", "height", "width", "channels"}},
    {BUFFER(weights, IN)},
    {BUFFER(y, OUT)},
    {BUFFER(bias, IN), OPTIONAL, .extent = {"filters"}, .is_vector = true},
    {BUFFER(residual, IN), OPTIONAL},
    {NUMBER(residual_last), OPTIONAL},
    {NUMBER(activation), OPTIONAL, .choices = activations},
    {NUMBER(max_batch), OPTIONAL},
};
#undef OPTIONS

#define OPTIONS weir_nn_attention_options
static const weir__step_param attention[] = {
    {NUMBER(batch), OPTIONAL}, {NUMBER(heads)}, {NUMBER(key_heads), OPTIONAL},
    {NUMBER(queries)}, {NUMBER(keys)}, {NUMBER(head_size)},
    {BUFFER(q, IN), .extent = {"batch", "queries", "heads", "head_size"}},
    {BUFFER(k, IN), .extent = {"batch", "keys", "heads", "head_size"}},
    {BUFFER(v, IN), .extent = {"batch", "keys", "heads", "head_size"}},
    {BUFFER(y, OUT), .extent = {"batch", "queries", "heads", "head_size"}},
    STRIDES(q_strides), STRIDES(k_strides), STRIDES(v_strides), STRIDES(y_strides),
    {NUMBER(scale), OPTIONAL},
    {NUMBER(causal), OPTIONAL},
    {INTEGERS(lengths), OPTIONAL, .extent = {"batch"}},
    {INTEGERS(key_mask), OPTIONAL, .extent = {"batch", "keys"}},
    {BUFFER(bias, IN), OPTIONAL, .extent = {"batch", "heads", "queries", "keys"}},
    {NUMBER(queries_end_at_length), OPTIONAL},
    {NUMBER(broadcast_bias_batch), OPTIONAL},
    {NUMBER(broadcast_bias_heads), OPTIONAL},
    {NUMBER(broadcast_bias_queries), OPTIONAL},
};
#undef OPTIONS

#define OPTIONS weir_nn_norm_options
static const weir__step_param norm_in_place[] = {
    {NUMBER_AS(m, rows), .is_row_count = true}, {NUMBER_AS(n, columns)}, {NUMBER_AS(eps, epsilon)},
    {TENSOR(w, IN), FIELD(weight), .extent = {"n"}, .is_vector = true},
    {BUFFER(bias, IN), .extent = {"n"}, .is_vector = true},
    {BUFFER(x, INOUT), .extent = {"m", "n"}},
};

static const weir__step_param norm[] = {
    {NUMBER(rows), .is_row_count = true}, {NUMBER(columns)},
    {BUFFER(x, IN), .extent = {"rows", "columns"}},
    {BUFFER(y, OUT), .extent = {"rows", "columns"}},
    {BUFFER(weight, IN), OPTIONAL, .extent = {"columns"}, .is_vector = true},
    {BUFFER(bias, IN), OPTIONAL, .extent = {"columns"}, .is_vector = true},
    {BUFFER(residual, IN), OPTIONAL, .extent = {"rows", "columns"}},
    {BUFFER(sum, OUT), OPTIONAL, .extent = {"rows", "columns"}},
    {NUMBER(epsilon), OPTIONAL},
};
#undef OPTIONS

#define OPTIONS weir_nn_softmax_options
static const weir__step_param softmax_in_place[] = {
    {NUMBER_AS(m, rows), .is_row_count = true}, {NUMBER_AS(n, columns)},
    {BUFFER(x, INOUT), .extent = {"m", "n"}},
};

static const weir__step_param softmax[] = {
    {NUMBER(rows), .is_row_count = true}, {NUMBER(columns)},
    {BUFFER(x, IN), .extent = {"rows", "columns"}},
    {BUFFER(y, OUT), .extent = {"rows", "columns"}},
};
#undef OPTIONS

#define OPTIONS weir_nn_embedding_options
static const weir__step_param embedding[] = {
    {NUMBER(count)}, {NUMBER(rows)}, {NUMBER(columns)},
    {INTEGERS(ids), .extent = {"count"}},
    {BUFFER(table, IN), .extent = {"rows", "columns"}},
    {BUFFER(y, OUT), .extent = {"count", "columns"}},
};
#undef OPTIONS

#define PARAMS(array) .params = (array), .param_count = WEIR__LENGTH(array)
#define NN(name_, params_, emit_) \
    .name = #name_, PARAMS(params_), .is_nn = true, .prepare = weir__prepare_nn_step, .emit = (emit_)

const weir__step_operator weir__step_operators[] = {
    [WEIR__LAUNCH_STEP] = {.name = "launch", .emit = weir__emit_launch_step},
    [WEIR__COPY_STEP] = {.name = "copy", PARAMS(copy), .prepare = weir__prepare_copy_step,
                         .emit = weir__emit_copy_step, .is_copy = true},
    [WEIR__FILL_STEP] = {.name = "fill", PARAMS(fill), .emit = weir__emit_fill_step},
    [WEIR__NETWORK_STEP] = {.name = "network", .prepare = weir__prepare_network_step,
                            .infer = weir__infer_network_step, .emit = weir__emit_network_step},

    {NN(linear, linear, weir__emit_linear_step), .check = weir__check_linear_step, .is_product = true,
     .takes_activation = true},
    {NN(relu, activation, weir__emit_elementwise_step), .activation = WEIR_NN_RELU},
    {NN(gelu, activation, weir__emit_elementwise_step)},
    {NN(sigmoid, activation, weir__emit_elementwise_step)},
    {NN(tanh, activation, weir__emit_elementwise_step)},
    {NN(add, add, weir__emit_elementwise_step)},
    {NN(softmax, softmax_in_place, weir__emit_softmax_in_place_step)},
    {NN(softmax, softmax, weir__emit_softmax_step)},
    {NN(layer_norm, norm_in_place, weir__emit_layer_norm_in_place_step), .check = weir__check_norm_step},
    {NN(layer_norm, norm, weir__emit_layer_norm_step), .check = weir__check_norm_step},
    {NN(rms_norm, norm, weir__emit_rms_norm_step), .check = weir__check_norm_step},
    {NN(matmul, matmul, weir__emit_matmul_step), .check = weir__check_matmul_step, .is_product = true},
    {NN(conv, conv, weir__emit_conv_step), .check = weir__check_conv_step, .is_product = true},
    {NN(attention, attention, weir__emit_attention_step)},
    {NN(embedding, embedding, weir__emit_embedding_step)},
    {0},
};

/* clang-format on */
