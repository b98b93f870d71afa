/* What copies, fills and other users require of their buffers. */
#include "core/memory/buffer.h"

const char *weir__kind_name(weir__buffer_kind kind) {
    static const char *const names[] = {"device memory", "pinned memory", "host memory",        "a temp",
                                        "a slot",        "an event",      "a broken descriptor"};
    return names[kind];
}

weir_status weir__check_buffer(const weir_buffer *buffer, unsigned mode, const char *role,
                               weir_error *error) {
    if (!buffer) return WEIR__INVALID(error, "%s is NULL", role);
    if (buffer->kind == WEIR__BROKEN) return WEIR__INVALID(error, "%s: %s", role, buffer->name);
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
