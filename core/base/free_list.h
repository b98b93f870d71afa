/* Small objects that come and go by the thousand. malloc keeps only seven of a size at hand for each thread,
 * and past that it is the largest part of what an op costs. Any thread may give what another took. */
#pragma once

#include <stddef.h>

/* Not cleared; or NULL. */
void *weir__take_small(size_t bytes);
void weir__give_small(void *memory, size_t bytes);
