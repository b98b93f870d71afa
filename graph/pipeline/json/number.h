/* Numbers and element types, as a pipeline file writes them. */
#pragma once

#include "graph/pipeline/json/reader.h"

/* A plain number. */
bool weir__cursor_read_integer(const weir__json_cursor *at, int64_t min, int64_t max, int64_t *value);

/* A plain number, or an expression. An expression's range is checked when it is evaluated. */
bool weir__json_read_size(const weir__json_reader *reader, const weir__json_cursor *at, int64_t min,
                          int64_t max, weir__size *size);

/* The value of an argument that has its type. An integer is a size. A float is rounded, and must stay finite.
 */
bool weir__json_read_scalar(const weir__json_reader *reader, const weir__json_cursor *at,
                            weir__step_argument *argument);

bool weir__cursor_read_type(const weir__json_cursor *at, weir_type *type);
