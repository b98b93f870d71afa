/* Making a weir_weights. It owns its buffers and its names, so it can outlive the pipeline. */
#pragma once

#include <weir/pipeline.h>

/* A set of `count` empty bindings, or NULL if memory has run out. Free it with weir_weights_free(). */
weir_weights *weir__weights_new(size_t count);

/* Fills an empty binding with a sealed buffer that holds the file's tensor `stored`. `wanted` gives the name
 * and the type. It blocks. After a failure the set can only be freed. `error` must not be NULL. */
weir_status weir__weights_upload(weir_weights *weights, size_t index, const weir_tensor *wanted,
                                 weir_context *context, const weir_tensor_file *file,
                                 const weir_tensor *stored, weir_error *error);
