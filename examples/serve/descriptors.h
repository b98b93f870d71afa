/* The process's file descriptors. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Opens /dev/null for each of stdin, stdout and stderr that is closed. A socket would otherwise get its
 * number, and then the log's lines. */
bool descriptors_open_stdio(void);

/* Raises the limit as far as it goes. */
void descriptors_raise_limit(void);

/* Has the kernel make room for this many, or as many as the limit allows. Call it before there are threads.
 * With threads, each doubling of the table holds whoever opens a descriptor for 10 to 40 ms. */
void descriptors_reserve(size_t count);

/* How many more can be opened, counting no further than `wanted`. */
size_t descriptors_available(size_t wanted);
