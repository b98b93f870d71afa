/* Reserved addresses, and the memory that is mapped at them. Memory has no bytes until it is mapped, so
 * unlike the driver's it cannot be mapped twice. */
#include "bindings/cpu/engine/allocation.h"
#include "bindings/cpu/engine/label.h"
#include "bindings/cpu/engine/stream.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { GRANULE = 2 << 20 }; /* That of an H100. */

typedef struct {
    size_t bytes;
    cu_context device;
    cu_address mapped_at;
    bool released;
} physical;

typedef struct mapping {
    physical *memory;
    struct mapping *next;
} mapping;

static mapping *mappings;

static bool is_granular(size_t bytes) {
    return bytes && bytes % GRANULE == 0;
}

static void *map_nothing(void *at, size_t bytes) {
    return mmap(at, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at ? MAP_FIXED : 0), -1,
                0);
}

static void free_if_unused(physical *memory) {
    if (memory->mapped_at || !memory->released) return;
    memory->device->allocated_bytes -= memory->bytes;
    free(memory);
    weir__cpu_count_released();
}

cu_result weir__cpu_MemGetAllocationGranularity(size_t *bytes, const cu_allocation *kind, unsigned option) {
    WEIR__CPU_ENTER(CPU_ANY_TIME);
    (void)option;
    *bytes = GRANULE;
    return kind->type == CU__MEM_ALLOCATION_TYPE_PINNED ? CU__SUCCESS : CU__ERROR_INVALID_VALUE;
}

cu_result weir__cpu_MemAddressReserve(cu_address *address, size_t bytes, size_t alignment, cu_address hint,
                                      unsigned long long flags) {
    WEIR__CPU_ENTER(CPU_FALLIBLE);
    (void)hint;
    if (!is_granular(bytes) || alignment || flags) return CU__ERROR_INVALID_VALUE;
    void *start = map_nothing(NULL, bytes);
    if (start == MAP_FAILED) return CU__ERROR_OUT_OF_MEMORY;
    *address = (uintptr_t)start;
    weir__cpu_count_created();
    return CU__SUCCESS;
}

cu_result weir__cpu_MemAddressFree(cu_address address, size_t bytes) {
    WEIR__CPU_ENTER(CPU_ANY_TIME);
    for (const mapping *each = mappings; each; each = each->next)
        if (each->memory->mapped_at - address < bytes) return CU__ERROR_INVALID_VALUE;
    if (munmap(weir__cpu_pointer(address), bytes)) return CU__ERROR_INVALID_VALUE;
    weir__cpu_count_released();
    return CU__SUCCESS;
}

cu_result weir__cpu_MemCreate(unsigned long long *handle, size_t bytes, const cu_allocation *kind,
                              unsigned long long flags) {
    WEIR__CPU_ENTER(CPU_IN_CONTEXT | CPU_FALLIBLE);
    cu_context device = weir__cpu_current();
    if (!is_granular(bytes) || flags || kind->location.id != device->ordinal) return CU__ERROR_INVALID_VALUE;
    weir__cpu_count_stall();
    physical *memory = bytes <= weir__cpu_free_bytes(device) ? malloc(sizeof *memory) : NULL;
    if (!memory) return CU__ERROR_OUT_OF_MEMORY;
    *memory = (physical){.bytes = bytes, .device = device};
    device->allocated_bytes += bytes;
    weir__cpu_count_created();
    *handle = (uintptr_t)memory;
    return CU__SUCCESS;
}

cu_result weir__cpu_MemRelease(unsigned long long handle) {
    WEIR__CPU_ENTER(CPU_ANY_TIME);
    physical *memory = weir__cpu_pointer(handle);
    memory->released = true;
    free_if_unused(memory);
    return CU__SUCCESS;
}

cu_result weir__cpu_MemMap(cu_address address, size_t bytes, size_t offset, unsigned long long handle,
                           unsigned long long flags) {
    WEIR__CPU_ENTER(CPU_FALLIBLE);
    physical *memory = weir__cpu_pointer(handle);
    if (offset || flags || bytes != memory->bytes || memory->mapped_at) return CU__ERROR_INVALID_VALUE;
    mapping *made = malloc(sizeof *made);
    cu_result error = made ? weir__cpu_note_mapping(address, bytes, memory->device) : CU__ERROR_OUT_OF_MEMORY;
    if (error) {
        free(made);
        return error;
    }
    memory->mapped_at = address;
    *made = (mapping){memory, mappings};
    mappings = made;
    return CU__SUCCESS;
}

cu_result weir__cpu_MemSetAccess(cu_address address, size_t bytes, const cu_access *access, size_t count) {
    WEIR__CPU_ENTER(CPU_FALLIBLE);
    if (count != 1 || access->flags != CU__MEM_ACCESS_FLAGS_PROT_READWRITE) return CU__ERROR_INVALID_VALUE;
    return mprotect(weir__cpu_pointer(address), bytes, PROT_READ | PROT_WRITE) ? CU__ERROR_OUT_OF_MEMORY
                                                                               : CU__SUCCESS;
}

cu_result weir__cpu_MemUnmap(cu_address address, size_t bytes) {
    WEIR__CPU_ENTER(CPU_ANY_TIME);
    mapping **link = &mappings;
    while (*link && (*link)->memory->mapped_at != address) link = &(*link)->next;
    mapping *found = *link;
    if (!found || found->memory->bytes != bytes) return CU__ERROR_INVALID_VALUE;
    *link = found->next;
    weir__cpu_count_stall();
    weir__cpu_forget_mapping(address);
    map_nothing(weir__cpu_pointer(address), bytes);
    found->memory->mapped_at = 0;
    free_if_unused(found->memory);
    free(found);
    return CU__SUCCESS;
}
