#include "graph/pipeline/json/number.h"

#include "graph/pipeline/model/call.h"
#include "graph/pipeline/tensor/convert.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define MAX_EXACT_REAL 0x1p53

/* Such as 256 or 256.0. */
static bool get_whole_number(const json_t *number, int64_t *value) {
    *value = json_integer_value(number);
    if (json_is_integer(number)) return true;
    double real = json_real_value(number);
    if (!json_is_real(number) || fabs(real) > MAX_EXACT_REAL || real != trunc(real)) return false;
    *value = (int64_t)real;
    return true;
}

bool weir__cursor_read_integer(const weir__json_cursor *at, int64_t min, int64_t max, int64_t *value) {
    if (get_whole_number(at->value, value) && *value >= min && *value <= max) return true;
    return weir__cursor_expected(at, "an integer from %" PRId64 " to %" PRId64, min, max);
}

static bool read_expression(const weir__json_reader *reader, const weir__json_cursor *at, weir__size *size) {
    weir__model *model = reader->model;
    const char *text = json_string_value(at->value);
    weir__term parsed[WEIR__MAX_TERMS];
    weir_error cause = {0};
    size_t count = weir__size_parse(text, model->dimensions, model->dimension_count, parsed, &cause);
    if (!count) {
        weir__json_cursor on_trial = weir__json_on_trial(reader, at);
        return weir__cursor_propagate(&on_trial, &cause);
    }
    weir__term *terms = weir__model_alloc(model, count, sizeof *terms, at->reporter);
    if (!terms) return false;
    size->terms = memcpy(terms, parsed, count * sizeof *terms);
    size->term_count = count;
    size->text = weir__model_text(model, at->reporter, "%s", text);
    size->location = weir__json_location(reader, at);
    return size->text && size->location;
}

bool weir__json_read_size(const weir__json_reader *reader, const weir__json_cursor *at, int64_t min,
                          int64_t max, weir__size *size) {
    *size = (weir__size){.min = min, .max = max};
    if (json_is_string(at->value)) return read_expression(reader, at, size);
    return weir__cursor_read_integer(at, min, max, &size->constant);
}

static bool read_integer(const weir__json_reader *reader, const weir__json_cursor *at,
                         weir__step_argument *argument) {
    weir_type type = argument->scalar.type;
    if (!weir__json_read_size(reader, at, weir__integer_min(type), weir__integer_max(type), &argument->size))
        return false;
    argument->scalar = weir__integer_arg(type, argument->size.constant);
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

bool weir__json_read_scalar(const weir__json_reader *reader, const weir__json_cursor *at,
                            weir__step_argument *argument) {
    if (argument->scalar.type == WEIR_BOOL) return read_bool(at, &argument->scalar);
    if (argument->scalar.type <= WEIR_I64) return read_integer(reader, at, argument);
    return read_real(at, &argument->scalar);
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
