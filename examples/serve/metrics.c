#include "metrics.h"

#include <inttypes.h>

static void write_heading(bytes *to, const char *name, const char *type, const char *help) {
    bytes_printf(to, "# HELP weir_%s %s\n# TYPE weir_%s %s\n", name, help, name, type);
}

static void write_metric(bytes *to, const char *name, const char *type, const char *help, size_t value) {
    write_heading(to, name, type, help);
    bytes_printf(to, "weir_%s %zu\n", name, value);
}

/* Leaves the labels open. */
static void begin_sample(bytes *to, const char *name, const model *served) {
    bytes_printf(to, "weir_%s{model=\"", name);
    for (const char *at = served->name; *at; at++) {
        if (*at == '"' || *at == '\\' || *at == '\n') bytes_text(to, "\\");
        bytes_append(to, *at == '\n' ? "n" : at, 1);
    }
    bytes_text(to, "\"");
}

static uint64_t read_pending(const runner *from, size_t which) {
    (void)which;
    return from->pending + from->json_requests;
}

static uint64_t read_json_requests(const runner *from, size_t which) {
    (void)which;
    return from->json_requests;
}

static uint64_t read_queued(const runner *from, size_t which) {
    (void)which;
    return runner_counter(from, WEIR_BATCHER_QUEUED) + from->json_requests;
}

/* `index` is that of an element, if the field is an array. */
static uint64_t sum_stat(service *from, size_t model_index, size_t offset, size_t index) {
    return service_sum(from, &from->models[model_index], runner_read_stat, offset + index * sizeof(uint64_t));
}

static void write_per_model(bytes *to, service *from, const char *name, const char *type, const char *help,
                            runner_reader *read_one, size_t which) {
    write_heading(to, name, type, help);
    for (const model *each = from->models; each < from->models + from->model_count; each++) {
        begin_sample(to, name, each);
        bytes_printf(to, "} %" PRIu64 "\n", service_sum(from, each, read_one, which));
    }
}

static void write_batcher_counters(bytes *to, service *from) {
    static const struct {
        weir_batcher_counter_id id;
        const char *name, *type, *help;
    } counters[] = {
        {WEIR_BATCHER_BATCHES, "batches_total", "counter", "Batches run."},
        {WEIR_BATCHER_EAGER_BATCHES, "eager_batches_total", "counter", "Batches that had no graph."},
        {WEIR_BATCHER_SPLIT_BATCHES, "split_batches_total", "counter",
         "Batches run again to find a bad request."},
        {WEIR_BATCHER_ROWS, "rows_total", "counter", "Requests' rows in batches."},
        {WEIR_BATCHER_PADDING_ROWS, "padding_rows_total", "counter", "Rows of padding in batches."},
        {WEIR_BATCHER_LENGTH, "length_total", "counter", "The lengths of rows along the padded dimension."},
        {WEIR_BATCHER_PADDING_LENGTH, "padding_length_total", "counter", "Padding added to those lengths."},
        {WEIR_BATCHER_SHAPES, "shapes", "gauge", "Shapes that are compiled, over all loops."},
        {WEIR_BATCHER_GRAPH_BYTES, "graph_bytes", "gauge", "Host memory in their graphs, as estimated."},
    };
    for (size_t i = 0; i < sizeof counters / sizeof *counters; i++)
        write_per_model(to, from, counters[i].name, counters[i].type, counters[i].help, runner_read_counter,
                        counters[i].id);
}

static void write_outcomes(bytes *to, service *from) {
    static const char *const names[OUTCOME_COUNT] = {"ok",      "invalid",   "overloaded",
                                                     "timeout", "cancelled", "failed"};
    write_heading(to, "requests_total", "counter", "Inference requests, by how they ended.");
    for (size_t i = 0; i < from->model_count; i++) {
        for (size_t how = 0; how < OUTCOME_COUNT; how++) {
            begin_sample(to, "requests_total", &from->models[i]);
            bytes_printf(to, ",outcome=\"%s\"} %" PRIu64 "\n", names[how],
                         sum_stat(from, i, STAT(outcomes), how));
        }
    }
}

static void write_durations(bytes *to, service *from) {
    write_heading(to, "request_seconds", "histogram", "From a successful request's last byte to its reply.");
    for (size_t i = 0; i < from->model_count; i++) {
        uint64_t count = 0;
        for (size_t bucket = 0; bucket <= DURATION_BUCKETS; bucket++) {
            count += sum_stat(from, i, STAT(durations), bucket);
            begin_sample(to, "request_seconds_bucket", &from->models[i]);
            if (bucket < DURATION_BUCKETS)
                bytes_printf(to, ",le=\"%g\"", (double)((uint64_t)FIRST_BUCKET_NS << bucket) / 1e9);
            else
                bytes_text(to, ",le=\"+Inf\"");
            bytes_printf(to, "} %" PRIu64 "\n", count);
        }
        begin_sample(to, "request_seconds_sum", &from->models[i]);
        bytes_printf(to, "} %.9f\n", (double)sum_stat(from, i, STAT(total_ns), 0) / 1e9);
        begin_sample(to, "request_seconds_count", &from->models[i]);
        bytes_printf(to, "} %" PRIu64 "\n", count);
    }
}

static void write_reloads(bytes *to, const service *from) {
    write_heading(to, "reloads_total", "counter", "Attempts to reload, by how they ended.");
    for (const model *each = from->models; each < from->models + from->model_count; each++) {
        begin_sample(to, "reloads_total", each);
        bytes_printf(to, ",outcome=\"ok\"} %zu\n", atomic_load(&each->loads) - 1);
        begin_sample(to, "reloads_total", each);
        bytes_printf(to, ",outcome=\"failed\"} %zu\n", atomic_load(&each->failed_reloads));
    }
}

void metrics_write(bytes *to, service *from) {
    write_outcomes(to, from);
    write_durations(to, from);
    write_reloads(to, from);
    write_per_model(to, from, "pending_requests", "gauge", "Requests that wait or run.", read_pending, 0);
    write_per_model(to, from, "json_requests", "gauge", "Requests whose JSON is with the thread pool.",
                    read_json_requests, 0);
    write_per_model(to, from, "queued_requests", "gauge", "Requests that count towards --max-queue.",
                    read_queued, 0);
    write_batcher_counters(to, from);

    write_metric(to, "ready", "gauge", "1 while the server is ready.", service_is_ready(from));
    write_metric(to, "connections", "gauge", "Connections being served.", from->connections);
    write_metric(to, "refused_connections_total", "counter", "Connections past the limit.",
                 from->refused_connections);
    write_metric(to, "malformed_requests_total", "counter", "Requests that broke HTTP's rules or a limit.",
                 from->malformed_requests);
    write_metric(to, "buffered_bytes", "gauge", "Memory for requests and replies.", bytes_total());
    write_metric(to, "device_bytes", "gauge", "Device memory in weir's pool.",
                 weir_context_reserved(from->host.context, WEIR_MEMORY_DEVICE));
    write_metric(to, "device_used_bytes", "gauge", "The part of that pool that is in use.",
                 weir_context_in_use(from->host.context, WEIR_MEMORY_DEVICE));
    write_metric(to, "pinned_bytes", "gauge", "Pinned memory in weir's pool.",
                 weir_context_reserved(from->host.context, WEIR_MEMORY_PINNED));
    size_t resident;
    if (!uv_resident_set_memory(&resident))
        write_metric(to, "resident_bytes", "gauge", "The process's resident memory.", resident);
}
