#include "graph/pipeline/json/number.h"

#include "graph/pipeline/model/expression.h"
#include "graph/pipeline/tensor/convert.h"

#include <inttypes.h>
#include <math.h>

#define MAX_EXACT_REAL 0x1p53

static bool read_expression(const weir__json_cursor *at, size_t batch, int64_t min, int64_t max,
                            int64_t *value) {
    weir__evaluated_size size;
    weir_error cause = {0};
    if (weir__size_evaluate(json_string_value(at->value), (int64_t)batch, &size, &cause))
        return weir__cursor_propagate(at, &cause);
    *value = size.value;
    if (*value >= min && *value <= max) return true;
    return weir__cursor_fail(at, WEIR_ERR_INVALID,
                             "expected an integer from %" PRId64 " to %" PRId64 ", found %" PRId64, min, max,
                             *value);
}

/* Such as 256 or 256.0. */
static bool get_whole_number(const json_t *number, int64_t *value) {
    *value = json_integer_value(number);
    if (json_is_integer(number)) return true;
    double real = json_real_value(number);
    if (!json_is_real(number) || fabs(real) > MAX_EXACT_REAL || real != trunc(real)) return false;
    *value = (int64_t)real;
    return true;
}

bool weir__cursor_read_integer(const weir__json_cursor *at, size_t batch, int64_t min, int64_t max,
                               int64_t *value) {
    if (json_is_string(at->value)) return read_expression(at, batch, min, max, value);
    if (get_whole_number(at->value, value) && *value >= min && *value <= max) return true;
    return weir__cursor_expected(at, "an integer from %" PRId64 " to %" PRId64, min, max);
}

static bool read_integer(const weir__json_cursor *at, size_t batch, weir_arg *arg) {
    static const int64_t ranges[][2] = {[WEIR_U8] = {0, UINT8_MAX},   [WEIR_I8] = {INT8_MIN, INT8_MAX},
                                        [WEIR_U16] = {0, UINT16_MAX}, [WEIR_I16] = {INT16_MIN, INT16_MAX},
                                        [WEIR_U32] = {0, UINT32_MAX}, [WEIR_I32] = {INT32_MIN, INT32_MAX},
                                        [WEIR_U64] = {0, INT64_MAX},  [WEIR_I64] = {INT64_MIN, INT64_MAX}};
    int64_t value = 0;
    if (!weir__cursor_read_integer(at, batch, ranges[arg->type][0], ranges[arg->type][1], &value))
        return false;
    switch (weir_type_size(arg->type)) {
    case 1: arg->as.u8 = (uint8_t)value; break;
    case 2: arg->as.u16 = (uint16_t)value; break;
    case 4: arg->as.u32 = (uint32_t)value; break;
    default: arg->as.i64 = value;
    }
    return true;
}

static bool read_real(const weir__json_cursor *at, weir_arg *arg) {
    double value = json_number_value(at->value), rounded = value;
    if (arg->type == WEIR_F64) {
        arg->as.f64 = value;
    } else {
        weir__convert(WEIR_F64, &value, arg->type, &arg->as, 1);
        weir__convert(arg->type, &arg->as, WEIR_F64, &rounded, 1);
    }
    if (json_is_number(at->value) && isfinite(rounded)) return true;
    return weir__cursor_expected(at, "a number that fits %s", weir_type_name(arg->type));
}

static bool read_bool(const weir__json_cursor *at, weir_arg *arg) {
    double number = json_number_value(at->value);
    bool is_zero_or_one = json_is_number(at->value) && (number == 0 || number == 1);
    if (!json_is_boolean(at->value) && !is_zero_or_one) return weir__cursor_expected(at, "true or false");
    arg->as.u8 = json_is_true(at->value) || number == 1;
    return true;
}

bool weir__cursor_read_scalar(const weir__json_cursor *at, size_t batch, weir_type type, weir_arg *value) {
    *value = (weir_arg){.type = type};
    if (type == WEIR_BOOL) return read_bool(at, value);
    if (type <= WEIR_I64) return read_integer(at, batch, value);
    return read_real(at, value);
}

bool weir__cursor_read_type(const weir__json_cursor *at, weir_type *type) {
    const char *text = json_string_value(at->value);
    *type = text ? weir__element_type_named(text) : 0;
    if (*type) return true;
    weir__word_list known = {0};
    for (weir_type each = WEIR_BOOL; each <= WEIR_F64; each++)
        weir__word_list_add(&known, weir_type_name(each));
    return weir__cursor_expected(at, "an element type (%s)", known.text);
}
