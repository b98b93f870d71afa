/* A step's effects are what it really reads and writes: its accesses, cut down to what its kernels' counts
 * name. Order comes from accesses, and validity from effects. They cost more to find. */
#pragma once

#include "async/plan/step.h"

/* `values` has a replay's scalars, or is NULL. The effects of a body have WEIR__IN_BODY. Returns false if the
 * visitor stopped the visit, or host memory ran out. */
bool weir__visit_effects(const weir__step *step, const weir__values *values, weir__effect_visitor *visit,
                         void *data);

/* The mode that an access of a body has in the step around it. */
unsigned weir__mode_in_body(const weir__plan *plan, unsigned mode);
