#include <weir/types.h>

static const struct {
    const char *name;
    size_t size;
} types[] = {
    [0] = {"void", 0},
    [WEIR_BOOL] = {"bool", 1},
    [WEIR_U8] = {"u8", 1},
    [WEIR_I8] = {"i8", 1},
    [WEIR_U16] = {"u16", 2},
    [WEIR_I16] = {"i16", 2},
    [WEIR_U32] = {"u32", 4},
    [WEIR_I32] = {"i32", 4},
    [WEIR_U64] = {"u64", 8},
    [WEIR_I64] = {"i64", 8},
    [WEIR_F16] = {"f16", 2},
    [WEIR_BF16] = {"bf16", 2},
    [WEIR_F32] = {"f32", 4},
    [WEIR_F64] = {"f64", 8},
    [WEIR_BUFFER] = {"a buffer", 0},
    [WEIR_NULL] = {"a null pointer", 0},
    [WEIR_STRUCT] = {"a struct", 0},
    [WEIR_TENSOR_MAP] = {"a tensor map", 0},
};

size_t weir_type_size(weir_type type) {
    return (unsigned)type <= WEIR_TENSOR_MAP ? types[type].size : 0;
}

const char *weir_type_name(weir_type type) {
    return (unsigned)type <= WEIR_TENSOR_MAP ? types[type].name : "not a weir_type";
}

#define DEFINE_ARG(name, c_type, tag, field) \
    weir_arg weir_arg_##name(c_type value) { \
        weir_arg arg = {.type = (tag)};      \
        arg.as.field = value;                \
        return arg;                          \
    }

DEFINE_ARG(bool, bool, WEIR_BOOL, u8)
DEFINE_ARG(u8, uint8_t, WEIR_U8, u8)
DEFINE_ARG(i8, int8_t, WEIR_I8, i8)
DEFINE_ARG(u16, uint16_t, WEIR_U16, u16)
DEFINE_ARG(i16, int16_t, WEIR_I16, i16)
DEFINE_ARG(u32, uint32_t, WEIR_U32, u32)
DEFINE_ARG(i32, int32_t, WEIR_I32, i32)
DEFINE_ARG(u64, uint64_t, WEIR_U64, u64)
DEFINE_ARG(i64, int64_t, WEIR_I64, i64)
DEFINE_ARG(f16, uint16_t, WEIR_F16, u16)
DEFINE_ARG(bf16, uint16_t, WEIR_BF16, u16)
DEFINE_ARG(f32, float, WEIR_F32, f32)
DEFINE_ARG(f64, double, WEIR_F64, f64)
DEFINE_ARG(buffer, weir_buffer *, WEIR_BUFFER, buffer)
DEFINE_ARG(struct, const weir_struct *, WEIR_STRUCT, structure)
DEFINE_ARG(tensor_map, const weir_tensor_map *, WEIR_TENSOR_MAP, tensor_map)

weir_arg weir_arg_null(void) {
    return (weir_arg){.type = WEIR_NULL};
}
