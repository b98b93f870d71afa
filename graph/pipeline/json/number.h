/* Numbers and element types, as a pipeline file writes them. Each function fails at the cursor. An integer
 * may be an expression, in which `batch` has the given value; with 0, that name is not defined. */
#pragma once

#include "graph/pipeline/json/cursor.h"

#include <weir/types.h>

bool weir__cursor_read_integer(const weir__json_cursor *at, size_t batch, int64_t min, int64_t max,
                               int64_t *value);

/* `type` is an element type. A float is rounded, and must stay finite. */
bool weir__cursor_read_scalar(const weir__json_cursor *at, size_t batch, weir_type type, weir_arg *value);

bool weir__cursor_read_type(const weir__json_cursor *at, weir_type *type);
