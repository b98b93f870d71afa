/* A tensor's shape as text, such as "[5, 4]". It is all inline, so a program can use it with the shared
 * libraries. */
#pragma once

#include <stdio.h>
#include <string.h>

/* Start it as {"[]"}. It has room for eight dimensions of 44 characters, and drops what does not fit. */
typedef struct {
    char text[8 * (44 + sizeof ", ")];
} weir__shape_text;

/* Adds a dimension, which need not be a number. */
static inline void weir__shape_text_add(weir__shape_text *shape, const char *dimension) {
    size_t bracket = strlen(shape->text) - 1;
    const char *separator = bracket > 1 ? ", " : "";
    snprintf(shape->text + bracket, sizeof shape->text - bracket, "%s%s]", separator, dimension);
}

static inline weir__shape_text weir__format_shape(const size_t *sizes, size_t rank) {
    weir__shape_text shape = {"[]"};
    for (size_t axis = 0; axis < rank; axis++) {
        char digits[24];
        snprintf(digits, sizeof digits, "%zu", sizes[axis]);
        weir__shape_text_add(&shape, digits);
    }
    return shape;
}
