/* The sizes of a pipeline's named dimensions. An array of them has one for each, and the caller frees it. */
#pragma once

#include "command.h"

/* Whether the first dimension is the batch, and whether there is any other. */
bool has_batch(const weir_pipeline *pipeline);
bool has_other_dimensions(const weir_pipeline *pipeline);

/* batch.max, or 1 if there is none. */
size_t max_batch_of(const weir_pipeline *pipeline);

/* These return NULL on failure. By default the batch is 1, and another dimension is at its maximum, or at an
 * example size if it has none. */
size_t *default_sizes(const weir_pipeline *pipeline, weir_error *error);
size_t *copy_sizes(const weir_pipeline *pipeline, const size_t *sizes, weir_error *error);

/* The defaults, changed by --batch and --size. It prints the example sizes that remain, and fails unless the
 * pipeline has an op at the result. */
size_t *choose_sizes(const arguments *args, const weir_pipeline *pipeline, weir_error *error);

/* Such as "batch 1, sequence 128". With no dimensions it is "batch 1". */
typedef struct {
    char text[256];
} sizes_text;

sizes_text format_sizes(const weir_pipeline *pipeline, const size_t *sizes);
