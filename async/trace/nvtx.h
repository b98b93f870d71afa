/* Ranges for Nsight. These do nothing in a build without NVTX's header, or with no profiler attached. */
#pragma once

#include "async/trace/state.h"

void weir__nvtx_push(const weir__span *span);
void weir__nvtx_pop(void);
