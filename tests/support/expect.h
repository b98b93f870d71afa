/* Short ways to build the usual ops on u32 buffers, and to say what should come of them. */
#pragma once

#include "support.h"

#include <stdlib.h>
#include <string.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))
#define MIB ((size_t)1 << 20)
#define ONE_THREAD ((weir_launch){.grid = {1}, .block = {1}})

weir_device_op *fill(weir_buffer *x, uint32_t value);
weir_device_op *iota(weir_buffer *x, uint32_t first);
weir_device_op *upload(weir_buffer *to, const uint32_t *from);
weir_device_op *download(uint32_t *to, weir_buffer *from);

/* `op` behind a gate, where the device may have it already, or behind a promise, where it surely does not. */
weir_device_op *gated(gate gate, weir_device_op *op);
weir_device_op *after(weir_promise *promise, weir_device_op *op);

/* A host function that counts its calls in the int at `calls`. */
weir_device_op *count_call(int *calls);

weir_buffer *new_pinned_u32(size_t count, uint32_t value);
weir_buffer *view(weir_buffer *buffer, size_t first, size_t count);

/* Replace the fixture's runtime, or its context and all that stands on it. */
void remake_runtime(const weir_runtime_options *options);
void remake_context(weir_context_options options, const weir_runtime_options *runtime_options);

/* The same, with this value of WEIR_CPU_PROFILE. On the CPU device it holds until another context is made. */
void remake_with_profile(const char *profile, const weir_runtime_options *runtime_options);

uint64_t counter(weir_runtime_counter_id which);
size_t device_in_use(void);

/* Turns the loop until every submission to `rt` has called back and left the device. */
void drain(void);

/* The submission ended in this way, and each of its callbacks ran once. */
#define ASSERT_ENDED(seen, status, text) assert_ended(&(seen), status, text, __FILE__, __LINE__)
#define ASSERT_SUCCEEDED(seen) ASSERT_ENDED(seen, WEIR_OK, "")
void assert_ended(const outcome *seen, weir_status status, const char *text, const char *file, int line);

/* These submit an op and see it to its end. */
#define ASSERT_RUNS(op) assert_run(op, WEIR_OK, "", __FILE__, __LINE__)
#define ASSERT_FAILS(op, status, text) assert_run(op, status, text, __FILE__, __LINE__)
#define ASSERT_REFUSED(op, status, text) assert_refused(op, status, text, __FILE__, __LINE__)
void assert_run(weir_device_op *op, weir_status status, const char *text, const char *file, int line);
void assert_refused(weir_device_op *op, weir_status status, const char *text, const char *file, int line);

/* A call that takes `&err` returns this status, or NULL, and explains it with this text. */
#define ASSERT_STATUS(call, status, text)    \
    do {                                     \
        weir_status returned_ = (call);      \
        ASSERT_ERROR(err, status, text);     \
        ck_assert_int_eq(returned_, status); \
    } while (0)
#define ASSERT_NULL(call, status, text)  \
    do {                                 \
        ck_assert_ptr_null(call);        \
        ASSERT_ERROR(err, status, text); \
    } while (0)

/* Every element of a buffer that is not in flight, or of an array. */
#define ASSERT_ALL(buffer, value) assert_buffer(buffer, value, 0, __FILE__, __LINE__)
#define ASSERT_IOTA(buffer, first) assert_buffer(buffer, first, 1, __FILE__, __LINE__)
#define ASSERT_HOST_ALL(values, count, value) assert_series(values, count, value, 0, __FILE__, __LINE__)
#define ASSERT_HOST_IOTA(values, count, first) assert_series(values, count, first, 1, __FILE__, __LINE__)
#define ASSERT_ELEMENTS(buffer, ...)                                                                  \
    assert_elements(buffer, (const uint32_t[]){__VA_ARGS__}, sizeof((const uint32_t[]){__VA_ARGS__}), \
                    __FILE__, __LINE__)
void assert_buffer(weir_buffer *buffer, uint32_t first, uint32_t step, const char *file, int line);
void assert_series(const uint32_t *values, size_t count, uint32_t first, uint32_t step, const char *file,
                   int line);
void assert_elements(weir_buffer *buffer, const uint32_t *expected, size_t bytes, const char *file, int line);
