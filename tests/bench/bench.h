/* What the rows of weir-bench share. Any failure or wrong result ends the program. */
#pragma once

#include "bench_kernels.h"
#include "measure.h"

#include <weir/weir.h>

#include <uv.h>

enum { KIB = 1 << 10, MIB = 1 << 20, WARP = 32 };

/* weir, set up with its default options. */
struct session {
    uv_loop_t loop;
    weir_context *context;
    weir_module *module;
    weir_runtime *runtime;
};

extern const weir_launch one_thread, one_warp;

extern const weir_runtime_options *const no_graph_cache;

/* Whether this run is the smoke test, and a size that depends on that. */
extern bool small_run;
size_t sized(size_t full, size_t small);

_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));
void require_ok(const weir_error *error); /* NULL is success, as in a callback */
void require_all_equal(const float *values, size_t count, float expected);
void *allocate(size_t bytes); /* zeroed */

uint32_t next_random(uint64_t *state);

weir_context *open_context(size_t device_cap); /* 0 for none */

/* Takes over the reference to the context. */
void session_open(struct session *session, weir_context *context);
void session_open_with(struct session *session, weir_context *context, const weir_runtime_options *options);
void session_close(struct session *session);

/* A device buffer of f32 zeros, and a check of a small one that is not in flight. */
weir_buffer *new_zeros(struct session *session, size_t count);
void require_buffer_holds(weir_buffer *buffer, float expected);

/* Submits an op, and releases its future. */
void submit(struct session *session, weir_device_op *op, weir_callback *on_done, void *data);

/* Submits an op and runs the loop until it is idle. Returns the time of the callback. */
double run_op(struct session *session, weir_device_op *op);

/* One op of `length` empty kernels that each depend on the one before through `x`. */
weir_device_op *build_chain(struct session *session, weir_buffer *x, size_t length);

/* Four kernels on a warp's worth of floats, to each of which they add `*added`. */
enum { STRUCTURES = 10000 };
weir_device_op *build_structure(struct session *session, size_t structure, weir_buffer *x, float *added);

/* Consumes the op. `skip_passes` is as in weir_graph_options. */
weir_graph *freeze(struct session *session, weir_device_op *op, uint64_t skip_passes);

/* The rows. */
typedef void row_function(struct session *session, struct result *result);
row_function row_roundtrip, row_chain, row_inflight, row_fanout, row_upload, row_elementwise;
row_function row_replay_chain, row_replay_request, row_replay_inflight, row_replay_large, row_imported;
row_function row_chain_fresh, row_varying, row_cache_churn, row_batch_large;
row_function row_loop_lag, row_wait_cpu, row_overhead, row_scale;
row_function row_passes, row_copy_limit, row_large_kernels, row_freeze_scale, row_replay_memory, row_polling;
