/* A deferred failure changes only a run's outcome. Every step still runs, as it would in a graph. A kind
 * makes one with weir__step_defer_failure(). */
#pragma once

#include "async/sched/run.h"

typedef struct weir__deferred_failure {
    const weir__step *step;
    weir_error error;
} weir__deferred_failure;

/* For a root that is complete, or a child whose steps have retired. Its deferred failure, if it has one,
 * becomes the outcome, or that of the child's parent step. A run that has stopped keeps its own reason. */
void weir__run_pass_on_failure(weir__run *run);
