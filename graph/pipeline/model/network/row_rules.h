/* Which primitives keep the rows of a batch apart, and where. */
#pragma once

#include "graph/pipeline/model/network/twins.h"

/* For values that are neither inputs, constants nor views, and whose inputs have been looked at: the stride
 * of their rows, or 0 if a row may depend on another, on its place or on the number of rows. */
int64_t weir__infer_row_stride(const weir__twin_programs *pair, weir__twins twins);
