/* Integer expressions of numbers and `batch`, with + - * / and parentheses. */
#pragma once

#include <weir/error.h>

typedef struct {
    int64_t value;
    bool uses_batch;
    bool is_batch; /* the name alone, perhaps in parentheses */
} weir__expression;

/* Works in 64 signed bits, and rounds a quotient toward zero. With a `batch` of 0, the name is not defined.
 * Fails for bad syntax, overflow, a division by zero, more than 256 terms or parentheses more than 32 deep.
 */
weir_status weir__expression_evaluate(const char *text, int64_t batch, weir__expression *result,
                                      weir_error *error);
