/* The process's file descriptors. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Opens /dev/null for each of stdin, stdout and stderr that is closed. A socket would otherwise get its
 * number, and then the log's lines. */
bool descriptors_open_stdio(void);

/* Raises the limit as far as it goes. */
void descriptors_raise_limit(void);

/* How many more can be opened, counting no further than `wanted`. */
size_t descriptors_available(size_t wanted);
