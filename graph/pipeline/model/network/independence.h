/* Whether a network treats each row of a batch by itself. */
#pragma once

#include "graph/pipeline/model/network/ports.h"

/* A network is looked at with three numbers of rows: the one in question, another above 1, and 1. A row must
 * come out the same in the first two, wherever it stands. Axes of one element vanish, so the last is compared
 * only by its shapes and by the arithmetic that it does. */
enum { WEIR__TRIAL_COUNT = 3 };

typedef struct {
    size_t rows;
    weir_tensor *inputs; /* their shapes */
} weir__row_trial;

/* An input whose shape is the same in all trials is shared by the rows, and any other has them on its first
 * axis. It fails unless each output is shown to have the rows on its first axis, each as it would be alone.
 * It blocks, and uses no device. Any thread. */
weir_status weir__network_check_rows(weir__network *network, const weir__row_trial trials[WEIR__TRIAL_COUNT],
                                     weir_error *error);
