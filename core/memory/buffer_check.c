#include "core/memory/buffer_check.h"

#define MAX_BUFFER_BYTES ((size_t)1 << 56)

const char *weir__kind_name(weir__buffer_kind kind) {
    static const char *const names[] = {"device memory", "pinned memory", "host memory",        "a temp",
                                        "a slot",        "an event",      "a broken descriptor"};
    return names[kind];
}

weir_status weir__check_size(weir_type type, size_t count, weir_error *error) {
    size_t size = weir_type_size(type);
    if (!size) return WEIR__INVALID(error, "%d is not an element type", (int)type);
    if (count <= MAX_BUFFER_BYTES / size) return WEIR_OK;
    return WEIR__FAIL(error, WEIR_ERR_LIMIT,
                      "%zu elements of %s are past the limit of 2^56 bytes in a buffer", count,
                      weir_type_name(type));
}

weir_status weir__check_foreign(weir_context *context, weir_type type, const void *address, size_t count,
                                weir_error *error) {
    weir_status status = weir__context_check(context, error);
    if (!status) status = weir__check_size(type, count, error);
    if (status || !count) return status;
    if (!address) return WEIR__INVALID(error, "the memory of %zu elements is NULL", count);
    if ((uintptr_t)address % weir_type_size(type) == 0) return WEIR_OK;
    return WEIR__INVALID(error, "the address %p is not aligned for %s", address, weir_type_name(type));
}

weir_status weir__check_buffer(const weir_buffer *buffer, unsigned mode, const char *role,
                               weir_error *error) {
    if (!buffer) return WEIR__INVALID(error, "%s is NULL", role);
    if (buffer->kind == WEIR__MALFORMED) return WEIR__INVALID(error, "%s: %s", role, buffer->root->problem);
    if (mode & WEIR__WRITE && weir__is_sealed(buffer))
        return WEIR__INVALID(error, "%s is %s, but would be written", role,
                             buffer->kind == WEIR__HOST ? "const" : "sealed");
    return WEIR_OK;
}

weir_status weir__check_memory(const weir_buffer *buffer, const weir_context *context, unsigned mode,
                               const char *role, weir_error *error) {
    weir_status status = weir__check_buffer(buffer, mode, role, error);
    if (status) return status;
    if (!weir__has_memory(buffer->kind))
        return WEIR__INVALID(error, "%s is %s, expected device or pinned memory", role,
                             weir__kind_name(buffer->kind));
    if (context && buffer->root->context != context)
        return WEIR__INVALID(error, "%s belongs to another context", role);
    return WEIR_OK;
}

/* Imports of one allocation have different roots. */
static bool overlap(const weir_buffer *a, const weir_buffer *b) {
    if (a->root != b->root && !(weir__has_memory(a->kind) && weir__has_memory(b->kind))) return false;
    cu_address first = weir__buffer_address(a), second = weir__buffer_address(b);
    return weir__ranges_overlap((weir__range){first, first + a->bytes},
                                (weir__range){second, second + b->bytes});
}

weir_status weir__check_copy(const weir_buffer *to, const weir_buffer *from, weir_error *error) {
    weir_status status = weir__check_buffer(to, WEIR__WRITE, "copy: the destination", error);
    if (!status) status = weir__check_buffer(from, WEIR__READ, "copy: the source", error);
    if (status) return status;
    if (to->type != from->type || to->count != from->count)
        return WEIR__INVALID(error, "copy: the destination is %s[%zu], but the source is %s[%zu]",
                             weir_type_name(to->type), to->count, weir_type_name(from->type), from->count);
    if (overlap(to, from)) return WEIR__INVALID(error, "copy: the destination and the source overlap");
    return WEIR_OK;
}

weir_status weir__check_fill(const weir_buffer *to, weir_arg value, weir_error *error) {
    weir_status status = weir__check_buffer(to, WEIR__WRITE, "fill: the destination", error);
    if (status || value.type == to->type) return status;
    return WEIR__INVALID(error, "fill: the value is %s, expected %s like the buffer",
                         weir_type_name(value.type), weir_type_name(to->type));
}
