/* A size that may depend on a model's named dimensions, such as "(batch * sequence + 255) / 256". The syntax
 * and the limits are those of core/base/expression.h. Nothing here allocates. */
#pragma once

#include "core/base/expression.h"

#include <weir/pipeline.h>

typedef struct {
    const weir__term *terms; /* a variable's id is the index of its dimension */
    size_t term_count;       /* 0 for a constant */
    const char *text;        /* that the terms came from */
    int64_t constant;
    int64_t min, max; /* of its value */
    const char *location;
} weir__size;

/* Parses all of the text into room for WEIR__MAX_TERMS. Returns how many terms it has, or 0 on failure. */
size_t weir__size_parse(const char *text, const weir_dimension *dimensions, size_t dimension_count,
                        weir__term *terms, weir_error *error);

/* `sizes` has one for each dimension, and none is past INT64_MAX. Fails for a value out of range too. */
weir_status weir__size_evaluate(const weir__size *size, const size_t *sizes, int64_t *value,
                                weir_error *error);

/* Whether it is a dimension's name alone, perhaps in parentheses. If so, it sets `dimension`. */
bool weir__size_is_dimension(const weir__size *size, size_t *dimension);

bool weir__size_uses(const weir__size *size, size_t dimension);
