/* The captures that are under way, and the driver's rules for the calls that conflict with them. Call these
 * with the device lock held. */
#pragma once

#include "bindings/cpu/engine/stream.h"

/* Sets this thread's mode, and returns the old one. Needs no lock. */
unsigned weir__cpu_exchange_capture_mode(unsigned mode);

void weir__cpu_capture_begin(cu_stream stream, unsigned mode);

/* Frees what the stream has captured, if anything. It stays in capture mode until its capture is ended. */
void weir__cpu_capture_invalidate(cu_stream stream);

/* The same, and takes the stream out of capture mode. The stream need not be capturing. */
void weir__cpu_capture_end(cu_stream stream);

/* Only a relaxed capture can be ended by a thread other than the one that began it. */
bool weir__cpu_may_end_capture(cu_stream stream);

/* Each of these returns the error for a call, and invalidates the captures that it conflicts with. The first
 * depends on the modes of the thread and of the captures. The second does not: the legacy stream would wait
 * for every blocking stream of its context. */
cu_result weir__cpu_check_unsafe_call(void);
cu_result weir__cpu_check_legacy_stream(cu_context context);
