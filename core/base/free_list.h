/* Per-thread free lists, for small objects that come and go by the thousand. malloc caches only seven of a
 * size for each thread, and past that it is the largest part of what an op costs. */
#pragma once

#include <stddef.h>

/* Memory that is not cleared, or NULL. */
void *weir__small_alloc(size_t bytes);

/* Takes the size that was allocated. Any thread may call it, and free() will do as well. */
void weir__small_free(void *memory, size_t bytes);
