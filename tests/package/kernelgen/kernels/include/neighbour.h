#pragma once

#include <stdint.h>

/* The value that the block's next thread passes. */
uint32_t from_neighbour(uint32_t value);
