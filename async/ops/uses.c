#include "async/ops/uses.h"

#include "async/plan/op.h"
#include "core/memory/buffer_check.h"

weir_use weir_reads(weir_buffer *buffer) {
    return (weir_use){buffer, WEIR_MODE_IN};
}

weir_use weir_writes(weir_buffer *buffer) {
    return (weir_use){buffer, WEIR_MODE_OUT};
}

weir_use weir_updates(weir_buffer *buffer) {
    return (weir_use){buffer, WEIR_MODE_INOUT};
}

weir_use weir_scratch(weir_buffer *buffer) {
    return (weir_use){buffer, WEIR_MODE_SCRATCH};
}

weir_use weir_uses_end(void) {
    return (weir_use){0};
}

weir_status weir__check_uses(const weir_use *uses, size_t *count, weir_error *error) {
    *count = 0;
    for (const weir_use *use = uses; use && use->mode; use++) {
        weir_status status =
            weir__check_buffer(use->buffer, weir__use_mode(*use), "a declared buffer", error);
        if (status) return status;
        (*count)++;
    }
    return WEIR_OK;
}
