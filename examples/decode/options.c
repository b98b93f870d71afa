#include "options.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SEPARATORS " ,\t\r\n"

void options_print_help(void) {
    puts("usage: decode (FOLDER | --random CONFIG) [OPTION...]\n\n"
         "Continues sequences of token ids with a Qwen3 or Llama model from a Hugging Face folder.\n\n"
         "  --random CONFIG    random weights, in the shape of this config.json\n"
         "  --prompt \"1 2 3\"   a sequence; with none, each line of stdin is one\n"
         "  --max-tokens N     to generate for each sequence (128)\n"
         "  --temperature T    0 takes the likeliest token (0)\n"
         "  --seed S           sequence i samples with S + i (0)\n"
         "  --ignore-end       go on after an end token\n"
         "  --eager            run the step without freezing it\n"
         "  --logits FILE.npy  write one sequence's logits, a row for each generated token\n"
         "  --prompt-logits    and before those, a row for each earlier position\n"
         "  --json             write the summary as JSON\n"
         "  --device D         cuda, cuda:N, cpu or auto ($WEIR_DEVICE, or auto)\n\n"
         "It prints a token on each line, after its sequence's number if there are several.");
}

/* Whether the first `length` characters are a number in the range. */
static bool parse_whole(const char *text, size_t length, uint64_t min, uint64_t max, uint64_t *value) {
    errno = 0;
    *value = strtoull(text, NULL, 10);
    return length && strspn(text, "0123456789") == length && !errno && *value >= min && *value <= max;
}

static uint64_t read_whole(const char *name, const char *text, uint64_t min, uint64_t max,
                           weir_error *error) {
    uint64_t value;
    if (!parse_whole(text, strlen(text), min, max, &value))
        weir_fail(error, WEIR_ERR_INVALID, "%s takes a number from %llu to %llu, not \"%s\"", name,
                  (unsigned long long)min, (unsigned long long)max, text);
    return value;
}

static float read_temperature(const char *text, weir_error *error) {
    char *end;
    float value = strtof(text, &end);
    if (end == text || *end || !(value >= 0 && value <= 1e6f))
        weir_fail(error, WEIR_ERR_INVALID, "--temperature takes a number from 0 to 1000000, not \"%s\"",
                  text);
    return value;
}

/* An empty path usually comes from a shell variable that is not set. */
static const char *read_path(const char *name, const char *text, weir_error *error) {
    if (!*text) weir_fail(error, WEIR_ERR_INVALID, "%s is an empty path", name);
    return text;
}

static weir_status add_prompt(options *self, const char *text, weir_error *error) {
    uint32_t index = self->prompt_count;
    if (index == MAX_SEQUENCES)
        return weir_fail(error, WEIR_ERR_LIMIT, "there are more than %d prompts", MAX_SEQUENCES);
    prompt *added = &self->prompts[self->prompt_count++];
    added->tokens = calloc(strlen(text) / 2 + 1, sizeof *added->tokens);
    if (!added->tokens) return weir_fail(error, WEIR_ERR_NO_MEMORY, "out of memory");
    for (text += strspn(text, SEPARATORS); *text; text += strspn(text, SEPARATORS)) {
        size_t length = strcspn(text, SEPARATORS);
        uint64_t token;
        if (!parse_whole(text, length, 0, UINT32_MAX, &token))
            return weir_fail(error, WEIR_ERR_INVALID, "prompt %u: \"%.*s\" is not a token id", index,
                             length < 40 ? (int)length : 40, text);
        if (added->length == MAX_TOKENS)
            return weir_fail(error, WEIR_ERR_LIMIT, "prompt %u has more than %d tokens", index, MAX_TOKENS);
        added->tokens[added->length++] = (uint32_t)token;
        text += length;
    }
    return added->length ? WEIR_OK : weir_fail(error, WEIR_ERR_INVALID, "prompt %u is empty", index);
}

static void read_prompts(options *self, weir_error *error) {
    char *line = NULL;
    size_t capacity = 0;
    while (!error->status) {
        ssize_t length = getline(&line, &capacity, stdin);
        if (length < 0) break;
        const char *text = strncmp(line, "\xef\xbb\xbf", 3) ? line : line + 3; /* a byte order mark */
        if (strlen(line) != (size_t)length)
            weir_fail(error, WEIR_ERR_INVALID, "stdin is not UTF-8 text");
        else if (text[strspn(text, SEPARATORS)])
            add_prompt(self, text, error);
    }
    if (!feof(stdin)) weir_fail(error, WEIR_ERR_INVALID, "stdin: %s", strerror(errno));
    if (!self->prompt_count) weir_fail(error, WEIR_ERR_INVALID, "no prompt, from --prompt or on stdin");
    free(line);
}

weir_status options_parse(options *self, int argc, char **argv, weir_error *error) {
    static const struct option known[] = {{"random", required_argument, NULL, 'r'},
                                          {"prompt", required_argument, NULL, 'p'},
                                          {"max-tokens", required_argument, NULL, 'n'},
                                          {"temperature", required_argument, NULL, 't'},
                                          {"seed", required_argument, NULL, 's'},
                                          {"logits", required_argument, NULL, 'l'},
                                          {"device", required_argument, NULL, 'd'},
                                          {"eager", no_argument, NULL, 'e'},
                                          {"ignore-end", no_argument, NULL, 'i'},
                                          {"prompt-logits", no_argument, NULL, 'P'},
                                          {"json", no_argument, NULL, 'j'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    *self = (options){.max_tokens = 128};
    for (;;) {
        int at = optind; /* with "-", arguments come in order, so argv[at] is the one being read */
        int found = getopt_long(argc, argv, "-:h", known, NULL);
        if (found == -1) break;
        switch (found) {
        case 1:
            if (self->folder) return weir_fail(error, WEIR_ERR_INVALID, "unexpected argument \"%s\"", optarg);
            self->folder = read_path("the folder", optarg, error);
            break;
        case 'r': self->random = read_path("--random", optarg, error); break;
        case 'p': add_prompt(self, optarg, error); break;
        case 'n':
            self->max_tokens = (uint32_t)read_whole("--max-tokens", optarg, 1, MAX_TOKENS, error);
            break;
        case 't': self->temperature = read_temperature(optarg, error); break;
        case 's': self->seed = read_whole("--seed", optarg, 0, UINT64_MAX, error); break;
        case 'l': self->logits = read_path("--logits", optarg, error); break;
        case 'd': self->device = optarg; break;
        case 'e': self->eager = true; break;
        case 'i': self->ignore_end = true; break;
        case 'P': self->prompt_logits = true; break;
        case 'j': self->json = true; break;
        case 'h': self->help = true; return error->status;
        case ':': return weir_fail(error, WEIR_ERR_INVALID, "%s needs a value", argv[at]);
        default: return weir_fail(error, WEIR_ERR_INVALID, "unknown option %s", argv[at]);
        }
    }
    /* What follows "--" is left over. */
    if (!self->folder && optind < argc) self->folder = read_path("the folder", argv[optind++], error);
    if (optind < argc) weir_fail(error, WEIR_ERR_INVALID, "unexpected argument \"%s\"", argv[optind]);
    if ((self->folder && self->random) || (!self->folder && !self->random))
        weir_fail(error, WEIR_ERR_INVALID, "give either a model's folder or --random CONFIG");
    if (self->prompt_logits && !self->logits)
        weir_fail(error, WEIR_ERR_INVALID, "--prompt-logits needs --logits");
    if (!error->status && !self->prompt_count) read_prompts(self, error);
    if (self->logits && self->prompt_count > 1)
        weir_fail(error, WEIR_ERR_INVALID, "--logits takes one sequence, not %u", self->prompt_count);
    return error->status;
}

void options_free(options *self) {
    for (uint32_t i = 0; i < self->prompt_count; i++) free(self->prompts[i].tokens);
}
