/* The header of a .npy file is a Python literal: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3)} */
#pragma once

#include "graph/pipeline/tensor/stored.h"

#define WEIR__NPY_MAGIC "\x93NUMPY"
enum { WEIR__NPY_MAGIC_BYTES = sizeof WEIR__NPY_MAGIC - 1 };

/* NumPy's letter for the kind of an element type, or 0 if it has none. */
char weir__npy_kind(weir_type type);

/* Fills a zeroed header. `text` needs no terminator, and ends where the data starts, at `data_offset` in the
 * file. Free the header after a failure too. */
weir_status weir__npy_parse(weir__tensor_header *header, const char *text, size_t length,
                            uint64_t data_offset, uint64_t data_bytes, weir_error *error);
