#include "bindings/cpu/engine/allocation.h"

#include "bindings/cpu/api/adopt.h"
#include "bindings/cpu/engine/label.h"
#include "bindings/cpu/engine/stream.h"

#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    ALIGNMENT = 256,
    PAGE = 4096,
    /* Smaller blocks come from malloc, where sanitizers watch their ends. Larger ones are mapped, so that
     * they cost nothing until they are touched and may exceed the host's memory. */
    SMALLEST_MAPPING = 64 << 20,
};

typedef enum { ALLOCATED, MANAGED, REGISTERED, MAPPED } origin;

typedef struct {
    cu_address start;
    size_t bytes;
    weir__cpu_memory_kind kind;
    cu_context device;
    origin origin;
} allocation;

static void *allocations; /* A tsearch() tree. */
static weir__cpu_adoption *adoptions;

/* Ranges that overlap are equal, so looking up one byte finds the allocation around it. */
static int compare_ranges(const void *left, const void *right) {
    const allocation *a = left, *b = right;
    if (a->start < b->start) return b->start - a->start < a->bytes ? 0 : -1;
    return a->start - b->start < b->bytes ? 0 : 1;
}

static allocation *find(cu_address address) {
    allocation key = {.start = address, .bytes = 1};
    allocation **found = tfind(&key, &allocations, compare_ranges);
    return found ? *found : NULL;
}

static bool is_adopted(cu_address start, size_t bytes) {
    for (const weir__cpu_adoption *range = adoptions; range; range = range->next)
        if (start >= range->start && start + bytes <= range->start + range->bytes) return true;
    return false;
}

static bool reaches(const allocation *block, cu_address end) {
    while (block && block->origin == MAPPED && end > block->start + block->bytes)
        block = find(block->start + block->bytes);
    return block && end <= block->start + block->bytes;
}

cu_result weir__cpu_classify(cu_address start, size_t bytes, weir__cpu_memory_kind *kind) {
    if (!start || bytes > UINTPTR_MAX - start) return CU__ERROR_INVALID_VALUE;
    const allocation *block = find(start);
    if (block && !reaches(block, start + bytes)) return CU__ERROR_INVALID_VALUE;
    *kind = block ? block->kind : is_adopted(start, bytes) ? CPU_MEMORY_DEVICE : CPU_MEMORY_PAGEABLE;
    return CU__SUCCESS;
}

static void *get_memory(size_t bytes, size_t alignment) {
    void *memory;
    if (bytes < SMALLEST_MAPPING) return posix_memalign(&memory, alignment, bytes) ? NULL : memory;
    memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

static void destroy(allocation *block) {
    if (block->bytes < SMALLEST_MAPPING)
        free(weir__cpu_pointer(block->start));
    else if (block->start)
        munmap(weir__cpu_pointer(block->start), block->bytes);
    free(block);
}

size_t weir__cpu_free_bytes(cu_context device) {
    size_t total = weir__cpu_memory_size();
    return total > device->allocated_bytes ? total - device->allocated_bytes : 0;
}

static cu_result allocate(cu_address *address, size_t bytes, weir__cpu_memory_kind kind, origin from) {
    cu_context device = weir__cpu_current();
    cu_result error = weir__cpu_device_error(device);
    if (error) return error;
    if (!bytes) return CU__ERROR_INVALID_VALUE;
    if (kind == CPU_MEMORY_DEVICE && bytes > weir__cpu_free_bytes(device)) return CU__ERROR_OUT_OF_MEMORY;

    allocation *block = malloc(sizeof *block);
    if (!block) return CU__ERROR_OUT_OF_MEMORY;
    *block = (allocation){(uintptr_t)get_memory(bytes, from == MANAGED ? PAGE : ALIGNMENT), bytes, kind,
                          device, from};
    if (!block->start || !tsearch(block, &allocations, compare_ranges)) {
        destroy(block);
        return CU__ERROR_OUT_OF_MEMORY;
    }
    if (kind == CPU_MEMORY_DEVICE) device->allocated_bytes += bytes;
    weir__cpu_count_created();
    *address = block->start;
    return CU__SUCCESS;
}

static cu_result release(cu_address address, weir__cpu_memory_kind kind) {
    if (!address) return CU__SUCCESS;
    allocation *block = find(address);
    if (!block || block->start != address || block->kind != kind || block->origin > MANAGED)
        return CU__ERROR_INVALID_VALUE;

    /* Forgotten before the wait drops the lock, so that a second release is refused. */
    tdelete(block, &allocations, compare_ranges);
    cu_result error = weir__cpu_drain(block->device);
    if (kind == CPU_MEMORY_DEVICE) block->device->allocated_bytes -= block->bytes;
    destroy(block);
    weir__cpu_count_released();
    return error;
}

cu_result weir__cpu_MemGetInfo(size_t *free_bytes, size_t *total_bytes) {
    WEIR__CPU_ENTER(CPU_IN_CONTEXT);
    *free_bytes = weir__cpu_free_bytes(weir__cpu_current());
    *total_bytes = weir__cpu_memory_size();
    return weir__cpu_device_error(weir__cpu_current());
}

cu_result weir__cpu_MemAlloc(cu_address *address, size_t bytes) {
    WEIR__CPU_ENTER(CPU_IN_CONTEXT | CPU_FALLIBLE);
    return allocate(address, bytes, CPU_MEMORY_DEVICE, ALLOCATED);
}

cu_result weir__cpu_MemFree(cu_address address) {
    WEIR__CPU_ENTER(CPU_IN_CONTEXT);
    return release(address, CPU_MEMORY_DEVICE);
}

cu_result weir__cpu_MemHostAlloc(void **memory, size_t bytes, unsigned flags) {
    WEIR__CPU_ENTER(CPU_IN_CONTEXT | CPU_FALLIBLE);
    (void)flags; /* All host memory is portable and mapped here. */
    weir__cpu_count_stall();
    cu_address address;
    cu_result error = allocate(&address, bytes, CPU_MEMORY_PINNED, ALLOCATED);
    if (!error) *memory = weir__cpu_pointer(address);
    return error;
}

cu_result weir__cpu_MemFreeHost(void *memory) {
    WEIR__CPU_ENTER(CPU_IN_CONTEXT);
    return release((uintptr_t)memory, CPU_MEMORY_PINNED);
}

cu_result weir__cpu_MemAllocManaged(cu_address *address, size_t bytes, unsigned flags) {
    WEIR__CPU_ENTER(CPU_IN_CONTEXT | CPU_FALLIBLE);
    if (flags != CU__MEM_ATTACH_GLOBAL) return CU__ERROR_INVALID_VALUE;
    return allocate(address, bytes, CPU_MEMORY_DEVICE, MANAGED);
}

static cu_result check_managed(cu_address start, size_t bytes) {
    const allocation *block = find(start);
    return bytes && block && block->origin == MANAGED && reaches(block, start + bytes)
               ? CU__SUCCESS
               : CU__ERROR_INVALID_VALUE;
}

/* With one memory there is nothing to move, so hints are only checked. */

cu_result weir__cpu_MemAdvise(cu_address start, size_t bytes, unsigned advice, cu_device device) {
    WEIR__CPU_ENTER(CPU_IN_CONTEXT | CPU_FALLIBLE);
    if (device < CU__DEVICE_CPU || device >= CPU_DEVICE_COUNT) return CU__ERROR_INVALID_DEVICE;
    return advice ? check_managed(start, bytes) : CU__ERROR_INVALID_VALUE;
}

cu_result weir__cpu_MemPrefetchAsync(cu_address start, size_t bytes, cu_device device, cu_stream stream) {
    WEIR__CPU_ENTER(CPU_FALLIBLE);
    if (device < CU__DEVICE_CPU || device >= CPU_DEVICE_COUNT) return CU__ERROR_INVALID_DEVICE;
    cu_result error = weir__cpu_stream_resolve_uncaptured(&stream);
    return error ? error : check_managed(start, bytes);
}

/* Enters memory that is not this file's to free. */
static cu_result note(allocation range) {
    if (tfind(&range, &allocations, compare_ranges))
        return range.origin == REGISTERED ? CU__HOST_MEMORY_ALREADY_REGISTERED : CU__ERROR_INVALID_VALUE;
    allocation *block = malloc(sizeof *block);
    if (!block) return CU__ERROR_OUT_OF_MEMORY;
    *block = range;
    if (tsearch(block, &allocations, compare_ranges)) return CU__SUCCESS;
    free(block);
    return CU__ERROR_OUT_OF_MEMORY;
}

static void forget(allocation *block) {
    tdelete(block, &allocations, compare_ranges);
    free(block);
}

cu_result weir__cpu_note_mapping(cu_address start, size_t bytes, cu_context device) {
    return note((allocation){start, bytes, CPU_MEMORY_DEVICE, device, MAPPED});
}

void weir__cpu_forget_mapping(cu_address start) {
    forget(find(start));
}

cu_result weir__cpu_MemHostRegister(void *memory, size_t bytes, unsigned flags) {
    WEIR__CPU_ENTER(CPU_IN_CONTEXT | CPU_FALLIBLE);
    (void)flags;
    if (!memory || !bytes) return CU__ERROR_INVALID_VALUE;
    weir__cpu_count_stall();
    cu_result error =
        note((allocation){(uintptr_t)memory, bytes, CPU_MEMORY_PINNED, weir__cpu_current(), REGISTERED});
    if (!error) weir__cpu_count_created();
    return error;
}

cu_result weir__cpu_MemHostUnregister(void *memory) {
    WEIR__CPU_ENTER(CPU_IN_CONTEXT);
    allocation *block = find((uintptr_t)memory);
    if (!block || block->start != (uintptr_t)memory || block->origin != REGISTERED)
        return CU__ERROR_INVALID_VALUE;
    cu_context device = block->device;
    forget(block);
    weir__cpu_count_released();
    return weir__cpu_drain(device);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the driver's signature. */
cu_result weir__cpu_PointerGetAttributes(unsigned count, unsigned *attributes, void **values,
                                         cu_address address) {
    WEIR__CPU_ENTER(CPU_ANY_TIME);
    const allocation *block = find(address);
    unsigned type = !block                             ? 0
                    : block->kind == CPU_MEMORY_DEVICE ? CU__MEMORYTYPE_DEVICE
                                                       : CU__MEMORYTYPE_HOST;
    for (unsigned i = 0; i < count; i++) {
        switch (attributes[i]) {
        case CU__POINTER_ATTRIBUTE_MEMORY_TYPE: *(unsigned *)values[i] = type; break;
        case CU__POINTER_ATTRIBUTE_DEVICE_POINTER: *(cu_address *)values[i] = block ? address : 0; break;
        case CU__POINTER_ATTRIBUTE_IS_MANAGED:
            *(unsigned *)values[i] = block && block->origin == MANAGED;
            break;
        case CU__POINTER_ATTRIBUTE_DEVICE_ORDINAL:
            *(int *)values[i] = block ? block->device->ordinal : -2;
            break;
        default: return CU__ERROR_INVALID_VALUE;
        }
    }
    return CU__SUCCESS;
}

void weir__cpu_adopt(weir__cpu_adoption *range) {
    weir__cpu_lock();
    range->previous = NULL;
    if ((range->next = adoptions)) adoptions->previous = range;
    adoptions = range;
    weir__cpu_unlock();
}

void weir__cpu_disown(weir__cpu_adoption *range) {
    weir__cpu_lock();
    if (range->next) range->next->previous = range->previous;
    *(range->previous ? &range->previous->next : &adoptions) = range->next;
    weir__cpu_unlock();
}
