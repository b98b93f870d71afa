/* The command line, and the prompts. */
#pragma once

#include <weir/error.h>

enum { MAX_SEQUENCES = 256, MAX_TOKENS = 1 << 20 /* in a prompt, and after one */ };

typedef struct {
    uint32_t *tokens;
    uint32_t length;
} prompt;

typedef struct {
    const char *folder, *random; /* one of them is set */
    const char *device, *logits; /* or NULL */
    prompt prompts[MAX_SEQUENCES];
    uint32_t prompt_count, max_tokens;
    float temperature;
    uint64_t seed;
    bool eager, ignore_end, prompt_logits, json, help;
} options;

/* Without --prompt, it reads stdin. A failure is one of usage. Free it after a failure too. */
weir_status options_parse(options *self, int argc, char **argv, weir_error *error);
void options_free(options *self);

void options_print_help(void);
