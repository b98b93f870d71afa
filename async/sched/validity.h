/* What a failed or cancelled run did not get to write is invalid. Steps that touch the same bytes are issued
 * in program order, so that is when they check and update it. */
#pragma once

#include "async/plan/step.h"

/* If the step would read invalid bytes, this fails its run and returns false. */
bool weir__check_inputs_are_valid(weir__step *step);

/* Makes what the step writes valid; or invalid, if the step is skipped. */
void weir__update_validity(weir__step *step);
