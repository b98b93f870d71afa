/* Gathers requests of a few rows each into batches, and runs each batch as one replay. A batcher belongs to
 * its runtime's thread, and so does every call here unless it says otherwise. */
#pragma once

#include <weir/future.h>
#include <weir/op.h>
#include <weir/shape.h>

WEIR_BEGIN_DECLS

/* A slot that holds one piece for each row of a batch, end to end. */
typedef struct {
    const char *name;
    size_t row_bytes; /* not used with `build_at` */
} weir_batch_slot;

/* Returns the op for a batch of this many rows, or an error op. It is called once for each bucket, inside
 * weir_batcher_new(). The op leaves its inputs alone, and writes the whole of its outputs. */
typedef weir_device_op *weir_batch_function(void *data, size_t rows);

/* The same, for a size for each dimension. It also sets the type, the rank and the shape of each slot in
 * `tensors`, the inputs first. A slot's first axis is the batch, if there is one, and no other axis depends
 * on that. It is called at set-up, and then on another thread for each new set of sizes, one call at a time.
 * It may block. An error op fails the requests that need those sizes. */
typedef weir_device_op *weir_batch_function_at(void *data, const size_t *sizes, weir_tensor *tensors);

typedef struct {
    size_t size;
    weir_batch_function *build;
    void *data; /* for the functions here */
    const weir_batch_slot *inputs, *outputs;
    size_t input_count, output_count;
    /* The sizes that a batch is padded to. By default the powers of two below `max_rows`, and that. Give one
     * or the other. With `build_at`, the batch's maximum stands for `max_rows`, and 3, 6, 12 and so on are
     * added. */
    const size_t *buckets;
    size_t bucket_count;
    size_t max_rows;
    size_t max_delay_us;  /* that a request waits for others while the device is busy; 500 by default */
    size_t max_queued;    /* requests that wait, past which one is refused; 1,024 by default */
    size_t max_in_flight; /* batches on the device; 4 by default, or 1 if the op has weir_op_on_stream() */

    /* In place of `build`, for requests that differ in these dimensions. Each needs a maximum. */
    weir_batch_function_at *build_at;
    const weir_dimension *dimensions;
    size_t dimension_count;
    const char *batch; /* the dimension that counts rows; NULL runs each request alone */
    /* A dimension that is padded at its end with zeros, so that several lengths share a batch; or NULL. The
     * zeros must change no other place's result. */
    const char *pad;
    /* Whether the op keeps its rows apart at these sizes; by default it always does. It is called as
     * `build_at` is. Requests that need sizes which it refuses run alone, with no rows of padding. */
    bool (*may_batch)(void *data, const size_t *sizes);
    size_t max_graph_bytes; /* of host memory, past which new shapes run step by step; 128 MiB by default */
    /* A batcher that this one replaces, or NULL. If they have the same dimensions and batch, set-up prepares
     * the shapes that it has run. It is borrowed for the call, and may be in use on another thread. */
    weir_batcher *like;

    /* Called once, on any thread: when the batcher is freed, after its last build; or at once if set-up
     * fails. */
    void (*destroy_data)(void *data);
} weir_batcher_options;

#define WEIR_BATCHER_OPTIONS(...) WEIR_OPTIONS(weir_batcher_options, __VA_ARGS__)

/* Returns a new reference, or NULL. The options are copied. Set-up: it blocks, as a freeze does. With `build`
 * it freezes a graph for each bucket. With `build_at` it prepares only some shapes, and any thread
 * may call it while the runtime is alive. Requests that are pending at its last release still run. */
WEIR_API weir_batcher *weir_batcher_new(weir_runtime *runtime, const weir_batcher_options *options,
                                        weir_error *error);

/* Queues `rows` rows, which stay together in one batch. `inputs` and `outputs` hold plain memory for each
 * slot, in the options' order, which is borrowed until the callback. Returns a new reference; or NULL if the
 * request is refused, with WEIR_ERR_LIMIT if the queue is full. A cancel, a timeout or a weir_op_fail_if()
 * that its rows cause ends this request alone. The option `stream` is refused. */
WEIR_API weir_future *weir_batcher_submit(weir_batcher *batcher, size_t rows, const void *const *inputs,
                                          void *const *outputs, const weir_submit_options *options,
                                          weir_error *error);

/* Sets `memory` for each of a request's outputs, which is borrowed until the callback. `data` is that of the
 * submit options, and the outputs' names are the batcher's. It is called at most once, when the request has
 * run, and must not call weir. Returning false fails the request with WEIR_ERR_NO_MEMORY. */
typedef bool weir_output_allocator(void *data, const weir_tensor *outputs, void **memory);

/* weir_batcher_submit() for a batcher that has `build_at`. `sizes` has an element for each dimension, and is
 * copied. Inputs and outputs have the request's own shapes, with no padding. */
WEIR_API weir_future *weir_batcher_submit_at(weir_batcher *batcher, const size_t *sizes,
                                             const void *const *inputs, weir_output_allocator *allocate,
                                             const weir_submit_options *options, weir_error *error);

/* Binds other slots, such as weights, to buffers or scalars in every batch that starts from now on, in place
 * of the last call's bindings. The buffers are retained until they are replaced and their last batch has
 * ended; a slot's default lives as long as the batcher. A failure changes nothing. */
WEIR_API weir_status weir_batcher_bind(weir_batcher *batcher, const weir_binding *bindings, size_t count,
                                       weir_error *error);

typedef enum {
    WEIR_BATCHER_QUEUED, /* requests that wait now */
    WEIR_BATCHER_BATCHES,
    WEIR_BATCHER_ROWS,
    WEIR_BATCHER_PADDING_ROWS,
    WEIR_BATCHER_ENDED_BATCHES,  /* that have left the device, with success or not */
    WEIR_BATCHER_STALE_BATCHES,  /* on the device now, with bindings that have since been replaced */
    WEIR_BATCHER_EAGER_BATCHES,  /* that had no graph yet */
    WEIR_BATCHER_SPLIT_BATCHES,  /* that ran again in parts, to find the request that failed them */
    WEIR_BATCHER_LENGTH,         /* along the padded dimension, summed over requests' rows */
    WEIR_BATCHER_PADDING_LENGTH, /* that was added to those */
    WEIR_BATCHER_WAIT_NS,        /* from submit to launch, summed over requests that ran with success */
    WEIR_BATCHER_RUN_NS,         /* from launch to end, likewise */
    WEIR_BATCHER_SHAPES,         /* whose ops it has now */
    WEIR_BATCHER_GRAPH_BYTES     /* what counts towards max_graph_bytes now */
} weir_batcher_counter_id;

/* 0 for NULL or an unknown counter. Any thread. */
WEIR_API uint64_t weir_batcher_counter(const weir_batcher *batcher, weir_batcher_counter_id counter);

WEIR_END_DECLS
