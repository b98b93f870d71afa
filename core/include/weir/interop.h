/* Sharing contexts, streams, events and memory with other CUDA code. Every call here is safe from any thread,
 * and those that return a handle return a new reference. */
#pragma once

#include <weir/context.h>
#include <weir/types.h>

/* What CUcontext, CUstream (cudaStream_t) and CUevent (cudaEvent_t) point to. */
struct CUctx_st;
struct CUstream_st;
struct CUevent_st;
struct DLManagedTensor;
struct DLManagedTensorVersioned;

WEIR_BEGIN_DECLS

/* Tells a lender that weir has finished with what it lent. It may be NULL. It runs exactly once, also if the
 * call fails, and may do so on a background thread of weir's. It may release handles, but not make calls of
 * weir's that block. */
typedef void weir_release_function(void *data);

/* The driver's object, which lasts as long as the handle and is not yours to destroy. NULL for NULL. */
WEIR_API struct CUctx_st *weir_context_raw(const weir_context *context);
WEIR_API struct CUstream_st *weir_stream_raw(const weir_stream *stream);
WEIR_API struct CUevent_st *weir_event_raw(const weir_event *event);

/* The address at which kernels see the first element; NULL if the buffer has no memory of its own. */
WEIR_API void *weir_buffer_raw(const weir_buffer *buffer);

/* weir_context_new() over a driver context of yours, which must last until `release`. The options' device
 * says only whether it is a CUDA device's or the CPU device's, and `own` is ignored. */
WEIR_API weir_context *weir_context_borrow(struct CUctx_st *raw, weir_release_function *release, void *data,
                                           const weir_context_options *options, weir_error *error);

/* An explicit stream over one of yours in the same driver context, or NULL. A `raw` of NULL is the legacy
 * default stream. weir does not touch `raw` after the handle's last release. */
WEIR_API weir_stream *weir_stream_borrow(weir_context *context, struct CUstream_st *raw, weir_error *error);

/* An event over one of yours, or NULL. `raw` must outlast the handle, and the runs that use it. */
WEIR_API weir_event *weir_event_borrow(weir_context *context, struct CUevent_st *raw, weir_error *error);

/* Counts what is on the raw stream so far as a use of `buffer`, which stays alive and in flight until that
 * has ended. It fails as other work on the stream would. */
WEIR_API weir_status weir_stream_hold(weir_stream *stream, weir_buffer *buffer, weir_error *error);

/* A buffer over device, pinned or managed memory of yours, which must last until `release`. NULL for plain
 * memory, another device's, and an address that is not aligned for the type. */
WEIR_API weir_buffer *weir_buffer_borrow(weir_context *context, weir_type type, void *address, size_t count,
                                         weir_release_function *release, void *data, weir_error *error);

/* Pins plain, writable memory of yours, and returns a pinned buffer over it, or NULL. The memory must last
 * until `release`. Set-up: pinning blocks, and both it and the unpinning can stall other threads' launches.
 */
WEIR_API weir_buffer *weir_buffer_register(weir_context *context, weir_type type, void *memory, size_t count,
                                           weir_release_function *release, void *data, weir_error *error);

/* A buffer over a contiguous tensor on the context's device or in pinned memory, or NULL. It consumes the
 * tensor even if it fails: the deleter runs as a weir_release_function does. It does not wait for work that
 * is producing the tensor. */
WEIR_API weir_buffer *weir_buffer_from_dlpack(weir_context *context, struct DLManagedTensor *tensor,
                                              weir_error *error);

/* A row-major tensor that keeps the buffer until its deleter is called, or NULL. `shape` is copied; NULL
 * means one dimension. A sealed or invalid buffer is refused. It does not wait for work on the buffer. */
WEIR_API struct DLManagedTensor *weir_buffer_to_dlpack(weir_buffer *buffer, const int64_t *shape, size_t rank,
                                                       weir_error *error);

/* As weir_buffer_from_dlpack(), for a tensor of DLPack 1.x. A read-only tensor gives a sealed buffer. */
WEIR_API weir_buffer *weir_buffer_from_dlpack_versioned(weir_context *context,
                                                        struct DLManagedTensorVersioned *tensor,
                                                        weir_error *error);

/* How a versioned tensor describes a buffer. */
typedef enum {
    WEIR_DLPACK_READ_ONLY = 1, /* the consumer must not write to it; a sealed buffer always has this */
    WEIR_DLPACK_AS_CPU = 2 /* a pinned or managed buffer is kDLCPU, the only host memory that PyTorch takes */
} weir_dlpack_flag;

/* As weir_buffer_to_dlpack(), for a tensor of DLPack 1.0, and it takes a sealed buffer too. `flags` are
 * weir_dlpack_flag values, or-ed. */
WEIR_API struct DLManagedTensorVersioned *weir_buffer_to_dlpack_versioned(weir_buffer *buffer,
                                                                          const int64_t *shape, size_t rank,
                                                                          unsigned flags, weir_error *error);

WEIR_END_DECLS
