/* Some driver calls wait for the device's running kernels, and meanwhile block every other thread that
 * launches or records an event. Such a call is announced here, so that a loop can hold its work back and keep
 * turning. It goes by device, since several weir contexts may share the driver's. Any thread. */
#pragma once

#include "core/context/context.h"

/* Put them around such a call. The first waits for the launches that other threads have begun. */
void weir__begin_stall(const weir_context *context);
void weir__end_stall(const weir_context *context);

bool weir__is_stalled(const weir_context *context);

/* Returns false during a stall. Otherwise none begins until the second is called, on the same thread. */
bool weir__try_begin_launches(const weir_context *context);
void weir__end_launches(const weir_context *context);

/* For a call that could wait for running kernels, and need not be made: begins a stall at a time when these
 * streams have no work, so that it stays short. It sleeps, and now and then holds launches back for a
 * millisecond. Returns false, with no stall, if they are still busy after about 0.1 s. The context is
 * current. */
bool weir__begin_stall_when_idle(const weir_context *context, const cu_stream *streams, size_t count);
