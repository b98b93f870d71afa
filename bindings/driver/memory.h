/* The part of the driver's table for kinds of memory, and devices. See driver.h. */
#pragma once

#include "bindings/driver/types.h"

#define WEIR__MEMORY_CONSTANTS(X)                                \
    X(DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS, 89)            \
    X(DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 102) \
    X(DEVICE_CPU, -1)                                            \
    X(MEMORYTYPE_HOST, 1)                                        \
    X(MEMORYTYPE_DEVICE, 2)                                      \
    X(MEMHOSTREGISTER_PORTABLE, 1)                               \
    X(MEMHOSTREGISTER_DEVICEMAP, 2)                              \
    X(MEM_ATTACH_GLOBAL, 1)                                      \
    X(MEM_ADVISE_SET_READ_MOSTLY, 1)                             \
    X(MEM_ADVISE_UNSET_READ_MOSTLY, 2)                           \
    X(MEM_ADVISE_SET_PREFERRED_LOCATION, 3)                      \
    X(MEM_ADVISE_UNSET_PREFERRED_LOCATION, 4)                    \
    X(MEM_ADVISE_SET_ACCESSED_BY, 5)                             \
    X(MEM_ADVISE_UNSET_ACCESSED_BY, 6)                           \
    X(MEM_ALLOCATION_TYPE_PINNED, 1)                             \
    X(MEM_ALLOC_GRANULARITY_MINIMUM, 0)                          \
    X(MEM_LOCATION_TYPE_DEVICE, 1)                               \
    X(MEM_ACCESS_FLAGS_PROT_READWRITE, 3)                        \
    X(POINTER_ATTRIBUTE_CONTEXT, 1)                              \
    X(POINTER_ATTRIBUTE_MEMORY_TYPE, 2)                          \
    X(POINTER_ATTRIBUTE_DEVICE_POINTER, 3)                       \
    X(POINTER_ATTRIBUTE_IS_MANAGED, 8)                           \
    X(POINTER_ATTRIBUTE_DEVICE_ORDINAL, 9)

enum { WEIR__MEMORY_CONSTANTS(WEIR__DECLARE_CONSTANT) };
enum { CU__STREAM_LEGACY = 1, CU__STREAM_PER_THREAD = 2 }; /* as a cu_stream: the default streams */
enum { CU__HOST_MEMORY_ALREADY_REGISTERED = 712 };         /* a cu_result */

typedef struct { /* CUmemAllocationProp_v1 */
    unsigned type, requestedHandleTypes;
    cu_location location;
    void *win32HandleMetaData;
    unsigned char allocFlags[8];
} cu_allocation;

typedef struct { /* CUmemAccessDesc_v1 */
    cu_location location;
    unsigned flags;
} cu_access;

/* clang-format off */
#define WEIR__MEMORY_FUNCTIONS(X) \
    X(DeviceTotalMem, 3020, (size_t *bytes, cu_device device), (bytes, device)) \
    X(CtxCreate, 3020, (cu_context *context, unsigned flags, cu_device device), (context, flags, device)) \
    X(CtxPopCurrent, 4000, (cu_context *context), (context)) \
    X(CtxDestroy, 4000, (cu_context context), (context)) \
    X(CtxGetDevice, 2000, (cu_device *device), (device)) \
    X(StreamGetCtx, 9020, (cu_stream stream, cu_context *context), (stream, context)) \
    X(PointerGetAttributes, 7000, (unsigned count, unsigned *attributes, void **values, cu_address address), \
      (count, attributes, values, address)) \
    X(MemAllocManaged, 6000, (cu_address *address, size_t bytes, unsigned flags), (address, bytes, flags)) \
    X(MemAdvise, 8000, (cu_address start, size_t bytes, unsigned advice, cu_device device), \
      (start, bytes, advice, device)) \
    X(MemPrefetchAsync, 8000, (cu_address start, size_t bytes, cu_device device, cu_stream stream), \
      (start, bytes, device, stream)) \
    X(MemHostRegister, 6050, (void *memory, size_t bytes, unsigned flags), (memory, bytes, flags)) \
    X(MemHostUnregister, 4000, (void *memory), (memory)) \
    X(MemGetAllocationGranularity, 10020, (size_t *bytes, const cu_allocation *kind, unsigned option), \
      (bytes, kind, option)) \
    X(MemAddressReserve, 10020, (cu_address *address, size_t bytes, size_t alignment, cu_address hint, \
                                 unsigned long long flags), \
      (address, bytes, alignment, hint, flags)) \
    X(MemAddressFree, 10020, (cu_address address, size_t bytes), (address, bytes)) \
    X(MemCreate, 10020, (unsigned long long *handle, size_t bytes, const cu_allocation *kind, \
                         unsigned long long flags), \
      (handle, bytes, kind, flags)) \
    X(MemRelease, 10020, (unsigned long long handle), (handle)) \
    X(MemMap, 10020, (cu_address address, size_t bytes, size_t offset, unsigned long long handle, \
                      unsigned long long flags), \
      (address, bytes, offset, handle, flags)) \
    X(MemSetAccess, 10020, (cu_address address, size_t bytes, const cu_access *access, size_t count), \
      (address, bytes, access, count)) \
    X(MemUnmap, 10020, (cu_address address, size_t bytes), (address, bytes))
/* clang-format on */
