#include "graph/pipeline/model/nn_steps.h"

#include "core/base/error.h"
#include "graph/pipeline/model/call.h"
#include "graph/pipeline/nn/rows.h"
#include "graph/pipeline/nn/step_kernels.h"

#include <weir/buffer.h>

bool weir__prepare_nn_step(weir__model *model, const weir__model_step *step, const weir__reporter *reporter) {
    weir_error cause = {0};
    if (!model->nn) model->nn = weir_nn_new(model->context, &cause);
    if (!model->nn) return weir__model_propagate(reporter, step->location, &cause);
    if (step->op->is_product && step->type == WEIR_F32 && !weir__nn_load_f32_products(model->nn, &cause))
        return weir__model_propagate(reporter, step->location, &cause);
    return true;
}

weir_device_op *weir__emit_elementwise_step(const weir__step_call *call) {
    const weir__model_step *step = call->step;
    return weir__nn_elementwise_step(call->model->nn, step->op->name, step->type, call->args,
                                     step->argument_count);
}

/* The ops of <weir/nn.h> check this too, but their messages would not have the step's names. */
static weir_status check_lengths(const weir__step_call *call, weir_error *error) {
    const weir__model_step *step = call->step;
    for (size_t i = 0; i < step->argument_count; i++) {
        uint64_t needed;
        if (call->args[i].type != WEIR_BUFFER || !weir__call_extent(call, i, &needed)) continue;
        size_t count = weir_buffer_count(call->args[i].as.buffer);
        if (count < needed)
            return WEIR__INVALID(error, "%s: parameter '%s' needs %zu elements, but the buffer has %zu",
                                 step->op->name, step->params[i].name, (size_t)needed, count);
    }
    return WEIR_OK;
}

/* Declares the options that the call's arguments give. */
#define OPTIONS_OF(type, name, call)    \
    type name = {.size = sizeof(type)}; \
    weir__call_store_options(call, &(name))

weir_device_op *weir__emit_linear_step(const weir__step_call *call) {
    OPTIONS_OF(weir_nn_matmul_options, options, call);
    options.transpose_b = true;
    options.activation = call->activation;
    weir_error error = {0};
    if (options.y == options.a || options.y == options.b || options.y == options.bias)
        weir_fail(&error, WEIR_ERR_INVALID, "nn.linear cannot work in place: y must not be x, w or bias");
    check_lengths(call, &error);
    if (error.status) return weir_op_error(&error);
    return weir_nn_matmul(call->model->nn, &options);
}

weir_device_op *weir__emit_softmax_in_place_step(const weir__step_call *call) {
    OPTIONS_OF(weir_nn_softmax_options, options, call);
    options.y = options.x;
    weir_error error = {0};
    if (check_lengths(call, &error)) return weir_op_error(&error);
    return weir_nn_softmax(call->model->nn, &options);
}

weir_device_op *weir__emit_layer_norm_in_place_step(const weir__step_call *call) {
    OPTIONS_OF(weir_nn_norm_options, options, call);
    options.y = options.x;
    weir_error error = {0};
    if (check_lengths(call, &error)) return weir_op_error(&error);
    return weir__layer_norm_step(call->model->nn, &options);
}

weir_device_op *weir__emit_matmul_step(const weir__step_call *call) {
    OPTIONS_OF(weir_nn_matmul_options, options, call);
    return weir_nn_matmul(call->model->nn, &options);
}

weir_device_op *weir__emit_conv_step(const weir__step_call *call) {
    OPTIONS_OF(weir_nn_conv_options, options, call);
    return weir_nn_conv(call->model->nn, &options);
}

weir_device_op *weir__emit_attention_step(const weir__step_call *call) {
    OPTIONS_OF(weir_nn_attention_options, options, call);
    return weir_nn_attention(call->model->nn, &options);
}

weir_device_op *weir__emit_layer_norm_step(const weir__step_call *call) {
    OPTIONS_OF(weir_nn_norm_options, options, call);
    return weir_nn_layer_norm(call->model->nn, &options);
}

weir_device_op *weir__emit_rms_norm_step(const weir__step_call *call) {
    OPTIONS_OF(weir_nn_norm_options, options, call);
    return weir_nn_rms_norm(call->model->nn, &options);
}

weir_device_op *weir__emit_softmax_step(const weir__step_call *call) {
    OPTIONS_OF(weir_nn_softmax_options, options, call);
    return weir_nn_softmax(call->model->nn, &options);
}

weir_device_op *weir__emit_embedding_step(const weir__step_call *call) {
    OPTIONS_OF(weir_nn_embedding_options, options, call);
    return weir_nn_embedding(call->model->nn, &options);
}
