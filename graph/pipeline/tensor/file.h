/* An open tensor file. It is read with pread and never mapped, so a file that shrinks raises no SIGBUS.
 * It does not change after it is opened, so any number of threads may use it. */
#pragma once

#include "graph/pipeline/tensor/stored.h"

#include <sys/stat.h>

struct weir_tensor_file {
    char *path;
    int descriptor;
    struct stat stat_at_open;
    weir__tensor_header header;
};

/* Reads exactly `bytes`, or fails. */
weir_status weir__tensor_file_read(const weir_tensor_file *file, uint64_t offset, size_t bytes, void *to,
                                   weir_error *error);

/* Fails if the file has changed since it was opened. Call it after reading, to be sure that the data belongs
 * to the header. */
weir_status weir__tensor_file_check_unchanged(const weir_tensor_file *file, weir_error *error);

/* Finds how `tensor` is stored. Fails unless it is the file's own and can be read as `type`. The file and the
 * tensor are a user's arguments, and may be NULL. */
weir_status weir__tensor_file_lookup(const weir_tensor_file *file, const weir_tensor *tensor, weir_type type,
                                     const weir__stored_tensor **stored, weir_error *error);
