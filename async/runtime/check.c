#include "async/runtime/check.h"

#include "async/runtime/state.h"

weir_status weir__runtime_check(const weir_runtime *runtime, weir_error *error) {
    if (!runtime) return WEIR__INVALID(error, "the runtime is NULL");
    const weir__context_list *contexts = &runtime->scheduler.contexts;
    weir_status status = WEIR_OK;
    for (size_t i = 0; !status && i < contexts->count; i++)
        status = weir__context_check(contexts->at[i], error);
    return status;
}

weir_status weir__runtime_check_open(const weir_runtime *runtime, weir_error *error) {
    return runtime->lifecycle.closing ? weir__refuse_closed(error) : WEIR_OK;
}

weir_status weir__refuse_closed(weir_error *error) {
    return WEIR__FAIL(error, WEIR_ERR_CLOSED, "the runtime is closed");
}
