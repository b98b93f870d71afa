#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Writes every byte, going on after a short write or a signal. On failure the cause is in errno. */
bool weir__write_all(int descriptor, const void *from, size_t bytes);
