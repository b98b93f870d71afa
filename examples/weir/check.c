/* weir check: whether a pipeline file loads, and what it takes and gives. */
#include "command.h"
#include "shapes.h"

#include <stdio.h>

static void check_batch(weir_context *context, const weir_pipeline *pipeline, size_t batch,
                        weir_error *error) {
    weir_device_op *op = weir_pipeline_op(pipeline, batch);
    weir_op_check(context, op, error);
    weir_unref(op);
}

static void list_tensors(const weir_pipeline *pipeline, weir_side side) {
    for (size_t i = 0; i < weir_pipeline_count(pipeline, side); i++) {
        weir_tensor tensor = describe_at_batch_1(pipeline, side, i);
        printf("%-7s %s: %s %s\n", side == WEIR_INPUT ? "input" : "output", tensor.name,
               weir_type_name(tensor.type), shape_in_pipeline(pipeline, side, i).text);
    }
}

void command_check(const arguments *args, weir_context *context, const weir_pipeline *pipeline,
                   weir_error *error) {
    check_batch(context, pipeline, 1, error);
    check_batch(context, pipeline, max_batch_of(pipeline), error);
    if (error->status) return;

    printf("%s: ok\nname    %s\n", args->file, weir_pipeline_name(pipeline));
    if (weir_pipeline_max_batch(pipeline)) printf("batch   1 to %zu\n", weir_pipeline_max_batch(pipeline));
    list_tensors(pipeline, WEIR_INPUT);
    list_tensors(pipeline, WEIR_OUTPUT);
}
