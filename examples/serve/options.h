/* The command line. */
#pragma once

#include <stddef.h>

typedef struct {
    char **files;
    size_t file_count;
    const char *host, *device;
    size_t port, threads;
    size_t max_body, max_buffered, max_connections, max_queue, max_in_flight, max_delay_us;
    size_t min_rate, idle_ms, stuck_ms, drain_ms;
} options;

enum { MAX_IN_FLIGHT = 32 };
enum { OPTIONS_RUN = -1, EXIT_USAGE = 2 };

/* Returns OPTIONS_RUN, or an exit code once it has printed help, the version or a mistake. */
int options_parse(options *parsed, int argc, char **argv);
