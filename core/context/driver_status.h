/* Turns the driver's results into statuses. A result that means a device fault is remembered in the context,
 * and is what every later failure reports. Any thread. */
#pragma once

#include "core/context/context.h"

/* For a result other than success. `doing` is such as "launching a kernel". */
weir_status weir__driver_failure(weir_context *context, cu_result result, const char *doing,
                                 weir_error *error);

static inline weir_status weir__driver_status(weir_context *context, cu_result result, const char *doing,
                                              weir_error *error) {
    return result ? weir__driver_failure(context, result, doing, error) : WEIR_OK;
}

/* The same for the result of a query or a wait: WEIR_PENDING if the work has not ended. Any failure counts as
 * a fault, since it means that the work will never end. */
weir_status weir__wait_status(weir_context *context, cu_result result, weir_error *error);
