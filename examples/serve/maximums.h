/* The maximums of a pipeline's dimensions: those that were given, and defaults that the model accepts. */
#pragma once

#include "options.h"

#include <weir/pipeline.h>

/* Fills in both arrays, which have an element for each dimension. The sample is a set of sizes that the model
 * accepts, with a batch of 1. `max_batch` is a default for the batch, or 0. It blocks. */
weir_status maximums_choose(const weir_pipeline *pipeline, const options *given, size_t max_batch,
                            weir_dimension *dimensions, size_t *sample, weir_error *error);

/* Whether the first dimension could be a batch. */
bool starts_with_batch(const weir_pipeline *pipeline);
