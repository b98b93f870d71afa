#pragma once

#include "graph/pipeline/json/reader.h"

/* The first stage. Reads the name, the dimensions and the tensors. */
bool weir__json_read_declarations(weir__json_reader *reader, const weir__json_cursor *root);
