#include "elements.h"

#include "core/base/half.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The protocol's binary tensors are little-endian, and a narrow element is the start of a wide one here. */
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "elements are taken to be little-endian");

typedef union {
    uint64_t bits;
    weir_f16 f16;
    weir_bf16 bf16;
    float f32;
    double f64;
} element;

typedef struct {
    const char *name;
    int64_t min, max; /* of an integer that jansson can hold */
    bool is_float;
} datatype;

static const datatype datatypes[] = {
    [WEIR_BOOL] = {"BOOL", .max = 1},
    [WEIR_U8] = {"UINT8", .max = UINT8_MAX},
    [WEIR_I8] = {"INT8", .min = INT8_MIN, .max = INT8_MAX},
    [WEIR_U16] = {"UINT16", .max = UINT16_MAX},
    [WEIR_I16] = {"INT16", .min = INT16_MIN, .max = INT16_MAX},
    [WEIR_U32] = {"UINT32", .max = UINT32_MAX},
    [WEIR_I32] = {"INT32", .min = INT32_MIN, .max = INT32_MAX},
    [WEIR_U64] = {"UINT64", .max = INT64_MAX},
    [WEIR_I64] = {"INT64", .min = INT64_MIN, .max = INT64_MAX},
    [WEIR_F16] = {"FP16", .is_float = true},
    [WEIR_BF16] = {"BF16", .is_float = true},
    [WEIR_F32] = {"FP32", .is_float = true},
    [WEIR_F64] = {"FP64", .is_float = true},
};

const char *datatype_name(weir_type type) {
    return datatypes[type].name;
}

static double float_value(element from, weir_type type) {
    switch (type) {
    case WEIR_F16: return weir_f16_to_float(from.f16);
    case WEIR_BF16: return weir_bf16_to_float(from.bf16);
    case WEIR_F32: return from.f32;
    default: return from.f64;
    }
}

static void set_float(element *to, weir_type type, double value) {
    switch (type) {
    case WEIR_F16: to->f16 = weir_f16_from_float(weir__round_to_odd(value)); break;
    case WEIR_BF16: to->bf16 = weir_bf16_from_float(weir__round_to_odd(value)); break;
    case WEIR_F32: to->f32 = (float)value; break;
    default: to->f64 = value;
    }
}

static element element_at(const void *elements, weir_type type, size_t index) {
    element value = {0};
    memcpy(&value, (const char *)elements + index * weir_type_size(type), weir_type_size(type));
    return value;
}

static int64_t signed_value(element from, weir_type type) {
    size_t unused_bits = 64 - 8 * weir_type_size(type);
    return (int64_t)(from.bits << unused_bits) >> unused_bits;
}

double element_load(const void *elements, weir_type type, size_t index) {
    element value = element_at(elements, type, index);
    if (datatypes[type].is_float) return float_value(value, type);
    return datatypes[type].min < 0 ? (double)signed_value(value, type) : (double)value.bits;
}

void element_store(void *elements, weir_type type, size_t index, double number) {
    element value = {.bits = (uint64_t)(int64_t)number};
    if (datatypes[type].is_float) set_float(&value, type, number);
    memcpy((char *)elements + index * weir_type_size(type), &value, weir_type_size(type));
}

bool whole_number(const json_t *value, int64_t *number) {
    double real = json_real_value(value);
    bool exact = json_is_real(value) && fabs(real) < 0x1p53 && real == trunc(real);
    *number = exact ? (int64_t)real : json_integer_value(value);
    return exact || json_is_integer(value);
}

/* An integer that only a UINT64 holds is a string; see json_text_rewrite_numbers(). */
static bool large_integer(const json_t *value, uint64_t *number) {
    const char *digits = json_string_value(value);
    if (!digits || *digits < '1' || *digits > '9') return false;
    char *end;
    errno = 0;
    *number = strtoull(digits, &end, 10);
    return !*end && !errno && *number > INT64_MAX;
}

static bool read_float(const json_t *value, weir_type type, element *to) {
    double number = json_number_value(value);
    const char *word = json_string_value(value);
    uint64_t large;
    bool is_large = large_integer(value, &large);
    if (is_large)
        number = (double)large;
    else if (json_is_null(value) || (word && strcmp(word, "NaN") == 0))
        number = NAN;
    else if (word && strcmp(word, "Infinity") == 0)
        number = INFINITY;
    else if (word && strcmp(word, "-Infinity") == 0)
        number = -INFINITY;
    else if (!json_is_number(value))
        return false;

    set_float(to, type, number);
    return !isfinite(number) || isfinite(float_value(*to, type)); /* a number must not overflow */
}

static bool read_element(const json_t *value, weir_type type, element *to) {
    if (datatypes[type].is_float) return read_float(value, type, to);
    if (type == WEIR_U64 && large_integer(value, &to->bits)) return true;
    int64_t number;
    if (type == WEIR_BOOL && json_is_boolean(value))
        number = json_is_true(value);
    else if (!whole_number(value, &number))
        return false;
    to->bits = (uint64_t)number;
    return number >= datatypes[type].min && number <= datatypes[type].max;
}

typedef struct {
    bytes *to;
    const weir_tensor *tensor;
    size_t done;
    weir_error *error;
} element_reader;

static weir_status read_flat(element_reader *self, const json_t *array) {
    weir_type type = self->tensor->type;
    for (size_t i = 0; i < json_array_size(array); i++, self->done++) {
        element value = {0};
        if (!read_element(json_array_get(array, i), type, &value))
            return weir_fail(self->error, WEIR_ERR_INVALID, "element %zu of input \"%s\" does not fit %s",
                             self->done, self->tensor->name, datatype_name(type));
        bytes_append(self->to, &value, weir_type_size(type));
    }
    return WEIR_OK;
}

/* It goes no deeper than the tensor's rank. */
static weir_status read_nested(element_reader *self, const json_t *array, uint32_t depth) {
    const weir_tensor *tensor = self->tensor;
    if (!json_is_array(array) || json_array_size(array) != tensor->shape[depth])
        return weir_fail(self->error, WEIR_ERR_INVALID,
                         "the data of input \"%s\" is not nested as its shape is: dimension %u must have %zu",
                         tensor->name, depth, tensor->shape[depth]);
    if (depth + 1 == tensor->rank) return read_flat(self, array);
    for (size_t i = 0; i < tensor->shape[depth]; i++)
        if (read_nested(self, json_array_get(array, i), depth + 1)) return WEIR_ERR_INVALID;
    return WEIR_OK;
}

weir_status elements_read(bytes *to, const json_t *data, const weir_tensor *tensor, weir_error *error) {
    element_reader self = {.to = to, .tensor = tensor, .error = error};
    if (!json_is_array(data))
        return weir_fail(error, WEIR_ERR_INVALID,
                         "input \"%s\" needs a \"data\" array, or a binary_data_size", tensor->name);
    if (tensor->rank > 1 && json_is_array(json_array_get(data, 0))) return read_nested(&self, data, 0);
    if (json_array_size(data) != tensor->count)
        return weir_fail(error, WEIR_ERR_INVALID, "input \"%s\" has %zu elements, but its shape needs %zu",
                         tensor->name, json_array_size(data), tensor->count);
    return read_flat(&self, data);
}

static void write_float(bytes *to, double value, int digits) {
    if (isnan(value))
        bytes_text(to, "\"NaN\"");
    else if (isinf(value))
        bytes_text(to, value < 0 ? "\"-Infinity\"" : "\"Infinity\"");
    else if (value == 0 && signbit(value))
        bytes_text(to, "-0.0"); /* many parsers take -0 for an integer, and lose the sign */
    else
        bytes_printf(to, "%.*g", digits, value);
}

void elements_write(bytes *to, const char *elements, const weir_tensor *tensor) {
    weir_type type = tensor->type;
    bytes_text(to, "[");
    for (size_t i = 0; i < tensor->count && !to->failed; i++) {
        element value = element_at(elements, type, i);
        if (i) bytes_text(to, ",");
        if (type == WEIR_BOOL)
            bytes_text(to, value.bits ? "true" : "false");
        else if (datatypes[type].is_float)
            write_float(to, float_value(value, type), type == WEIR_F64 ? 17 : 9);
        else if (datatypes[type].min < 0)
            bytes_printf(to, "%" PRId64, signed_value(value, type));
        else
            bytes_printf(to, "%" PRIu64, value.bits);
    }
    bytes_text(to, "]");
}
