/* The command line. */
#pragma once

#include <weir/shape.h>

enum { MAX_LISTED = 256 }; /* of an option that may be repeated */

enum { DEFAULT_IN_FLIGHT = 4 };

typedef enum { BATCHING_AUTO, BATCHING_ON, BATCHING_OFF } batching_mode;

typedef struct {
    char **files;
    size_t file_count;
    const char *host, *device;
    const char *names[MAX_LISTED]; /* of the first models, in order */
    weir_dimension maximums[MAX_LISTED];
    const char *pads[MAX_LISTED];
    size_t name_count, maximum_count, pad_count;
    batching_mode batching;
    weir_type precision;
    size_t port, threads, max_graph_bytes;
    size_t max_body, max_buffered, max_connections, max_queue, max_delay_us;
    size_t max_in_flight; /* 0 unless it was given, or --max-delay-us was */
    size_t min_rate, idle_ms, stuck_ms, drain_ms;
} options;

enum { OPTIONS_RUN = -1, EXIT_USAGE = 2 };

/* Returns OPTIONS_RUN, or an exit code once it has printed help, the version or a mistake. */
int options_parse(options *parsed, int argc, char **argv);

/* What --max gives the dimension, or 0. */
size_t options_max_of(const options *given, const char *dimension);
