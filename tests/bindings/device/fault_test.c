/* What prints, and what faults the device. Each test has a process of its own. */
#include "suite.h"

#include <stdio.h>
#include <unistd.h>

enum { ASSERT = 710, ILLEGAL_INSTRUCTION = 715, MISALIGNED_ADDRESS = 716 };

typedef struct {
    FILE *stream, *file;
    int original;
} capture;

static capture begin_capture(FILE *stream) {
    fflush(stream);
    capture c = {stream, tmpfile(), dup(fileno(stream))};
    ck_assert(c.file && c.original >= 0);
    ck_assert_int_ge(dup2(fileno(c.file), fileno(stream)), 0);
    return c;
}

static const char *end_capture(capture c) {
    static char text[1024];
    fflush(c.stream);
    dup2(c.original, fileno(c.stream));
    close(c.original);
    ssize_t length = pread(fileno(c.file), text, sizeof text - 1, 0);
    fclose(c.file);
    ck_assert_int_ge(length, 0);
    text[length] = '\0';
    return text;
}

static void assert_faults(weir_device_op *op, int driver_code) {
    weir_sync(rt, op, &err);
    ck_assert_msg(err.driver_code == driver_code, "code %d: %s", (int)err.driver_code, err.message);
    ASSERT_ERROR(err, WEIR_ERR_FAULT, "has faulted");
}

START_TEST(printed_text_is_out_after_a_stream_sync) {
    WEIR_AUTO weir_module *module = load_kernels();
    WEIR_AUTO weir_stream *stream = weir_stream_new(ctx, &err);
    capture output = begin_capture(stdout);
    device_kernels_greet_on(stream, module, ONE_THREAD, -7, 1.25f, &err);
    weir_status status = weir_stream_sync(stream, &err);
    const char *text = end_capture(output);
    ASSERT_OK(status);
    ck_assert_str_eq(text, "-7 1.25 text c 10000000000\n100%\n");
}
END_TEST

START_TEST(printed_text_is_out_by_the_callback) {
    bool frozen = _i;
    WEIR_AUTO weir_module *module = load_kernels();
    weir_device_op *op = device_kernels_greet(module, ONE_THREAD, 3, 0.5f);
    WEIR_AUTO weir_graph *graph = frozen ? weir_graph_freeze(rt, op, NULL, &err) : NULL;
    capture output = begin_capture(stdout);
    weir_status status = weir_sync(rt, frozen ? weir_op_replay(graph) : op, &err);
    const char *text = end_capture(output);
    ASSERT_OK(status);
    ck_assert_str_eq(text, "3 0.50 text c 10000000000\n100%\n");
}
END_TEST

START_TEST(a_failed_assertion_names_its_thread_and_faults) {
    WEIR_AUTO weir_module *module = load_kernels();
    WEIR_AUTO weir_stream *stream = weir_stream_new(ctx, &err);
    ASSERT_RUNS(device_kernels_insist(module, BLOCKS(2, 32), 64));
    capture output = begin_capture(stderr);
    device_kernels_insist_on(stream, module, BLOCKS(2, 32), 37, &err);
    weir_stream_sync(stream, &err);
    const char *text = end_capture(output);
    ck_assert_int_eq(err.driver_code, ASSERT);
    ASSERT_ERROR(err, WEIR_ERR_FAULT, "has faulted");
    const char *parts[] = {"fault_kernels.c:", "insist", "[1,0,0]", "[5,0,0]", "weir_index_1d() != culprit"};
    for (size_t i = 0; i < LENGTH(parts); i++)
        ck_assert_msg(strstr(text, parts[i]), "no '%s' in '%s'", parts[i], text);
}
END_TEST

START_TEST(a_block_sum_needs_whole_warps) {
    WEIR_AUTO weir_module *module = load_kernels();
    WEIR_AUTO weir_buffer *sum = new_u32(1, 0);
    ASSERT_RUNS(device_kernels_sum_block(module, BLOCKS(1, 96), sum));
    ASSERT_ALL(sum, 96);
    capture output = begin_capture(stderr);
    ASSERT_FAILS(device_kernels_sum_block(module, BLOCKS(1, 100), sum), WEIR_ERR_FAULT, "has faulted");
    const char *text = end_capture(output);
    ck_assert_msg(on_gpu() || strstr(text, "block_is_whole_warps"), "no cause in '%s'", text);
}
END_TEST

START_TEST(a_misaligned_vector_is_a_fault) {
    WEIR_AUTO weir_module *module = load_kernels();
    WEIR_AUTO weir_buffer *x = new_u32(8, 0);
    ASSERT_RUNS(device_kernels_load_at(module, ONE_THREAD, 4, x));
    assert_faults(device_kernels_load_at(module, ONE_THREAD, 1, x), MISALIGNED_ADDRESS);
}
END_TEST

START_TEST(a_warp_operation_that_cannot_complete_is_a_fault) {
    WEIR_AUTO weir_module *module = load_kernels();
    ASSERT_RUNS(device_kernels_diverge(module, BLOCKS(2, 32), _i));
    assert_faults(device_kernels_diverge(module, BLOCKS(2, 96), _i), ILLEGAL_INSTRUCTION);
}
END_TEST

int main(void) {
    Suite *suite = suite_create("device faults");
    TCase *tests = add_case(suite, "faults");
    tcase_add_test(tests, printed_text_is_out_after_a_stream_sync);
    tcase_add_loop_test(tests, printed_text_is_out_by_the_callback, 0, 2);
    tcase_add_test(tests, a_failed_assertion_names_its_thread_and_faults);
    tcase_add_test(tests, a_block_sum_needs_whole_warps);
    tcase_add_test(tests, a_misaligned_vector_is_a_fault);
    if (on_gpu())
        puts("skipped a_warp_operation_that_cannot_complete_is_a_fault: a GPU may hang");
    else
        tcase_add_loop_test(tests, a_warp_operation_that_cannot_complete_is_a_fault, 0, DIVERGENCES);
    fflush(stdout);
    return run_suite(suite, true);
}
