#include "program.h"

#include <weir/tensor.h>

#include <fcntl.h>
#include <unistd.h>

run start_decode(const char *words, const char *input) {
    int out[2];
    ck_assert_int_eq(pipe2(out, O_CLOEXEC), 0);
    child_streams streams = {.in = memory_file(input), .out = out[1], .err = memory_file("")};
    pid_t child = start_child("decode", words, streams);
    close(streams.in);
    close(streams.out);
    return (run){.child = child, .out = fdopen(out[0], "r"), .errors = streams.err};
}

void await_decode(run *which) {
    for (char line[64], *end; fgets(line, sizeof line, which->out);) {
        unsigned long sequence = 0, token = strtoul(line, &end, 10);
        if (*end == ' ') {
            sequence = token;
            token = strtoul(end, &end, 10);
        }
        if (end == line || *end != '\n' || sequence >= MAX_SEQUENCES) ck_abort_msg("stdout has: %s", line);
        size_t index = which->counts[sequence]++;
        if (index < MAX_TOKENS) which->tokens[sequence][index] = (unsigned)token;
    }
    which->status = await_child(which->child, NULL);
    take_text(which->errors, which->err, sizeof which->err);
    fclose(which->out);
}

void assert_exits(run *which, int status, const char *text, const char *file, int line) {
    await_decode(which);
    ck_assert_msg(ended_as(which->status, which->err, status, text),
                  "%s:%d: expected %d and \"%s\", got %d and: %.1500s", file, line, status, text,
                  which->status, which->err);
}

float *read_logits(const char *path, size_t rows, size_t columns) {
    weir_tensor_file *file = weir_tensor_file_open(path, &err);
    const weir_tensor *tensor = weir_tensor_file_find(file, NULL, &err);
    ck_assert_msg(tensor, "%s", err.message);
    ck_assert_msg(tensor->type == WEIR_F32 && tensor->rank == 2 && tensor->shape[0] == rows &&
                      tensor->shape[1] == columns,
                  "%s is [%zu, %zu], not [%zu, %zu]", path, tensor->shape[0], tensor->shape[1], rows,
                  columns);
    float *values = calloc(tensor->count, sizeof *values);
    ASSERT_OK(weir_tensor_read(file, tensor, 0, tensor->count, WEIR_F32, values, &err));
    weir_tensor_file_close(file);
    return values;
}

int main(void) {
    Suite *suite = suite_create("decoding");
    add_logit_tests(suite);
    add_loop_tests(suite);
    return run_suite(suite, true);
}
