#include "core/memory/dlpack.h"

#include "core/base/error.h"

#include <inttypes.h>

enum { MAX_DIMENSIONS = 64, BOOL_CODE = 6 /* kDLBool, which came with DLPack 0.8 */ };

static const uint8_t type_codes[] = {
    [WEIR_BOOL] = BOOL_CODE, [WEIR_U8] = kDLUInt,   [WEIR_I8] = kDLInt,      [WEIR_U16] = kDLUInt,
    [WEIR_I16] = kDLInt,     [WEIR_U32] = kDLUInt,  [WEIR_I32] = kDLInt,     [WEIR_U64] = kDLUInt,
    [WEIR_I64] = kDLInt,     [WEIR_F16] = kDLFloat, [WEIR_BF16] = kDLBfloat, [WEIR_F32] = kDLFloat,
    [WEIR_F64] = kDLFloat};

DLDataType weir__dlpack_type(weir_type type) {
    return (DLDataType){type_codes[type], (uint8_t)(8 * weir_type_size(type)), 1};
}

weir_status weir__dlpack_count(const int64_t *shape, size_t rank, size_t *count, weir_error *error) {
    if (rank > MAX_DIMENSIONS)
        return WEIR__FAIL(error, WEIR_ERR_LIMIT, "%zu dimensions are past the limit of %d", rank,
                          MAX_DIMENSIONS);
    /* Sizes of 0 are left out of the product, so that an empty tensor's strides fit too. */
    int64_t product = 1;
    bool empty = false;
    for (size_t i = 0; i < rank; i++) {
        if (shape[i] < 0) return WEIR__INVALID(error, "dimension %zu has the size %" PRId64, i, shape[i]);
        empty |= !shape[i];
        if (shape[i] && __builtin_mul_overflow(product, shape[i], &product))
            return WEIR__FAIL(error, WEIR_ERR_LIMIT, "the shape is past the limit of 2^63 elements");
    }
    *count = empty ? 0 : (size_t)product;
    return WEIR_OK;
}
