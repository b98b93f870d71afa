/* What users of a buffer require of it. Each check returns WEIR_OK or words the refusal. Any thread. */
#pragma once

#include "core/memory/buffer.h"

/* "a temp" and so on, for messages. */
const char *weir__kind_name(weir__buffer_kind kind);

/* Refuses what is not an element type, and more bytes than a buffer can have. */
weir_status weir__check_size(weir_type type, size_t count, weir_error *error);

/* Refuses an unusable context, and a type, address or count that no buffer can have. */
weir_status weir__check_foreign(weir_context *context, weir_type type, const void *address, size_t count,
                                weir_error *error);

/* Refuses NULL, a malformed descriptor, and a write to what is sealed. `role` is such as "the source". */
weir_status weir__check_buffer(const weir_buffer *buffer, unsigned mode, const char *role, weir_error *error);

/* The same, and it must have memory of its own: in `context`, unless that is NULL. */
weir_status weir__check_memory(const weir_buffer *buffer, const weir_context *context, unsigned mode,
                               const char *role, weir_error *error);

weir_status weir__check_copy(const weir_buffer *to, const weir_buffer *from, weir_error *error);
weir_status weir__check_fill(const weir_buffer *to, weir_arg value, weir_error *error);
