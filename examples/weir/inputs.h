/* The tensor files of a run, matched to a pipeline's inputs. */
#pragma once

#include "command.h"

typedef struct {
    const char *name, *path;
    weir_tensor_file *file;
    const weir_tensor *tensor;
} input_file;

typedef struct {
    input_file *files; /* in the pipeline's order */
    size_t count;
    size_t *sizes; /* of the dimensions. With rows the batch is 1 here. */
    size_t rows;   /* in all, which may be past batch.max; 1 for a pipeline that has no rows */
} input_set;

/* Checks every name on the command line, opens the inputs and checks their shapes. Close them either way. */
weir_status inputs_open(input_set *inputs, const arguments *args, const weir_pipeline *pipeline,
                        weir_error *error);
void inputs_close(input_set *inputs);

/* The path that was given for this name, or NULL. */
const char *path_for(const named_files *files, const char *name);
