#include "files.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

static char folder[PATH_MAX / 2];

const char *in_folder(const char *name) {
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

static void link_file(const char *source, const char *name) {
    char target[PATH_MAX];
    ck_assert_msg(realpath(data_path(source), target), "%s is missing", data_path(source));
    ck_assert_int_eq(symlink(target, in_folder(name)), 0);
}

static void make_folder(void) {
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/weir-pipeline-XXXXXX", parent ? parent : "/tmp");
    ck_assert_ptr_nonnull(mkdtemp(folder));
    link_file("pipeline_tests/steps.so", "steps.so");
    link_file("pipeline_tests/scale.ptx", "scale.ptx");
    link_file("pipeline_tests/pair.onnx", "pair.onnx");
    link_file("pipeline_tests/tile.onnx", "tile.onnx");
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position) {
    (void)status, (void)kind, (void)position;
    return remove(path);
}

static void remove_folder(void) {
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

TCase *add_folder_case(Suite *suite, const char *name) {
    TCase *tests = add_case(suite, name);
    tcase_add_checked_fixture(tests, make_folder, remove_folder);
    return tests;
}

void save_bytes(const char *name, const void *bytes, size_t count) {
    FILE *file = fopen(in_folder(name), "wb");
    ck_assert_ptr_nonnull(file);
    size_t written = fwrite(bytes, 1, count, file);
    ck_assert(fclose(file) == 0 && written == count);
}

void save_array(const char *name, weir_type type, size_t rows, size_t columns, const void *values) {
    weir_tensor tensor = {"", type, 1, {columns}, columns};
    if (rows) tensor = (weir_tensor){"", type, 2, {rows, columns}, rows * columns};
    weir_npy_writer *writer = weir_npy_begin(in_folder(name), &tensor, &err);
    ASSERT_OK(weir_npy_append(writer, values, tensor.count, &err));
    ASSERT_OK(weir_npy_commit(writer, &err));
}

weir_pipeline *try_text(const char *text) {
    char *json = strdup(text);
    for (char *quote = json; (quote = strchr(quote, '\''));) *quote = '"';
    save_bytes("p.json", json, strlen(json));
    free(json);
    return weir_pipeline_load(ctx, in_folder("p.json"), &err);
}

weir_pipeline *load_text(const char *text) {
    weir_pipeline *pipeline = try_text(text);
    ck_assert_msg(pipeline, "%s", err.message);
    return pipeline;
}

weir_pipeline *try_edit_of(const char *file, const char *before, const char *after) {
    const char *at = strstr(file, before);
    char *text = NULL;
    ck_assert_msg(at, "%s", before);
    ck_assert_int_gt(asprintf(&text, "%.*s%s%s", (int)(at - file), file, after, at + strlen(before)), 0);
    weir_pipeline *pipeline = try_text(text);
    free(text);
    return pipeline;
}

void assert_mistakes(const char *good, const mistake *mistakes, size_t count) {
    weir_pipeline_free(load_text(good));
    size_t wrong = 0;
    for (const mistake *each = mistakes; each < mistakes + count; each++) {
        weir_pipeline *pipeline = try_edit_of(good, each->before, each->after);
        char start[1024];
        snprintf(start, sizeof start, "p.json: %s", each->message);
        bool is_named = strstr(err.message, strncmp(each->message, "...", 3) ? start : each->message + 3);
        if (pipeline || err.status != WEIR_ERR_INVALID || !is_named) {
            fprintf(stderr, "expected %s\n   found %s: %s\n", each->message, weir_status_name(err.status),
                    err.message);
            wrong++;
        }
        weir_pipeline_free(pipeline);
        err = (weir_error){0};
    }
    ck_assert_uint_eq(wrong, 0);
}

weir_device_op *on_host(weir_device_op *op, const void *x, size_t x_bytes, void *y, size_t y_bytes) {
    return WEIR_BIND(op, weir_bind_host_const("x", x, x_bytes), weir_bind_host("y", y, y_bytes));
}

void assert_gives(weir_device_op *op, const void *x, size_t x_bytes, const void *y, size_t y_bytes) {
    WEIR_AUTO weir_graph *graph = weir_graph_freeze(rt, weir_ref(op), NULL, &err);
    ck_assert_msg(graph, "%s", err.message);
    weir_device_op *ways[] = {op, weir_op_replay(graph)};
    for (size_t i = 0; i < LENGTH(ways); i++) {
        unsigned char found[256];
        ck_assert_uint_le(y_bytes, sizeof found);
        memset(found, 0xAB, sizeof found);
        ASSERT_RUNS(on_host(ways[i], x, x_bytes, found, y_bytes));
        ck_assert_mem_eq(found, y, y_bytes);
    }
}
