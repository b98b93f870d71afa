#pragma once

#include <weir/error.h>

/* Zeroed memory for the caller to free, or NULL with the error set. A size of 0 is no failure. */
void *allocate(size_t count, size_t size, weir_error *error);
