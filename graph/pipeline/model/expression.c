#include "graph/pipeline/model/expression.h"

#include "core/base/error.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MAX_LISTED_NAMES = 4 };

typedef struct {
    const weir_dimension *dimensions;
    size_t count;
    char expected[256]; /* after an unknown name */
} scope;

static bool comes_next(weir__scanner *scanner, const char *name) {
    size_t length = weir__scan_name_length(scanner);
    return length > 0 && length == strlen(name) && memcmp(scanner->at, name, length) == 0;
}

static const char *describe_operands(scope *names) {
    char *end = stpcpy(names->expected, "a number");
    if (names->count > MAX_LISTED_NAMES)
        end = stpcpy(end, ", a dimension's name");
    else
        for (size_t i = 0; i < names->count; i++) end += sprintf(end, ", %.48s", names->dimensions[i].name);
    stpcpy(end, " or '('");
    return names->expected;
}

static bool parse_dimension(weir__scanner *scanner, void *data, int64_t *id) {
    scope *names = data;
    for (size_t i = 0; i < names->count; i++) {
        if (!comes_next(scanner, names->dimensions[i].name)) continue;
        scanner->at += strlen(names->dimensions[i].name);
        *id = (int64_t)i;
        return true;
    }
    if (comes_next(scanner, "batch"))
        return weir__scan_fail(scanner, "a number, since the file has no \"batch\" key,");
    return weir__scan_fail(scanner, describe_operands(names));
}

static weir_status expected(const char *what, const char *text, size_t column, weir_error *error) {
    return WEIR__INVALID(error, "expected %s at column %zu of \"%.100s\"", what, column, text);
}

size_t weir__size_parse(const char *text, const weir_dimension *dimensions, size_t dimension_count,
                        weir__term *terms, weir_error *error) {
    scope names = {.dimensions = dimensions, .count = dimension_count};
    weir__scanner scanner = weir__scan(text);
    size_t count = weir__expression_parse(&scanner, parse_dimension, &names, terms);
    if (count && !weir__scan_peek(&scanner)) return count;
    expected(count ? "one of + - * / or the end" : scanner.expected, text, weir__scan_column(&scanner),
             error);
    return 0;
}

static bool get_size(const void *data, int64_t id, int64_t *value) {
    const size_t *sizes = data;
    *value = (int64_t)sizes[id];
    return true;
}

weir_status weir__size_evaluate(const weir__size *size, const size_t *sizes, int64_t *value,
                                weir_error *error) {
    *value = size->constant;
    if (!size->term_count) return WEIR_OK;
    const weir__term *failed;
    weir__evaluation outcome =
        weir__expression_evaluate(size->terms, size->term_count, get_size, sizes, value, &failed);
    if (outcome == WEIR__DIVISION_BY_ZERO)
        return expected("a divisor other than 0, ending", size->text, failed->column, error);
    if (outcome != WEIR__EVALUATED)
        return expected("a result that does not overflow 64 bits, ending", size->text, failed->column, error);
    if (*value < size->min || *value > size->max)
        return WEIR__INVALID(error, "expected an integer from %" PRId64 " to %" PRId64 ", found %" PRId64,
                             size->min, size->max, *value);
    return WEIR_OK;
}

bool weir__size_is_dimension(const weir__size *size, size_t *dimension) {
    if (size->term_count != 1 || size->terms[0].kind != WEIR__TERM_VARIABLE) return false;
    *dimension = (size_t)size->terms[0].value;
    return true;
}

bool weir__size_uses(const weir__size *size, size_t dimension) {
    for (size_t i = 0; i < size->term_count; i++)
        if (size->terms[i].kind == WEIR__TERM_VARIABLE && (size_t)size->terms[i].value == dimension)
            return true;
    return false;
}
