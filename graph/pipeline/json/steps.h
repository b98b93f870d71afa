#pragma once

#include "graph/pipeline/json/pipeline.h"

/* Reads the steps, after the declarations and the modules. It finds their kernels and variables, gives the
 * weights their types, and checks that nothing is read before it is written. Sizes depend on the batch, so
 * they are checked when an op is built. */
bool weir__pipeline_read_steps(weir_pipeline *pipeline, const weir__json_cursor *root);
