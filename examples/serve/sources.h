/* Where models come from: files, and folders that are laid out as Triton's model repository. It blocks. */
#pragma once

#include <weir/error.h>

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    char *path;
    char *name; /* of a folder that has a numbered folder for each version; NULL for a file */
} source;

typedef struct {
    source *items;
    size_t count;
} source_list;

/* Adds the file, or the models of the folder in order of name. The list starts as {0}. */
weir_status sources_add(source_list *list, const char *path, weir_error *error);
void sources_free(source_list *list);

/* What a source has now. */
typedef struct {
    char *path; /* the caller frees it */
    size_t version;
    size_t max_batch; /* from config.pbtxt, or 0 */
} model_file;

weir_status source_find_file(const source *from, model_file *found, weir_error *error);
