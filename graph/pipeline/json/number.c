/* Numbers and element types, as a pipeline file writes them. */
#include "graph/pipeline/json/cursor.h"

#include "graph/pipeline/model/expression.h"
#include "graph/pipeline/tensor/convert.h"

#include <inttypes.h>
#include <math.h>
#include <strings.h>

#define MAX_EXACT_REAL 0x1p53

bool weir__place_integer(const weir__place *at, size_t batch, int64_t least, int64_t most, int64_t *value) {
    double real = json_real_value(at->value);
    bool whole = json_is_integer(at->value);
    *value = json_integer_value(at->value);
    if (json_is_real(at->value) && fabs(real) <= MAX_EXACT_REAL && real == trunc(real)) {
        *value = (int64_t)real;
        whole = true;
    } else if (json_is_string(at->value)) {
        weir__expression result;
        weir_error cause = {0};
        if (weir__expression_evaluate(json_string_value(at->value), (int64_t)batch, &result, &cause))
            return weir__place_pass_on(at, &cause);
        *value = result.value;
        if (*value >= least && *value <= most) return true;
        return weir__place_fail(at, WEIR_ERR_INVALID,
                                "expected an integer from %" PRId64 " to %" PRId64 ", found %" PRId64, least,
                                most, *value);
    }
    return (whole && *value >= least && *value <= most) ||
           weir__place_expected(at, "an integer from %" PRId64 " to %" PRId64, least, most);
}

static bool read_integer(const weir__place *at, size_t batch, weir_arg *arg) {
    static const int64_t ranges[][2] = {[WEIR_U8] = {0, UINT8_MAX},   [WEIR_I8] = {INT8_MIN, INT8_MAX},
                                        [WEIR_U16] = {0, UINT16_MAX}, [WEIR_I16] = {INT16_MIN, INT16_MAX},
                                        [WEIR_U32] = {0, UINT32_MAX}, [WEIR_I32] = {INT32_MIN, INT32_MAX},
                                        [WEIR_U64] = {0, INT64_MAX},  [WEIR_I64] = {INT64_MIN, INT64_MAX}};
    int64_t value;
    if (!weir__place_integer(at, batch, ranges[arg->type][0], ranges[arg->type][1], &value)) return false;
    switch (weir_type_size(arg->type)) {
    case 1: arg->as.u8 = (uint8_t)value; break;
    case 2: arg->as.u16 = (uint16_t)value; break;
    case 4: arg->as.u32 = (uint32_t)value; break;
    default: arg->as.i64 = value;
    }
    return true;
}

static bool read_real(const weir__place *at, weir_arg *arg) {
    double value = json_number_value(at->value), rounded = value;
    if (arg->type == WEIR_F64) {
        arg->as.f64 = value;
    } else {
        weir__convert(WEIR_F64, &value, arg->type, &arg->as, 1);
        weir__convert(arg->type, &arg->as, WEIR_F64, &rounded, 1);
    }
    return (json_is_number(at->value) && isfinite(rounded)) ||
           weir__place_expected(at, "a number that fits %s", weir_type_name(arg->type));
}

static bool read_bool(const weir__place *at, weir_arg *arg) {
    double number = json_is_boolean(at->value)  ? json_is_true(at->value)
                    : json_is_number(at->value) ? json_number_value(at->value)
                                                : -1;
    arg->as.u8 = number == 1;
    return number == 0 || number == 1 || weir__place_expected(at, "true or false");
}

bool weir__place_scalar(const weir__place *at, size_t batch, weir_type type, weir_arg *value) {
    *value = (weir_arg){.type = type};
    if (type == WEIR_BOOL) return read_bool(at, value);
    return type <= WEIR_I64 ? read_integer(at, batch, value) : read_real(at, value);
}

bool weir__place_type(const weir__place *at, weir_type *type) {
    const char *text = json_string_value(at->value);
    for (*type = WEIR_BOOL; text && *type <= WEIR_F64; ++*type)
        if (strcasecmp(text, weir_type_name(*type)) == 0) return true;
    weir__words known = {0};
    for (weir_type each = WEIR_BOOL; each <= WEIR_F64; each++) weir__words_add(&known, weir_type_name(each));
    return weir__place_expected(at, "an element type (%s)", known.text);
}
