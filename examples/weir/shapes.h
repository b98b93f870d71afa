/* The shapes of a pipeline's inputs and outputs, for listings and messages. The sizes must suit it. */
#pragma once

#include "core/base/shape_text.h"

#include <weir/pipeline.h>

weir_tensor describe(const weir_pipeline *pipeline, weir_side side, size_t index, const size_t *sizes);

/* Such as "[batch, sequence, 4]"; or "[2..128, 4]" for a size that is 2 at batch 1 and 128 at batch.max. */
weir__shape_text shape_in_pipeline(const weir_pipeline *pipeline, weir_side side, size_t index,
                                   const size_t *sizes);
