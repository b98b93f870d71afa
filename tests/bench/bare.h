/* The bare driver, for baselines: weir's device and kernels, with nothing of weir in the way. */
#pragma once

#include "bindings/driver/driver.h"

#include <weir/handle.h>

enum { BARE_STREAMS = 8 };

extern const weir__driver *cu;
extern cu_context bare_context;
extern cu_stream bare_streams[BARE_STREAMS];

/* CU(Name(arguments)) calls cuName, which must succeed. */
#define CU(call) bare_require(cu->call, #call)
void bare_require(cu_result result, const char *call);

void bare_open(const weir_context *on_device_of);
void bare_close(void);

/* Everything below needs the context current. A program that uses only weir has no current context, so weir's
 * side of a row always runs outside these two. */
void bare_enter(void);
void bare_leave(void);

cu_function bare_function(const char *name);

/* The kernels of kernels.c, in the shapes that weir's side uses. */
void bare_touch(cu_stream stream, cu_address x);
void bare_touch_too(cu_stream stream, cu_address x);
void bare_increment(cu_stream stream, uint32_t count, cu_address x);
void bare_spin(cu_stream stream, uint64_t nanoseconds, cu_address launches);
void bare_scramble(cu_stream stream, uint32_t count, uint32_t seed, cu_address x);
void bare_count_wrong(cu_stream stream, uint32_t count, uint32_t seed, uint32_t terms, cu_address z,
                      cu_address wrong);

cu_address bare_zeros(size_t floats);
void *bare_pinned(size_t bytes);

static inline cu_address address_of(const void *host_memory) {
    return (uintptr_t)host_memory;
}

/* These two block. */
void bare_copy(cu_address to, cu_address from, size_t bytes);
void bare_require_holds(cu_address floats, size_t count, float expected);

/* What is put on the stream between these becomes a graph, instantiated and uploaded. */
void bare_begin_capture(cu_stream stream);
cu_exec bare_end_capture(cu_stream stream);
