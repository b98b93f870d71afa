/* weir-bench: weir's public API against the bare driver, in one process. */
#include "bare.h"
#include "report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct row rows[] = {
    {"roundtrip", "us", 1.00, row_roundtrip, "one empty kernel"},
    {"chain", "us", 0.40, row_chain, "1,000 dependent empty kernels, as an op that is built each time"},
    {"chain_fresh", "us", 1.10, row_chain_fresh, "the same, of a structure that never repeats"},
    {"inflight", "us/op", 0.90, row_inflight, "64 independent one-kernel submissions kept in flight"},
    {"varying", "us", 1.10, row_varying,
     "an op for each image of random size, against a graph patched by hand"},
    {"fanout", "us", 1.30, row_fanout, "8 independent kernels of 200 us in one op, against one of them"},
    {"upload", "us", 0.75, row_upload, "64 MiB of freshly written plain memory"},
    {"replay_chain", "us", 0.68, row_replay_chain, "100 dependent kernels, frozen"},
    {"replay_request", "us", 0.55, row_replay_request, "upload 4 KiB, three kernels, download 4 KiB, frozen"},
    {"replay_inflight", "us/op", 0.50, row_replay_inflight, "that request, 64 in flight"},
    {"imported", "us", 1.05, row_imported, "the baseline graph of replay_request, imported"},
    {"replay_large", "us", 1.05, row_replay_large,
     "16 MiB of plain memory in and out around a 2 ms kernel, frozen against eager"},
    {"elementwise", "us/GB", 1.02, row_elementwise,
     "z = x + y on 1 GiB each, against a copy, by bytes moved"},
    {"loop_lag", "ms", 2, row_loop_lag, "p99.9 of a 1 ms timer's lateness, under load behind a 1 s kernel"},
    {"cache_churn", "ms", 2, row_cache_churn,
     "that lateness during a million requests over 10,000 structures"},
    {"wait_cpu", "%", 5, row_wait_cpu, "share of a core used while waiting for kernels of 5 ms"},
    {"overhead", "us/op", 0.25, row_overhead, "weir's own host time in chain, without the driver's"},
    {"scale", "times", 1.3, row_scale, "worst growth of time or memory per op from 10,000 to 100,000 ops"},
    {"passes", "us", 0, row_passes,
     "replay_request with every pass against none, then each pass off in turn"},
    {"copy_limit", "us", 0, row_copy_limit,
     "frozen copies of 4 KiB to 4 MiB, by kernel against by copy node"},
    {"large_kernels", "us", 0, row_large_kernels,
     "chains of 20 large kernels, programmatic edges against plain"},
    {"freeze_scale", "times", 0, row_freeze_scale,
     "worst growth of a freeze's time per node, 1,000 to 10,000"},
    {"replay_memory", "KiB", 0, row_replay_memory,
     "growth of resident memory over a million rebound replays"},
    {"batch_large", "us", 0, row_batch_large, "a batch of 32 rows, 16 MiB in and out, and smaller ones"},
    {"polling", "us", 0, row_polling, "CPU time for each request, WEIR_POLL_NEVER against the default"},
};

enum { ROW_COUNT = sizeof rows / sizeof *rows, EXIT_USAGE = 2 };

struct options {
    bool json, small, full, no_cache;
    bool any_picked, picked[ROW_COUNT];
};

static void print_help(void) {
    puts("Usage: weir-bench [--json] [--small | --full] [--no-graph-cache] [ROW...]\n"
         "\n"
         "Runs each row, or those named, through weir and through the bare driver, and checks the results.\n"
         "Times are medians. The ratio is weir's time over the baseline's, so lower is better.\n"
         "A wrong result is a failure; a missed figure is not. WEIR_DEVICE picks the device.\n"
         "\n"
         "  --json            print JSON instead of a table\n"
         "  --small           run a small version of each row, as a smoke test (the CPU device's default)\n"
         "  --full            run the full sizes (the default on a GPU)\n"
         "  --no-graph-cache  run ops eagerly, however often they repeat\n"
         "\n"
         "Rows:");
    for (size_t i = 0; i < ROW_COUNT; i++) {
        if (i > 0 && rows[i].must_reach == 0 && rows[i - 1].must_reach > 0)
            puts("\nRows with no figure to reach, run only when named:");
        printf("  %-16s %s\n", rows[i].name, rows[i].work);
    }
}

static bool pick_row(struct options *options, const char *name) {
    for (size_t i = 0; i < ROW_COUNT; i++)
        if (strcmp(name, rows[i].name) == 0) return options->any_picked = options->picked[i] = true;
    return false;
}

static void run_rows(const struct options *options) {
    weir_context *context = open_context(0);
    small_run = options->small || (weir_context_is_cpu(context) && !options->full);
    bare_open(context);
    struct session session;
    session_open_with(&session, context, options->no_cache ? no_graph_cache : NULL);

    json_t *json_rows = options->json ? json_array() : NULL;
    if (!options->json) print_table_head(context);
    for (size_t i = 0; i < ROW_COUNT; i++) {
        if (options->any_picked ? !options->picked[i] : rows[i].must_reach == 0) continue;
        struct result result = {0};
        rows[i].run(&session, &result);
        if (options->json)
            json_array_append_new(json_rows, row_to_json(&rows[i], &result));
        else
            print_table_row(&rows[i], &result);
    }
    if (options->json) print_json(context, json_rows);

    session_close(&session);
    bare_close();
}

int main(int argc, char **argv) {
    struct options options = {0};
    for (int i = 1; i < argc; i++) {
        const char *word = argv[i];
        if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            print_help();
            return EXIT_SUCCESS;
        }
        if (strcmp(word, "--json") == 0) {
            options.json = true;
        } else if (strcmp(word, "--small") == 0) {
            options.small = true;
        } else if (strcmp(word, "--full") == 0) {
            options.full = true;
        } else if (strcmp(word, "--no-graph-cache") == 0) {
            options.no_cache = true;
        } else if (!pick_row(&options, word)) {
            fprintf(stderr, "weir-bench: there is no %s '%s'; see weir-bench --help\n",
                    *word == '-' ? "option" : "row", word);
            return EXIT_USAGE;
        }
    }
    if (options.small && options.full) {
        fputs("weir-bench: give --small or --full, not both\n", stderr);
        return EXIT_USAGE;
    }
    run_rows(&options);
    if (fflush(stdout) || ferror(stdout)) die("cannot write the results");
    return EXIT_SUCCESS;
}
