/* A driver that takes no time, for measuring weir's own. */
#pragma once

#include <weir/handle.h>

/* A new context on the usual device, whose launches and 2D copies do nothing and end at once. */
weir_context *open_instant_context(size_t device_cap);

/* Checks how many of those such contexts have had since the last call. */
void require_instant_calls(size_t expected);
