/* Comparing the values of one network at two batch sizes. What a row's result depends on must be the same in
 * both, and for every row. A failure to fold jumps, as in any program. */
#pragma once

#include "graph/pipeline/model/program/program.h"

typedef struct {
    weir__program *programs[2];
    int64_t rows[2];
} weir__twin_programs;

/* What stands in the same place of each program. */
typedef struct {
    weir__value *at[2];
} weir__twins;

static inline weir__twins weir__twin_inputs(weir__twins twins, size_t index) {
    return (weir__twins){{twins.at[0]->inputs[index], twins.at[1]->inputs[index]}};
}

/* The elements of one row, or 0 unless both have that many for each of their rows. */
int64_t weir__count_in_row(const weir__twin_programs *pair, weir__twins twins);

/* Whether they are known to be equal, and so depend neither on the rows nor on their number. */
bool weir__are_shared(const weir__twin_programs *pair, weir__twins twins);

/* Whether each of their rows, at this stride, depends on that row of the inputs at most. */
bool weir__have_rows(const weir__twin_programs *pair, weir__twins twins, int64_t stride);

/* The stride at which that is known to hold, or 0. It tries the rows first for what has no stride yet. */
int64_t weir__find_row_stride(const weir__twin_programs *pair, weir__twins twins);

/* For a layout of each program, which must do the same for one row: whether they take the same elements for
 * every row of this stride; and the stride of their rows if their source's have `source_stride`, or 0. */
bool weir__layouts_repeat(const weir__twin_programs *pair, const weir__strided layouts[2], int64_t stride);
int64_t weir__stride_of_layouts(const weir__twin_programs *pair, const weir__strided layouts[2],
                                int64_t source_stride);

/* `places` has indices into a tensor whose rows have `table_stride`: `count` for each row, at `stride`.
 * Whether each row takes the same places of its own row. It overwrites them. */
bool weir__stay_in_rows(const weir__twin_programs *pair, int64_t *const places[2], int64_t count,
                        int64_t stride, int64_t table_stride);
