/* Weights: their types, their shapes, and swapping them. */
#include "files.h"

#include <fcntl.h>
#include <unistd.h>

#define LINEAR(w) \
    "{'kernel': 'nn.linear', 'args': {'m': 'batch', 'n': 2, 'k': 2, 'x': 'x', 'w': '" #w "', 'y': 'y'}}"
#define ROUND_DOWN(w) "{'kernel': 'k.round_down', 'grid': [1], 'args': {'n': 4, 'x': '" #w "', 'y': 't'}}"
#define ONE_LAYER HEAD X_TO_Y "'weights': {'w': {'path': 'w.npy'}}, 'steps': [" LINEAR(w) "]}"
#define TEMP "'temps': {'t': {'dtype': 'f32', 'shape': [4]}}, "

static const float x[] = {1, 10}, w[] = {1, 2, 3, 4}, y[] = {21, 43};

START_TEST(a_weight_converts_to_its_kernels_type) {
    save_array("w.npy", WEIR_F16, 2, 2, (const uint16_t[]){0x3C00, 0x4000, 0x4200, 0x4400});
    weir_pipeline *from_f16 = load_text(ONE_LAYER);
    save_array("w.npy", WEIR_F64, 2, 2, (const double[]){1, 2, 3, 4});
    weir_pipeline *from_f64 = load_text(ONE_LAYER);
    ASSERT_GIVES(weir_pipeline_op(from_f16, 1), x, y);
    ASSERT_GIVES(weir_pipeline_op(from_f64, 1), x, y);
    weir_pipeline_free(from_f16);
    weir_pipeline_free(from_f64);
    save_array("w.npy", WEIR_I32, 2, 2, (const int32_t[]){1, 2, 3, 4});
    ASSERT_NULL(try_text(ONE_LAYER), WEIR_ERR_INVALID, "p.json: weights.w: ");
}
END_TEST

START_TEST(a_weight_that_is_wanted_in_two_types_needs_two_names) {
    save_array("w.npy", WEIR_F32, 2, 2, w);
    ASSERT_NULL(try_text(HEAD MODULE X_TO_Y TEMP "'weights': {'w': {'path': 'w.npy'}},"
                                                 "'steps': [" ROUND_DOWN(w) "," LINEAR(w) "]}"),
                WEIR_ERR_INVALID,
                "steps[1].args.w: expected a tensor of f32, but steps[0] takes the weight \"w\" as f64");
    weir_pipeline *pipeline =
        load_text(HEAD MODULE X_TO_Y TEMP "'weights': {'w': {'path': 'w.npy'}, 'wide': {'path': 'w.npy'}},"
                                          "'steps': [" ROUND_DOWN(wide) "," LINEAR(t) "," LINEAR(w) "]}");
    ASSERT_GIVES(weir_pipeline_op(pipeline, 1), x, y);
    weir_pipeline_free(pipeline);
}
END_TEST

START_TEST(a_weight_of_the_wrong_shape_is_refused) {
    save_array("w.npy", WEIR_F32, 4, 1, w);
    ASSERT_NULL(try_text(ONE_LAYER), WEIR_ERR_INVALID,
                "expected a matrix of [n, k], which is [2, 2], found [4, 1]");
    save_array("w.npy", WEIR_F32, 0, 3, w);
    ASSERT_NULL(try_text(ONE_LAYER), WEIR_ERR_INVALID, "needs 4 elements, but the buffer has 3");
}
END_TEST

START_TEST(weights_are_read_again_and_bound_over_the_defaults) {
    save_array("w.npy", WEIR_F32, 2, 2, w);
    save_array("spare.npy", WEIR_I8, 0, 1, "a");
    weir_pipeline *pipeline =
        load_text(HEAD X_TO_Y "'weights': {'w': {'path': 'w.npy'}, 'spare': {'path': 'spare.npy'}},"
                              "'steps': [" LINEAR(w) "]}");
    save_array("w.npy", WEIR_F32, 4, 1, w);
    ASSERT_NULL(weir_pipeline_read_weights(pipeline, &err), WEIR_ERR_INVALID,
                "weights.w: expected the shape that was loaded, [2, 2], found [4, 1]");
    save_array("w.npy", WEIR_F64, 2, 2, (const double[]){0, 1, 1, 0});
    ASSERT_NULL(weir_pipeline_read_weights(NULL, &err), WEIR_ERR_INVALID, "the pipeline is NULL");
    weir_weights *swap = weir_pipeline_read_weights(pipeline, &err);
    ck_assert_msg(swap && swap->count == 2, "%s", err.message);
    ck_assert(weir_buffer_is_sealed(swap->bindings[0].arg.as.buffer));
    ASSERT_GIVES(weir_pipeline_op(pipeline, 1), x, y);

    WEIR_AUTO weir_graph *graph = weir_graph_freeze(rt, weir_pipeline_op(pipeline, 1), NULL, &err);
    weir_pipeline_free(pipeline);
    float found[2];
    ASSERT_RUNS(on_host(weir_op_bind(weir_op_replay(graph), swap->bindings, swap->count), x, sizeof x, found,
                        sizeof found));
    ck_assert(found[0] == 10 && found[1] == 1);
    weir_weights_free(swap);
}
END_TEST

START_TEST(weights_that_are_taken_can_leave_the_device_before_the_pipeline) {
    save_array("w.npy", WEIR_F32, 2, 2, w);
    size_t in_use = device_in_use();
    weir_pipeline *pipeline = load_text(ONE_LAYER);
    weir_weights *first = weir_pipeline_take_weights(pipeline, &err);
    ck_assert_msg(first && first->count == 1, "%s", err.message);
    ASSERT_NULL(weir_pipeline_take_weights(pipeline, &err), WEIR_ERR_INVALID, "taken already");
    ASSERT_NULL(weir_pipeline_take_weights(NULL, &err), WEIR_ERR_INVALID, "the pipeline is NULL");
    weir_device_op *op = weir_pipeline_op(pipeline, 1);
    ASSERT_GIVES(weir_op_bind(weir_ref(op), first->bindings, first->count), x, y);
    float found[2];
    ASSERT_REFUSED(on_host(op, x, sizeof x, found, sizeof found), WEIR_ERR_INVALID, "'w'");
    weir_weights_free(first);
    drain();
    ck_assert_uint_eq(device_in_use(), in_use);
    weir_pipeline_free(pipeline);
}
END_TEST

START_TEST(paths_hold_after_the_program_changes_directory) {
    save_array("w.npy", WEIR_F32, 2, 2, w);
    weir_pipeline_free(load_text(ONE_LAYER));
    int before = open(".", O_RDONLY);
    ck_assert(before >= 0 && chdir(in_folder("")) == 0);
    weir_pipeline *pipeline = weir_pipeline_load(ctx, "p.json", &err);
    ck_assert(fchdir(before) == 0 && close(before) == 0);
    weir_weights *again = weir_pipeline_read_weights(pipeline, &err);
    ck_assert_msg(again, "%s", err.message);
    weir_weights_free(again);
    weir_pipeline_free(pipeline);
}
END_TEST

void add_weight_tests(Suite *suite) {
    TCase *tests = add_folder_case(suite, "weights");
    tcase_add_test(tests, a_weight_converts_to_its_kernels_type);
    tcase_add_test(tests, a_weight_that_is_wanted_in_two_types_needs_two_names);
    tcase_add_test(tests, a_weight_of_the_wrong_shape_is_refused);
    tcase_add_test(tests, weights_are_read_again_and_bound_over_the_defaults);
    tcase_add_test(tests, weights_that_are_taken_can_leave_the_device_before_the_pipeline);
    tcase_add_test(tests, paths_hold_after_the_program_changes_directory);
}
