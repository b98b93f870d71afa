/* DLPack tensors over buffers. */
#include <weir/interop.h>

#include "core/memory/buffer_check.h"
#include "core/memory/claim.h"
#include "core/memory/dlpack.h"
#include "core/memory/validity.h"

static const char role[] = "the buffer to export";

/* The tensor comes first, so its deleter frees the whole. */
typedef struct {
    union {
        DLManagedTensor unversioned;
        weir__versioned_tensor versioned;
    };
    int64_t shape_and_strides[];
} exported;

static DLDevice device_of(const weir_buffer *root) {
    if (root->context->driver->is_cpu) return (DLDevice){kDLCPU, 0};
    /* Every consumer of CUDA tensors knows kDLCUDA, and it is true of managed memory too. */
    if (root->kind == WEIR__PINNED && !root->managed) return (DLDevice){kDLCUDAHost, 0};
    return (DLDevice){kDLCUDA, root->context->device};
}

static weir_status check_export(weir_buffer *buffer, const int64_t *shape, size_t rank, weir_error *error) {
    size_t count;
    weir_status status = weir__check_memory(buffer, NULL, WEIR__READ, role, error);
    if (!status) status = weir__context_check(buffer->root->context, error);
    if (!status) status = weir__dlpack_count(shape, rank, &count, error);
    if (status) return status;
    if (count != buffer->count)
        return WEIR__INVALID(error, "the shape has %zu elements, but the buffer has %zu", count,
                             buffer->count);
    if (weir__is_valid(buffer->root, weir__buffer_range(buffer))) return WEIR_OK;
    return weir__claim_failure(WEIR_ERR_DEPENDENCY, role, error);
}

/* Returns room for a tensor, which holds the shape and the strides that `*described` points to; or NULL. */
static exported *describe(weir_buffer *buffer, const int64_t *shape, size_t rank, DLTensor *described,
                          weir_error *error) {
    const int64_t flat = (int64_t)weir_buffer_count(buffer);
    if (!shape) {
        shape = &flat;
        rank = 1;
    }
    if (check_export(buffer, shape, rank, error)) return NULL;
    exported *made = weir__malloc(sizeof *made + 2 * rank * sizeof *shape);
    if (!made) {
        weir__no_memory(error);
        return NULL;
    }
    int64_t *sizes = made->shape_and_strides, *strides = sizes + rank, stride = 1;
    for (size_t i = rank; i--; stride *= WEIR__MAX(shape[i], 1)) {
        sizes[i] = shape[i];
        strides[i] = stride;
    }
    *described = (DLTensor){.data = weir_buffer_raw(buffer),
                            .device = device_of(buffer->root),
                            .ndim = (int)rank,
                            .dtype = weir__dlpack_type(buffer->type),
                            .shape = sizes,
                            .strides = strides};
    return made;
}

static void delete_unversioned(DLManagedTensor *tensor) {
    weir_handle_unref(tensor->manager_ctx);
    free(tensor);
}

DLManagedTensor *weir_buffer_to_dlpack(weir_buffer *buffer, const int64_t *shape, size_t rank,
                                       weir_error *error) {
    if (buffer && weir__is_sealed(buffer)) {
        weir_fail(error, WEIR_ERR_INVALID,
                  "%s is sealed, and only a tensor from weir_buffer_to_dlpack_versioned can be read-only",
                  role);
        return NULL;
    }
    DLTensor described;
    exported *made = describe(buffer, shape, rank, &described, error);
    if (!made) return NULL;
    made->unversioned = (DLManagedTensor){
        .dl_tensor = described, .manager_ctx = weir_ref(buffer), .deleter = delete_unversioned};
    return &made->unversioned;
}

static weir_status check_flags(const weir_buffer *buffer, unsigned flags, weir_error *error) {
    unsigned unknown = flags & ~(unsigned)(WEIR_DLPACK_READ_ONLY | WEIR_DLPACK_AS_CPU);
    if (unknown) return WEIR__INVALID(error, "%#x is not a weir_dlpack_flag", unknown);
    if (flags & WEIR_DLPACK_AS_CPU && buffer && buffer->kind == WEIR__DEVICE)
        return WEIR__INVALID(
            error, "%s is device memory, but WEIR_DLPACK_AS_CPU needs pinned or managed memory", role);
    return WEIR_OK;
}

static void delete_versioned(weir__versioned_tensor *tensor) {
    weir_handle_unref(tensor->manager_ctx);
    free(tensor);
}

struct DLManagedTensorVersioned *weir_buffer_to_dlpack_versioned(weir_buffer *buffer, const int64_t *shape,
                                                                 size_t rank, unsigned flags,
                                                                 weir_error *error) {
    if (check_flags(buffer, flags, error)) return NULL;
    DLTensor described;
    exported *made = describe(buffer, shape, rank, &described, error);
    if (!made) return NULL;
    if (flags & WEIR_DLPACK_AS_CPU) described.device = (DLDevice){kDLCPU, 0};
    bool read_only = flags & WEIR_DLPACK_READ_ONLY || weir__is_sealed(buffer);
    made->versioned = (weir__versioned_tensor){.version = {WEIR__DLPACK_MAJOR, WEIR__DLPACK_MINOR},
                                               .manager_ctx = weir_ref(buffer),
                                               .deleter = delete_versioned,
                                               .flags = read_only ? DLPACK_FLAG_BITMASK_READ_ONLY : 0,
                                               .dl_tensor = described};
    return &made->versioned;
}
