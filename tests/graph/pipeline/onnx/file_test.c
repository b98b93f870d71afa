/* Files: how they store weights, and what can be wrong with them. */
#include "builder.h"
#include "suite.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static const float x[] = {1, 2, 3}, weights[] = {10, 20, 30}, y[] = {11, 22, 33};

/* y = x + weights */
static void add_sum(void) {
    add_input("x", FLOAT, LIST(3));
    end_with(NODE("Add", "x", add_weight(FLOAT, LIST(3), weights, sizeof weights)), FLOAT);
}

static void assert_adds(weir_pipeline *pipeline) {
    ck_assert_msg(pipeline, "%s", err.message);
    ASSERT_GIVES(weir_pipeline_op(pipeline, 1), x, y);
    weir_pipeline_free(pipeline);
}

static weir_pipeline *load_file(const char *name) {
    return weir_pipeline_load(ctx, in_folder(name), &err);
}

static void make_link(const char *target, const char *name) {
    ck_assert_int_eq(symlink(target, in_folder(name)), 0);
}

static void move(const char *from, const char *to) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", in_folder(from));
    ck_assert_int_eq(rename(path, in_folder(to)), 0);
}

START_TEST(weights_may_be_raw_or_a_list_or_also_inputs) {
    add_sum();
    assert_adds(try_model(0));
    WeirOnnx__Tensor *tensor = model.graph->weights[0];
    tensor->has_raw = false;
    tensor->floats = (float *)weights;
    tensor->n_floats = LENGTH(weights);
    add_input(tensor->name, FLOAT, LIST(3));
    assert_adds(try_model(0));
}
END_TEST

START_TEST(external_weights_may_lie_at_any_offset_in_a_subfolder) {
    char bytes[1 + sizeof weights] = "";
    memcpy(bytes + 1, weights, sizeof weights);
    ck_assert_int_eq(mkdir(in_folder("data..dir"), 0700), 0);
    save_bytes("data..dir/w", bytes, sizeof bytes);
    add_sum();
    make_external("./data..dir/w", "1");
    assert_adds(try_model(0));
}
END_TEST

START_TEST(both_files_may_be_links_into_a_download_cache) {
    add_sum();
    make_external("m.data", "0");
    save_model();
    ck_assert(mkdir(in_folder("blobs"), 0700) == 0 && mkdir(in_folder("snapshot"), 0700) == 0);
    move("m.onnx", "blobs/1");
    save_bytes("blobs/2", weights, sizeof weights);
    make_link("../blobs/1", "snapshot/M.ONNX");
    make_link("../blobs/2", "snapshot/m.data");
    assert_adds(load_file("snapshot/M.ONNX"));
}
END_TEST

static const char lfs_pointer[] =
    "version https://git-lfs.github.com/spec/v1\noid sha256:12\nsize 90387606\n";

START_TEST(external_data_that_cannot_be_used_is_named) {
    static const struct {
        const char *location, *offset, *message;
    } cases[] = {
        {"gone", "0", "the weight 'w_0' is in 'gone': that file is missing"},
        {"w", "4", "that file is cut short: it has 12 bytes, and the weight is 12 from 4"},
        {"w", "18446744073709551615", "that file is cut short"},
        {"w", "-1", "expected a number for its offset"},
        {"pointer", "0", "it is a Git LFS pointer"},
        {"pipe", "0", "it is not a regular file"},
        {"../w", "0", "that path leaves the model's folder"},
        {"inner/../../w", "0", "that path leaves the model's folder"},
        {"/w", "0", "that path leaves the model's folder"},
        {"outside", "0", "that is a link that leaves the model's folder"},
    };
    ck_assert(mkdir(in_folder("inner"), 0700) == 0 && mkfifo(in_folder("inner/pipe"), 0600) == 0);
    save_bytes("w", weights, sizeof weights);
    save_bytes("inner/w", weights, sizeof weights);
    save_bytes("inner/pointer", lfs_pointer, strlen(lfs_pointer));
    make_link("../w", "inner/outside");
    add_sum();
    for (size_t i = 0; i < LENGTH(cases); i++) {
        make_external(cases[i].location, cases[i].offset);
        save_model();
        move("m.onnx", "inner/m.onnx");
        ASSERT_NULL(load_file("inner/m.onnx"), WEIR_ERR_INVALID, cases[i].message);
    }
}
END_TEST

START_TEST(a_file_that_is_no_model_is_named) {
    ASSERT_NULL(load_file("m.onnx"), WEIR_ERR_INVALID, "m.onnx: cannot read it: No such file");
    save_bytes("m.onnx", "", 0);
    ASSERT_NULL(load_file("m.onnx"), WEIR_ERR_INVALID, "m.onnx: it is empty");
    save_bytes("m.onnx", lfs_pointer, strlen(lfs_pointer));
    ASSERT_NULL(load_file("m.onnx"), WEIR_ERR_INVALID, "m.onnx: it is a Git LFS pointer");
    save_bytes("m.bin", "\x08\x07\x12", 3);
    ASSERT_NULL(load_file("m.bin"), WEIR_ERR_INVALID,
                "m.bin: expected JSON; an ONNX file's name must end in .onnx");
    save_bytes("m.onnx", "<!DOCTYPE html>", 15);
    ASSERT_NULL(load_file("m.onnx"), WEIR_ERR_INVALID, "damaged, cut short or not an ONNX file");
}
END_TEST

START_TEST(a_file_that_is_cut_anywhere_is_refused) {
    add_sum();
    save_model();
    for (off_t bytes = (off_t)weir_onnx__model__get_packed_size(&model) - 1; bytes > 0; bytes--) {
        ck_assert_int_eq(truncate(in_folder("m.onnx"), bytes), 0);
        ASSERT_NULL(load_file("m.onnx"), WEIR_ERR_INVALID, "cut short");
    }
}
END_TEST

START_TEST(a_weight_must_have_the_bytes_of_its_shape) {
    add_sum();
    WeirOnnx__Tensor *tensor = model.graph->weights[0];
    tensor->sizes[0] = 4;
    ASSERT_NULL(try_model(0), WEIR_ERR_INVALID, "the weight 'w_0' has 12 bytes, but its shape needs 16");
    tensor->n_sizes = 2;
    tensor->sizes[1] = (int64_t)1 << 62;
    ASSERT_NULL(try_model(0), WEIR_ERR_LIMIT, "the sizes of the weight 'w_0' are negative or overflow");
}
END_TEST

/* Puts a field's tag and length before the bytes from `start` to `end`, and returns their new start. */
static uint8_t *wrap(uint8_t *start, const uint8_t *end, uint8_t field) {
    size_t length = (size_t)(end - start);
    const uint8_t head[] = {(uint8_t)(field << 3 | 2), (uint8_t)(length | 0x80),
                            (uint8_t)(length >> 7 | 0x80), (uint8_t)(length >> 14)};
    return memcpy(start - sizeof head, head, sizeof head);
}

START_TEST(subgraphs_of_any_depth_are_not_entered) {
    enum { DEPTH = 50000, NODES = 1, ATTRIBUTES = 5, SUBGRAPH = 6, GRAPH = 7 };
    static uint8_t bytes[DEPTH * 12 + 4];
    uint8_t *end = bytes + sizeof bytes, *start = end;
    for (int i = 0; i < DEPTH; i++)
        start = wrap(wrap(wrap(start, end, SUBGRAPH), end, ATTRIBUTES), end, NODES);
    save_bytes("m.onnx", wrap(start, end, GRAPH), sizeof bytes);
    ASSERT_NULL(load_file("m.onnx"), WEIR_ERR_INVALID, "it names no opset");
}
END_TEST

void add_file_tests(Suite *suite) {
    TCase *tests = add_model_case(suite, "files");
    tcase_add_test(tests, weights_may_be_raw_or_a_list_or_also_inputs);
    tcase_add_test(tests, external_weights_may_lie_at_any_offset_in_a_subfolder);
    tcase_add_test(tests, both_files_may_be_links_into_a_download_cache);
    tcase_add_test(tests, external_data_that_cannot_be_used_is_named);
    tcase_add_test(tests, a_file_that_is_no_model_is_named);
    tcase_add_test(tests, a_file_that_is_cut_anywhere_is_refused);
    tcase_add_test(tests, a_weight_must_have_the_bytes_of_its_shape);
    tcase_add_test(tests, subgraphs_of_any_depth_are_not_entered);
}
