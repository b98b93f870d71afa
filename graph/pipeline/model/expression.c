#include "graph/pipeline/model/expression.h"

#include <ctype.h>
#include <string.h>

enum { MAX_NESTING = 32, MAX_TERMS = 256 };

typedef struct {
    const char *text, *at;
    int64_t batch;
    size_t terms; /* operands and operators */
    bool uses_batch;
    weir_error *error;
} parser;

static bool expected(const parser *p, const char *what) {
    weir_fail(p->error, WEIR_ERR_INVALID, "expected %s at column %zu of \"%.100s\"", what,
              (size_t)(p->at - p->text) + 1, p->text);
    return false;
}

static char peek(parser *p) {
    while (isspace((unsigned char)*p->at)) p->at++;
    return *p->at;
}

static bool accept(parser *p, char c) {
    if (peek(p) != c) return false;
    p->at++;
    return true;
}

static bool count_term(parser *p) {
    return ++p->terms <= MAX_TERMS || expected(p, "at most 256 terms");
}

static bool apply(parser *p, char sign, int64_t *left, int64_t right) {
    bool overflows;
    if (sign == '/' && !right) return expected(p, "a divisor other than 0, ending");
    switch (sign) {
    case '+': overflows = __builtin_add_overflow(*left, right, left); break;
    case '-': overflows = __builtin_sub_overflow(*left, right, left); break;
    case '*': overflows = __builtin_mul_overflow(*left, right, left); break;
    default:
        overflows = right == -1 && *left == INT64_MIN;
        if (!overflows) *left /= right;
    }
    return overflows ? expected(p, "a result that does not overflow 64 bits, ending") : count_term(p);
}

static bool parse_number(parser *p, int64_t *value) {
    for (*value = 0; isdigit((unsigned char)*p->at); p->at++)
        if (__builtin_mul_overflow(*value, 10, value) || __builtin_add_overflow(*value, *p->at - '0', value))
            return expected(p, "a number below 2^63");
    return true;
}

static bool parse_batch(parser *p, int64_t *value) {
    static const char name[] = "batch";
    const size_t length = sizeof name - 1;
    if (strncmp(p->at, name, length) != 0 || isalnum((unsigned char)p->at[length]) || p->at[length] == '_')
        return expected(p, p->batch ? "a number, batch or '('" : "a number or '('");
    if (!p->batch) return expected(p, "a number, since the file has no \"batch\" key,");
    p->at += length;
    p->uses_batch = true;
    *value = p->batch;
    return true;
}

/* These recurse, at most MAX_NESTING deep. */
static bool parse_sum(parser *p, int depth, int64_t *value);

static bool parse_factor(parser *p, int depth, int64_t *value) {
    if (accept(p, '(')) {
        if (depth == MAX_NESTING) return expected(p, "at most 32 nested parentheses");
        return parse_sum(p, depth + 1, value) && (accept(p, ')') || expected(p, "')'"));
    }
    return count_term(p) && (isdigit((unsigned char)*p->at) ? parse_number(p, value) : parse_batch(p, value));
}

static bool parse_product(parser *p, int depth, int64_t *value) {
    int64_t right = 0;
    bool ok = parse_factor(p, depth, value);
    for (char sign; ok && ((sign = peek(p)) == '*' || sign == '/');)
        ok = accept(p, sign) && parse_factor(p, depth, &right) && apply(p, sign, value, right);
    return ok;
}

static bool parse_sum(parser *p, int depth, int64_t *value) {
    int64_t right = 0;
    bool ok = parse_product(p, depth, value);
    for (char sign; ok && ((sign = peek(p)) == '+' || sign == '-');)
        ok = accept(p, sign) && parse_product(p, depth, &right) && apply(p, sign, value, right);
    return ok;
}

weir_status weir__expression_evaluate(const char *text, int64_t batch, weir__expression *result,
                                      weir_error *error) {
    parser p = {.text = text, .at = text, .batch = batch, .error = error};
    int64_t value = 0;
    if (!parse_sum(&p, 0, &value) || (peek(&p) && !expected(&p, "one of + - * / or the end")))
        return WEIR_ERR_INVALID;
    *result = (weir__expression){value, p.uses_batch, p.uses_batch && p.terms == 1};
    return WEIR_OK;
}
