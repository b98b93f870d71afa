/* Virtual memory management: reserved addresses, and the physical memory that is mapped at them. Physical
 * memory has no pages until it is mapped, so unlike the driver's it cannot be mapped twice. */
#include "bindings/cpu/api/call.h"
#include "bindings/cpu/engine/allocation.h"
#include "bindings/cpu/engine/counters.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { GRANULARITY = 2 << 20 }; /* The same as an H100's. */

typedef struct {
    size_t bytes;
    cu_context context;
    cu_address mapped_at; /* 0 if it is not mapped. */
    bool released;
} physical_memory;

typedef struct mapping {
    physical_memory *memory;
    struct mapping *next;
} mapping;

static mapping *mappings;

static bool is_valid_size(size_t bytes) {
    return bytes && bytes % GRANULARITY == 0;
}

/* Maps pages that cannot be accessed: over whatever is at `address`, or anywhere if that is NULL. */
static void *map_inaccessible(void *address, size_t bytes) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    if (address) flags |= MAP_FIXED;
    return mmap(address, bytes, PROT_NONE, flags, -1, 0);
}

static void free_if_unused(physical_memory *memory) {
    if (memory->mapped_at || !memory->released) return;
    WEIR__ASSERT(memory->context->allocated_bytes >= memory->bytes);
    memory->context->allocated_bytes -= memory->bytes;
    free(memory);
    weir__cpu_count_released();
}

cu_result weir__cpu_MemGetAllocationGranularity(size_t *bytes, const cu_allocation *kind, unsigned option) {
    WEIR__CPU_ENTER(CPU_CALL_PLAIN);
    (void)option;
    *bytes = GRANULARITY;
    return kind->type == CU__MEM_ALLOCATION_TYPE_PINNED ? CU__SUCCESS : CU__ERROR_INVALID_VALUE;
}

cu_result weir__cpu_MemAddressReserve(cu_address *address, size_t bytes, size_t alignment, cu_address hint,
                                      unsigned long long flags) {
    WEIR__CPU_ENTER(CPU_CALL_FALLIBLE | CPU_CALL_UNSAFE);
    (void)hint;
    if (!is_valid_size(bytes) || alignment || flags) return CU__ERROR_INVALID_VALUE;
    void *start = map_inaccessible(NULL, bytes);
    if (start == MAP_FAILED) return CU__ERROR_OUT_OF_MEMORY;
    *address = (uintptr_t)start;
    weir__cpu_count_created();
    return CU__SUCCESS;
}

cu_result weir__cpu_MemAddressFree(cu_address address, size_t bytes) {
    WEIR__CPU_ENTER(CPU_CALL_UNSAFE);
    for (const mapping *each = mappings; each; each = each->next)
        if (each->memory->mapped_at - address < bytes) return CU__ERROR_INVALID_VALUE;
    if (munmap(weir__cpu_pointer(address), bytes)) return CU__ERROR_INVALID_VALUE;
    weir__cpu_count_released();
    return CU__SUCCESS;
}

cu_result weir__cpu_MemCreate(unsigned long long *handle, size_t bytes, const cu_allocation *kind,
                              unsigned long long flags) {
    WEIR__CPU_ENTER(CPU_CALL_NEEDS_CONTEXT | CPU_CALL_FALLIBLE | CPU_CALL_UNSAFE);
    cu_context context = weir__cpu_current_context();
    if (!is_valid_size(bytes) || flags || kind->location.id != context->device)
        return CU__ERROR_INVALID_VALUE;
    weir__cpu_count_stall();
    if (bytes > weir__cpu_free_bytes(context)) return CU__ERROR_OUT_OF_MEMORY;
    physical_memory *memory = malloc(sizeof *memory);
    if (!memory) return CU__ERROR_OUT_OF_MEMORY;
    *memory = (physical_memory){.bytes = bytes, .context = context};
    context->allocated_bytes += bytes;
    weir__cpu_count_created();
    *handle = (uintptr_t)memory;
    return CU__SUCCESS;
}

cu_result weir__cpu_MemRelease(unsigned long long handle) {
    WEIR__CPU_ENTER(CPU_CALL_UNSAFE);
    physical_memory *memory = weir__cpu_pointer(handle);
    memory->released = true;
    free_if_unused(memory);
    return CU__SUCCESS;
}

cu_result weir__cpu_MemMap(cu_address address, size_t bytes, size_t offset, unsigned long long handle,
                           unsigned long long flags) {
    WEIR__CPU_ENTER(CPU_CALL_FALLIBLE | CPU_CALL_UNSAFE);
    physical_memory *memory = weir__cpu_pointer(handle);
    if (offset || flags || bytes != memory->bytes || memory->mapped_at) return CU__ERROR_INVALID_VALUE;
    mapping *made = malloc(sizeof *made);
    if (!made) return CU__ERROR_OUT_OF_MEMORY;
    weir__cpu_allocation range = {.start = address,
                                  .bytes = bytes,
                                  .kind = CPU_MEMORY_DEVICE,
                                  .context = memory->context,
                                  .origin = CPU_ORIGIN_MAPPED};
    cu_result error = weir__cpu_allocation_register(&range);
    if (error) {
        free(made);
        return error;
    }
    memory->mapped_at = address;
    *made = (mapping){.memory = memory, .next = mappings};
    mappings = made;
    return CU__SUCCESS;
}

cu_result weir__cpu_MemSetAccess(cu_address address, size_t bytes, const cu_access *access, size_t count) {
    WEIR__CPU_ENTER(CPU_CALL_FALLIBLE | CPU_CALL_UNSAFE);
    if (count != 1 || access->flags != CU__MEM_ACCESS_FLAGS_PROT_READWRITE) return CU__ERROR_INVALID_VALUE;
    if (mprotect(weir__cpu_pointer(address), bytes, PROT_READ | PROT_WRITE) != 0)
        return CU__ERROR_OUT_OF_MEMORY;
    return CU__SUCCESS;
}

cu_result weir__cpu_MemUnmap(cu_address address, size_t bytes) {
    WEIR__CPU_ENTER(CPU_CALL_UNSAFE);
    mapping **link = &mappings;
    while (*link && (*link)->memory->mapped_at != address) link = &(*link)->next;
    mapping *found = *link;
    if (!found || found->memory->bytes != bytes) return CU__ERROR_INVALID_VALUE;
    *link = found->next;
    weir__cpu_count_stall();
    weir__cpu_allocation_unregister(weir__cpu_allocation_find(address));
    map_inaccessible(weir__cpu_pointer(address), bytes);
    found->memory->mapped_at = 0;
    free_if_unused(found->memory);
    free(found);
    return CU__SUCCESS;
}
