#include "options.h"

#include <weir/version.h>

#include <errno.h>
#include <getopt.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

typedef struct {
    const char *name;
    size_t offset, min, max;
    const char *help;
} number_option;

enum { MAX_IN_FLIGHT = 32, DEFAULT_DELAY_US = 500 };

#define MAX_SIZE ((size_t)1 << 40)
#define FIELD(name) offsetof(options, name)

static const number_option numbers[] = {
    {"port", FIELD(port), 0, 65535, "to listen on; 0 picks a free one (8000)"},
    {"threads", FIELD(threads), 1, 64, "event loops (half of the cores, at most 4)"},
    {"max-body", FIELD(max_body), 1, (size_t)1 << 36, "bytes in a request (64 MiB)"},
    {"max-buffered", FIELD(max_buffered), 1, (size_t)1 << 40,
     "bytes in all requests and replies (2 GiB, or 8 x --max-body)"},
    {"max-connections", FIELD(max_connections), 1, 1000000, "open at once (4096)"},
    {"max-queue", FIELD(max_queue), 1, 1000000, "waiting requests, for each model and loop (1024)"},
    {"max-in-flight", FIELD(max_in_flight), 1, MAX_IN_FLIGHT,
     "batches on the device, for each model and loop (4, or a share of 4 if it is batched)"},
    {"max-delay-us", FIELD(max_delay_us), 1, 10000000, "a request's wait for others on a busy device (500)"},
    {"max-graph-bytes", FIELD(max_graph_bytes), 1, MAX_SIZE,
     "host memory in graphs, for each model and loop (128 MiB)"},
    {"min-rate", FIELD(min_rate), 0, (size_t)1 << 36,
     "bytes a second in a body or a reply; 0 for any (8192)"},
    {"idle-ms", FIELD(idle_ms), 1, 86400000, "a connection's time without progress (75000)"},
    {"stuck-ms", FIELD(stuck_ms), 0, 86400000,
     "time with no batch ending that counts as a fault; 0 for none (300000)"},
    {"drain-ms", FIELD(drain_ms), 1, 86400000, "time to finish requests after SIGTERM (25000)"},
};

enum { NUMBER_COUNT = sizeof numbers / sizeof *numbers };
enum { HOST = 256, DEVICE, NAME, MAX, PAD, BATCHING, PRECISION, HELP, VERSION, FIRST_NUMBER };

static const struct option others[] = {{"host", required_argument, NULL, HOST},
                                       {"device", required_argument, NULL, DEVICE},
                                       {"name", required_argument, NULL, NAME},
                                       {"max", required_argument, NULL, MAX},
                                       {"pad", required_argument, NULL, PAD},
                                       {"batching", required_argument, NULL, BATCHING},
                                       {"precision", required_argument, NULL, PRECISION},
                                       {"help", no_argument, NULL, HELP},
                                       {"version", no_argument, NULL, VERSION}};

enum { OTHER_COUNT = sizeof others / sizeof *others };

static void print_help(void) {
    puts("usage: weir-serve MODEL... [OPTION...]\n\n"
         "Serves models over HTTP, with the Open Inference Protocol. A MODEL is an ONNX file, a pipeline "
         "file,\n"
         "or a folder of ONNX files or of NAME/VERSION/model.onnx.\n\n"
         "  --name NAME           of the first model in URLs; repeat it for the next (the file's)\n"
         "  --max NAME=N          the maximum of a named dimension; repeat it for others (printed at the "
         "start)\n"
         "  --pad NAME            pad this dimension, so that its lengths share batches; needs a mask\n"
         "  --batching B          on, off, or auto: only if the model's rows are independent (auto)\n"
         "  --precision P         f32, f16 or bf16: what ONNX models compute in (the file's types)\n"
         "  --host ADDRESS        to listen on (127.0.0.1)\n"
         "  --device D            cuda, cuda:N, cpu or auto ($WEIR_DEVICE, or auto)");
    for (const number_option *each = numbers; each < numbers + NUMBER_COUNT; each++) {
        char usage[32];
        snprintf(usage, sizeof usage, "%s N", each->name);
        printf("  --%-19s %s\n", usage, each->help);
    }
    puts("  --help, --version\n\nSIGHUP reloads the models. SIGTERM finishes accepted requests, then exits.");
}

static int usage_error(const char *why) {
    if (why) fprintf(stderr, "weir-serve: %s\n", why);
    fputs("Try 'weir-serve --help'.\n", stderr);
    return EXIT_USAGE;
}

static bool read_size(const char *option, const char *text, size_t min, size_t max, size_t *size) {
    char *end;
    errno = 0;
    *size = strtoull(text, &end, 10);
    if (*text >= '0' && *text <= '9' && !*end && !errno && *size >= min && *size <= max) return true;
    fprintf(stderr, "weir-serve: --%s takes a number from %zu to %zu, not \"%s\"\n", option, min, max, text);
    return false;
}

static bool read_number(options *parsed, const number_option *option, const char *text) {
    return read_size(option->name, text, option->min, option->max,
                     (size_t *)((char *)parsed + option->offset));
}

static bool refuse(const char *option, const char *expected, const char *text) {
    fprintf(stderr, "weir-serve: --%s takes %s, not \"%s\"\n", option, expected, text);
    return false;
}

static bool has_room(const char *option, size_t count) {
    if (count == MAX_LISTED)
        fprintf(stderr, "weir-serve: --%s may stand %d times at most\n", option, MAX_LISTED);
    return count < MAX_LISTED;
}

static bool read_name(const char *option, const char *text, const char **names, size_t *count) {
    if (!*text) return refuse(option, "a name", text);
    if (!has_room(option, *count)) return false;
    names[(*count)++] = text;
    return true;
}

static bool read_maximum(options *parsed, char *text) {
    char *equals = strrchr(text, '=');
    if (!equals || equals == text) return refuse("max", "NAME=N", text);
    if (!has_room("max", parsed->maximum_count)) return false;
    *equals = '\0';
    weir_dimension *added = &parsed->maximums[parsed->maximum_count++];
    added->name = text;
    return read_size("max", equals + 1, 1, MAX_SIZE, &added->max);
}

static bool read_batching(options *parsed, const char *text) {
    static const char *const words[] = {
        [BATCHING_AUTO] = "auto", [BATCHING_ON] = "on", [BATCHING_OFF] = "off"};
    for (batching_mode each = BATCHING_AUTO; each <= BATCHING_OFF; each++) {
        parsed->batching = each;
        if (strcmp(text, words[each]) == 0) return true;
    }
    return refuse("batching", "auto, on or off", text);
}

static bool read_precision(options *parsed, const char *text) {
    for (weir_type each = WEIR_F16; each <= WEIR_F32; each++) {
        parsed->precision = each;
        if (strcmp(text, weir_type_name(each)) == 0) return true;
    }
    return refuse("precision", "f32, f16 or bf16", text);
}

/* Returns false once a mistake has been printed. */
static bool read_option(options *parsed, int found, char *text) {
    switch (found) {
    case HOST: parsed->host = text; return true;
    case DEVICE: parsed->device = text; return true;
    case PAD: return read_name("pad", text, parsed->pads, &parsed->pad_count);
    case NAME: return read_name("name", text, parsed->names, &parsed->name_count);
    case MAX: return read_maximum(parsed, text);
    case BATCHING: return read_batching(parsed, text);
    case PRECISION: return read_precision(parsed, text);
    default: return found >= FIRST_NUMBER && read_number(parsed, &numbers[found - FIRST_NUMBER], text);
    }
}

size_t options_max_of(const options *given, const char *dimension) {
    for (size_t i = given->maximum_count; i-- > 0;)
        if (strcmp(given->maximums[i].name, dimension) == 0) return given->maximums[i].max;
    return 0;
}

static size_t default_threads(void) {
    size_t half = uv_available_parallelism() / 2;
    if (half < 1) return 1;
    return half > 4 ? 4 : half;
}

static size_t default_max_buffered(size_t max_body) {
    size_t min_bytes = (size_t)2 << 30;
    return 8 * max_body > min_bytes ? 8 * max_body : min_bytes;
}

int options_parse(options *parsed, int argc, char **argv) {
    *parsed = (options){.host = "127.0.0.1",
                        .port = 8000,
                        .threads = default_threads(),
                        .max_body = 64 << 20,
                        .max_connections = 4096,
                        .max_queue = 1024,
                        .min_rate = 8192,
                        .idle_ms = 75000,
                        .stuck_ms = 300000,
                        .drain_ms = 25000};
    struct option known[OTHER_COUNT + NUMBER_COUNT + 1] = {0};
    memcpy(known, others, sizeof others);
    for (int i = 0; i < NUMBER_COUNT; i++)
        known[OTHER_COUNT + i] = (struct option){numbers[i].name, required_argument, NULL, FIRST_NUMBER + i};

    for (;;) {
        int found = getopt_long(argc, argv, "h", known, NULL);
        if (found == -1) break;
        switch (found) {
        case 'h':
        case HELP: print_help(); return EXIT_SUCCESS;
        case VERSION: printf("weir-serve %s\n", weir_version()); return EXIT_SUCCESS;
        default:
            if (!read_option(parsed, found, optarg)) return usage_error(NULL);
        }
    }
    parsed->files = argv + optind;
    parsed->file_count = (size_t)(argc - optind);
    if (!parsed->file_count) return usage_error("name at least one model");
    /* A loop can keep to a delay only while it has a free batch. */
    if (parsed->max_delay_us && !parsed->max_in_flight) parsed->max_in_flight = DEFAULT_IN_FLIGHT;
    if (!parsed->max_delay_us) parsed->max_delay_us = DEFAULT_DELAY_US;
    if (!parsed->max_buffered) parsed->max_buffered = default_max_buffered(parsed->max_body);
    return OPTIONS_RUN;
}
