#pragma once

#include "graph/pipeline/json/reader.h"

/* The last stage. Reads the steps, which name what the earlier stages have read. */
bool weir__json_read_steps(const weir__json_reader *reader, const weir__json_cursor *root);
