#include "graph/pipeline/model/expression.h"

#include "core/base/error.h"
#include "core/base/expression.h"

#include <string.h>

/* The only variable. */
typedef struct {
    int64_t value; /* 0 if it is not defined */
    bool is_used;
} batch_variable;

static bool parse_batch(weir__scanner *scanner, void *data, int64_t *id) {
    static const char name[] = "batch";
    batch_variable *batch = data;
    size_t length = weir__scan_name_length(scanner);
    if (length != strlen(name) || memcmp(scanner->at, name, length) != 0)
        return weir__scan_fail(scanner, batch->value ? "a number, batch or '('" : "a number or '('");
    if (!batch->value) return weir__scan_fail(scanner, "a number, since the file has no \"batch\" key,");
    scanner->at += length;
    batch->is_used = true;
    *id = 0;
    return true;
}

static bool get_batch(const void *data, int64_t id, int64_t *value) {
    (void)id;
    *value = ((const batch_variable *)data)->value;
    return true;
}

static weir_status expected(const char *what, const char *text, size_t column, weir_error *error) {
    return WEIR__INVALID(error, "expected %s at column %zu of \"%.100s\"", what, column, text);
}

weir_status weir__size_evaluate(const char *text, int64_t batch, weir__evaluated_size *size,
                                weir_error *error) {
    batch_variable variable = {.value = batch};
    weir__scanner scanner = weir__scan(text);
    weir__term terms[WEIR__MAX_TERMS];
    size_t count = weir__expression_parse(&scanner, parse_batch, &variable, terms);
    if (!count) return expected(scanner.expected, text, weir__scan_column(&scanner), error);
    if (weir__scan_peek(&scanner))
        return expected("one of + - * / or the end", text, weir__scan_column(&scanner), error);

    int64_t value;
    const weir__term *failed;
    weir__evaluation outcome = weir__expression_evaluate(terms, count, get_batch, &variable, &value, &failed);
    if (outcome == WEIR__DIVISION_BY_ZERO)
        return expected("a divisor other than 0, ending", text, failed->column, error);
    if (outcome != WEIR__EVALUATED)
        return expected("a result that does not overflow 64 bits, ending", text, failed->column, error);
    *size = (weir__evaluated_size){
        .value = value, .uses_batch = variable.is_used, .is_batch = variable.is_used && count == 1};
    return WEIR_OK;
}
