#pragma once

#include "graph/pipeline/tensor/file.h"

/* weir_tensor_read() for a tensor in Fortran order. The caller has checked the range, which is not empty, and
 * that the types convert. */
weir_status weir__tensor_read_fortran(const weir_tensor_file *file, const weir__stored_tensor *stored,
                                      size_t first, size_t count, weir_type type, void *to,
                                      weir_error *error);
