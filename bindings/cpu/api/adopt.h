/* Lets the CPU device take plain memory for its own, as it must for another library's CPU tensors. Ranges may
 * overlap. These take the device's lock themselves. */
#pragma once

#include "bindings/driver/types.h"

typedef struct weir__cpu_adoption {
    cu_address start;
    size_t bytes;
    struct weir__cpu_adoption *previous, *next;
} weir__cpu_adoption;

/* The caller keeps `range` in place between the two. */
void weir__cpu_adopt(weir__cpu_adoption *range);
void weir__cpu_disown(weir__cpu_adoption *range);
