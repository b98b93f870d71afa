/* Element types, and conversions between them. The arrays need no alignment. */
#pragma once

#include <weir/types.h>

/* The type with a name such as "f32", in either case; or 0. */
weir_type weir__element_type_named(const char *name);

/* Integers convert to integers, and floats to floats. */
bool weir__can_convert(weir_type from, weir_type to);

/* For two different types that convert. Returns how many elements it did, which is less than `count` if the
 * next is an integer that does not fit. */
size_t weir__convert(weir_type from_type, const void *from, weir_type to_type, void *to, size_t count);

/* An integer element, with its sign extended if `type` has one. */
uint64_t weir__load_integer(weir_type type, const void *element);
bool weir__is_signed(weir_type type);

void weir__swap_bytes(void *elements, size_t size, size_t count);
