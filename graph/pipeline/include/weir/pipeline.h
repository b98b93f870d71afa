/* Pipelines: one op with its kernels and weights, from a pipeline file, which is JSON, or from an ONNX file.
 * Every call here is safe from any thread at once, apart from weir_pipeline_free() and
 * weir_pipeline_take_weights().
 *
 * An ONNX model is compiled for each set of sizes. So the first call that needs its op or the shape of an
 * output at new sizes blocks, and stalls other threads' launches. So does one that needs a new kernel of
 * <weir/nn.h>. */
#pragma once

#include <weir/batcher.h>
#include <weir/op.h>
#include <weir/tensor.h>

WEIR_BEGIN_DECLS

/* A loaded file. It is not a refcounted handle: free it with weir_pipeline_free(). */
typedef struct weir_pipeline weir_pipeline;

/* Reads and checks the file, and loads its modules and its weights, sealed. The caller frees the result,
 * which is NULL on failure. Ops and graphs that were made from it outlive it. Set-up: it blocks, and stalls
 * other threads' launches. A path that ends in .onnx, in any letter case, is an ONNX file. */
WEIR_API weir_pipeline *weir_pipeline_load(weir_context *context, const char *path, weir_error *error);
WEIR_API void weir_pipeline_free(weir_pipeline *pipeline);

typedef struct {
    size_t size;
    /* What ONNX models compute in: WEIR_F32, WEIR_F16 or WEIR_BF16. By default it is what the file says. */
    weir_type precision;
    /* Each sets or lowers the maximum of the dimension with its name. */
    const weir_dimension *dimensions;
    size_t dimension_count;
} weir_pipeline_options;

#define WEIR_PIPELINE_OPTIONS(...) WEIR_OPTIONS(weir_pipeline_options, __VA_ARGS__)

/* weir_pipeline_load() with options, which it borrows and which may be NULL. It also fails for a dimension
 * that the file does not have, and for a maximum above the file's. */
WEIR_API weir_pipeline *weir_pipeline_load_with(weir_context *context, const char *path,
                                                const weir_pipeline_options *options, weir_error *error);

/* Text that lives as long as the pipeline; "" for NULL. */
WEIR_API const char *weir_pipeline_name(const weir_pipeline *pipeline);

/* The file's batch.max; 0 if it has no batch, or for NULL. An ONNX file's batch is the first axis of its
 * first input, if that is named, and has a maximum only if the options gave one. The calls that take a batch
 * size put the other dimensions at their maximums, and fail if one has none. */
WEIR_API size_t weir_pipeline_max_batch(const weir_pipeline *pipeline);

/* Whether it is a pipeline file with a batch, and each input and output has `batch` as its first dimension
 * and nowhere else. Such a pipeline can take rows from several requests at once, or a large input in pieces.
 * For an ONNX file, or one that runs such a file, ask weir_pipeline_find_batch(). */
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

/* The named dimensions. The batch, if there is one, comes first. A name lives as long as the pipeline. They
 * give 0 and a NULL name for a NULL pipeline or an index out of range. Below, `sizes` has an element for each
 * dimension, in this order, and may be NULL if there are none. */
WEIR_API size_t weir_pipeline_dimension_count(const weir_pipeline *pipeline);
WEIR_API weir_dimension weir_pipeline_dimension(const weir_pipeline *pipeline, size_t index);

/* The name of the dimension that an axis of an input or an output is declared to be, which lives as long as
 * the pipeline. NULL for any other axis, and for arguments out of range. */
WEIR_API const char *weir_pipeline_axis_name(const weir_pipeline *pipeline, weir_side side, size_t index,
                                             size_t axis);

/* Finds the sizes from a tensor for each input, in order, of which only the rank and the shape count. If
 * several sizes fit, it gives the least. A dimension that no input uses gets its maximum, or 1 if it is the
 * batch. If no sizes fit, it names the conflict, and leaves `sizes` as it was. */
WEIR_API weir_status weir_pipeline_sizes_for(const weir_pipeline *pipeline, const weir_tensor *inputs,
                                             size_t *sizes, weir_error *error);

/* weir_pipeline_describe() and weir_pipeline_op() at these sizes. They also fail for a size out of range, and
 * for sizes that an ONNX model cannot take. Its weights are not slots. */
WEIR_API weir_status weir_pipeline_describe_at(const weir_pipeline *pipeline, weir_side side, size_t index,
                                               const size_t *sizes, weir_tensor *tensor, weir_error *error);
WEIR_API weir_device_op *weir_pipeline_op_at(const weir_pipeline *pipeline, const size_t *sizes);

/* How many kernels the op at these sizes has, and how much device memory its weights take. Either pointer may
 * be NULL. It fails if that op would be an error op. */
WEIR_API weir_status weir_pipeline_measure_at(const weir_pipeline *pipeline, const size_t *sizes,
                                              size_t *kernels, size_t *weight_bytes, weir_error *error);

/* The name of the first dimension if its rows are independent at these sizes, so that requests can share a
 * batch; it lives as long as the pipeline. Otherwise NULL, with the reason. A batch below 3 counts as 3. It
 * follows the rows through each ONNX model, and takes a pipeline file's other steps on trust. It blocks. */
WEIR_API const char *weir_pipeline_find_batch(const weir_pipeline *pipeline, const size_t *sizes,
                                              weir_error *why_not);

/* weir_batcher_new() with the pipeline's op, inputs, outputs and dimensions, for weir_batcher_submit_at().
 * The options' `dimensions` set or lower maximums by name, and `may_batch` is by default
 * weir_pipeline_find_batch(). The batcher keeps what it needs, so the pipeline may be freed first. */
WEIR_API weir_batcher *weir_pipeline_batcher(weir_runtime *runtime, weir_pipeline *pipeline,
                                             const weir_batcher_options *options, weir_error *error);

/* Sealed buffers for all of a pipeline's weights, apart from those inside ONNX models. */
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
