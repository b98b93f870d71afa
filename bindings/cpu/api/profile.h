/* What the CPU device claims to lack, so that tests reach the code for older drivers and lesser devices.
 * Process-wide; any thread, with or without the device lock. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    CPU_PROFILE_DRIVER_12_4 = 1 << 0,
    CPU_PROFILE_NO_STREAM_WRITES = 1 << 1,
    CPU_PROFILE_NO_CONCURRENT_MANAGED = 1 << 2,
};

/* Takes a list of names with commas between them. NULL and "" mean that it lacks nothing. Returns false, and
 * writes why, for an unknown name. */
bool weir__cpu_set_profile(const char *names, char *why, size_t why_size);

bool weir__cpu_profile_has(unsigned flag);
