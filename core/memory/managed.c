/* Managed buffers. They have a pool, because freeing one would hold up every thread's launches. */
#include "core/memory/managed.h"

#include "core/context/driver_status.h"
#include "core/memory/buffer_check.h"

/* Other devices refuse advice and prefetches. Neither changes a result, so there they do nothing. */
static bool takes_hints(const weir_context *context) {
    return context->limits.concurrent_managed_access;
}

static weir_status advise(weir_buffer *buffer, weir_advice advice, weir_error *error) {
    static const unsigned codes[][3] = {
        [WEIR_ADVICE_NONE] = {CU__MEM_ADVISE_UNSET_READ_MOSTLY, CU__MEM_ADVISE_UNSET_PREFERRED_LOCATION,
                              CU__MEM_ADVISE_UNSET_ACCESSED_BY},
        [WEIR_ADVICE_READ_MOSTLY] = {CU__MEM_ADVISE_SET_READ_MOSTLY},
        [WEIR_ADVICE_PREFER_DEVICE] = {CU__MEM_ADVISE_SET_PREFERRED_LOCATION},
        [WEIR_ADVICE_PREFER_HOST] = {CU__MEM_ADVISE_SET_PREFERRED_LOCATION},
        [WEIR_ADVICE_KEEP_MAPPED] = {CU__MEM_ADVISE_SET_ACCESSED_BY},
    };
    if ((size_t)advice >= WEIR__LENGTH(codes))
        return WEIR__INVALID(error, "%d is not a weir_advice", (int)advice);
    weir_context *context = buffer->root->context;
    if (!takes_hints(context)) return WEIR_OK;
    WEIR__USE_CONTEXT(context);
    cu_device device = advice == WEIR_ADVICE_PREFER_HOST ? CU__DEVICE_CPU : context->device;
    cu_result result = CU__SUCCESS;
    for (size_t i = 0; buffer->bytes && !result && i < WEIR__LENGTH(*codes) && codes[advice][i]; i++)
        result =
            context->driver->MemAdvise(weir__buffer_address(buffer), buffer->bytes, codes[advice][i], device);
    return weir__driver_status(context, result, "giving advice", error);
}

weir_buffer *weir_buffer_new_managed(weir_context *context, weir_type type, size_t count, weir_error *error) {
    if (weir__context_check(context, error)) return NULL;
    if (!context->limits.concurrent_managed_access) {
        weir_fail(error, WEIR_ERR_UNSUPPORTED,
                  "%s has no managed memory that the host can use while kernels run", context->name);
        return NULL;
    }
    weir_buffer *buffer = weir__buffer_allocate(context, WEIR_MEMORY_MANAGED, type, count, error);
    if (!buffer || !atomic_load(&context->has_managed_advice) || !advise(buffer, WEIR_ADVICE_NONE, error))
        return buffer;
    weir_unref(buffer);
    return NULL;
}

static weir_status check_managed(const weir_buffer *root, const char *doing, weir_error *error) {
    if (root->managed) return WEIR_OK;
    return WEIR__INVALID(error, "%s: the buffer is %s, expected managed memory", doing,
                         weir__kind_name(root->kind));
}

weir_status weir_buffer_advise(weir_buffer *buffer, weir_advice advice, weir_error *error) {
    weir_status status = weir__check_buffer(buffer, WEIR__READ, "advice: the buffer", error);
    if (!status) status = check_managed(buffer->root, "advice", error);
    if (!status) status = weir__context_check(buffer->root->context, error);
    if (status) return status;
    atomic_store(&buffer->root->context->has_managed_advice, true);
    return advise(buffer, advice, error);
}

weir_status weir__check_prefetch(const weir_buffer *root, weir_destination to, weir_error *error) {
    if (to == WEIR_TO_DEVICE || to == WEIR_TO_HOST) return check_managed(root, "prefetch", error);
    return WEIR__INVALID(error, "prefetch: %d is not a weir_destination", (int)to);
}

weir_status weir__prefetch(weir_context *context, cu_address address, size_t bytes, weir_destination to,
                           cu_stream stream, weir_error *error) {
    if (!bytes || !takes_hints(context)) return WEIR_OK;
    cu_device device = to == WEIR_TO_HOST ? CU__DEVICE_CPU : context->device;
    cu_result result = context->driver->MemPrefetchAsync(address, bytes, device, stream);
    return weir__driver_status(context, result, "prefetching", error);
}
