#include "graph/pipeline/model/basic_steps.h"

#include "graph/pipeline/model/shape.h"

/* The parameters of a copy, and of a fill. */
enum { TO = 0, FROM = 1, VALUE = 1 };

/* Axes that are left out altogether stay 0. */
static bool evaluate_axes(const weir__launch_axes *given, const weir__reporter *reporter, uint32_t sizes[3]) {
    if (!given->rank) return true;
    for (size_t axis = 0; axis < 3; axis++) {
        int64_t size = 1;
        if (axis < given->rank && !weir__model_evaluate(&given->axes[axis], reporter, &size)) return false;
        sizes[axis] = (uint32_t)size;
    }
    return true;
}

weir_device_op *weir__emit_launch_step(const weir__step_call *call) {
    const weir__model_step *step = call->step;
    weir_launch launch = {0};
    if (!evaluate_axes(&step->grid, call->reporter, launch.grid)) return NULL;
    if (!evaluate_axes(&step->block, call->reporter, launch.block)) return NULL;
    /* In a step a 0 on any axis means no blocks, but a launch reads a 0 in y or z as 1, and all zeros as the
     * stated grid. */
    if (step->grid.rank && (!launch.grid[1] || !launch.grid[2])) {
        launch.grid[0] = 0;
        launch.grid[1] = WEIR__MAX(launch.grid[1], 1);
    }
    call->cost->kernels++;
    return weir_op_launch(step->kernel, launch, call->args, step->argument_count);
}

bool weir__prepare_copy_step(weir__model *model, const weir__model_step *step,
                             const weir__reporter *reporter) {
    (void)model;
    const weir__step_argument *from = &step->arguments[FROM];
    if (from->tensor != step->arguments[TO].tensor) return true;
    return weir__model_fail(reporter, from->location, WEIR_ERR_INVALID,
                            "expected another tensor than the destination, found \"%s\"", from->tensor->name);
}

weir_device_op *weir__emit_copy_step(const weir__step_call *call) {
    return weir_op_copy(call->args[TO].as.buffer, call->args[FROM].as.buffer);
}

weir_device_op *weir__emit_fill_step(const weir__step_call *call) {
    return weir_op_fill(call->args[TO].as.buffer, call->args[VALUE]);
}
