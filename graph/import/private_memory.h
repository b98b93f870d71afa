/* An imported graph may have working memory that it does not declare. A buffer of one byte stands for that
 * memory. Every replay has it as scratch, so the tracker keeps replays apart, whichever graphs nest them. No
 * node touches it. */
#pragma once

#include "core/memory/buffer.h"

/* A new reference, or NULL. It takes over `clone`, also on failure, and destroys it in the background. */
weir_buffer *weir__private_memory_new(weir_context *context, cu_graph clone, weir_error *error);

/* Has the function called after that. The caller holds a reference, and calls this at most once. */
void weir__private_memory_on_release(weir_buffer *memory, void (*destroy_data)(void *data), void *data);

/* False for NULL. Any thread. */
bool weir__is_private_memory(const weir_buffer *buffer);
