/* Keeps another run's data out of a temp whose unwritten bytes could be read. */
#pragma once

#include "async/plan/lowering.h"

/* Puts a step that fills it with zeros before the first step of each temp that has `needs_zeros`. Call it
 * once the whole op is lowered. */
weir_status weir__zero_temps(weir__lowering *lowering);
