/* weir check: whether a file loads, what it takes and gives, and what one run needs. */
#include "command.h"
#include "shapes.h"
#include "sizes.h"

#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

static void list_dimensions(const weir_pipeline *pipeline) {
    for (size_t i = 0; i < weir_pipeline_dimension_count(pipeline); i++) {
        weir_dimension dimension = weir_pipeline_dimension(pipeline, i);
        if (i == 0 && strcmp(dimension.name, "batch") == 0)
            printf("batch   ");
        else
            printf("size    %s: ", dimension.name);
        if (dimension.max)
            printf("1 to %zu\n", dimension.max);
        else
            printf("no maximum\n");
    }
}

static void list_tensors(const weir_pipeline *pipeline, weir_side side, const size_t *sizes) {
    for (size_t i = 0; i < weir_pipeline_count(pipeline, side); i++) {
        weir_tensor tensor = describe(pipeline, side, i, sizes);
        printf("%-7s %s: %s %s\n", side == WEIR_INPUT ? "input" : "output", tensor.name,
               weir_type_name(tensor.type), shape_in_pipeline(pipeline, side, i, sizes).text);
    }
}

static void print_bytes(uint64_t bytes) {
    static const char *const units[] = {"KiB", "MiB", "GiB"};
    if (bytes < 1024) {
        printf("%u bytes", (unsigned)bytes);
        return;
    }
    double amount = (double)bytes / 1024;
    size_t unit = 0;
    for (; amount >= 1024 && unit + 1 < sizeof units / sizeof *units; unit++) amount /= 1024;
    printf("%.1f %s", amount, units[unit]);
}

/* Only a freeze tells which temps share memory. It can fail for want of memory, which is no fault of the
 * file's. */
static void print_memory(weir_context *context, weir_device_op *op, size_t weight_bytes) {
    weir_error why = {0};
    WEIR_AUTO weir_runtime *runtime = weir_runtime_new(uv_default_loop(), context, NULL, &why);
    WEIR_AUTO weir_graph *graph = weir_graph_freeze(runtime, weir_ref(op), NULL, &why);
    printf("memory  ");
    print_bytes(weight_bytes);
    if (graph) {
        printf(" of weights, and ");
        print_bytes(weir_graph_counter(graph, WEIR_GRAPH_ARENA_BYTES));
        printf(" of temps for one run\n");
    } else {
        printf(" of weights; the temps are unknown: %s\n", why.message);
    }
}

void command_check(const arguments *args, weir_context *context, const weir_pipeline *pipeline,
                   weir_error *error) {
    size_t *sizes = choose_sizes(args, pipeline, error);
    if (!sizes) return;
    weir_device_op *op = weir_pipeline_op_at(pipeline, sizes);
    size_t kernels = 0, weight_bytes = 0;
    weir_op_check(context, op, error);
    weir_pipeline_measure_at(pipeline, sizes, &kernels, &weight_bytes, error);
    if (!error->status) {
        printf("%s: ok\nname    %s\n", args->file, weir_pipeline_name(pipeline));
        list_dimensions(pipeline);
        list_tensors(pipeline, WEIR_INPUT, sizes);
        list_tensors(pipeline, WEIR_OUTPUT, sizes);
        if (weir_pipeline_dimension_count(pipeline))
            printf("at      %s\n", format_sizes(pipeline, sizes).text);
        printf("kernels %zu\n", kernels);
        print_memory(context, op, weight_bytes);
    }
    weir_unref(op);
    free(sizes);
}
