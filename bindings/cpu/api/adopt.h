/* Makes the CPU device treat host memory as device memory, as it must for another library's CPU tensors.
 * Ranges may overlap. Any thread, without the device lock. These cannot fail. */
#pragma once

#include "bindings/cpu/engine/allocation.h"

/* The caller sets `start` and `bytes`, and keeps `range` in place between the two. */
void weir__cpu_adopt(weir__cpu_adoption *range);
void weir__cpu_disown(weir__cpu_adoption *range);
