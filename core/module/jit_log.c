#include "core/module/jit_log.h"

weir_status weir__jit_status(weir_context *context, cu_result result, const char *doing,
                             const weir__jit_log *log, weir_error *error) {
    weir_error cause = {0}, whole = {0};
    if (!weir__driver_status(context, result, doing, &cause)) return WEIR_OK;
    weir_fail(&whole, cause.status, "%s%s%s", cause.message, *log->text ? ": " : "", log->text);
    whole.driver_code = cause.driver_code;
    return weir__propagate(error, &whole, NULL);
}
