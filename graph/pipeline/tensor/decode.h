#pragma once

#include "graph/pipeline/tensor/file.h"

/* Turns elements as the file stores them into `type`, in the host's byte order. It may overwrite `from`,
 * which may equal `to` if the types are the same. Fails for an integer that does not fit. */
weir_status weir__tensor_decode(const weir_tensor_file *file, const weir__stored_tensor *stored, void *from,
                                size_t count, weir_type type, void *to, weir_error *error);
