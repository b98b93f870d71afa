/* The shapes of a pipeline's inputs and outputs, for listings and messages. */
#pragma once

#include "core/base/shape_text.h"

#include <weir/pipeline.h>

/* Such as "[batch, 4]"; or "[2..128, 4]" for a size that is 2 at batch 1 and 128 at batch.max. */
weir__shape_text shape_in_pipeline(const weir_pipeline *pipeline, weir_side side, size_t index);

/* An input or output at batch 1. */
weir_tensor describe_at_batch_1(const weir_pipeline *pipeline, weir_side side, size_t index);

/* batch.max, or 1 if there is no batch. */
size_t max_batch_of(const weir_pipeline *pipeline);
