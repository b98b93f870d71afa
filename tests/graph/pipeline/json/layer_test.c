/* The nn steps. Their kernels have suites of their own, so these show that each argument gets there. */
#include "files.h"

#include "graph/pipeline/tensor/convert.h"

#include <weir/nn.h>

#include <stdio.h>

enum { COUNT = 256 }; /* of each tensor */

static const weir_type types[] = {WEIR_F32, WEIR_F16, WEIR_BF16};

/* What the pipeline of `load_steps()` has, as buffers for a call of <weir/nn.h>. */
typedef struct {
    weir_nn *nn;
    weir_buffer *x, *y, *t, *w, *v, *ids, *mask;
} operands;

/* Small multiples of 1/8, which every type holds exactly. */
static void fill_pattern(float *values, size_t step) {
    for (size_t i = 0; i < COUNT; i++) values[i] = (float)(i * step % 23) / 8 - 1;
}

static weir_buffer *to_device(weir_type type, const float *values) {
    float narrow[COUNT];
    if (type != WEIR_F32) weir__convert(WEIR_F32, values, type, narrow, COUNT);
    return weir_buffer_from_host(ctx, type, type == WEIR_F32 ? values : narrow, COUNT, &err);
}

/* The weights' files are of f32, whatever the type. */
static operands make_operands(weir_type type) {
    static const int32_t ids[] = {3, 2};
    static const uint8_t mask[] = {1, 0, 1, 1, 1, 1};
    float x[COUNT], w[COUNT], v[COUNT], zeros[COUNT] = {0};
    fill_pattern(x, 5);
    fill_pattern(w, 7);
    fill_pattern(v, 11);
    save_array("w.npy", WEIR_F32, 0, COUNT, w);
    save_array("v.npy", WEIR_F32, 0, 4, v);
    save_array("ids.npy", WEIR_I32, 0, 2, ids);
    save_array("mask.npy", WEIR_U8, 0, 6, mask);
    return (operands){.nn = weir_nn_new(ctx, &err),
                      .x = to_device(type, x),
                      .y = to_device(type, zeros),
                      .t = to_device(type, zeros),
                      .w = to_device(type, w),
                      .v = to_device(type, v),
                      .ids = weir_buffer_from_host(ctx, WEIR_I32, ids, 2, &err),
                      .mask = weir_buffer_from_host(ctx, WEIR_U8, mask, 6, &err)};
}

static void release_operands(const operands *o) {
    weir_buffer *const buffers[] = {o->x, o->y, o->t, o->w, o->v, o->ids, o->mask};
    for (size_t i = 0; i < LENGTH(buffers); i++) weir_unref(buffers[i]);
    weir_unref(o->nn);
}

static weir_pipeline *try_steps(weir_type type, const char *steps) {
    const char *name = weir_type_name(type);
    char text[2048];
    snprintf(text, sizeof text,
             HEAD "'inputs': {'x': {'dtype': '%s', 'shape': [256]}},"
                  "'outputs': {'y': {'dtype': '%s', 'shape': [256]}},"
                  "'temps': {'t': {'dtype': '%s', 'shape': [256]}},"
                  "'weights': {'w': {'path': 'w.npy'}, 'v': {'path': 'v.npy'}, 'ids': {'path': 'ids.npy'},"
                  "            'mask': {'path': 'mask.npy'}},"
                  "'steps': [{'fill': {'to': 'y', 'value': 0}}, %s]}",
             name, name, name, steps);
    return try_text(text);
}

/* Runs the steps on x, and gives y as floats. */
static void run_steps(const operands *o, const char *steps, float y[COUNT]) {
    weir_type type = weir_buffer_type(o->x);
    weir_pipeline *pipeline = try_steps(type, steps);
    ck_assert_msg(pipeline, "%s", err.message);
    float raw[COUNT];
    ASSERT_RUNS(WEIR_BIND(weir_pipeline_op(pipeline, 1), weir_bind_buffer("x", o->x),
                          weir_bind_host("y", type == WEIR_F32 ? y : raw, weir_buffer_bytes(o->y))));
    if (type != WEIR_F32) weir__convert(type, raw, WEIR_F32, y, COUNT);
    weir_pipeline_free(pipeline);
}

/* Consumes the op, which writes y. */
static void assert_same(const operands *o, const char *steps, weir_device_op *op) {
    weir_type type = weir_buffer_type(o->y);
    float found[COUNT], raw[COUNT], wanted[COUNT];
    run_steps(o, steps, found);
    ASSERT_RUNS(WEIR_ALL(weir_op_fill(o->y, (weir_arg){.type = type}), op));
    ASSERT_OK(weir_buffer_read(o->y, type == WEIR_F32 ? wanted : raw, weir_buffer_bytes(o->y), &err));
    if (type != WEIR_F32) weir__convert(type, raw, WEIR_F32, wanted, COUNT);
    for (size_t i = 0; i < COUNT; i++)
        ck_assert_msg(found[i] == wanted[i], "y[%zu] is %g, not %g, after %s", i, found[i], wanted[i], steps);
}

#define STEP(name, args) "{'kernel': 'nn." #name "', 'args': {" args "}}"

START_TEST(products_take_the_options_of_nn_h) {
    operands o = make_operands(types[_i]);
    assert_same(
        &o, STEP(matmul, "'m': 2, 'n': 3, 'k': 5, 'a': 'x', 'b': 'w', 'y': 'y'"),
        weir_nn_matmul(o.nn, WEIR_NN_MATMUL_OPTIONS(.m = 2, .n = 3, .k = 5, .a = o.x, .b = o.w, .y = o.y)));
    assert_same(
        &o,
        STEP(matmul, "'m': 3, 'n': 4, 'k': 5, 'batch': 'batch / batch + 1', 'a': 'x', 'b': 'w', 'y': 'y',"
                     "'bias': 'v', 'residual': 'x', 'transpose_a': true, 'broadcast_b': true,"
                     "'residual_last': true, 'activation': 'gelu_tanh', 'scale': 0.5, 'a_stride': 7,"
                     "'y_batch_stride': 20, 'max_m': 8"),
        weir_nn_matmul(o.nn,
                       WEIR_NN_MATMUL_OPTIONS(.m = 3, .n = 4, .k = 5, .batch = 2, .a = o.x, .b = o.w,
                                              .y = o.y, .bias = o.v, .residual = o.x, .transpose_a = true,
                                              .broadcast_b = true, .residual_last = true,
                                              .activation = WEIR_NN_GELU_TANH, .scale = 0.5f, .a_stride = 7,
                                              .y_batch_stride = 20, .max_m = 8)));
    assert_same(&o,
                STEP(conv,
                     "'batch': 2, 'height': 5, 'width': 4, 'channels': 2, 'filters': 4, 'window': [3, 2],"
                     "'stride': [2, 1], 'dilation': [1, 2], 'padding': [1, 0, 2, 3], 'groups': 2, 'x': 'x',"
                     "'weights': 'w', 'y': 'y', 'bias': 'v', 'activation': 'relu6'"),
                weir_nn_conv(o.nn, WEIR_NN_CONV_OPTIONS(.batch = 2, .height = 5, .width = 4, .channels = 2,
                                                        .filters = 4, .window = {3, 2}, .stride = {2, 1},
                                                        .dilation = {1, 2}, .padding = {1, 0, 2, 3},
                                                        .groups = 2, .x = o.x, .weights = o.w, .y = o.y,
                                                        .bias = o.v, .activation = WEIR_NN_RELU6)));
    assert_same(&o,
                STEP(linear, "'m': 2, 'n': 4, 'k': 5, 'x': 'x', 'w': 'w', 'bias': 'v', 'y': 'y'") "," STEP(
                    relu, "'n': 8, 'x': 'y'"),
                weir_nn_matmul(o.nn, WEIR_NN_MATMUL_OPTIONS(.m = 2, .n = 4, .k = 5, .a = o.x, .b = o.w,
                                                            .y = o.y, .bias = o.v, .transpose_b = true,
                                                            .activation = WEIR_NN_RELU)));
    release_operands(&o);
}
END_TEST

START_TEST(attention_and_embeddings_take_the_options_of_nn_h) {
    operands o = make_operands(types[_i]);
    assert_same(
        &o,
        STEP(attention, "'batch': 2, 'heads': 2, 'key_heads': 1, 'queries': 2, 'keys': 3, 'head_size': 8,"
                        "'q': 'x', 'k': 'w', 'v': 'x', 'y': 'y', 'q_strides': {'token': 24},"
                        "'v_strides': {'batch': 40, 'head': 16}, 'causal': true, 'lengths': 'ids',"
                        "'key_mask': 'mask', 'bias': 'w', 'broadcast_bias_heads': true"),
        weir_nn_attention(o.nn,
                          WEIR_NN_ATTENTION_OPTIONS(.batch = 2, .heads = 2, .key_heads = 1, .queries = 2,
                                                    .keys = 3, .head_size = 8, .q = o.x, .k = o.w, .v = o.x,
                                                    .y = o.y, .q_strides = {.token = 24},
                                                    .v_strides = {.batch = 40, .head = 16}, .causal = true,
                                                    .lengths = o.ids, .key_mask = o.mask, .bias = o.w,
                                                    .broadcast_bias_heads = true)));
    assert_same(&o,
                STEP(embedding, "'count': 2, 'rows': 9, 'columns': 5, 'ids': 'ids', 'table': 'w', 'y': 'y'"),
                weir_nn_embedding(o.nn, WEIR_NN_EMBEDDING_OPTIONS(.count = 2, .rows = 9, .columns = 5,
                                                                  .ids = o.ids, .table = o.w, .y = o.y)));
    release_operands(&o);
}
END_TEST

#define COPY_X "{'copy': {'to': 'y', 'from': 'x'}},"

START_TEST(norms_and_softmax_have_both_forms) {
    operands o = make_operands(types[_i]);
    assert_same(
        &o, STEP(layer_norm, "'rows': 3, 'columns': 4, 'x': 'x', 'y': 'y', 'weight': 'v', 'residual': 'w'"),
        weir_nn_layer_norm(o.nn, WEIR_NN_NORM_OPTIONS(.rows = 3, .columns = 4, .x = o.x, .y = o.y,
                                                      .weight = o.v, .residual = o.w)));
    assert_same(&o,
                STEP(layer_norm, "'rows': 3, 'columns': 4, 'x': 'x', 'y': 't', 'residual': 'w', 'sum': 'y'"),
                weir_nn_layer_norm(o.nn, WEIR_NN_NORM_OPTIONS(.rows = 3, .columns = 4, .x = o.x, .y = o.t,
                                                              .residual = o.w, .sum = o.y)));
    assert_same(&o,
                STEP(rms_norm, "'rows': 3, 'columns': 4, 'x': 'x', 'y': 'y', 'bias': 'v', 'epsilon': 0.5"),
                weir_nn_rms_norm(o.nn, WEIR_NN_NORM_OPTIONS(.rows = 3, .columns = 4, .x = o.x, .y = o.y,
                                                            .bias = o.v, .epsilon = 0.5f)));
    assert_same(&o, COPY_X STEP(layer_norm, "'m': 64, 'n': 4, 'eps': 0.5, 'w': 'v', 'bias': 'v', 'x': 'y'"),
                weir_nn_layer_norm(o.nn, WEIR_NN_NORM_OPTIONS(.rows = 64, .columns = 4, .x = o.x, .y = o.y,
                                                              .weight = o.v, .bias = o.v, .epsilon = 0.5f)));
    const weir_nn_softmax_options *softmax =
        WEIR_NN_SOFTMAX_OPTIONS(.rows = 8, .columns = 32, .x = o.x, .y = o.y);
    assert_same(&o, STEP(softmax, "'rows': 8, 'columns': 32, 'x': 'x', 'y': 'y'"),
                weir_nn_softmax(o.nn, softmax));
    assert_same(&o, COPY_X STEP(softmax, "'m': 8, 'n': 32, 'x': 'y'"), weir_nn_softmax(o.nn, softmax));
    release_operands(&o);
}
END_TEST

START_TEST(elementwise_steps_in_16_bits_round_the_result_of_f32) {
    static const char *const steps[] = {
        COPY_X STEP(relu, "'n': 255, 'x': 'y'"), COPY_X STEP(gelu, "'n': 255, 'x': 'y'"),
        COPY_X STEP(sigmoid, "'n': 255, 'x': 'y'"), COPY_X STEP(tanh, "'n': 255, 'x': 'y'"),
        STEP(add, "'n': 255, 'a': 'w', 'b': 'x', 'y': 'y'")};
    operands wide = make_operands(WEIR_F32), narrow = make_operands(types[_i]);
    for (size_t step = 0; step < LENGTH(steps); step++) {
        float wanted[COUNT], found[COUNT];
        uint16_t rounded[COUNT];
        run_steps(&wide, steps[step], wanted);
        run_steps(&narrow, steps[step], found);
        weir__convert(WEIR_F32, wanted, types[_i], rounded, COUNT);
        weir__convert(types[_i], rounded, WEIR_F32, wanted, COUNT);
        for (size_t i = 0; i < COUNT; i++) ck_assert_msg(found[i] == wanted[i], "%s: y[%zu]", steps[step], i);
    }
    release_operands(&wide);
    release_operands(&narrow);
}
END_TEST

static const char layers[] = HEAD "'inputs': {'x': " ROWS(f16, 4) "}, 'outputs': {'y': " ROWS(
    f16,
    4) "},"
       "'weights': {'w': {'path': 'w.npy'}, 'v': {'path': 'v.npy'}, 'f': {'path': 'f.npy'}},"
       "'temps': {'t': " ROWS(f16, 2) ", 'u': " ROWS(f16, 4) ", 'wide': " ROWS(f32, 2) "}, 'steps': [" STEP(
           matmul,
           "'m': 'batch', 'n': 2, 'k': 4, 'a': 'x', 'b': 'w', 'y': 't', "
           "'activation': 'silu'") "," STEP(conv,
                                            "'batch': 'batch', 'height': 1, "
                                            "'width': 1, 'channels': 2, "
                                            "'filters': 4, 'window': [1, 1],"
                                            "'x': 't', 'weights': 'f', 'y': "
                                            "'u'") "," STEP(attention,
                                                            "'batch': 'batch', "
                                                            "'heads': 1, "
                                                            "'queries': 1, "
                                                            "'keys': 1, "
                                                            "'head_size': 4, "
                                                            "'q': 'u',"
                                                            "'k': 'u', 'v': "
                                                            "'x', 'y': 'y'") "," STEP(rms_norm,
                                                                                      "'rows': 'batch', "
                                                                                      "'columns': 4, 'x': "
                                                                                      "'y', 'y': 'y', "
                                                                                      "'weight': 'v'") "]}";

START_TEST(mistakes_in_layers_are_named) {
    static const mistake mistakes[] = {
        {"'y': 't'", "'y': 'wide'", "steps[0].args.y: expected a tensor of f16, but \"wide\" is of f32"},
        {"'silu'", "'swish'", "steps[0].args.activation: expected one of (identity, relu, relu6, gelu,"},
        {"'activation'", "'act'", "...y_batch_stride, max_m, max_batch)"},
        {"'k': 4, ", "", "steps[0].args.k: expected an integer from 0 to 4294967295, found nothing"},
        {"'k': 4, ", "'k': 4, 'transpose_b': true, ",
         "steps[0].args.b: at batch 1, expected a matrix of [n, k], which is [2, 4], found [4, 2]"},
        {"'m': 'batch'", "'m': 1", "steps[0].args.a: at batch 8, expected sizes that cover the 32 elements"},
        {"'k': 4, ", "'k': 4, 'max_m': 2, ", "steps[0]: at batch 8, weir_nn_matmul: m is 8, more than max_m"},
        {"[1, 1]", "[1]", "steps[1].args.window: expected an array of 2 sizes, found an array of 1"},
        {"[1, 1]", "[1, 'n']", "steps[1].args.window[1]: at batch 1, expected a number, batch or '('"},
        {"'channels': 2, 'filters': 4", "'channels': 4, 'filters': 2",
         "...which is [2, 1, 1, 4], found [4, 1, 1, 2]"},
        {"'heads': 1", "'heads': 1, 'q_strides': {'row': 1}",
         "steps[2].args.q_strides.row: unknown key; expected one of (head, token, batch)"},
        {"'heads': 1", "'heads': 1, 'lengths': 'v'", "...lengths is a buffer of f16, expected i32 or u32"},
        {"'heads': 1", "'hedas': 1", "...broadcast_bias_queries)"},
        {"'weight': 'v'", "'weight': 'w'",
         "steps[3].args.weight: at batch 1, expected a weight of columns elements, which is 4, found 8"},
        {"'nn.rms_norm', 'args': {", "'nn.layer_norm', 'args': {'eps': 1, ",
         "steps[3].args.eps: unknown key; expected one of (rows, columns,"},
    };
    const float zeros[8] = {0};
    save_array("w.npy", WEIR_F32, 4, 2, zeros);
    save_array("v.npy", WEIR_F32, 0, 4, zeros);
    weir_npy_writer *writer =
        weir_npy_begin(in_folder("f.npy"), &(weir_tensor){"", WEIR_F32, 4, {4, 1, 1, 2}, 8}, &err);
    ASSERT_OK(weir_npy_append(writer, zeros, 8, &err));
    ASSERT_OK(weir_npy_commit(writer, &err));
    assert_mistakes(layers, mistakes, LENGTH(mistakes));
}
END_TEST

void add_layer_tests(Suite *suite) {
    TCase *tests = add_folder_case(suite, "layers");
    tcase_add_loop_test(tests, products_take_the_options_of_nn_h, 0, LENGTH(types));
    tcase_add_loop_test(tests, attention_and_embeddings_take_the_options_of_nn_h, 0, LENGTH(types));
    tcase_add_loop_test(tests, norms_and_softmax_have_both_forms, 0, LENGTH(types));
    tcase_add_loop_test(tests, elementwise_steps_in_16_bits_round_the_result_of_f32, 1, LENGTH(types));
    tcase_add_test(tests, mistakes_in_layers_are_named);
}
