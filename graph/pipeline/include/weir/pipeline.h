/* Pipeline files: JSON that describes one op, with its kernels and weights. Every call here is safe from any
 * thread at once, apart from weir_pipeline_free() and weir_pipeline_take_weights(). */
#pragma once

#include <weir/op.h>
#include <weir/tensor.h>

WEIR_BEGIN_DECLS

/* A loaded file. It is not a refcounted handle: free it with weir_pipeline_free(). */
typedef struct weir_pipeline weir_pipeline;

/* Reads and checks the file, and loads its modules and its weights, sealed. The caller frees the result,
 * which is NULL on failure. Ops and graphs that were made from it outlive it. Set-up: it blocks, and stalls
 * other threads' launches. */
WEIR_API weir_pipeline *weir_pipeline_load(weir_context *context, const char *path, weir_error *error);
WEIR_API void weir_pipeline_free(weir_pipeline *pipeline);

/* Text that lives as long as the pipeline; "" for NULL. */
WEIR_API const char *weir_pipeline_name(const weir_pipeline *pipeline);

/* The file's batch.max; 0 if it has no batch, or for NULL. */
WEIR_API size_t weir_pipeline_max_batch(const weir_pipeline *pipeline);

/* Whether it has a batch, and each input and output has `batch` as its first dimension and nowhere else. Such
 * a pipeline can take rows from several requests at once, or a large input in pieces. */
WEIR_API bool weir_pipeline_has_rows(const weir_pipeline *pipeline);

/* A pipeline's inputs, or its outputs. */
typedef enum { WEIR_INPUT, WEIR_OUTPUT } weir_side;

/* The inputs or the outputs, in the file's order. 0 for NULL. */
WEIR_API size_t weir_pipeline_count(const weir_pipeline *pipeline, weir_side side);

/* One of them at a batch size, which is 1 for a pipeline with no batch. Its name lives as long as the
 * pipeline. Fails for an index or a batch out of range. */
WEIR_API weir_status weir_pipeline_describe(const weir_pipeline *pipeline, weir_side side, size_t index,
                                            size_t batch, weir_tensor *tensor, weir_error *error);

/* The least batch whose inputs have this many elements in all, or else the greatest batch; 0 for NULL. It
 * assumes that inputs do not shrink as the batch grows, so compare the shapes at that batch with yours. */
WEIR_API size_t weir_pipeline_batch_for(const weir_pipeline *pipeline, size_t elements);

/* The op for a batch size, or an error op. Each input and output is a slot of its name, for host or device
 * memory. Each weight is a slot of its name too, with the loaded weight as its default. */
WEIR_API weir_device_op *weir_pipeline_op(const weir_pipeline *pipeline, size_t batch);

/* Sealed buffers for all of a pipeline's weights. */
typedef struct {
    const weir_binding *bindings;
    size_t count;
} weir_weights;

/* Reads the weights' files again, or returns NULL if one no longer fits the pipeline. It blocks, but loads no
 * module. The caller frees the result, which releases its buffers; NULL is fine. */
WEIR_API weir_weights *weir_pipeline_read_weights(const weir_pipeline *pipeline, weir_error *error);
WEIR_API void weir_weights_free(weir_weights *weights);

/* Hands the loaded weights to the caller, who frees them. In ops made afterwards the weights' slots have no
 * default, so the first set can leave the device when another replaces it. Returns NULL if they have been
 * taken already. No other thread may be using the pipeline. */
WEIR_API weir_weights *weir_pipeline_take_weights(weir_pipeline *pipeline, weir_error *error);

WEIR_END_DECLS
