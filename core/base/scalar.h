/* Reading the value of a scalar weir_arg. */
#pragma once

#include <weir/types.h>

static inline bool weir__is_integer(weir_type type) {
    return type >= WEIR_BOOL && type <= WEIR_I64;
}

/* The value's bytes, with zeros above them. A kernel reads its parameter from the low end. */
static inline uint64_t weir__scalar_bits(weir_arg arg) {
    switch (weir_type_size(arg.type)) {
    case 1: return arg.as.u8;
    case 2: return arg.as.u16;
    case 4: return arg.as.u32;
    default: return arg.as.u64;
    }
}

/* An integer's value; false if it is past INT64_MAX. */
static inline bool weir__scalar_value(weir_arg arg, int64_t *value) {
    switch (arg.type) {
    case WEIR_I8: *value = (int64_t)arg.as.i8; return true;
    case WEIR_I16: *value = arg.as.i16; return true;
    case WEIR_I32: *value = arg.as.i32; return true;
    case WEIR_I64: *value = arg.as.i64; return true;
    default: *value = (int64_t)weir__scalar_bits(arg); return *value >= 0;
    }
}
