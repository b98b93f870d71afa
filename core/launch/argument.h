/* The buffers that an argument holds, and the arguments that are more than a word: structs and tensor maps.
 */
#pragma once

#include "core/memory/buffer.h"
#include "core/module/function.h"

static inline size_t weir__arg_buffer_count(weir_arg arg) {
    if (arg.type == WEIR_STRUCT) return arg.as.structure->buffer_count;
    return arg.type == WEIR_BUFFER || arg.type == WEIR_TENSOR_MAP;
}

static inline weir_buffer *weir__arg_buffer(weir_arg arg, size_t nth) {
    if (arg.type == WEIR_BUFFER) return arg.as.buffer;
    return arg.type == WEIR_STRUCT ? arg.as.structure->buffers[nth].buffer : arg.as.tensor_map->buffer;
}

static inline unsigned weir__arg_mode(const weir__param *param, weir_arg arg, size_t nth) {
    if (arg.type == WEIR_BUFFER) return param->mode ? param->mode : WEIR__READ_WRITE;
    return arg.type == WEIR_STRUCT ? arg.as.structure->buffers[nth].mode : arg.as.tensor_map->mode;
}

/* Replaces a checked argument by one that owns its bytes and its buffers. A failure changes nothing. */
bool weir__arg_keep(weir_arg *arg);
void weir__arg_release(weir_arg arg);

/* For functions that have `function`, `param` and `error` at hand. */
#define WEIR__REFUSE_PARAM(format, ...) \
    WEIR__INVALID(error, "%s: parameter '%s' " format, function->name, param->name, __VA_ARGS__)

/* Refuses a buffer that the kernel cannot touch in this way. `lead` is "" if it is the argument itself. */
static inline weir_status weir__check_reach(const weir__function *function, const weir__param *param,
                                            const weir_buffer *buffer, unsigned mode, const char *lead,
                                            weir_error *error) {
    if (!buffer) return WEIR__REFUSE_PARAM("%sis NULL", lead);
    if (buffer->kind == WEIR__BROKEN) return WEIR__REFUSE_PARAM("%sis wrong: %s", lead, buffer->name);
    if (buffer->kind == WEIR__HOST)
        return WEIR__REFUSE_PARAM("%sis host memory, which only copies can reach", lead);
    if (buffer->root->context && buffer->root->context != function->context)
        return WEIR__REFUSE_PARAM("%sbelongs to another context", lead);
    if (mode & WEIR__WRITE && weir__is_sealed(buffer))
        return WEIR__REFUSE_PARAM("%sis sealed, but would be written", lead);
    return WEIR_OK;
}

/* Checks the argument of a parameter that is a struct, a tensor map, or known only by its size. */
weir_status weir__check_by_size(const weir__function *function, const weir__param *param, weir_arg arg,
                                weir_error *error);

weir_status weir__check_tensor_map(const weir__function *function, const weir__param *param,
                                   const weir_tensor_map *map, weir_error *error);

/* Writes the WEIR__TENSOR_MAP_BYTES of a checked map whose buffer lies at `address`. */
cu_result weir__encode_tensor_map(const weir_context *context, const weir_tensor_map *map, cu_address address,
                                  void *encoded);
