/* Working out constants on the host. Nothing is folded until something asks for its elements. */
#pragma once

#include "graph/pipeline/model/program/program.h"

/* The dense elements of a constant. They last until weir__forget_folds(). */
const void *weir__fold(weir__program *program, weir__value *value);

/* Frees all that has been folded. */
void weir__forget_folds(weir__program *program);

/* Room for elements that are worked out by other means. It lasts as long, and counts against the same limit.
 */
void *weir__take_folded(weir__program *program, int64_t count, size_t size);

/* The elements of a constant of any type, converted. They last as long. */
const int64_t *weir__fold_integers(weir__program *program, weir__value *value);
const double *weir__fold_reals(weir__program *program, weir__value *value);

/* Whether the value is a constant whose elements are all one number. A large one is not looked at. */
bool weir__is_uniform(weir__program *program, weir__value *value, plain_number *number);

/* The same, as a real number. */
bool weir__is_number(weir__program *program, weir__value *value, double *number);
