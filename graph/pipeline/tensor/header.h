/* Tells a tensor file's format from its first bytes, and parses its header from memory. Messages leave the
 * file's name to the caller. */
#pragma once

#include "graph/pipeline/tensor/stored.h"

enum { WEIR__TENSOR_PREFIX_BYTES = 16 }; /* enough to tell the format and the length of the header */

/* Gives the number of bytes before the data, and checks that the file has that many. `prefix` is the start of
 * the file, padded with zeros. */
weir_status weir__tensor_header_measure(const uint8_t prefix[WEIR__TENSOR_PREFIX_BYTES], uint64_t file_bytes,
                                        size_t *header_bytes, weir_error *error);

/* Fills a zeroed header from that many bytes. Free it after a failure too. */
weir_status weir__tensor_header_parse(weir__tensor_header *header, const uint8_t *bytes, size_t header_bytes,
                                      uint64_t file_bytes, weir_error *error);
