#include "program.h"

#include <weir/tensor.h>

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

struct ending ended;
static child_streams captured;

pid_t start_weir(const char *words, const char *terminal) {
    captured = (child_streams){STDIN_FILENO, memory_file(""), memory_file(""), terminal};
    return start_child("weir", words, captured);
}

void await_weir(pid_t child) {
    ended.status = await_child(child, &ended.peak_kib);
    take_text(captured.out, ended.out, sizeof ended.out);
    take_text(captured.err, ended.err, sizeof ended.err);
}

void expect_weir(const char *words, int status, const char *text, const char *file, int line) {
    await_weir(start_weir(words, NULL));
    ck_assert_msg(ended_as(ended.status, ended.err, status, text),
                  "%s:%d: weir %s: expected %d and \"%s\", got %d and: %.1500s", file, line, words, status,
                  text, ended.status, ended.err);
}

void write_text(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    ck_assert_ptr_nonnull(file);
    for (; *text; text++) fputc(*text == '\'' ? '"' : *text, file);
    ck_assert_int_eq(fclose(file), 0);
}

const char *read_text(const char *path) {
    static char text[65536];
    int file = open(path, O_RDONLY);
    ck_assert_msg(file >= 0, "there is no %s", path);
    take_text(file, text, sizeof text);
    return text;
}

static FILE *begin_npy(const char *path, size_t rows, size_t columns) {
    char header[118];
    snprintf(header, sizeof header, "{'descr': '<f4', 'fortran_order': False, 'shape': (%zu, %zu), }", rows,
             columns);
    FILE *file = fopen(path, "w");
    ck_assert_ptr_nonnull(file);
    fprintf(file, "\x93NUMPY%c%c%c%c%-117s\n", 1, 0, 118, 0, header);
    return file;
}

void write_counting(const char *path, size_t rows, size_t columns, float first) {
    FILE *file = begin_npy(path, rows, columns);
    for (size_t i = 0; i < rows * columns; i++) fwrite(&(float){first + (float)i}, sizeof(float), 1, file);
    ck_assert_int_eq(fclose(file), 0);
}

void write_sparse(const char *path, size_t rows, size_t columns) {
    ck_assert_int_eq(fclose(begin_npy(path, rows, columns)), 0);
    ck_assert_int_eq(truncate(path, (off_t)(128 + rows * columns * sizeof(float))), 0);
}

void assert_counting(const char *path, size_t rows, size_t columns, float first, float step) {
    weir_tensor_file *file = weir_tensor_file_open(path, &err);
    const weir_tensor *tensor = weir_tensor_file_find(file, NULL, &err);
    ck_assert_msg(tensor, "%s", err.message);
    ck_assert_msg(tensor->type == WEIR_F32 && tensor->rank == 2 && tensor->shape[0] == rows &&
                      tensor->shape[1] == columns,
                  "%s is [%zu, %zu], not [%zu, %zu]", path, tensor->shape[0], tensor->shape[1], rows,
                  columns);
    float *values = calloc(tensor->count + 1, sizeof *values);
    ASSERT_OK(weir_tensor_read(file, tensor, 0, tensor->count, WEIR_F32, values, &err));
    for (size_t i = 0; i < tensor->count; i++)
        if (values[i] != first + (float)i * step) ck_abort_msg("%s[%zu] is %g", path, i, values[i]);
    free(values);
    weir_tensor_file_close(file);
}

const char *listing(void) {
    static char names[1024];
    struct dirent **entries;
    int count = scandir(".", &entries, NULL, alphasort);
    ck_assert_int_ge(count, 0);
    *names = '\0';
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        size_t length = strlen(names);
        if (name[strspn(name, ".")]) snprintf(names + length, sizeof names - length, "%s ", name);
        free(entries[i]);
    }
    free(entries);
    return names;
}

#define ROWS_OF_3 "{'dtype': 'f32', 'shape': ['batch', 3]}"

void write_sum_pipeline(void) {
    write_text("sum.json", "{'weir': 1, 'name': 'adder', 'batch': {'max': 4},"
                           " 'inputs': {'a': " ROWS_OF_3 ", 'b': " ROWS_OF_3 "},"
                           " 'outputs': {'sum': " ROWS_OF_3 ", 'echo': " ROWS_OF_3 "},"
                           " 'steps': [{'kernel': 'nn.add', 'label': 'adding',"
                           "            'args': {'n': 'batch * 3', 'a': 'a', 'b': 'b', 'y': 'sum'}},"
                           "           {'copy': {'to': 'echo', 'from': 'a'}}]}");
}

void write_copy_pipeline(size_t max_batch, const char *shape) {
    char batch[64] = "", text[512];
    if (max_batch) snprintf(batch, sizeof batch, "'batch': {'max': %zu},", max_batch);
    snprintf(
        text, sizeof text,
        "{'weir': 1, 'name': 'copy', %s 'inputs': {'x': {'dtype': 'f32', 'shape': %s}},"
        " 'outputs': {'y': {'dtype': 'f32', 'shape': %s}}, 'steps': [{'copy': {'to': 'y', 'from': 'x'}}]}",
        batch, shape, shape);
    write_text("p.json", text);
}
