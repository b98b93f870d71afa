/* From an op to a run that the scheduler has accepted. */
#pragma once

#include "async/runtime/future.h"

/* Consumes the op, and gives a prepared future its run. Nothing is issued yet. */
weir_status weir__start_run(weir_future *future, weir_device_op *op, weir_error *error);
