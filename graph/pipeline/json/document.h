#pragma once

#include "graph/pipeline/json/cursor.h"

/* Reads and parses the file that the root's reporter names. Returns a new reference; or NULL, after failing
 * at the JSON path where the text goes wrong. It blocks. */
json_t *weir__document_read(const weir__json_cursor *root);
