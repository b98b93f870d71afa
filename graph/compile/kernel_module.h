#pragma once

#include "core/module/binary.h"

/* The kernels of kernels.c on this context, or NULL. The first call loads them, which stalls. Any thread. */
const weir__binary *weir__graph_kernels(weir_context *context, weir_error *error);
