/* What the primitives compute, on the host. */
#pragma once

#include "graph/pipeline/model/program/program.h"

/* Writes the elements of a constant whose inputs have been folded. Of a map's inputs, only the sources need
 * be. */
void weir__evaluate(weir__program *program, const weir__value *value, void *to);

/* Where a gather's elements lie at an index of 0. */
weir__strided weir__gather_layout(const weir__value *gather);

/* An index of 0 or more, for one that may count from the end. It fails for one out of range. */
int64_t weir__check_index(weir__program *program, int64_t index, int64_t length);

/* What the kernels take for these primitives, apart from the pointers. */
plain_reduce weir__reduce_args(const weir__value *value);
plain_running_sum weir__running_sum_args(const weir__value *value);
plain_scatter weir__scatter_args(const weir__value *value);
