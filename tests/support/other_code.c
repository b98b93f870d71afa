#include "other_code.h"

#include "bindings/cpu/api/table.h"
#include "bindings/cuda/loader.h"
#include "support.h"

#include <stdlib.h>
#include <string.h>

enum { WRITTEN = 0xcafe };

struct other_capture {
    const weir__driver *driver;
    uv_thread_t thread;
    uv_sem_t begun, may_end;
    const char *failed_call; /* the first */
    cu_result result;
    uint32_t seen;
};

const weir__driver *raw_driver(void) {
    if (!on_gpu()) return weir__cpu_driver();
    char why[320];
    const weir__driver *driver = weir__cuda_driver(why, sizeof why);
    ck_assert_msg(driver, "%s", why);
    return driver;
}

static cu_device chosen_device(void) {
    const char *name = getenv("WEIR_DEVICE");
    const char *colon = name ? strchr(name, ':') : NULL;
    return colon ? (cu_device)strtol(colon + 1, NULL, 10) : 0;
}

/* Check's assertions are for the test's own thread, so this one notes its first failure. */
static bool succeeded(other_capture *self, const char *call, cu_result result) {
    if (result && !self->result) {
        self->failed_call = call;
        self->result = result;
    }
    return !result;
}

#define CALL(name, ...) succeeded(self, "cu" #name, self->driver->name(__VA_ARGS__))

static void run_graph(other_capture *self, cu_graph graph, cu_stream stream, const uint32_t *word) {
    cu_exec exec;
    if (!CALL(GraphInstantiateWithFlags, &exec, graph, 0)) return;
    if (CALL(GraphLaunch, exec, stream) && CALL(StreamSynchronize, stream)) self->seen = *word;
    CALL(GraphExecDestroy, exec);
}

static void capture(void *data) {
    other_capture *self = data;
    cu_context context = NULL;
    cu_stream stream = NULL;
    cu_graph graph;
    void *word = NULL;
    bool begun = CALL(DevicePrimaryCtxRetain, &context, chosen_device()) && CALL(CtxSetCurrent, context) &&
                 CALL(MemHostAlloc, &word, sizeof(uint32_t), CU__MEMHOSTALLOC_DEVICEMAP) &&
                 CALL(StreamCreateWithPriority, &stream, CU__STREAM_NON_BLOCKING, 0) &&
                 CALL(StreamBeginCapture, stream, CU__STREAM_CAPTURE_MODE_GLOBAL);
    if (begun) CALL(MemsetD32Async, (uintptr_t)word, WRITTEN, 1, stream);
    uv_sem_post(&self->begun);
    uv_sem_wait(&self->may_end);

    if (begun && CALL(StreamEndCapture, stream, &graph)) {
        run_graph(self, graph, stream, word);
        CALL(GraphDestroy, graph);
    }
    if (stream) CALL(StreamDestroy, stream);
    if (word) CALL(MemFreeHost, word);
    if (context) CALL(DevicePrimaryCtxRelease, chosen_device());
}

other_capture *other_capture_begin(void) {
    other_capture *self = calloc(1, sizeof *self);
    ck_assert_ptr_nonnull(self);
    self->driver = raw_driver();
    ck_assert_int_eq(uv_sem_init(&self->begun, 0), 0);
    ck_assert_int_eq(uv_sem_init(&self->may_end, 0), 0);
    ck_assert_int_eq(uv_thread_create(&self->thread, capture, self), 0);
    uv_sem_wait(&self->begun);
    return self;
}

void other_capture_end(other_capture *capture) {
    uv_sem_post(&capture->may_end);
    uv_thread_join(&capture->thread);
    uv_sem_destroy(&capture->begun);
    uv_sem_destroy(&capture->may_end);
    other_capture ended = *capture;
    free(capture);
    ck_assert_msg(!ended.result, "on the capturing thread, %s failed with error %u", ended.failed_call,
                  ended.result);
    ck_assert_uint_eq(ended.seen, WRITTEN);
}
