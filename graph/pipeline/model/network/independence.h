/* Whether a network treats each row of a batch by itself. */
#pragma once

#include "graph/pipeline/model/network/ports.h"

/* The batch sizes that are compared. A row must come out the same in the first two, wherever it stands. The
 * last only has its shapes checked, since axes of one element vanish. */
enum { WEIR__TRIAL_COUNT = 3 };
extern const size_t weir__trial_rows[WEIR__TRIAL_COUNT];

/* `inputs` has the shapes of the inputs for each of those. An input whose shape is the same in all is shared
 * by the rows, and any other has them on its first axis. It fails unless each output is shown to have the
 * rows on its first axis, each as it would be alone. It blocks, and uses no device. Any thread. */
weir_status weir__network_check_rows(weir__network *network, weir_tensor *const inputs[WEIR__TRIAL_COUNT],
                                     weir_error *error);
