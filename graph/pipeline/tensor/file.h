/* An open tensor file. It is read with pread and never mapped, so one that shrinks raises no signal. */
#pragma once

#include "graph/pipeline/tensor/header.h"

#include <sys/stat.h>

struct weir_tensor_file {
    char *path;
    int descriptor;
    struct stat opened;
    weir__tensor_header header;
};

static inline size_t weir__least(size_t a, size_t b) {
    return a < b ? a : b;
}

/* weir_fail(), with the path in front. A long one loses its start, to leave room for the cause. */
weir_status weir__path_fail(const char *path, weir_error *error, weir_status status, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* The same for errno, after a failure to do `what`. */
weir_status weir__path_errno(const char *path, weir_error *error, const char *what);

weir_status weir__tensor_file_read(const weir_tensor_file *file, uint64_t offset, size_t bytes, void *to,
                                   weir_error *error);

/* Asked after reading, this shows that what was read goes with the header. */
weir_status weir__tensor_file_unchanged(const weir_tensor_file *file, weir_error *error);

/* Finds how `tensor` is stored, if it is the file's own and can be read as `type`. */
weir_status weir__tensor_file_stored(const weir_tensor_file *file, const weir_tensor *tensor, weir_type type,
                                     const weir__stored_tensor **stored, weir_error *error);

/* Turns elements as the file stores them into `type`. It may change `from`, which may be `to` if the types
 * are the same. */
weir_status weir__tensor_decode(const weir_tensor_file *file, const weir__stored_tensor *stored, void *from,
                                size_t count, weir_type type, void *to, weir_error *error);

/* weir_tensor_read() for Fortran order, once the arguments are checked. */
weir_status weir__tensor_read_fortran(const weir_tensor_file *file, const weir__stored_tensor *stored,
                                      size_t first, size_t count, weir_type type, void *to,
                                      weir_error *error);
