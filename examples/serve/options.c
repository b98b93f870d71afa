#include "options.h"

#include <weir/version.h>

#include <errno.h>
#include <getopt.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

typedef struct {
    const char *name;
    size_t offset, min, max;
    const char *help;
} number_option;

#define FIELD(name) offsetof(options, name)

static const number_option numbers[] = {
    {"port", FIELD(port), 0, 65535, "to listen on; 0 picks a free one"},
    {"threads", FIELD(threads), 1, 64, "event loops (half of the cores, at most 4)"},
    {"max-body", FIELD(max_body), 1, (size_t)1 << 36, "bytes in a request (64 MiB)"},
    {"max-buffered", FIELD(max_buffered), 1, (size_t)1 << 40,
     "bytes in all requests and replies (2 GiB, or 8 x --max-body)"},
    {"max-connections", FIELD(max_connections), 1, 1000000, "open at once (4096)"},
    {"max-queue", FIELD(max_queue), 1, 1000000, "waiting requests, for each model and loop (1024)"},
    {"max-in-flight", FIELD(max_in_flight), 1, MAX_IN_FLIGHT,
     "batches on the device, for each model and loop (4)"},
    {"max-delay-us", FIELD(max_delay_us), 1, 10000000, "a request's wait for others on a busy device (500)"},
    {"min-rate", FIELD(min_rate), 0, (size_t)1 << 36,
     "bytes a second in a body or a reply; 0 for any (8192)"},
    {"idle-ms", FIELD(idle_ms), 1, 86400000, "a connection's time without progress (75000)"},
    {"stuck-ms", FIELD(stuck_ms), 0, 86400000,
     "time with no batch ending that counts as a fault; 0 for none (300000)"},
    {"drain-ms", FIELD(drain_ms), 1, 86400000, "time to finish requests after SIGTERM (25000)"},
};

enum { NUMBER_COUNT = sizeof numbers / sizeof *numbers, HOST = 256, DEVICE, HELP, VERSION, FIRST_NUMBER };

static void print_help(void) {
    puts("usage: weir-serve FILE... --port N [OPTION...]\n\n"
         "Serves pipeline files over HTTP, with the Open Inference Protocol.\n\n"
         "  --host ADDRESS        to listen on (127.0.0.1)\n"
         "  --device D            cuda, cuda:N, cpu or auto ($WEIR_DEVICE, or auto)");
    for (const number_option *each = numbers; each < numbers + NUMBER_COUNT; each++) {
        char usage[32];
        snprintf(usage, sizeof usage, "%s N", each->name);
        printf("  --%-19s %s\n", usage, each->help);
    }
    puts(
        "  --help, --version\n\nSIGHUP reloads the weights. SIGTERM finishes accepted requests, then exits.");
}

static int usage_error(const char *why) {
    if (why) fprintf(stderr, "weir-serve: %s\n", why);
    fputs("Try 'weir-serve --help'.\n", stderr);
    return EXIT_USAGE;
}

static bool read_number(options *parsed, const number_option *option, const char *text) {
    char *end;
    errno = 0;
    size_t value = strtoull(text, &end, 10);
    if (*text < '0' || *text > '9' || *end || errno || value < option->min || value > option->max) {
        fprintf(stderr, "weir-serve: --%s takes a number from %zu to %zu, not \"%s\"\n", option->name,
                option->min, option->max, text);
        return false;
    }
    *(size_t *)((char *)parsed + option->offset) = value;
    return true;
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
                        .port = SIZE_MAX,
                        .threads = default_threads(),
                        .max_body = 64 << 20,
                        .max_connections = 4096,
                        .max_queue = 1024,
                        .max_in_flight = 4,
                        .max_delay_us = 500,
                        .min_rate = 8192,
                        .idle_ms = 75000,
                        .stuck_ms = 300000,
                        .drain_ms = 25000};
    struct option known[4 + NUMBER_COUNT + 1] = {{"host", required_argument, NULL, HOST},
                                                 {"device", required_argument, NULL, DEVICE},
                                                 {"help", no_argument, NULL, HELP},
                                                 {"version", no_argument, NULL, VERSION}};
    for (int i = 0; i < NUMBER_COUNT; i++)
        known[4 + i] = (struct option){numbers[i].name, required_argument, NULL, FIRST_NUMBER + i};

    for (;;) {
        int found = getopt_long(argc, argv, "h", known, NULL);
        if (found == -1) break;
        switch (found) {
        case HOST: parsed->host = optarg; break;
        case DEVICE: parsed->device = optarg; break;
        case 'h':
        case HELP: print_help(); return EXIT_SUCCESS;
        case VERSION: printf("weir-serve %s\n", weir_version()); return EXIT_SUCCESS;
        default:
            if (found < FIRST_NUMBER || !read_number(parsed, &numbers[found - FIRST_NUMBER], optarg))
                return usage_error(NULL);
        }
    }
    parsed->files = argv + optind;
    parsed->file_count = (size_t)(argc - optind);
    if (!parsed->file_count) return usage_error("name at least one pipeline file");
    if (parsed->port == SIZE_MAX) return usage_error("--port is required");
    if (!parsed->max_buffered) parsed->max_buffered = default_max_buffered(parsed->max_body);
    return OPTIONS_RUN;
}
