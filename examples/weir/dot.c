/* weir dot: a pipeline's steps and their order, as Graphviz text. */
#include "command.h"
#include "sizes.h"

#include <stdio.h>
#include <stdlib.h>

void command_dot(const arguments *args, weir_context *context, const weir_pipeline *pipeline,
                 weir_error *error) {
    size_t *sizes = choose_sizes(args, pipeline, error);
    if (!sizes) return;
    weir_device_op *op = weir_pipeline_op_at(pipeline, sizes);
    char *drawing = weir_op_dot(context, op, error);
    if (drawing) fputs(drawing, stdout);
    free(drawing);
    weir_unref(op);
    free(sizes);
}
