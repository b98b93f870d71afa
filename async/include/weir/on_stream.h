/* Other libraries' work, such as cuBLAS's, as an op. It is built as <weir/op.h> says. */
#pragma once

#include <weir/host_op.h>

struct CUstream_st;

WEIR_BEGIN_DECLS

/* Enqueues work on `stream`, which is a CUstream and a cudaStream_t. `addresses` has the device address of
 * each declared buffer. It is called with the context current: by a freeze on that freeze's thread, and
 * otherwise on the runtime's, possibly inside a submit. It must not wait for the device or call the runtime.
 * Any status but WEIR_OK fails the run, or the freeze. */
typedef weir_status weir_stream_function(void *data, struct CUstream_st *stream, void *const *addresses,
                                         weir_error *error);

/* Eagerly the function is called for each run. Frozen, its work is captured once for each instance, and again
 * when one of its slots is bound elsewhere. Such a graph has one instance by default, because libraries keep
 * working memory of their own that two replays would share. */
WEIR_API weir_device_op *weir_op_on_stream(weir_stream_function *function,
                                           const weir_function_options *options);

WEIR_END_DECLS
