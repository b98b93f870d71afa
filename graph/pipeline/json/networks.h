#pragma once

#include "graph/pipeline/json/reader.h"

/* Loads the file's "models", each of which is a network. It blocks. */
bool weir__json_read_networks(const weir__json_reader *reader, const weir__json_cursor *root);
