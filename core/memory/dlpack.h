/* What the import and the export of DLPack tensors share. */
#pragma once

#include <weir/error.h>
#include <weir/types.h>

#include <dlpack/dlpack.h>

/* Versioned tensors came with DLPack 1.0, whose header some systems lack. */
#ifndef DLPACK_MAJOR_VERSION
#define DLPACK_FLAG_BITMASK_READ_ONLY 1U

struct DLManagedTensorVersioned {
    struct {
        uint32_t major, minor;
    } version;
    void *manager_ctx;
    void (*deleter)(struct DLManagedTensorVersioned *self);
    uint64_t flags;
    DLTensor dl_tensor;
};
#endif

typedef struct DLManagedTensorVersioned weir__versioned_tensor;

/* Another major version has another layout after its deleter. Another minor one only has more values. */
enum { WEIR__DLPACK_MAJOR = 1, WEIR__DLPACK_MINOR = 0 };

DLDataType weir__dlpack_type(weir_type type);

/* The number of elements of a shape. Refuses a negative size, too many dimensions and an overflow. */
weir_status weir__dlpack_count(const int64_t *shape, size_t rank, size_t *count, weir_error *error);
