/* A fail_if is a step of WEIR__CHECKS. It copies its code to staging, where the host reads it once the device
 * has passed the step. An eager step does all of that itself. A replay or a lead uses these. */
#pragma once

#include "async/plan/step.h"

enum { WEIR__CODE_BYTES = sizeof(uint32_t) };

/* Has the check's command copy its code to this pinned address. */
void weir__stage_code(const weir__step *check, weir__values *values, cu_address staging);

/* Reads the code that the check has copied. If that is not 0, the run of `step` will fail. `step` is the
 * check itself, or the replay of the graph that has it. Call it from a `finish`. */
void weir__read_code(weir__step *step, const weir__step *check, const weir__values *values);
