/* A safetensors header is JSON: {"w": {"dtype": "F32", "shape": [2, 3], "data_offsets": [0, 24]}, ...} */
#pragma once

#include "graph/pipeline/tensor/stored.h"

/* Fills a zeroed header. `text` needs no terminator, and ends where the data starts, at `data_offset` in the
 * file. A tensor of an unsupported type or rank is no failure. Free the header after a failure too. */
weir_status weir__safetensors_parse(weir__tensor_header *header, const char *text, size_t length,
                                    uint64_t data_offset, uint64_t data_bytes, weir_error *error);
