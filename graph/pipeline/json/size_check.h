/* A launch accepts any buffer that is long enough. That would let through a transposed matrix, another
 * layer's bias, or a size that leaves out `batch`. These checks catch such mistakes in `nn` steps. */
#pragma once

#include "graph/pipeline/json/pipeline.h"

typedef struct {
    const weir_pipeline *pipeline;
    size_t batch; /* 0 if the file has none */
    /* For each variable, how many of its elements are known to hold the batch's rows after the steps so far;
     * or 0. The caller sets it for the inputs. */
    uint64_t *row_elements;
} weir__size_checker;

/* Call it for every step in order, with the step's cursor and the values of its arguments. */
bool weir__check_step_sizes(const weir__size_checker *checker, const weir__json_cursor *at,
                            const weir__pipeline_step *step, const weir_arg *args);
