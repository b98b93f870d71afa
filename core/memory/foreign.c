/* Buffers over memory that belongs to someone else. */
#include "core/memory/foreign.h"

#include "core/context/driver_status.h"
#include "core/context/stall.h"
#include "core/memory/buffer_check.h"

#include <weir/interop.h>

weir_status weir__query_pointer(weir_context *context, cu_address address, weir__pointer_info *found,
                                weir_error *error) {
    unsigned attributes[] = {CU__POINTER_ATTRIBUTE_MEMORY_TYPE, CU__POINTER_ATTRIBUTE_IS_MANAGED,
                             CU__POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU__POINTER_ATTRIBUTE_DEVICE_POINTER,
                             CU__POINTER_ATTRIBUTE_CONTEXT};
    void *values[] = {&found->type, &found->managed, &found->ordinal, &found->on_device,
                      (void *)&found->owner};
    *found = (weir__pointer_info){0};
    WEIR__USE_CONTEXT(context);
    cu_result result =
        context->driver->PointerGetAttributes(WEIR__LENGTH(attributes), attributes, values, address);
    return weir__driver_status(context, result, "looking up an address", error);
}

static weir_status check_reachable(weir_context *context, void *address, size_t bytes,
                                   weir__pointer_info *first, weir_error *error) {
    weir__pointer_info last;
    weir_status status = weir__query_pointer(context, (uintptr_t)address, first, error);
    if (!status) status = weir__query_pointer(context, (uintptr_t)address + bytes - 1, &last, error);
    if (status) return status;
    if (!first->type)
        return WEIR__INVALID(
            error, "%p is not device, pinned or managed memory: plain memory needs weir_buffer_register",
            address);
    if (last.type != first->type)
        return WEIR__INVALID(error, "%zu bytes from %p run past the end of their allocation", bytes, address);
    if (first->managed) return WEIR_OK;
    if (first->type == CU__MEMORYTYPE_DEVICE && first->ordinal != context->device)
        return WEIR__INVALID(error, "%p is memory of device %d, but the context is on %s", address,
                             first->ordinal, context->name);
    if (first->type == CU__MEMORYTYPE_DEVICE || first->on_device == (uintptr_t)address) return WEIR_OK;
    return WEIR__FAIL(error, WEIR_ERR_UNSUPPORTED, "%s cannot reach the host memory at %p by that address",
                      context->name, address);
}

weir_buffer *weir_buffer_borrow(weir_context *context, weir_type type, void *address, size_t count,
                                weir_release_function *release, void *data, weir_error *error) {
    weir__pointer_info found = {0};
    if (weir__check_foreign(context, type, address, count, error) ||
        (count && check_reachable(context, address, count * weir_type_size(type), &found, error))) {
        if (release) release(data);
        return NULL;
    }
    bool host_can_touch =
        found.managed ? context->limits.concurrent_managed_access : found.type == CU__MEMORYTYPE_HOST;
    weir__buffer_kind kind = host_can_touch ? WEIR__PINNED : WEIR__DEVICE;
    weir_buffer *buffer =
        weir__buffer_borrow(context, kind, type, (uintptr_t)address, count, release, data, error);
    if (buffer) buffer->managed = found.managed;
    return buffer;
}

typedef struct {
    weir_context *context; /* the buffer's reference outlasts this */
    void *memory;
    weir_release_function *release;
    void *data;
} registration;

static void unregister(void *data) {
    registration *pinned = data;
    {
        WEIR__USE_CONTEXT(pinned->context);
        weir__begin_stall(pinned->context);
        pinned->context->driver->MemHostUnregister(pinned->memory);
        weir__end_stall(pinned->context);
    }
    if (pinned->release) pinned->release(pinned->data);
    free(pinned);
}

static weir_status pin(weir_context *context, void *memory, size_t bytes, weir_error *error) {
    weir__flush_deferred_releases(); /* a buffer released just now may still have these pages */
    WEIR__USE_CONTEXT(context);
    weir__begin_stall(context);
    cu_result result = context->driver->MemHostRegister(
        memory, bytes, CU__MEMHOSTREGISTER_PORTABLE | CU__MEMHOSTREGISTER_DEVICEMAP);
    weir__end_stall(context);
    if (result == CU__HOST_MEMORY_ALREADY_REGISTERED)
        return WEIR__INVALID(error, "some of the %zu bytes at %p are pinned already: use weir_buffer_borrow",
                             bytes, memory);
    return weir__driver_status(context, result, "pinning host memory", error);
}

weir_buffer *weir_buffer_register(weir_context *context, weir_type type, void *memory, size_t count,
                                  weir_release_function *release, void *data, weir_error *error) {
    if (!count)
        return weir__buffer_borrow(context, WEIR__PINNED, type, (uintptr_t)memory, 0, release, data, error);
    registration *pinned = weir__malloc(sizeof *pinned);
    if (!pinned) {
        weir__no_memory(error);
    } else if (!weir__check_foreign(context, type, memory, count, error) &&
               !pin(context, memory, count * weir_type_size(type), error)) {
        *pinned = (registration){context, memory, release, data};
        return weir_buffer_borrow(context, type, memory, count, unregister, pinned, error);
    }
    free(pinned);
    if (release) release(data);
    return NULL;
}

void *weir_buffer_raw(const weir_buffer *buffer) {
    return buffer && weir__has_memory(buffer->kind) ? weir__pointer(weir__buffer_address(buffer)) : NULL;
}
