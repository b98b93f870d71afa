/* Each host allocation fails in turn. The fixture and the leak checker find what a failure leaves behind. */
#include "files.h"

#include <errno.h>
#include <jansson.h>

static const float x[] = {1, 10}, y[] = {121, 243};

/* It has a module, both kinds of nn step, a named dimension, a label, both formats of tensor file, and a
 * weight that is converted. */
static weir_pipeline *save_and_load(void) {
    struct {
        uint64_t length;
        char header[64];
        float data[2];
    } bias = {.length = sizeof bias.header, .data = {100, 200}};
    static const char header[] = "{\"b\":{\"dtype\":\"F32\",\"shape\":[2],\"data_offsets\":[0,8]}}";
    memset(bias.header, ' ', sizeof bias.header);
    memcpy(bias.header, header, sizeof header - 1);
    save_bytes("b.st", &bias, sizeof bias);
    save_array("w.npy", WEIR_F32, 2, 2, (const float[]){1, 2, 3, 4});
    return load_text(
        HEAD MODULE X_TO_Y
        "'weights': {'w': {'path': 'w.npy'}, 'b': {'path': 'b.st', 'tensor': 'b'}},"
        "'dimensions': {'side': {'max': 2}},"
        "'temps': {'t': {'dtype': 'f32', 'shape': ['side * side']}}, 'steps': ["
        "{'kernel': 'k.round_down', 'grid': [1], 'args': {'n': 4, 'x': 'w', 'y': 't'}},"
        "{'kernel': 'nn.linear', 'args': {'m': 'batch', 'n': 2, 'k': 2, 'x': 'x', 'w': 't',"
        "'bias': 'b', 'y': 'y'}},"
        "{'kernel': 'nn.conv', 'label': 'spare', 'args': {'batch': 'batch', 'height': 1, 'width': 1,"
        "'channels': 2, 'filters': 2, 'window': [1, 'side - 1'], 'x': 'y', 'weights': 't', 'y': 'x'}}]}");
}

static void sweep_load(bool (*fail_nth)(uint64_t nth)) {
    weir_pipeline_free(save_and_load());
    size_t in_use = device_in_use();
    bool past_the_last = false;
    for (uint64_t nth = 1; !past_the_last; nth++) {
        fail_nth(nth);
        weir_pipeline *pipeline = weir_pipeline_load(ctx, in_folder("p.json"), &err);
        past_the_last = fail_nth(0);
        ck_assert_msg(nth > 1 || !pipeline, "the first allocation did not fail");
        if (pipeline)
            ASSERT_GIVES(weir_pipeline_op(pipeline, 1), x, y);
        else
            ASSERT_ERROR(err, WEIR_ERR_NO_MEMORY, "p.json: ");
        ck_assert(pipeline || !past_the_last);
        weir_pipeline_free(pipeline);
        drain();
        ck_assert_uint_eq(device_in_use(), in_use);
    }
}

START_TEST(a_load_survives_each_allocation_failing) {
    if (on_gpu() && skip("each attempt would load modules, which is slow on a GPU")) return;
    sweep_load(weir_testing_fail_allocation);
}
END_TEST

static uint64_t json_allocations_left;

static bool fail_json_allocation(uint64_t nth) {
    bool was_pending = json_allocations_left != 0;
    json_allocations_left = nth;
    return was_pending;
}

static void *allocate_json(size_t bytes) {
    if (!json_allocations_left || --json_allocations_left) return malloc(bytes);
    errno = ENOMEM;
    return NULL;
}

START_TEST(a_load_survives_each_of_janssons_allocations_failing) {
    if (on_gpu() && skip("each attempt would load modules, which is slow on a GPU")) return;
    json_set_alloc_funcs(allocate_json, free);
    sweep_load(fail_json_allocation);
    json_set_alloc_funcs(malloc, free);
}
END_TEST

START_TEST(new_weights_and_their_op_survive_each_allocation_failing) {
    weir_pipeline *pipeline = save_and_load();
    weir_weights_free(weir_pipeline_take_weights(pipeline, &err));
    bool past_the_last = false;
    for (uint64_t nth = 1; !past_the_last; nth++) {
        weir_testing_fail_allocation(nth);
        weir_weights *weights = weir_pipeline_read_weights(pipeline, &err);
        weir_device_op *op = weights ? weir_pipeline_op(pipeline, 1) : NULL;
        past_the_last = weir_testing_fail_allocation(0);
        if (weights && weir_op_status(op, &err) == WEIR_OK) {
            ASSERT_GIVES(weir_op_bind(weir_ref(op), weights->bindings, weights->count), x, y);
        } else {
            ck_assert(!past_the_last);
            ASSERT_ERROR(err, WEIR_ERR_NO_MEMORY, "memory");
        }
        weir_unref(op);
        weir_weights_free(weights);
    }
    weir_pipeline_free(pipeline);
}
END_TEST

void add_sweep_tests(Suite *suite) {
    TCase *tests = add_folder_case(suite, "sweeps");
    tcase_add_test(tests, a_load_survives_each_allocation_failing);
    tcase_add_test(tests, a_load_survives_each_of_janssons_allocations_failing);
    tcase_add_test(tests, new_weights_and_their_op_survive_each_allocation_failing);
}
