#pragma once

#include "bindings/driver/driver.h"

#include <weir/context.h>

/* Picks a driver and one of its devices from the options and $WEIR_DEVICE. The driver is safe beside other
 * code's captures: see relaxed_capture.h. */
weir_status weir__choose_device(const weir_context_options *options, const weir__driver **driver,
                                int *ordinal, weir_error *error);
