#include "graph/pipeline/model/dry_run.h"

#include "graph/pipeline/model/emit.h"

/* Checks the first `count` ops together. */
static weir_status check_first(weir_context *context, const weir__model_ops *list, size_t count,
                               weir_error *error) {
    for (size_t i = 0; i < count; i++) (void)weir_ref(list->ops[i]);
    weir_device_op *op = weir_op_all(list->ops, count);
    weir_status status = weir_op_check(context, op, error);
    weir_unref(op);
    return status;
}

/* The whole list fails, and no later op can mend a mistake, so a bisection finds the op that makes it. */
static size_t find_first_failure(weir_context *context, const weir__model_ops *list) {
    size_t low = 0, high = list->count - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (check_first(context, list, middle + 1, NULL) == WEIR_ERR_INVALID)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* The only mistake in a pipeline file that the earlier checks can miss is a read of part of a temp that
 * nothing wrote. Among the copies, only an output's can do that. */
static bool check_ops(const weir__model *model, const weir__model_ops *list, const weir__reporter *reporter) {
    weir_error cause = {0};
    if (check_first(model->context, list, list->count, &cause) == WEIR_OK) return true;
    if (cause.status != WEIR_ERR_INVALID || model->is_network)
        return weir__model_propagate(reporter, "", &cause);
    weir__op_origin origin = list->origins[find_first_failure(model->context, list)];
    if (origin.is_step)
        return weir__model_fail(reporter, origin.location, cause.status,
                                "expected earlier steps to write all that it reads: %s", cause.message);
    return weir__model_fail(reporter, origin.location, cause.status,
                            "only part of it is written; expected the steps to write it all");
}

bool weir__model_dry_run(const weir__model *model, const size_t *sizes, weir_error *error) {
    weir__reporter reporter = weir__model_reporter(model, sizes, error);
    weir__model_ops list;
    bool ok = weir__model_emit(model, &reporter, &list) && check_ops(model, &list, &reporter);
    weir__model_ops_free(&list);
    return ok;
}
