/* Prefetching managed memory, for explicit streams and for ops. */
#pragma once

#include "core/memory/buffer.h"

#include <weir/memory.h>

/* Refuses a root buffer that is not managed, and a value that is no weir_destination. */
weir_status weir__check_prefetch(const weir_buffer *root, weir_destination to, weir_error *error);

/* The context is current. */
weir_status weir__prefetch(weir_context *context, cu_address address, size_t bytes, weir_destination to,
                           cu_stream stream, weir_error *error);
