/* The pipelines that the tests serve. */
#include "client.h"

#include <weir/tensor.h>

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define TENSOR(name, type, shape) "'" name "': {'dtype': '" type "', 'shape': " shape "}"
#define COPY(to, from) "{'copy': {'to': '" to "', 'from': '" from "'}}"
#define X_TO_Y(shape) \
    "'inputs': {" TENSOR("x", "f32", shape) "}, 'outputs': {" TENSOR("y", "f32", shape) "}, "
#define ADD_OFFSET                                                              \
    "'weights': {'w': {'path': 'offset.npy'}}, 'steps': [{'kernel': 'nn.add', " \
    "'args': {'n': 2, 'a': 'x', 'b': 'w', 'y': 'y'}}]"

/* clang-format off */
#define SLOW(shape, output_shape) \
    "'name': 'slow', 'modules': {'k': {'path': 'slow.so'}}, 'weights': {'w': {'path': 'offset.npy'}}, " \
    "'inputs': {" TENSOR("ms", "u32", shape) "}, 'outputs': {" TENSOR("y", "u32", output_shape) "}, " \
    "'steps': [{'kernel': 'k.dawdle', 'grid': [1], 'block': [1], 'args': {'ms': 'ms', 'w': 'w', 'y': 'y'}}]"

static const struct {
    const char *file, *members;
} models[] = {
    {"echo", "'name': 'echo', 'batch': {'max': 8}, " X_TO_Y("['batch', 2]") "'steps': [" COPY("y", "x") "]"},
    {"wide", "'name': 'wide', 'batch': {'max': 2}, " X_TO_Y("['batch', 262144]") "'steps': [" COPY("y", "x") "]"},
    {"fixed", "'name': 'fixed', " X_TO_Y("[2]") ADD_OFFSET},
    {"columns", "'name': 'by columns', 'batch': {'max': 9}, " X_TO_Y("[2, 'batch']") "'steps': [" COPY("y", "x") "]"},
    {"ragged", "'name': 'ragged', 'batch': {'max': 3}, 'inputs': {" TENSOR("x", "f32", "[2, 'batch']") "}, "
               "'outputs': {" TENSOR("y", "f32", "[2]") "}, " ADD_OFFSET},
    {"types", "'name': 'types', 'inputs': {"
              TENSOR("a", "bool", "[2]") "," TENSOR("b", "i8", "[2]") "," TENSOR("c", "f16", "[4]") ","
              TENSOR("d", "i64", "[]") "}, 'outputs': {"
              TENSOR("A", "bool", "[2]") "," TENSOR("B", "i8", "[2]") "," TENSOR("C", "f16", "[4]") ","
              TENSOR("D", "i64", "[]") "}, "
              "'steps': [" COPY("A", "a") "," COPY("B", "b") "," COPY("C", "c") "," COPY("D", "d") "]"},
    {"large", "'name': 'large', 'inputs': {" TENSOR("u", "u64", "[2]") "," TENSOR("i", "i64", "[1]") "}, "
              "'outputs': {" TENSOR("U", "u64", "[2]") "," TENSOR("I", "i64", "[1]") "}, "
              "'steps': [" COPY("U", "u") "," COPY("I", "i") "]"},
    {"sequence", "'name': 'sequence', 'batch': {'max': 2}, 'dimensions': {'tokens': {'max': 9}}, "
                 X_TO_Y("['batch', 'tokens']") "'steps': [" COPY("y", "x") "]"},
    {"pairs", "'name': 'pairs', 'batch': {'max': 2}, " X_TO_Y("['batch * 2']") "'steps': [" COPY("y", "x") "]"},
    {"slow", "'batch': {'max': 1}, " SLOW("['batch', 1]", "['batch', 1]")},
    {"slow_without_rows", "'batch': {'max': 2}, " SLOW("[1, 'batch']", "[1, 1]")},
};
/* clang-format on */

void write_offset(const char *folder, float value, size_t count) {
    char path[128];
    snprintf(path, sizeof path, "%s/offset.npy", folder);
    weir_tensor tensor = {.type = WEIR_F32, .rank = 1, .shape = {count}, .count = count};
    weir_npy_writer *writer = weir_npy_begin(path, &tensor, &err);
    float *values = malloc(count * sizeof *values);
    for (size_t i = 0; i < count; i++) values[i] = value;
    ASSERT_OK(weir_npy_append(writer, values, count, &err));
    free(values);
    ASSERT_OK(weir_npy_commit(writer, &err));
}

static void write_pipeline(const char *path, const char *members) {
    FILE *file = fopen(path, "w");
    if (!file) ck_abort_msg("cannot write %s", path);
    fputs("{\"weir\": 1, ", file);
    for (const char *at = members; *at; at++) fputc(*at == '\'' ? '"' : *at, file);
    fputs("}", file);
    fclose(file);
}

/* A model whose name is all that matters. */
static void write_named(const char *folder, size_t index, const char *name) {
    char path[128], members[512];
    snprintf(path, sizeof path, "%s/name%zu.json", folder, index);
    snprintf(members, sizeof members, "'name': '%s', " X_TO_Y("[2]") "'steps': [" COPY("y", "x") "]", name);
    write_pipeline(path, members);
}

void write_models(const char *folder) {
    static const char *const names[] = {"a",    "a/",      "a/infer",     "a/versions",
                                        "a/b/", "a/ready", "a/versions/1"};
    for (size_t i = 0; i < LENGTH(names); i++) write_named(folder, i, names[i]);
    char path[128];
    for (size_t i = 0; i < LENGTH(models); i++) {
        snprintf(path, sizeof path, "%s/%s.json", folder, models[i].file);
        write_pipeline(path, models[i].members);
    }
    snprintf(path, sizeof path, "%s/fifo.json", folder);
    ck_assert_int_eq(mkfifo(path, 0600), 0);
    snprintf(path, sizeof path, "%s/slow.so", folder);
    ck_assert_int_eq(symlink(data_path("serve_tests/slow.so"), path), 0);
    write_offset(folder, 100, 2);
}
