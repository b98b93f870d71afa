/* Blocking copies between a buffer and plain memory, for set-up and for tests. */
#include "core/context/driver_status.h"
#include "core/context/relaxed_capture.h"
#include "core/memory/buffer_check.h"
#include "core/memory/claim.h"
#include "core/memory/validity.h"

#include <string.h>

static cu_result copy_and_wait(weir_context *context, cu_address to, cu_address from, size_t bytes) {
    const weir__driver *driver = context->driver;
    WEIR__USE_CONTEXT(context);
    WEIR__RELAX_CAPTURE_MODE(driver); /* a copy of pageable memory waits */
    cu_stream stream;                 /* its own, so that it waits for nobody else's work */
    cu_result result = driver->StreamCreateWithPriority(&stream, CU__STREAM_NON_BLOCKING, 0);
    if (result) return result;
    result = driver->MemcpyAsync(to, from, bytes, stream);
    if (!result) result = driver->StreamSynchronize(stream);
    driver->StreamDestroy(stream);
    return result;
}

static weir_status move_bytes(weir_buffer *buffer, cu_address plain, bool writes, weir_error *error) {
    weir__range range = weir__buffer_range(buffer);
    if (!writes && !weir__is_valid(buffer->root, range))
        return weir__claim_failure(WEIR_ERR_DEPENDENCY, "the buffer", error);
    weir_context *context = buffer->root->context;
    cu_address own = weir__buffer_address(buffer), to = writes ? own : plain, from = writes ? plain : own;
    cu_result result = CU__SUCCESS;
    if (buffer->kind == WEIR__PINNED)
        memmove(weir__pointer(to), weir__pointer(from), buffer->bytes);
    else
        result = copy_and_wait(context, to, from, buffer->bytes);
    if (!result && writes && !weir__validate(buffer->root, range)) return weir__no_memory(error);
    return weir__driver_status(context, result, "copying", error);
}

static weir_status transfer(weir_buffer *buffer, const void *plain, size_t bytes, unsigned mode,
                            weir_error *error) {
    weir_status status = weir__check_memory(buffer, NULL, mode, "the buffer", error);
    if (!status) status = weir__context_check(buffer->root->context, error);
    if (status) return status;
    if (bytes != buffer->bytes)
        return WEIR__INVALID(error, "the host memory has %zu bytes, but the buffer has %zu", bytes,
                             buffer->bytes);
    if (!bytes) return WEIR_OK;
    if (!plain) return WEIR__INVALID(error, "the host memory is NULL");

    bool writes = mode == WEIR__WRITE;
    status = weir__claim(buffer->root, weir__new_owner_id(), writes);
    if (status) return weir__claim_failure(status, "the buffer", error);
    status = move_bytes(buffer, (uintptr_t)plain, writes, error);
    weir__unclaim(buffer->root, writes);
    return status;
}

weir_status weir_buffer_read(weir_buffer *buffer, void *to, size_t bytes, weir_error *error) {
    return transfer(buffer, to, bytes, WEIR__READ, error);
}

weir_status weir_buffer_write(weir_buffer *buffer, const void *from, size_t bytes, weir_error *error) {
    return transfer(buffer, from, bytes, WEIR__WRITE, error);
}

weir_buffer *weir_buffer_from_host(weir_context *context, weir_type type, const void *data, size_t count,
                                   weir_error *error) {
    weir_buffer *buffer = weir_buffer_new(context, type, count, error);
    if (buffer && !weir_buffer_write(buffer, data, buffer->bytes, error)) return buffer;
    weir_unref(buffer);
    return NULL;
}
