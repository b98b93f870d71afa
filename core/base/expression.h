/* Integer expressions of numbers and variables, with + - * / and parentheses, such as a kernel's counts and a
 * pipeline file's sizes. The caller says which names there are. Nothing here allocates. */
#pragma once

#include "core/base/assert.h"
#include "core/base/scanner.h"
#include "core/base/util.h"

enum { WEIR__MAX_TERMS = 256 }; /* operands and operators */

typedef enum {
    WEIR__TERM_NUMBER,
    WEIR__TERM_VARIABLE,
    WEIR__TERM_ADD,
    WEIR__TERM_SUBTRACT,
    WEIR__TERM_MULTIPLY,
    WEIR__TERM_DIVIDE /* rounds toward zero */
} weir__term_kind;

/* An expression is an array of these, in postfix order. */
typedef struct {
    weir__term_kind kind;
    uint32_t column; /* where the parser stood when the term was complete, for messages */
    int64_t value;   /* a number's value, or a variable's id */
} weir__term;

/* Called where an operand is neither a number nor in parentheses. It consumes a variable's name and gives its
 * id, or fails through weir__scan_fail(). */
typedef bool weir__variable_parser(weir__scanner *scanner, void *data, int64_t *id);

/* Consumes the longest expression that comes next, into room for WEIR__MAX_TERMS. Returns how many terms it
 * has, or 0 with the failure in the scanner. */
WEIR__FOR_PIPELINE size_t weir__expression_parse(weir__scanner *scanner,
                                                 weir__variable_parser *parse_variable, void *data,
                                                 weir__term *terms);

typedef enum {
    WEIR__EVALUATED,
    WEIR__OVERFLOW, /* of an int64_t */
    WEIR__DIVISION_BY_ZERO
} weir__evaluation;

/* Returns false if the value does not fit. */
typedef bool weir__variable_getter(const void *data, int64_t id, int64_t *value);

static inline weir__evaluation weir__apply_operator(weir__term_kind kind, int64_t left, int64_t right,
                                                    int64_t *result) {
    bool overflows;
    switch (kind) {
    case WEIR__TERM_ADD: overflows = __builtin_add_overflow(left, right, result); break;
    case WEIR__TERM_SUBTRACT: overflows = __builtin_sub_overflow(left, right, result); break;
    case WEIR__TERM_MULTIPLY: overflows = __builtin_mul_overflow(left, right, result); break;
    default:
        if (right == 0) return WEIR__DIVISION_BY_ZERO;
        overflows = right == -1 && left == INT64_MIN;
        if (!overflows) *result = left / right;
    }
    return overflows ? WEIR__OVERFLOW : WEIR__EVALUATED;
}

/* Evaluates what weir__expression_parse() gave. On failure `*failed` is the term that caused it. It is
 * inline, with its getter, because every launch evaluates its counts. */
static inline weir__evaluation weir__expression_evaluate(const weir__term *terms, size_t count,
                                                         weir__variable_getter *get_variable,
                                                         const void *data, int64_t *result,
                                                         const weir__term **failed) {
    int64_t stack[WEIR__MAX_TERMS]; /* its top is kept apart, in a register */
    int64_t top = 0;
    size_t depth = 0;
    for (size_t i = 0; i < count; i++) { /* with no terms, `terms` may be NULL */
        const weir__term *term = &terms[i];
        weir__evaluation outcome = WEIR__EVALUATED;
        if (term->kind == WEIR__TERM_NUMBER || term->kind == WEIR__TERM_VARIABLE) {
            stack[depth++] = top;
            top = term->value;
            if (term->kind == WEIR__TERM_VARIABLE && !get_variable(data, term->value, &top))
                outcome = WEIR__OVERFLOW;
        } else {
            WEIR__ASSERT(depth >= 2);
            /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): an operator follows its operands. */
            outcome = weir__apply_operator(term->kind, stack[--depth], top, &top);
        }
        if (outcome != WEIR__EVALUATED) {
            *failed = term;
            return outcome;
        }
    }
    *result = top;
    return WEIR__EVALUATED;
}
