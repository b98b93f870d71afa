#include "graph/pipeline/model/call.h"

#include <string.h>

static const struct {
    int64_t min, max;
} ranges[] = {[WEIR_U8] = {0, UINT8_MAX},   [WEIR_I8] = {INT8_MIN, INT8_MAX},
              [WEIR_U16] = {0, UINT16_MAX}, [WEIR_I16] = {INT16_MIN, INT16_MAX},
              [WEIR_U32] = {0, UINT32_MAX}, [WEIR_I32] = {INT32_MIN, INT32_MAX},
              [WEIR_U64] = {0, INT64_MAX},  [WEIR_I64] = {INT64_MIN, INT64_MAX}};

int64_t weir__integer_min(weir_type type) {
    return ranges[type].min;
}

int64_t weir__integer_max(weir_type type) {
    return ranges[type].max;
}

weir_arg weir__integer_arg(weir_type type, int64_t value) {
    weir_arg arg = {.type = type};
    switch (weir_type_size(type)) {
    case 1: arg.as.u8 = (uint8_t)value; break;
    case 2: arg.as.u16 = (uint16_t)value; break;
    case 4: arg.as.u32 = (uint32_t)value; break;
    default: arg.as.i64 = value;
    }
    return arg;
}

uint64_t weir__unsigned_value(weir_arg arg) {
    return arg.type == WEIR_U32 ? arg.as.u32 : arg.as.u64;
}

static bool has_strides(const weir__step_call *call) {
    for (size_t i = 0; i < call->step->argument_count; i++)
        if (call->step->params[i].is_stride && call->args[i].as.u64) return true;
    return false;
}

static uint64_t size_named(const weir__step_call *call, const char *name) {
    const weir__step_param *params = call->step->params;
    size_t index = 0;
    while (strcmp(params[index].name, name) != 0) index++;
    uint64_t size = weir__unsigned_value(call->args[index]);
    return size == 0 && params[index].is_optional ? 1 : size;
}

bool weir__call_extent(const weir__step_call *call, size_t index, uint64_t *count) {
    const weir__step_param *param = &call->step->params[index];
    if (!param->extent[0] || has_strides(call)) return false;
    *count = 1;
    for (size_t i = 0; i < WEIR__LENGTH(param->extent) && param->extent[i]; i++)
        if (__builtin_mul_overflow(*count, size_named(call, param->extent[i]), count)) return false;
    return true;
}

void weir__call_store_options(const weir__step_call *call, void *options) {
    for (size_t i = 0; i < call->step->argument_count; i++) {
        const weir_arg *arg = &call->args[i];
        if (arg->type == WEIR_NULL) continue;
        size_t bytes = arg->type == WEIR_BUFFER ? sizeof(weir_buffer *) : weir_type_size(arg->type);
        memcpy((char *)options + call->step->params[i].offset, &arg->as, bytes);
    }
}
