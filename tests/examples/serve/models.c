/* The pipelines that the tests serve. */
#include "client.h"

#include <weir/tensor.h>

#include <stdio.h>
#include <unistd.h>

#define TENSOR(name, type, shape) "'" name "': {'dtype': '" type "', 'shape': " shape "}"
#define COPY(to, from) "{'copy': {'to': '" to "', 'from': '" from "'}}"
#define X_TO_Y(shape) \
    "'inputs': {" TENSOR("x", "f32", shape) "}, 'outputs': {" TENSOR("y", "f32", shape) "}, "
#define ADD_OFFSET                                                              \
    "'weights': {'w': {'path': 'offset.npy'}}, 'steps': [{'kernel': 'nn.add', " \
    "'args': {'n': 2, 'a': 'x', 'b': 'w', 'y': 'y'}}]"

/* clang-format off */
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
    {"slow", "'name': 'slow', 'batch': {'max': 1}, 'modules': {'k': {'path': 'slow.so'}}, "
             "'inputs': {" TENSOR("ms", "u32", "['batch', 1]") "}, 'outputs': {" TENSOR("y", "u32", "['batch', 1]") "}, "
             "'steps': [{'kernel': 'k.dawdle', 'grid': [1], 'block': [1], 'args': {'ms': 'ms', 'y': 'y'}}]"},
};
/* clang-format on */

void write_offset(const char *folder, float value, size_t count) {
    char path[128];
    snprintf(path, sizeof path, "%s/offset.npy", folder);
    weir_tensor tensor = {.type = WEIR_F32, .rank = 1, .shape = {count}, .count = count};
    weir_npy_writer *writer = weir_npy_begin(path, &tensor, &err);
    for (size_t i = 0; i < count; i++) ASSERT_OK(weir_npy_append(writer, &value, 1, &err));
    ASSERT_OK(weir_npy_commit(writer, &err));
}

void write_models(const char *folder) {
    char path[128];
    for (size_t i = 0; i < LENGTH(models); i++) {
        snprintf(path, sizeof path, "%s/%s.json", folder, models[i].file);
        FILE *file = fopen(path, "w");
        if (!file) ck_abort_msg("cannot write %s", path);
        fputs("{\"weir\": 1, ", file);
        for (const char *at = models[i].members; *at; at++) fputc(*at == '\'' ? '"' : *at, file);
        fputs("}", file);
        fclose(file);
    }
    snprintf(path, sizeof path, "%s/slow.so", folder);
    ck_assert_int_eq(symlink(data_path("serve_tests/slow.so"), path), 0);
    write_offset(folder, 100, 2);
}
