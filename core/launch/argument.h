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
bool weir__arg_retain(weir_arg *arg);
void weir__arg_release(weir_arg arg);

/* Checks the argument of a parameter that is a struct, a tensor map, or known only by its size. */
weir_status weir__check_opaque(const weir__function *function, const weir__param *param, weir_arg arg,
                               weir_error *error);
