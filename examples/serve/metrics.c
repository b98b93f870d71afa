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

typedef uint64_t reader(const runner *from, size_t which);

static uint64_t read_outcome(const runner *from, size_t which) {
    return from->stats.outcomes[which];
}

static uint64_t read_duration(const runner *from, size_t which) {
    return from->stats.durations[which];
}

static uint64_t read_total_ns(const runner *from, size_t which) {
    (void)which;
    return from->stats.total_ns;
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
    return runner_queued(from) + from->json_requests;
}

static uint64_t read_batcher(const runner *from, size_t which) {
    return weir_batcher_counter(from->batcher, (weir_batcher_counter_id)which);
}

static uint64_t sum(const service *from, size_t model_index, reader *read_one, size_t which) {
    uint64_t total = 0;
    for (size_t loop = 0; loop < from->options->threads; loop++)
        total += read_one(&from->runners[loop * from->model_count + model_index], which);
    return total;
}

static void write_per_model(bytes *to, const service *from, const char *name, const char *type,
                            const char *help, reader *read_one, size_t which) {
    write_heading(to, name, type, help);
    for (size_t i = 0; i < from->model_count; i++) {
        begin_sample(to, name, &from->models[i]);
        bytes_printf(to, "} %" PRIu64 "\n", sum(from, i, read_one, which));
    }
}

static void write_outcomes(bytes *to, const service *from) {
    static const char *const names[OUTCOME_COUNT] = {"ok",      "invalid",   "overloaded",
                                                     "timeout", "cancelled", "failed"};
    write_heading(to, "requests_total", "counter", "Inference requests, by how they ended.");
    for (size_t i = 0; i < from->model_count; i++) {
        for (size_t how = 0; how < OUTCOME_COUNT; how++) {
            begin_sample(to, "requests_total", &from->models[i]);
            bytes_printf(to, ",outcome=\"%s\"} %" PRIu64 "\n", names[how], sum(from, i, read_outcome, how));
        }
    }
}

static void write_durations(bytes *to, const service *from) {
    write_heading(to, "request_seconds", "histogram", "From a successful request's last byte to its reply.");
    for (size_t i = 0; i < from->model_count; i++) {
        uint64_t count = 0;
        for (size_t bucket = 0; bucket <= DURATION_BUCKETS; bucket++) {
            count += sum(from, i, read_duration, bucket);
            begin_sample(to, "request_seconds_bucket", &from->models[i]);
            if (bucket < DURATION_BUCKETS)
                bytes_printf(to, ",le=\"%g\"", (double)((uint64_t)FIRST_BUCKET_NS << bucket) / 1e9);
            else
                bytes_text(to, ",le=\"+Inf\"");
            bytes_printf(to, "} %" PRIu64 "\n", count);
        }
        begin_sample(to, "request_seconds_sum", &from->models[i]);
        bytes_printf(to, "} %.9f\n", (double)sum(from, i, read_total_ns, 0) / 1e9);
        begin_sample(to, "request_seconds_count", &from->models[i]);
        bytes_printf(to, "} %" PRIu64 "\n", count);
    }
}

static void write_reloads(bytes *to, const service *from) {
    write_heading(to, "reloads_total", "counter", "Attempts to reload weights, by how they ended.");
    for (const model *each = from->models; each < from->models + from->model_count; each++) {
        begin_sample(to, "reloads_total", each);
        bytes_printf(to, ",outcome=\"ok\"} %zu\n", atomic_load(&each->reloads));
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

    uv_mutex_lock(&from->runners_lock);
    write_per_model(to, from, "queued_requests", "gauge", "Requests that count towards --max-queue.",
                    read_queued, 0);
    write_per_model(to, from, "batches_total", "counter", "Batches run.", read_batcher, WEIR_BATCHER_BATCHES);
    write_per_model(to, from, "rows_total", "counter", "Requests' rows in batches.", read_batcher,
                    WEIR_BATCHER_ROWS);
    write_per_model(to, from, "padding_rows_total", "counter", "Rows of padding in batches.", read_batcher,
                    WEIR_BATCHER_PADDING_ROWS);
    uv_mutex_unlock(&from->runners_lock);

    write_metric(to, "ready", "gauge", "1 while the server is ready.", service_is_ready(from));
    write_metric(to, "connections", "gauge", "Connections being served.", from->connections);
    write_metric(to, "refused_connections_total", "counter", "Connections past the limit.",
                 from->refused_connections);
    write_metric(to, "malformed_requests_total", "counter", "Requests that broke HTTP's rules or a limit.",
                 from->malformed_requests);
    write_metric(to, "buffered_bytes", "gauge", "Memory for requests and replies.", bytes_total());
    write_metric(to, "device_bytes", "gauge", "Device memory in weir's pool.",
                 weir_context_reserved(from->context, WEIR_MEMORY_DEVICE));
    write_metric(to, "device_used_bytes", "gauge", "The part of that pool that is in use.",
                 weir_context_in_use(from->context, WEIR_MEMORY_DEVICE));
    write_metric(to, "pinned_bytes", "gauge", "Pinned memory in weir's pool.",
                 weir_context_reserved(from->context, WEIR_MEMORY_PINNED));
    size_t resident;
    if (!uv_resident_set_memory(&resident))
        write_metric(to, "resident_bytes", "gauge", "The process's resident memory.", resident);
}
