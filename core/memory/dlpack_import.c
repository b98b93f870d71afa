/* Buffers over DLPack tensors. */
#include <weir/interop.h>

#include "bindings/cpu/api/adopt.h"
#include "core/memory/buffer_check.h"
#include "core/memory/dlpack.h"
#include "core/memory/foreign.h"

#include <inttypes.h>

static weir_status read_type(DLDataType given, weir_type *type, weir_error *error) {
    for (*type = WEIR_BOOL; *type <= WEIR_F64; (*type)++) {
        DLDataType known = weir__dlpack_type(*type);
        if (given.code == known.code && given.bits == known.bits && given.lanes == known.lanes)
            return WEIR_OK;
    }
    return WEIR__FAIL(error, WEIR_ERR_UNSUPPORTED,
                      "the tensor's type (code %d, %d bits, %d lanes) is not an element type of weir's",
                      given.code, given.bits, given.lanes);
}

static weir_status read_shape(const DLTensor *tensor, size_t *count, weir_error *error) {
    if (tensor->ndim < 0 || (tensor->ndim && !tensor->shape))
        return WEIR__INVALID(error, "the tensor has no shape for its %d dimensions", tensor->ndim);
    weir_status status = weir__dlpack_count(tensor->shape, (size_t)tensor->ndim, count, error);
    if (status || !*count || !tensor->strides) return status;
    int64_t expected = 1;
    for (int i = tensor->ndim; i--; expected *= tensor->shape[i])
        if (tensor->shape[i] != 1 && tensor->strides[i] != expected)
            return WEIR__INVALID(error,
                                 "the tensor is not contiguous: dimension %d has the stride %" PRId64
                                 ", expected %" PRId64,
                                 i, tensor->strides[i], expected);
    return WEIR_OK;
}

static weir_status check_device(const weir_context *context, DLDevice device, weir_error *error) {
    DLDeviceType type = device.device_type;
    bool on_this_gpu = type == kDLCUDA && device.device_id == context->device;
    bool gpu_can_reach = on_this_gpu || type == kDLCUDAHost || type == kDLCUDAManaged;
    if (type == kDLCPU || (gpu_can_reach && !context->driver->is_cpu)) return WEIR_OK;
    if (type == kDLCUDA)
        return WEIR__INVALID(error, "the tensor is on cuda:%d, but the context is on %s", device.device_id,
                             context->name);
    return WEIR__INVALID(error, "the tensor is on a device of DLPack's type %d, but the context is on %s",
                         (int)type, context->name);
}

/* PyTorch calls its pinned tensors kDLCPU too, so only the driver can say whether a GPU reaches one. */
static weir_status check_pinned(weir_context *context, DLDevice device, cu_address address, size_t count,
                                weir_error *error) {
    if (context->driver->is_cpu || device.device_type != kDLCPU || !count) return WEIR_OK;
    weir__pointer_info found;
    weir_status status = weir__query_pointer(context, address, &found, error);
    if (status || found.type == CU__MEMORYTYPE_HOST || found.managed) return status;
    return WEIR__INVALID(error, "the tensor is on cpu:%d and is not pinned, but the context is on %s",
                         device.device_id, context->name);
}

/* Calls a tensor's deleter. */
typedef struct {
    weir_release_function *release;
    void *tensor;
} tensor_owner;

typedef struct {
    weir__cpu_adoption range;
    tensor_owner owner;
} cpu_tensor;

static void disown(void *data) {
    cpu_tensor *adopted = data;
    weir__cpu_disown(&adopted->range);
    adopted->owner.release(adopted->owner.tensor);
    free(adopted);
}

/* A CPU tensor is plain memory, which the CPU device must take for device memory. Consumes the tensor. */
static weir_buffer *adopt(weir_context *context, weir_type type, cu_address address, size_t count,
                          tensor_owner owner, weir_error *error) {
    cpu_tensor *adopted = weir__malloc(sizeof *adopted);
    if (!adopted) {
        weir__no_memory(error);
        owner.release(owner.tensor);
        return NULL;
    }
    *adopted = (cpu_tensor){{.start = address, .bytes = count * weir_type_size(type)}, owner};
    weir__cpu_adopt(&adopted->range);
    return weir__buffer_borrow(context, WEIR__DEVICE, type, address, count, disown, adopted, error);
}

/* Consumes the tensor. */
static weir_buffer *import(weir_context *context, const DLTensor *given, tensor_owner owner,
                           weir_error *error) {
    cu_address address = given->data ? (uintptr_t)given->data + given->byte_offset : 0;
    weir_type type;
    size_t count;
    if (weir__context_check(context, error) || check_device(context, given->device, error) ||
        read_type(given->dtype, &type, error) || read_shape(given, &count, error) ||
        weir__check_foreign(context, type, weir__pointer(address), count, error) ||
        check_pinned(context, given->device, address, count, error)) {
        owner.release(owner.tensor);
        return NULL;
    }
    if (context->driver->is_cpu) return adopt(context, type, address, count, owner, error);
    return weir_buffer_borrow(context, type, weir__pointer(address), count, owner.release, owner.tensor,
                              error);
}

static void delete_unversioned(void *data) {
    DLManagedTensor *tensor = data;
    if (tensor->deleter) tensor->deleter(tensor);
}

weir_buffer *weir_buffer_from_dlpack(weir_context *context, DLManagedTensor *tensor, weir_error *error) {
    if (!tensor) {
        weir_fail(error, WEIR_ERR_INVALID, "the tensor is NULL");
        return NULL;
    }
    return import(context, &tensor->dl_tensor, (tensor_owner){delete_unversioned, tensor}, error);
}

static void delete_versioned(void *data) {
    weir__versioned_tensor *tensor = data;
    if (tensor->deleter) tensor->deleter(tensor);
}

weir_buffer *weir_buffer_from_dlpack_versioned(weir_context *context, struct DLManagedTensorVersioned *tensor,
                                               weir_error *error) {
    if (!tensor) {
        weir_fail(error, WEIR_ERR_INVALID, "the tensor is NULL");
        return NULL;
    }
    if (tensor->version.major != WEIR__DLPACK_MAJOR) {
        weir_fail(error, WEIR_ERR_UNSUPPORTED,
                  "the tensor is of DLPack %" PRIu32 ".%" PRIu32 ", expected %d.x", tensor->version.major,
                  tensor->version.minor, WEIR__DLPACK_MAJOR);
        delete_versioned(tensor);
        return NULL;
    }
    weir_buffer *buffer =
        import(context, &tensor->dl_tensor, (tensor_owner){delete_versioned, tensor}, error);
    if (buffer && tensor->flags & DLPACK_FLAG_BITMASK_READ_ONLY) atomic_store(&buffer->sealed, true);
    return buffer;
}
