/* The `weir` command. See docs/command.md. */
#include "arguments.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2 };

static void run_on_file(const subcommand *command, const arguments *args, weir_context *context,
                        weir_error *error) {
    weir_pipeline *pipeline = weir_pipeline_load(context, args->file, error);
    if (!pipeline) return;
    size_t max_batch = weir_pipeline_max_batch(pipeline);
    if (!max_batch && args->batch > 1)
        weir_fail(error, WEIR_ERR_INVALID, "--batch is %zu, but %s has no batch", args->batch, args->file);
    else if (max_batch && args->batch > max_batch)
        weir_fail(error, WEIR_ERR_INVALID, "--batch is %zu, but batch.max in %s is %zu", args->batch,
                  args->file, max_batch);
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
