/* The bindings of a batcher's other slots. */
#pragma once

#include "graph/batcher/state.h"

/* A new reference to the op with those that `bindings` holds, which may be NULL; or an error op. */
weir_device_op *weir__with_bindings(weir_device_op *op, const weir_device_op *bindings);
