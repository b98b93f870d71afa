#pragma once

#include "graph/pipeline/json/reader.h"

/* Loads the file's "modules" into the reader. It blocks. */
bool weir__json_read_modules(weir__json_reader *reader, const weir__json_cursor *root);
