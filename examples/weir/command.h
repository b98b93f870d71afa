/* What the subcommands of `weir` share. */
#pragma once

#include <weir/pipeline.h>
#include <weir/weir.h>

typedef struct {
    const char *name, *path;
} named_file;

typedef struct {
    named_file *items;
    size_t count;
} named_files;

/* What --max or --size says of a dimension. */
typedef struct {
    const char *name;
    size_t size;
} named_size;

typedef struct {
    named_size *items;
    size_t count;
} named_sizes;

/* The command line. What was left out is NULL, 0 or false. */
typedef struct {
    const char *file, *device, *trace;
    size_t batch;
    named_sizes maximums, sizes;
    weir_type precision;
    bool json;
    named_files files[2]; /* by weir_side */
} arguments;

/* A subcommand reports failure in `error`, which main() prints. Only doctor runs if the device did not open,
 * with a NULL context and the reason in `error`. */
void command_doctor(weir_context *context, weir_error *error);
void command_check(const arguments *args, weir_context *context, const weir_pipeline *pipeline,
                   weir_error *error);
void command_dot(const arguments *args, weir_context *context, const weir_pipeline *pipeline,
                 weir_error *error);
void command_bench(const arguments *args, weir_context *context, const weir_pipeline *pipeline,
                   weir_error *error);
void command_run(const arguments *args, weir_context *context, const weir_pipeline *pipeline,
                 weir_error *error);
