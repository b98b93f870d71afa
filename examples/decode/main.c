/* Generates tokens with a language model. docs/decode.md is the manual. */
#include "generate.h"

#include <weir/weir.h>

#include <signal.h>
#include <stdlib.h>
#include <uv.h>

enum { EXIT_USAGE = 2 };

/* The kernels look tokens up unchecked. */
static weir_status check_prompts(const options *given, uint32_t vocabulary, weir_error *error) {
    for (uint32_t i = 0; i < given->prompt_count; i++)
        for (uint32_t at = 0; at < given->prompts[i].length; at++)
            if (given->prompts[i].tokens[at] >= vocabulary)
                return weir_fail(error, WEIR_ERR_INVALID,
                                 "prompt %u: token %u is outside the vocabulary of %u", i,
                                 given->prompts[i].tokens[at], vocabulary);
    return WEIR_OK;
}

static weir_status fill_weights(model *weights, weir_runtime *runtime, const options *given,
                                weir_error *error) {
    if (given->random) return model_randomize(weights, runtime, error);
    return model_load(weights, runtime, given->folder, error);
}

static weir_npy_writer *begin_logits(const options *given, uint32_t vocabulary, weir_error *error) {
    size_t max_rows = given->max_tokens + (given->prompt_logits ? given->prompts[0].length - 1 : 0);
    const weir_tensor tensor = {.type = WEIR_F32, .rank = 2, .shape = {max_rows, vocabulary}};
    return weir_npy_begin(given->logits, &tensor, error);
}

static weir_status run(const options *given, weir_error *error) {
    model weights = {0};
    if (given->random)
        config_read(&weights.config, given->random, error);
    else
        config_read_folder(&weights.config, given->folder, error);
    if (error->status || check_prompts(given, weights.config.vocabulary, error)) return error->status;

    WEIR_AUTO weir_context *context =
        weir_context_new(WEIR_CONTEXT_OPTIONS(.device = given->device, .default_device = "auto"), error);
    WEIR_AUTO weir_runtime *runtime = weir_runtime_new(uv_default_loop(), context, NULL, error);
    summary speed = {0};
    weir_npy_writer *logits = given->logits ? begin_logits(given, weights.config.vocabulary, error) : NULL;
    if (!error->status && !fill_weights(&weights, runtime, given, error))
        generate(runtime, &weights, given, logits, &speed, error);
    if (logits && !error->status && !weir_npy_trim(logits, error))
        weir_npy_commit(logits, error);
    else
        weir_npy_abandon(logits);
    if (!error->status) summary_print(&speed, weir_context_name(context), given->json);
    summary_free(&speed);
    model_free(&weights);
    return error->status;
}

int main(int argc, char **argv) {
    signal(SIGPIPE, SIG_IGN); /* the write fails instead */
    weir_error error = {0};
    options given;
    int result = EXIT_SUCCESS;
    if (options_parse(&given, argc, argv, &error))
        result = EXIT_USAGE;
    else if (given.help)
        options_print_help();
    else if (run(&given, &error))
        result = EXIT_FAILURE;
    options_free(&given);
    if (result) fprintf(stderr, "decode: %s\n", error.message);
    if (result == EXIT_USAGE) fputs("Try 'decode --help'.\n", stderr);
    return result;
}
