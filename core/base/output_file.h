/* A file that takes the place of whatever is at a path all at once, or not at all. A pipe or a device cannot
 * be replaced, and is written as it comes. A function that returns false leaves the cause in errno. */
#pragma once

#include "core/base/util.h"

typedef struct {
    char *path;         /* as given, for messages */
    char *name;         /* in the folder, once links are followed; NULL for a pipe or a device */
    char temporary[40]; /* the new file's name until the commit, or empty while it has none */
    int folder, descriptor;
} weir__output_file;

/* Close it after a failure too. */
WEIR__FOR_PIPELINE bool weir__output_open(weir__output_file *file, const char *path);
WEIR__FOR_PIPELINE bool weir__output_write(weir__output_file *file, const void *from, size_t bytes);
WEIR__FOR_PIPELINE bool weir__output_commit(weir__output_file *file);

/* Drops what was not committed. */
WEIR__FOR_PIPELINE void weir__output_close(weir__output_file *file);
