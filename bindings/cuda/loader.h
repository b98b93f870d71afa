/* The CUDA provider: the driver table, filled from libcuda.so.1 at run time. Any thread. */
#pragma once

#include "bindings/driver/driver.h"

/* The first call opens and initialises the driver, and every later call gives the same answer. The table
 * lasts as long as the process. On failure, returns NULL and writes the reason to `why`. */
const weir__driver *weir__cuda_driver(char *why, size_t why_size);

/* The CUDA version that libcuda.so.1 supports, even if weir cannot use it; 0 if there is none. */
int weir__cuda_driver_version(void);
