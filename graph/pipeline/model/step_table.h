/* The table of operators. */
#pragma once

#include "graph/pipeline/model/step_operator.h"

enum { WEIR__LAUNCH_STEP, WEIR__COPY_STEP, WEIR__FILL_STEP, WEIR__NETWORK_STEP };

/* Those four, then the nn steps, and then an entry whose name is NULL. An nn step with two forms has an entry
 * for each, one after the other. */
extern const weir__step_operator weir__step_operators[];
