/* DLPack tensors, in and out. */
#include <weir/interop.h>

#include "bindings/cpu/api/adopt.h"
#include "core/memory/buffer_check.h"
#include "core/memory/claim.h"
#include "core/memory/validity.h"

#include <dlpack/dlpack.h>

#include <inttypes.h>

enum { MAX_DIMENSIONS = 64, BOOL_CODE = 6 /* kDLBool, which came with DLPack 0.8 */ };

static const uint8_t type_codes[] = {
    [WEIR_BOOL] = BOOL_CODE, [WEIR_U8] = kDLUInt,   [WEIR_I8] = kDLInt,      [WEIR_U16] = kDLUInt,
    [WEIR_I16] = kDLInt,     [WEIR_U32] = kDLUInt,  [WEIR_I32] = kDLInt,     [WEIR_U64] = kDLUInt,
    [WEIR_I64] = kDLInt,     [WEIR_F16] = kDLFloat, [WEIR_BF16] = kDLBfloat, [WEIR_F32] = kDLFloat,
    [WEIR_F64] = kDLFloat};

static weir_status read_type(DLDataType given, weir_type *type, weir_error *error) {
    for (*type = WEIR_BOOL; *type <= WEIR_F64; (*type)++)
        if (given.code == type_codes[*type] && given.bits == 8 * weir_type_size(*type) && given.lanes == 1)
            return WEIR_OK;
    return WEIR__FAIL(error, WEIR_ERR_UNSUPPORTED,
                      "the tensor's type (code %d, %d bits, %d lanes) is not an element type of weir's",
                      given.code, given.bits, given.lanes);
}

static weir_status count_elements(const int64_t *shape, size_t rank, size_t *count, weir_error *error) {
    if (rank > MAX_DIMENSIONS)
        return WEIR__FAIL(error, WEIR_ERR_LIMIT, "%zu dimensions are past the limit of %d", rank,
                          MAX_DIMENSIONS);
    /* Sizes of 0 are left out of the product, so that an empty tensor's strides fit too. */
    int64_t product = 1;
    bool empty = false;
    for (size_t i = 0; i < rank; i++) {
        if (shape[i] < 0) return WEIR__INVALID(error, "dimension %zu has the size %" PRId64, i, shape[i]);
        empty |= !shape[i];
        if (shape[i] && __builtin_mul_overflow(product, shape[i], &product))
            return WEIR__FAIL(error, WEIR_ERR_LIMIT, "the shape is past the limit of 2^63 elements");
    }
    *count = empty ? 0 : (size_t)product;
    return WEIR_OK;
}

static weir_status read_shape(const DLTensor *tensor, size_t *count, weir_error *error) {
    if (tensor->ndim < 0 || (tensor->ndim && !tensor->shape))
        return WEIR__INVALID(error, "the tensor has no shape for its %d dimensions", tensor->ndim);
    weir_status status = count_elements(tensor->shape, (size_t)tensor->ndim, count, error);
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
    bool reachable = context->driver->is_cpu ? type == kDLCPU : gpu_can_reach;
    if (reachable) return WEIR_OK;
    if (type == kDLCPU || type == kDLCUDA)
        return WEIR__INVALID(error, "the tensor is on %s:%d, but the context is on %s",
                             type == kDLCPU ? "cpu" : "cuda", device.device_id, context->name);
    return WEIR__INVALID(error, "the tensor is on a device of DLPack's type %d, but the context is on %s",
                         (int)type, context->name);
}

static void delete_tensor(void *data) {
    DLManagedTensor *tensor = data;
    if (tensor && tensor->deleter) tensor->deleter(tensor);
}

typedef struct {
    weir__cpu_adoption range;
    DLManagedTensor *tensor;
} cpu_tensor;

static void disown(void *data) {
    cpu_tensor *adopted = data;
    weir__cpu_disown(&adopted->range);
    delete_tensor(adopted->tensor);
    free(adopted);
}

/* A CPU tensor is plain memory, which the CPU device must take for device memory. Consumes the tensor. */
static weir_buffer *adopt(weir_context *context, weir_type type, cu_address address, size_t count,
                          DLManagedTensor *tensor, weir_error *error) {
    cpu_tensor *adopted = weir__malloc(sizeof *adopted);
    if (!adopted) {
        weir__no_memory(error);
        delete_tensor(tensor);
        return NULL;
    }
    *adopted = (cpu_tensor){{.start = address, .bytes = count * weir_type_size(type)}, tensor};
    weir__cpu_adopt(&adopted->range);
    return weir__buffer_borrow(context, WEIR__DEVICE, type, address, count, disown, adopted, error);
}

weir_buffer *weir_buffer_from_dlpack(weir_context *context, DLManagedTensor *tensor, weir_error *error) {
    if (!tensor) {
        weir_fail(error, WEIR_ERR_INVALID, "the tensor is NULL");
        return NULL;
    }
    const DLTensor *given = &tensor->dl_tensor;
    cu_address address = given->data ? (uintptr_t)given->data + given->byte_offset : 0;
    weir_type type;
    size_t count;
    if (weir__context_check(context, error) || check_device(context, given->device, error) ||
        read_type(given->dtype, &type, error) || read_shape(given, &count, error) ||
        weir__check_foreign(context, type, weir__pointer(address), count, error)) {
        delete_tensor(tensor);
        return NULL;
    }
    if (context->driver->is_cpu) return adopt(context, type, address, count, tensor, error);
    return weir_buffer_borrow(context, type, weir__pointer(address), count, delete_tensor, tensor, error);
}

typedef struct {
    DLManagedTensor tensor;
    int64_t shape_and_strides[];
} exported;

static void delete_export(DLManagedTensor *tensor) {
    weir_handle_unref(tensor->manager_ctx);
    free(tensor);
}

static DLDevice device_of(const weir_buffer *root) {
    if (root->context->driver->is_cpu) return (DLDevice){kDLCPU, 0};
    /* Every consumer of CUDA tensors knows kDLCUDA, and it is true of managed memory too. */
    if (root->kind == WEIR__PINNED && !root->managed) return (DLDevice){kDLCUDAHost, 0};
    return (DLDevice){kDLCUDA, root->context->device};
}

static weir_status check_export(weir_buffer *buffer, const int64_t *shape, size_t rank, weir_error *error) {
    const char *role = "the buffer to export";
    size_t count;
    weir_status status = weir__check_memory(buffer, NULL, WEIR__READ, role, error);
    if (!status) status = weir__context_check(buffer->root->context, error);
    if (!status) status = count_elements(shape, rank, &count, error);
    if (status) return status;
    if (count != buffer->count)
        return WEIR__INVALID(error, "the shape has %zu elements, but the buffer has %zu", count,
                             buffer->count);
    if (weir__is_sealed(buffer))
        return WEIR__INVALID(error, "%s is sealed, and a tensor cannot be read-only", role);
    if (weir__is_valid(buffer->root, weir__buffer_range(buffer))) return WEIR_OK;
    return weir__claim_failure(WEIR_ERR_DEPENDENCY, role, error);
}

DLManagedTensor *weir_buffer_to_dlpack(weir_buffer *buffer, const int64_t *shape, size_t rank,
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
    made->tensor = (DLManagedTensor){
        .dl_tensor = {.data = weir_buffer_raw(buffer),
                      .device = device_of(buffer->root),
                      .ndim = (int)rank,
                      .dtype = {type_codes[buffer->type], (uint8_t)(8 * weir_type_size(buffer->type)), 1},
                      .shape = sizes,
                      .strides = strides},
        .manager_ctx = weir_ref(buffer),
        .deleter = delete_export};
    return &made->tensor;
}
