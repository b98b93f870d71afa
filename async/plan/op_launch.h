/* What messages need to know of a launch step. */
#pragma once

#include "async/plan/plan.h"

/* The parameter through which a launch reaches the resource, or NULL. */
const char *weir__step_param(const weir__step *step, const weir__resource *resource);
