/* Elementwise values. Their inputs broadcast, and have one type. A result is computed once for all the places
 * where every input repeats itself, and in the order in which its first whole input lies in memory. */
#pragma once

#include "graph/pipeline/model/program/program.h"

weir__value *weir__unary(weir__program *program, plain_operation operation, weir__value *x);
weir__value *weir__binary(weir__program *program, plain_operation operation, weir__value *x, weir__value *y);
weir__value *weir__select(weir__program *program, weir__value *condition, weir__value *x, weir__value *y);

/* The second input is converted to the type of the first. Beside 16-bit floats, it keeps the precision of
 * f32. */
weir__value *weir__with_wide(weir__program *program, plain_operation operation, weir__value *x,
                             weir__value *y);
weir__value *weir__with_number(weir__program *program, plain_operation operation, weir__value *x, double y);

weir__value *weir__cast(weir__program *program, weir__value *x, weir_type type);

/* As PLAIN_NARROW says. */
weir__value *weir__narrow(weir__program *program, weir__value *x, weir_type type);

/* Fails unless it has a floating-point type, or the two have one type. */
void weir__require_real(weir__program *program, const weir__value *x);
void weir__require_same_type(weir__program *program, const weir__value *x, const weir__value *y);

/* first, first + 1 and so on, as i64. */
weir__value *weir__count_from(weir__program *program, int64_t first, int64_t count);
