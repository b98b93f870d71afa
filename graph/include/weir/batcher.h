/* Gathers requests of a few rows each into batches, and runs each batch as one replay. A batcher belongs to
 * its runtime's thread, and so does every call here. */
#pragma once

#include <weir/future.h>
#include <weir/op.h>

WEIR_BEGIN_DECLS

/* A slot that holds one piece for each row of a batch, end to end. */
typedef struct {
    const char *name;
    size_t row_bytes;
} weir_batch_slot;

/* Returns the op for a batch of this many rows, or an error op. It is called once for each bucket, inside
 * weir_batcher_new(). The op leaves its inputs alone, and writes the whole of its outputs. */
typedef weir_device_op *weir_batch_function(void *data, size_t rows);

typedef struct {
    size_t size;
    weir_batch_function *build;
    void *data; /* for `build`, so not needed afterwards */
    const weir_batch_slot *inputs, *outputs;
    size_t input_count, output_count;
    /* The sizes that a batch is padded to, with zeros. By default the powers of two below `max_rows`, and
     * that. Give one or the other. */
    const size_t *buckets;
    size_t bucket_count;
    size_t max_rows;
    size_t max_delay_us;  /* that a request waits for others while the device is busy; 500 by default */
    size_t max_queued;    /* requests that wait, past which one is refused; 1,024 by default */
    size_t max_in_flight; /* batches on the device; 4 by default, or 1 if the op has weir_op_on_stream() */
} weir_batcher_options;

#define WEIR_BATCHER_OPTIONS(...) WEIR_OPTIONS(weir_batcher_options, __VA_ARGS__)

/* Freezes a graph for each bucket. Returns a new reference, or NULL. The options are copied. Set-up: it
 * blocks, as a freeze does. Requests that are pending at its last release still run. */
WEIR_API weir_batcher *weir_batcher_new(weir_runtime *runtime, const weir_batcher_options *options,
                                        weir_error *error);

/* Queues `rows` rows, which stay together in one batch. `inputs` and `outputs` hold plain memory for each
 * slot, in the options' order, which is borrowed until the callback. Returns a new reference; or NULL if the
 * request is refused, with WEIR_ERR_LIMIT if the queue is full. A cancel or a timeout drops this request
 * alone. The option `stream` is refused. */
WEIR_API weir_future *weir_batcher_submit(weir_batcher *batcher, size_t rows, const void *const *inputs,
                                          void *const *outputs, const weir_submit_options *options,
                                          weir_error *error);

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
    WEIR_BATCHER_ENDED_BATCHES, /* that have left the device, with success or not */
    WEIR_BATCHER_STALE_BATCHES  /* on the device now, with bindings that have since been replaced */
} weir_batcher_counter_id;

/* 0 for NULL or an unknown counter. Any thread. */
WEIR_API uint64_t weir_batcher_counter(const weir_batcher *batcher, weir_batcher_counter_id counter);

WEIR_END_DECLS
