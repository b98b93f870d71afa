/* What the passes share: replacing values, and seeing how a value was made. */
#pragma once

#include "graph/pipeline/model/program/program.h"

/* Returns an equal value of the same type and shape, or NULL. */
typedef weir__value *weir__rule(weir__program *program, weir__value *value, const void *data);

/* Tries the rule on every live value that is not a constant. Returns whether it replaced any. The rule sees
 * the program as it was before. */
bool weir__rewrite(weir__program *program, weir__rule *rule, const void *data);

typedef struct {
    weir__value *x, *y, *z;
} weir__operands;

/* Whether the value, or what it is a view of, is this operation. The operands then have the value's shape. */
bool weir__match(weir__program *program, weir__value *value, plain_operation operation,
                 weir__operands *found);

/* Takes off multiplications and divisions by a number, and multiplies `scale` by them. */
weir__value *weir__without_scale(weir__program *program, weir__value *value, double *scale);

/* Takes off casts between floating-point types. */
weir__value *weir__without_casts(weir__program *program, weir__value *value);

/* Whether both have the same elements, in the same order. */
bool weir__are_same(weir__value *a, weir__value *b);

/* A value as a matrix with this many columns. If every row is the same, the first gives that row. If each row
 * has a single number, the second gives that column. Otherwise they give NULL. */
weir__value *weir__repeated_row(weir__program *program, weir__value *value, int64_t columns);
weir__value *weir__repeated_column(weir__program *program, weir__value *value, int64_t columns);

/* A value like this one, with its own array of inputs, to be changed and then added. */
weir__value weir__draft_of(weir__program *program, const weir__value *value);
