/* A size that depends on the batch, written as an expression such as "(batch * 3 + 255) / 256". */
#pragma once

#include <weir/error.h>

typedef struct {
    int64_t value;
    bool uses_batch;
    bool is_batch; /* the name alone, perhaps in parentheses */
} weir__evaluated_size;

/* The syntax and the limits are those of core/base/expression.h. With a `batch` of 0, that name is not
 * defined. A failure leaves `size` as it was. */
weir_status weir__size_evaluate(const char *text, int64_t batch, weir__evaluated_size *size,
                                weir_error *error);
