/* Values that pick and join elements. An index may count from the end. One that is out of range is refused if
 * it is a constant, and otherwise fails the run. */
#pragma once

#include "graph/pipeline/model/program/program.h"

/* The axis of `table` is replaced by the axes of `indices`. Constant indices that are evenly spaced give a
 * view.
 */
weir__value *weir__gather(weir__program *program, weir__value *table, uint32_t axis, weir__value *indices);

/* The result has the shape of `indices`, which has the rank of `table`. Only along `axis` may a size differ.
 */
weir__value *weir__gather_elements(weir__program *program, weir__value *table, uint32_t axis,
                                   weir__value *indices);

/* The inputs have one type, and one shape apart from the axis. */
weir__value *weir__concat(weir__program *program, weir__value *const *inputs, size_t count, uint32_t axis);

/* Adds places of `filler`, a scalar, before and after an axis. */
weir__value *weir__pad(weir__program *program, weir__value *x, uint32_t axis, int64_t before, int64_t after,
                       weir__value *filler);

/* Fails unless they are integers, and makes them i32 or i64. */
weir__value *weir__as_indices(weir__program *program, weir__value *indices);
