#include "async/ops/function.h"

#include "async/ops/uses.h"
#include "core/base/options.h"

static void destroy(void *object) {
    weir__function_op *function = object;
    for (size_t i = 0; i < function->use_count; i++) weir_unref(function->uses[i].buffer);
    if (function->destroy_data) function->destroy_data(function->data);
    free(function);
}

weir_device_op *weir__function_op_new(size_t bytes, weir__lower_leaf *lower, bool has_function,
                                      const weir_function_options *given) {
    weir_function_options options;
    weir_error error = {0};
    size_t count = 0;
    if (!WEIR__READ_OPTIONS(weir_function_options, &options, given, &error))
        weir__check_uses(options.uses, &count, &error);
    if (!has_function) weir_fail(&error, WEIR_ERR_INVALID, "the function is NULL");
    weir__function_op *function =
        error.status ? NULL : weir__op_new(bytes + count * sizeof(weir_use), WEIR__OP_LEAF, lower, destroy);
    if (!function) {
        if (options.destroy_data) options.destroy_data(options.data);
        return error.status ? weir_op_error(&error) : weir__op_no_memory();
    }
    function->data = options.data;
    function->destroy_data = options.destroy_data;
    function->uses = (weir_use *)((char *)function + bytes);
    function->use_count = count;
    for (size_t i = 0; i < count; i++)
        function->uses[i] = (weir_use){weir_ref(options.uses[i].buffer), options.uses[i].mode};
    return &function->op;
}

weir__step *weir__add_function_step(weir__lowering *lowering, const weir__step_kind *kind,
                                    const weir_device_op *op, size_t state_bytes) {
    const weir__function_op *function = (const weir__function_op *)op;
    size_t count = function->use_count;
    /* Let weir__add_step() refuse the step itself, before any of its buffers can be. */
    if (weir__is_freezing(lowering->plan) && !kind->freezable)
        return weir__add_step(lowering, kind, op, NULL, 0, 0);
    weir__access *accesses =
        weir__resolve_uses(lowering, function->uses, count, kind->on_host ? WEIR__ALLOW_HOST : 0);
    if (!accesses) return NULL;
    return weir__add_step(lowering, kind, op, accesses, count, state_bytes + count * sizeof(void *));
}

void *const *weir__host_pointers(const weir__step *step, size_t state_bytes) {
    void **pointers = (void **)((char *)step->state + state_bytes);
    for (size_t i = 0; i < ((const weir__function_op *)step->op)->use_count; i++) {
        const weir__access *access = &step->accesses[i];
        bool reachable = access->resource->kind == WEIR__HOST || access->resource->kind == WEIR__PINNED;
        pointers[i] = reachable ? weir__pointer(weir__address(access, NULL)) : NULL;
    }
    return pointers;
}

weir_status weir__function_result(weir_status returned, weir_error *error, const char *what) {
    if (!returned) {
        error->status = WEIR_OK;
        return WEIR_OK;
    }
    if (error->status == WEIR_PENDING) error->status = WEIR_ERR_USER;
    weir_fail(error, returned == WEIR_PENDING ? WEIR_ERR_USER : returned, "%s failed with %s", what,
              weir_status_name(returned));
    return error->status;
}
