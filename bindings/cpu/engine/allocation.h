/* Allocations and registered ranges. Managed memory counts as device memory. */
#pragma once

#include "bindings/driver/types.h"

typedef enum { CPU_MEMORY_PAGEABLE, CPU_MEMORY_PINNED, CPU_MEMORY_DEVICE } weir__cpu_memory_kind;

/* Says what memory a range of at least one byte is in. Refuses one that starts at 0, or that starts inside
 * an allocation and runs past its end. */
cu_result weir__cpu_classify(cu_address start, size_t bytes, weir__cpu_memory_kind *kind);

size_t weir__cpu_free_bytes(cu_context device);

/* Counts a range as device memory, for cpu_virtual.c. Work may span ranges that lie end to end. */
cu_result weir__cpu_note_mapping(cu_address start, size_t bytes, cu_context device);
void weir__cpu_forget_mapping(cu_address start);

static inline void *weir__cpu_pointer(cu_address address) {
    return (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr): that is what an address is. */
}
