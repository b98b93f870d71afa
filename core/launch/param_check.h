/* What the checks of each kind of argument share. */
#pragma once

#include "core/memory/buffer.h"
#include "core/module/function.h"

/* For functions that have `function`, `param` and `error` at hand. */
#define WEIR__REFUSE_PARAM(format, ...) \
    WEIR__INVALID(error, "%s: parameter '%s' " format, function->name, param->name, __VA_ARGS__)

/* Refuses a buffer that the kernel cannot touch in this way. `prefix` is "" if it is the argument itself. */
static inline weir_status weir__check_param_buffer(const weir__function *function, const weir__param *param,
                                                   const weir_buffer *buffer, unsigned mode,
                                                   const char *prefix, weir_error *error) {
    if (!buffer) return WEIR__REFUSE_PARAM("%sis NULL", prefix);
    if (buffer->kind == WEIR__MALFORMED)
        return WEIR__REFUSE_PARAM("%sis wrong: %s", prefix, buffer->root->problem);
    if (buffer->kind == WEIR__HOST)
        return WEIR__REFUSE_PARAM("%sis host memory, which only copies can reach", prefix);
    if (buffer->root->context && buffer->root->context != function->context)
        return WEIR__REFUSE_PARAM("%sbelongs to another context", prefix);
    if (mode & WEIR__WRITE && weir__is_sealed(buffer))
        return WEIR__REFUSE_PARAM("%sis sealed, but would be written", prefix);
    return WEIR_OK;
}
