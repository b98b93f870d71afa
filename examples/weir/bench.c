/* weir bench: a request's time, from building its op to its callback, eagerly and as a replay. */
#include "allocate.h"
#include "command.h"
#include "sizes.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

enum { WARM_UP_NS = 50000000, MEASURE_NS = 450000000, MIN_RUNS = 3, MAX_RUNS = 1 << 18 };
enum { VARIANTS = 61 }; /* of each input */

typedef struct {
    void *data;
    size_t bytes, element_bytes;
    char *pattern; /* for an input: VARIANTS more elements than it has, so each offset gives other values */
} host_tensor;

typedef struct {
    const weir_pipeline *pipeline;
    const size_t *sizes;
    size_t tensor_count;
    host_tensor *tensors;
    weir_binding *bindings;
    weir_runtime *runtime;
    weir_graph *graph; /* NULL while eager */
    weir_error *error;
    uint64_t started_ns, deadline_ns, *times;
    size_t runs, min_runs;
} bench;

/* Floats have either sign and a size from 0.5 to 1. Integers may be indices, so they are 0 or 1. */
static void write_element(void *to, weir_type type, uint64_t random) {
    uint64_t bits = random >> 63;
    if (type == WEIR_F16) bits = 0x3800 | (random >> 48 & 0x83ff);
    if (type == WEIR_BF16) bits = 0x3f00 | (random >> 48 & 0x807f);
    if (type == WEIR_F32) bits = 0x3f000000 | (random >> 32 & 0x807fffff);
    if (type == WEIR_F64) bits = 0x3fe0000000000000 | (random & 0x800fffffffffffff);
    memcpy(to, &bits, weir_type_size(type));
}

static void add_tensor(bench *self, weir_side side, size_t index) {
    weir_tensor tensor;
    if (weir_pipeline_describe_at(self->pipeline, side, index, self->sizes, &tensor, self->error)) return;
    size_t size = weir_type_size(tensor.type);
    host_tensor *host = &self->tensors[self->tensor_count];
    *host = (host_tensor){allocate(tensor.count, size, self->error), tensor.count * size, size, NULL};
    self->bindings[self->tensor_count++] = weir_bind_host(tensor.name, host->data, host->bytes);
    if (side == WEIR_OUTPUT) return;
    host->pattern = allocate(tensor.count + VARIANTS, size, self->error);
    if (!host->pattern) return;
    uint64_t random = index;
    for (size_t i = 0; i < tensor.count + VARIANTS; i++) {
        random = random * 6364136223846793005U + 1442695040888963407U;
        write_element(host->pattern + i * size, tensor.type, random);
    }
}

static weir_callback on_done;

static void start_request(bench *self) {
    for (host_tensor *host = self->tensors; host < self->tensors + self->tensor_count; host++)
        if (host->pattern)
            memcpy(host->data, host->pattern + self->runs % VARIANTS * host->element_bytes, host->bytes);
    self->started_ns = uv_hrtime();
    weir_device_op *op =
        self->graph ? weir_op_replay(self->graph) : weir_pipeline_op_at(self->pipeline, self->sizes);
    weir_unref(weir_submit(self->runtime, weir_op_bind(op, self->bindings, self->tensor_count),
                           WEIR_SUBMIT_OPTIONS(.on_done = on_done, .data = self), self->error));
}

static void on_done(weir_future *future, const weir_error *error, void *data) {
    (void)future;
    uint64_t now = uv_hrtime();
    bench *self = data;
    self->times[self->runs++] = now - self->started_ns;
    if (error)
        *self->error = *error;
    else if (self->runs < self->min_runs || (now < self->deadline_ns && self->runs < MAX_RUNS))
        start_request(self);
}

static void repeat(bench *self, uint64_t nanoseconds, size_t min_runs) {
    if (self->error->status) return;
    self->runs = 0;
    self->min_runs = min_runs;
    self->deadline_ns = uv_hrtime() + nanoseconds;
    start_request(self);
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}

static int compare_times(const void *a, const void *b) {
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

static double percentile_us(const bench *self, size_t percent) {
    size_t rank = (self->runs * percent + 99) / 100;
    return (double)self->times[rank - 1] / 1e3;
}

typedef struct {
    const char *name;
    double p50, p90, p99;
    size_t runs;
} row;

static row measure(bench *self, const char *name) {
    repeat(self, WARM_UP_NS, 1);
    repeat(self, MEASURE_NS, MIN_RUNS);
    if (self->error->status) return (row){0};
    qsort(self->times, self->runs, sizeof *self->times, compare_times);
    return (row){name, percentile_us(self, 50), percentile_us(self, 90), percentile_us(self, 99), self->runs};
}

static json_t *row_json(const row *timed) {
    return json_pack("{ss ss sf sf sf sI}", "name", timed->name, "unit", "us", "p50", timed->p50, "p90",
                     timed->p90, "p99", timed->p99, "runs", (json_int_t)timed->runs);
}

/* NULL if there is no dimension but the batch. */
static json_t *sizes_json(const bench *self) {
    if (!has_other_dimensions(self->pipeline)) return NULL;
    json_t *sizes = json_object();
    for (size_t i = 0; i < weir_pipeline_dimension_count(self->pipeline); i++)
        json_object_set_new(sizes, weir_pipeline_dimension(self->pipeline, i).name,
                            json_integer((json_int_t)self->sizes[i]));
    return sizes;
}

static void print_json(const bench *self, const char *device, const row rows[2]) {
    size_t batch = has_batch(self->pipeline) ? self->sizes[0] : 1;
    json_t *report = json_pack("{ss sI so* s[oo]}", "device", device, "batch", (json_int_t)batch, "sizes",
                               sizes_json(self), "rows", row_json(&rows[0]), row_json(&rows[1]));
    if (!report) weir_fail(self->error, WEIR_ERR_NO_MEMORY, "out of host memory");
    if (!json_dumpf(report, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(12))) putchar('\n');
    json_decref(report);
}

static void print_table(const bench *self, const char *device, const row rows[2]) {
    printf("%s at %s on %s, in microseconds\n", weir_pipeline_name(self->pipeline),
           format_sizes(self->pipeline, self->sizes).text, device);
    printf("%-6s %10s %10s %10s %8s\n", "", "p50", "p90", "p99", "runs");
    for (const row *timed = rows; timed < rows + 2; timed++)
        printf("%-6s %10.1f %10.1f %10.1f %8zu\n", timed->name, timed->p50, timed->p90, timed->p99,
               timed->runs);
}

void command_bench(const arguments *args, weir_context *context, const weir_pipeline *pipeline,
                   weir_error *error) {
    size_t *sizes = choose_sizes(args, pipeline, error);
    if (!sizes) return;
    size_t tensors = weir_pipeline_count(pipeline, WEIR_INPUT) + weir_pipeline_count(pipeline, WEIR_OUTPUT);
    bench self = {.pipeline = pipeline,
                  .sizes = sizes,
                  .tensors = allocate(tensors, sizeof(host_tensor), error),
                  .bindings = allocate(tensors, sizeof(weir_binding), error),
                  .runtime = weir_runtime_new(uv_default_loop(), context, NULL, error),
                  .times = allocate(MAX_RUNS, sizeof(uint64_t), error),
                  .error = error};
    for (weir_side side = WEIR_INPUT; side <= WEIR_OUTPUT; side++)
        for (size_t i = 0; !error->status && i < weir_pipeline_count(pipeline, side); i++)
            add_tensor(&self, side, i);

    row rows[2] = {measure(&self, "eager")};
    if (!error->status)
        self.graph = weir_graph_freeze(self.runtime, weir_pipeline_op_at(pipeline, sizes), NULL, error);
    rows[1] = measure(&self, "replay");
    if (!error->status) {
        if (args->json)
            print_json(&self, weir_context_name(context), rows);
        else
            print_table(&self, weir_context_name(context), rows);
    }

    weir_unref(self.graph);
    weir_unref(self.runtime);
    for (size_t i = 0; i < self.tensor_count; i++) {
        free(self.tensors[i].data);
        free(self.tensors[i].pattern);
    }
    free(self.tensors);
    free(self.bindings);
    free(self.times);
    free(sizes);
}
