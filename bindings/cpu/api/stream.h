/* Checks the stream that a driver call was given. Call these with the device lock held. */
#pragma once

#include "bindings/cpu/engine/stream.h"

/* Replaces NULL or the legacy stream with the current context's default stream, which needs a current
 * context. Returns the error of the stream's context. */
cu_result weir__cpu_stream_resolve(cu_stream *stream);

/* The same for a call that a capture cannot record. On a capturing stream, this fails and invalidates the
 * capture. */
cu_result weir__cpu_stream_resolve_uncaptured(cu_stream *stream);
