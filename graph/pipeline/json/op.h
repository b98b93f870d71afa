#pragma once

#include "graph/pipeline/json/pipeline.h"

/* The last stage of a load. Builds the op for a batch size and checks it without running it, so that a
 * mistake is reported with its JSON path. */
bool weir__pipeline_dry_run(const weir_pipeline *pipeline, size_t batch, weir_error *error);
