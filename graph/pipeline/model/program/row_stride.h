/* Where the rows of a batch lie in a dense tensor. It is taken as [outer, rows, stride], so an element
 * belongs to row `index / stride % rows`. Each function sets `one_row` to what the layout would be for a
 * single row, by which two batch sizes can be compared. */
#pragma once

#include "graph/pipeline/model/program/layout.h"

/* The layout indexes a tensor whose rows have this stride. Returns the stride of the rows in the layout's own
 * order, or 0 if it does not take the same places of each row, and the rows in order. */
int64_t weir__row_stride_through(const weir__strided *layout, int64_t stride, int64_t rows,
                                 weir__strided *one_row);

/* Whether the layout, with rows of this stride in its own order, takes the same elements for each row. */
bool weir__repeats_for_each_row(const weir__strided *layout, int64_t stride, int64_t rows,
                                weir__strided *one_row);
