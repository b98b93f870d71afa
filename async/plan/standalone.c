/* Putting an op through a submit's checks with no runtime. */
#include "async/plan/lower.h"

weir_status weir_op_check(weir_context *context, const weir_device_op *op, weir_error *error) {
    weir_status status = weir_op_status(op, error);
    if (status || (status = weir__context_check(context, error))) return status;
    weir__contexts contexts = {.at = {context}, .count = 1};
    weir__plan plan = {.serial = 1, .context = context, .several = &contexts, .dry_run = true};
    weir__walk walk = {0};
    status = weir__lower(&plan, &walk, op, NULL, error);
    free(walk.frames);
    weir__arena_free(&plan.arena);
    return status;
}
