/* The `weir` command. See docs/command.md. */
#include "allocate.h"
#include "arguments.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2 };

static weir_pipeline *load(const arguments *args, weir_context *context, weir_error *error) {
    size_t count = args->maximums.count;
    weir_dimension *dimensions = allocate(count, sizeof *dimensions, error);
    if (!dimensions) return NULL;
    for (size_t i = 0; i < count; i++)
        dimensions[i] = (weir_dimension){args->maximums.items[i].name, args->maximums.items[i].size};
    weir_pipeline *pipeline =
        weir_pipeline_load_with(context, args->file,
                                WEIR_PIPELINE_OPTIONS(.precision = args->precision, .dimensions = dimensions,
                                                      .dimension_count = count),
                                error);
    free(dimensions);
    return pipeline;
}

static void run_on_file(const subcommand *command, const arguments *args, weir_context *context,
                        weir_error *error) {
    weir_pipeline *pipeline = load(args, context, error);
    if (!pipeline) return;
    weir_dimension first = weir_pipeline_dimension(pipeline, 0);
    if (!first.name && args->batch > 1)
        weir_fail(error, WEIR_ERR_INVALID, "--batch is %zu, but %s has no batch", args->batch, args->file);
    else if (first.max && args->batch > first.max)
        weir_fail(error, WEIR_ERR_INVALID, "--batch is %zu, but %s.max in %s is %zu", args->batch, first.name,
                  args->file, first.max);
    else
        command->run(args, context, pipeline, error);
    weir_pipeline_free(pipeline);
}

/* Returns false if the device's name makes no sense, which is a usage error. */
static bool run_on_device(const subcommand *command, const arguments *args, weir_error *error) {
    WEIR_AUTO weir_context *context =
        weir_context_new(WEIR_CONTEXT_OPTIONS(.device = args->device, .default_device = "auto"), error);
    if (error->status == WEIR_ERR_INVALID) return false;
    if (context) fprintf(stderr, "weir: using %s\n", weir_context_name(context));
    if (!command->run)
        command_doctor(context, error);
    else if (context)
        run_on_file(command, args, context, error);
    return true;
}

int main(int argc, char **argv) {
    weir_error error = {0};
    arguments args = {0};
    const subcommand *command = arguments_parse(argc, argv, &args, &error);
    bool is_usage_error = error.status == WEIR_ERR_INVALID;
    if (command) is_usage_error = !run_on_device(command, &args, &error);
    arguments_free(&args);
    if (fflush(stdout) || ferror(stdout))
        weir_fail(&error, WEIR_ERR_INVALID, "cannot write to standard output: %s", strerror(errno));
    if (!error.status) return EXIT_SUCCESS;
    fprintf(stderr, "weir: %s\n%s", error.message, is_usage_error ? "Try 'weir --help'.\n" : "");
    return is_usage_error ? EXIT_USAGE : EXIT_FAILURE;
}
