/* Output files are written under temporary names beside their destinations, and then replace all of the
 * destinations or none. */
#pragma once

#include <weir/error.h>

typedef struct staged_file staged_file;

/* Adds an empty temporary file for `destination`, which is borrowed, to a list that starts as NULL. Returns
 * the path to write to, which lives as long as the list; or NULL. */
const char *staged_files_add(staged_file **list, const char *destination, weir_error *error);

/* Renames every file to its destination unless `error` holds a failure, and frees the list. No temporary file
 * is left behind, and a message that had a temporary's name gets the destination's. */
void staged_files_finish(staged_file *list, weir_error *error);
