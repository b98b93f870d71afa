/* Which calls conflict with a capture, on either provider. */
#include "fixture.h"

#include <pthread.h>

enum {
    GLOBAL = CU__STREAM_CAPTURE_MODE_GLOBAL,
    LOCAL = CU__STREAM_CAPTURE_MODE_THREAD_LOCAL,
    RELAXED = CU__STREAM_CAPTURE_MODE_RELAXED
};

static const struct {
    unsigned capture_mode, thread_mode;
    bool same_thread, refused;
} cases[] = {
    {GLOBAL, GLOBAL, false, true},  {GLOBAL, LOCAL, false, false},   {GLOBAL, RELAXED, false, false},
    {LOCAL, GLOBAL, false, false},  {RELAXED, GLOBAL, false, false}, {GLOBAL, GLOBAL, true, true},
    {LOCAL, GLOBAL, true, true},    {LOCAL, LOCAL, true, true},      {GLOBAL, RELAXED, true, false},
    {RELAXED, GLOBAL, true, false},
};

typedef struct {
    unsigned mode;
    cu_address memory;
    cu_result result;
} allocation;

static void *allocate_in_mode(void *data) {
    allocation *self = data;
    unsigned mode = self->mode;
    cu->CtxSetCurrent(context);
    cu->ThreadExchangeStreamCaptureMode(&mode);
    self->result = cu->MemAlloc(&self->memory, WORD);
    cu->ThreadExchangeStreamCaptureMode(&mode);
    return NULL;
}

static cu_result end_capture(cu_stream captured) {
    cu_graph graph;
    cu_result result = cu->StreamEndCapture(captured, &graph);
    if (!result) OK(cu->GraphDestroy(graph));
    return result;
}

START_TEST(the_modes_decide_whether_an_allocation_is_refused) {
    allocation attempt = {.mode = cases[_i].thread_mode};
    OK(cu->StreamBeginCapture(stream, cases[_i].capture_mode));
    if (cases[_i].same_thread) {
        allocate_in_mode(&attempt);
    } else {
        pthread_t thread;
        ck_assert_int_eq(pthread_create(&thread, NULL, allocate_in_mode, &attempt), 0);
        pthread_join(thread, NULL);
    }
    cu_result ended = end_capture(stream);
    if (!attempt.result) OK(cu->MemFree(attempt.memory));
    ck_assert_uint_eq(attempt.result, cases[_i].refused ? CU__ERROR_STREAM_CAPTURE_UNSUPPORTED : CU__SUCCESS);
    ck_assert_uint_eq(ended, cases[_i].refused ? CU__ERROR_STREAM_CAPTURE_INVALIDATED : CU__SUCCESS);
}
END_TEST

START_TEST(the_legacy_stream_conflicts_only_with_the_capture_of_a_blocking_stream) {
    bool blocking = _i;
    cu_address memory = device_words(1);
    cu_stream captured;
    OK(cu->StreamCreateWithPriority(&captured, blocking ? 0 : CU__STREAM_NON_BLOCKING, 0));
    OK(cu->StreamBeginCapture(captured, RELAXED));
    cu_result result = cu->MemsetD32Async(memory, 1, 1, NULL);
    cu_result ended = end_capture(captured);
    OK(cu->StreamDestroy(captured));
    OK(cu->StreamSynchronize(NULL));
    ck_assert_uint_eq(result, blocking ? CU__ERROR_STREAM_CAPTURE_IMPLICIT : CU__SUCCESS);
    ck_assert_uint_eq(ended, blocking ? CU__ERROR_STREAM_CAPTURE_INVALIDATED : CU__SUCCESS);
}
END_TEST

void add_capture_tests(Suite *suite) {
    TCase *tests = add_case(suite, "captures");
    tcase_add_loop_test(tests, the_modes_decide_whether_an_allocation_is_refused, 0,
                        sizeof cases / sizeof *cases);
    tcase_add_loop_test(tests, the_legacy_stream_conflicts_only_with_the_capture_of_a_blocking_stream, 0, 2);
}
