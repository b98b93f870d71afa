#include "core/context/context.h"

#include "core/context/driver_status.h"

#include <weir/interop.h>

struct CUctx_st *weir_context_raw(const weir_context *context) {
    return context ? context->raw : NULL;
}

weir_status weir__context_check(weir_context *context, weir_error *error) {
    if (!context) return WEIR__INVALID(error, "the context is NULL");
    if (weir__forked()) return weir__check_fork(error);
    return weir__driver_status(context, atomic_load(&context->fault), NULL, error);
}

weir_status weir__context_require(weir_context *context, unsigned attribute, const char *feature,
                                  weir_error *error) {
    weir_status status = weir__context_check(context, error);
    if (status) return status;
    int present = 0;
    context->driver->DeviceGetAttribute(&present, attribute, context->device);
    return present ? WEIR_OK
                   : WEIR__FAIL(error, WEIR_ERR_UNSUPPORTED, "%s has no %s", context->name, feature);
}

weir_status weir_context_status(weir_context *context, weir_error *error) {
    return weir__context_check(context, error);
}

const char *weir_context_name(const weir_context *context) {
    return context ? context->name : "";
}

bool weir_context_is_cpu(const weir_context *context) {
    return context && context->driver->is_cpu;
}
