/* Threads and forks. This program has core alone, and looks at the driver's table underneath it. */
#include "bindings/cpu/api/table.h"
#include "bindings/cuda/loader.h"
#include "test_kernels.h"

#include <weir/core.h>

#include <check.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGE = 4096 };

typedef struct job {
    weir_context *context;
    weir_module *module;
    weir_stream *stream;
    weir_buffer *buffer, *managed, *growable, *registered, *imported;
    weir_context *own, *borrowed;
    weir_stream *borrowed_stream;
    weir_event *start;
    uint32_t result;
    weir_error error;
    void (*stage)(struct job *);
    cu_context current_before, current_after;
} job;

static void create_the_other_kinds(job *self) {
    weir_error *error = &self->error;
    const weir_context_options *options = WEIR_CONTEXT_OPTIONS(.default_device = "cpu", .own = true);
    self->own = weir_context_new(options, error);
    self->borrowed = weir_context_borrow(weir_context_raw(self->own), weir_handle_unref, weir_ref(self->own),
                                         options, error);
    self->borrowed_stream = weir_stream_borrow(self->context, weir_stream_raw(self->stream), error);
    self->start = weir_stream_record_timed(self->borrowed_stream, error);
    self->managed = weir_buffer_new_managed(self->context, WEIR_U32, 1, error);
    self->growable = weir_buffer_new_growable(self->context, WEIR_U32, 1, error);
    void *page = aligned_alloc(PAGE, PAGE);
    self->registered = weir_buffer_register(self->context, WEIR_U32, page, 1, free, page, error);
    self->imported =
        weir_buffer_from_dlpack(self->context, weir_buffer_to_dlpack(self->buffer, NULL, 0, error), error);
}

/* Takes the result through each kind of memory. */
static void use_the_other_kinds(job *self) {
    weir_error *error = &self->error;
    weir_stream *stream = self->borrowed_stream;
    WEIR_AUTO weir_buffer *grown = weir_buffer_grow(self->growable, 1, error);
    weir_buffer_advise(self->managed, WEIR_ADVICE_PREFER_DEVICE, error);
    weir_stream_prefetch(stream, self->managed, WEIR_TO_DEVICE, error);
    weir_stream_copy(stream, self->managed, self->imported, error);
    weir_stream_copy(stream, grown, self->managed, error);
    weir_stream_copy(stream, self->registered, grown, error);
    WEIR_AUTO weir_event *end = weir_stream_record_timed(stream, error);
    weir_stream_sync(stream, error);
    weir_event_elapsed(self->start, end, &(double){0}, error);
    self->result = 0;
    weir_buffer_read(self->registered, &self->result, sizeof self->result, error);
}

static void create(job *self) {
    self->context = weir_context_new(WEIR_CONTEXT_OPTIONS(.default_device = "cpu"), &self->error);
    self->module = test_kernels_load(self->context, &self->error);
    self->stream = weir_stream_new(self->context, &self->error);
    self->buffer = weir_buffer_from_host(self->context, WEIR_U32, &(uint32_t){40}, 1, &self->error);
    create_the_other_kinds(self);
}

static void use(job *self) {
    test_kernels_add_on(self->stream, self->module, weir_launch_1d(1), 1, 2, self->buffer, &self->error);
    weir_stream_sync(self->stream, &self->error);
    use_the_other_kinds(self);
}

static void release(job *self) {
    void *others[] = {self->managed, self->growable, self->registered,      self->imported,
                      self->own,     self->borrowed, self->borrowed_stream, self->start};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) weir_handle_unref(others[i]);
    weir_unref(self->context);
    weir_unref(self->module);
    weir_unref(self->stream);
    weir_unref(self->buffer);
}

static const weir__driver *driver_in_use(void) {
    const char *device = getenv("WEIR_DEVICE");
    char why[320];
    return device && strncmp(device, "cuda", 4) == 0 ? weir__cuda_driver(why, sizeof why)
                                                     : weir__cpu_driver();
}

static void *run_stage(void *data) {
    job *self = data;
    if (self->current_before) driver_in_use()->CtxSetCurrent(self->current_before);
    self->stage(self);
    driver_in_use()->CtxGetCurrent(&self->current_after);
    return NULL;
}

static void run_on_three_threads(cu_context current) {
    job work = {.current_before = current};
    void (*const stages[])(job *) = {create, use, release};
    for (int i = 0; i < 3; i++) {
        pthread_t thread;
        work.stage = stages[i];
        ck_assert_int_eq(pthread_create(&thread, NULL, run_stage, &work), 0);
        pthread_join(thread, NULL);
        ck_assert_msg(!work.error.status, "%s", work.error.message);
        ck_assert_ptr_eq(work.current_after, current);
    }
    ck_assert_uint_eq(work.result, 42);
}

START_TEST(create_use_and_release_on_three_fresh_threads) {
    const weir__driver *driver = driver_in_use();
    ck_assert_ptr_nonnull(driver);
    /* Another device's context where there surely is one; a GPU's own at least must stay current. */
    cu_device device = driver->is_cpu ? 1 : 0;
    cu_context programs_own;
    ck_assert_int_eq(driver->DevicePrimaryCtxRetain(&programs_own, device), 0);
    run_on_three_threads(NULL);
    run_on_three_threads(programs_own);
    driver->DevicePrimaryCtxRelease(device);
}
END_TEST

static bool holds_in_a_child(bool (*check)(job *), job *inherited) {
    pid_t child = fork();
    if (child == 0) _exit(!check(inherited));
    int status = -1;
    return waitpid(child, &status, 0) == child && status == 0;
}

static bool works(job *self) {
    create(self);
    use(self);
    return !self->error.status && self->result == 42;
}

static bool explains_the_fork(const weir_error *error) {
    return error->status == WEIR_ERR_UNSUPPORTED && strstr(error->message, "fork before the first call");
}

static bool each_call_is_refused(job *inherited) {
    weir_context *context = inherited->context;
    weir_error errors[13] = {0}, *error = errors;
    weir_cuda_device_count(error++);
    weir_device_describe("cpu", &(weir_device_info){.size = sizeof(weir_device_info)}, error++);
    weir_context_borrow(weir_context_raw(context), NULL, NULL, NULL, error++);
    weir_stream_borrow(context, NULL, error++);
    weir_event_borrow(context, weir_event_raw(inherited->start), error++);
    weir_event_elapsed(inherited->start, inherited->start, &(double){0}, error++);
    weir_buffer_new_managed(context, WEIR_U32, 1, error++);
    weir_buffer_advise(inherited->managed, WEIR_ADVICE_NONE, error++);
    weir_buffer_new_growable(context, WEIR_U32, 1, error++);
    weir_buffer_grow(inherited->growable, 1, error++);
    weir_buffer_register(context, WEIR_U32, &inherited->result, 1, NULL, NULL, error++);
    weir_buffer_borrow(context, WEIR_U32, weir_buffer_raw(inherited->buffer), 1, NULL, NULL, error++);
    weir_buffer_to_dlpack(inherited->buffer, NULL, 0, error++);
    while (error > errors)
        if (!explains_the_fork(--error)) return false;
    return true;
}

static bool is_refused(job *inherited) {
    if (!each_call_is_refused(inherited)) return false;
    job fresh = {0};
    create(&fresh);
    use(inherited);
    release(inherited);
    return explains_the_fork(&fresh.error) && explains_the_fork(&inherited->error);
}

START_TEST(a_fork_works_before_the_first_call_and_is_explained_after_it) {
    job work = {0};
    ck_assert(holds_in_a_child(works, &work));
    ck_assert_msg(works(&work), "%s", work.error.message);
    ck_assert(holds_in_a_child(is_refused, &work));
    use(&work);
    ck_assert_uint_eq(work.result, 44);
    release(&work);
}
END_TEST

int main(void) {
    TCase *tests = tcase_create("process");
    tcase_set_timeout(tests, 120);
    tcase_add_test(tests, create_use_and_release_on_three_fresh_threads);
    tcase_add_test(tests, a_fork_works_before_the_first_call_and_is_explained_after_it);
    Suite *suite = suite_create("core process");
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_set_fork_status(runner, CK_FORK);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
