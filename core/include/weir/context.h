/* A context is one device and weir's memory pools on it. Every call here is safe from any thread. */
#pragma once

#include <weir/error.h>
#include <weir/handle.h>

WEIR_BEGIN_DECLS

typedef struct {
    size_t size;
    /* "cuda", "cuda:N", "cpu", "cpu:N", or "auto": CUDA device 0 if there is one, else the CPU device. */
    const char *device;
    /* Used if neither `device` nor $WEIR_DEVICE is set. "cuda:0" by default. */
    const char *default_device;
    size_t device_cap; /* the most bytes that the device pool may hold; no limit by default */
    size_t pinned_cap; /* the same for the pinned pool, which also holds weir's staging memory */
    bool own;          /* a new driver context, in place of the device's primary one */
    /* The next three are limits of the driver's context, and 0 leaves one as it is. Other code may share a
     * primary or a borrowed context, so there a limit is only raised. A change stalls the device. The last
     * two cannot change once a kernel that uses them has run in the driver's context. */
    size_t stack_bytes; /* of each kernel thread, for recursion and alloca; at most 511 KiB */
    size_t print_bytes; /* of the buffer that holds what kernels print, until it is written out */
    size_t heap_bytes;  /* of the heap from which kernels allocate */
} weir_context_options;

#define WEIR_CONTEXT_OPTIONS(...) WEIR_OPTIONS(weir_context_options, __VA_ARGS__)

/* Opens the device's primary context. Returns a new reference, or NULL with the reason why there is no such
 * device. Set-up: it blocks. After the last release, the memory goes back to the driver in the background. */
WEIR_API weir_context *weir_context_new(const weir_context_options *options, weir_error *error);

/* Such as "cuda:0 (NVIDIA H100 80GB HBM3)". The text lives as long as the context; "" for NULL. */
WEIR_API const char *weir_context_name(const weir_context *context);

/* Whether this is the CPU device. False for NULL. */
WEIR_API bool weir_context_is_cpu(const weir_context *context);

/* WEIR_OK, or WEIR_ERR_FAULT once weir has seen the device fault. */
WEIR_API weir_status weir_context_status(weir_context *context, weir_error *error);

/* A context's pools. */
typedef enum { WEIR_MEMORY_DEVICE, WEIR_MEMORY_PINNED, WEIR_MEMORY_MANAGED } weir_memory;

/* Bytes of a pool that buffers and runs hold now. 0 for NULL. */
WEIR_API size_t weir_context_in_use(weir_context *context, weir_memory memory);

/* Bytes that a pool has taken from the driver, in use or free. 0 for NULL. */
WEIR_API size_t weir_context_reserved(weir_context *context, weir_memory memory);

/* Grows a pool until it has `bytes` free in one piece. Set-up: it blocks, and growing the pinned pool stalls
 * other threads' launches. */
WEIR_API weir_status weir_context_reserve(weir_context *context, weir_memory memory, size_t bytes,
                                          weir_error *error);

/* Gives the pools' unused chunks, and the memory of released modules, back to the driver. It blocks, and
 * stalls other threads' launches, until the device is idle. */
WEIR_API weir_status weir_context_trim(weir_context *context, weir_error *error);

WEIR_END_DECLS
