#include "core/launch/check.h"

#include "core/launch/argument.h"
#include "core/launch/param_check.h"
#include "core/launch/residency.h"

#include <string.h>

static weir_status check_required_block(const weir__function *function, weir_launch *launch,
                                        weir_error *error) {
    const uint32_t *required = function->signature.block;
    uint32_t *block = launch->block;
    if (!(block[0] | block[1] | block[2])) memcpy(block, required, sizeof launch->block);
    uint32_t y = WEIR__MAX(block[1], 1), z = WEIR__MAX(block[2], 1);
    if (block[0] == required[0] && y == required[1] && z == required[2]) return WEIR_OK;
    return WEIR__INVALID(error, "%s: the block is (%u, %u, %u), but the kernel requires (%u, %u, %u)",
                         function->name, block[0], y, z, required[0], required[1], required[2]);
}

weir_status weir__check_shape(const weir__function *function, weir_launch *launch, weir_error *error) {
    if (function->signature.block[0] && check_required_block(function, launch, error))
        return WEIR_ERR_INVALID;
    const weir_context *context = function->context;
    uint64_t threads = 1;
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        if (axis && !launch->grid[axis]) launch->grid[axis] = 1;
        if (axis && !launch->block[axis]) launch->block[axis] = 1;
        if (launch->grid[axis] > (uint32_t)context->limits.grid[axis])
            return WEIR__FAIL(error, WEIR_ERR_LIMIT, "%s: grid %c is %u, past the device's limit of %d",
                              function->name, 'x' + axis, launch->grid[axis], context->limits.grid[axis]);
        if (launch->block[axis] > (uint32_t)context->limits.block[axis])
            return WEIR__FAIL(error, WEIR_ERR_LIMIT, "%s: block %c is %u, past the device's limit of %d",
                              function->name, 'x' + axis, launch->block[axis], context->limits.block[axis]);
        threads *= launch->block[axis];
    }
    if (!threads && launch->grid[0])
        return WEIR__INVALID(error, "%s: block x is 0, expected 1 or more", function->name);
    if (threads > function->max_threads)
        return WEIR__FAIL(error, WEIR_ERR_LIMIT,
                          "%s: a block of %zu threads is past the kernel's limit of %u", function->name,
                          (size_t)threads, function->max_threads);
    if (launch->shared_bytes > function->max_dynamic_shared)
        return WEIR__FAIL(error, WEIR_ERR_LIMIT,
                          "%s: %u bytes of dynamic shared memory are past the kernel's limit of %u",
                          function->name, launch->shared_bytes, function->max_dynamic_shared);
    bool has_options = launch->cluster[0] | launch->cluster[1] | launch->cluster[2] | launch->flags |
                       (uintptr_t)launch->reserved;
    if (has_options || function->clustered) return weir__check_residency(function, launch, error);
    return WEIR_OK;
}

weir_status weir__check_count(const weir__function *function, const weir__param *param, const weir_arg *args,
                              size_t bytes, weir_error *error) {
    if (!param->term_count) return WEIR_OK;
    size_t needed, size = weir__element_size(param), needed_bytes;
    if (!weir__param_count(param, args, &needed))
        return WEIR__REFUSE_PARAM("has a count that %s", "is negative, overflows or divides by zero");
    if (!__builtin_mul_overflow(needed, size, &needed_bytes) && needed_bytes <= bytes) return WEIR_OK;
    return WEIR__REFUSE_PARAM("needs %zu %s, but the buffer has %zu", needed,
                              param->type ? "elements" : "bytes", bytes / size);
}

static weir_status check_buffer(const weir__function *function, const weir__param *param,
                                const weir_arg *args, weir_arg arg, weir_error *error) {
    if (arg.type == WEIR_NULL)
        return param->optional ? WEIR_OK : weir__check_count(function, param, args, 0, error);
    if (arg.type != WEIR_BUFFER || !arg.as.buffer)
        return WEIR__REFUSE_PARAM("expects a buffer of %s, found %s", weir_type_name(param->type),
                                  arg.type == WEIR_BUFFER ? "NULL" : weir_type_name(arg.type));
    const weir_buffer *buffer = arg.as.buffer;
    weir_status status = weir__check_param_buffer(function, param, buffer, param->mode, "", error);
    if (status) return status;
    if (param->type && buffer->type != param->type)
        return WEIR__REFUSE_PARAM("expects a buffer of %s, found one of %s", weir_type_name(param->type),
                                  weir_type_name(buffer->type));
    return weir__check_count(function, param, args, buffer->bytes, error);
}

weir_status weir__check_launch(const weir__function *function, weir_launch *launch, const weir_arg *args,
                               size_t arg_count, weir_error *error) {
    const weir__signature *signature = &function->signature;
    if (!args && arg_count) return WEIR__INVALID(error, "%s: the arguments are NULL", function->name);
    if (arg_count > signature->param_count) {
        const char *text = function->signature_text;
        return WEIR__INVALID(error, "%s: expected %zu arguments (%s), found %zu", function->name,
                             signature->param_count, text && *text ? text : "as its code has", arg_count);
    }
    if (signature->bytes > WEIR__MAX_PARAM_BYTES)
        return WEIR__FAIL(error, WEIR_ERR_LIMIT, "%s: parameters of %zu bytes are past the limit of %d",
                          function->name, signature->bytes, WEIR__MAX_PARAM_BYTES);
    weir_status status = weir__check_shape(function, launch, error);
    for (size_t i = 0; !status && i < signature->param_count; i++) {
        const weir__param *param = &signature->params[i];
        if (i == arg_count)
            status = WEIR__REFUSE_PARAM("is missing: expected %zu arguments, found %zu",
                                        signature->param_count, arg_count);
        else if (param->mode)
            status = check_buffer(function, param, args, args[i], error);
        else if (args[i].type != param->type && param->type)
            status = WEIR__REFUSE_PARAM("expects %s, found %s", weir_type_name(param->type),
                                        weir_type_name(args[i].type));
        else if (weir__is_opaque(param))
            status = weir__check_opaque(function, param, args[i], error);
    }
    return status;
}
