/* Quick passes over JSON that has not been parsed, and may be malformed. Any thread. */
#pragma once

#include "bytes.h"

#include <stdint.h>

/* An upper bound on the values besides the root. */
size_t json_text_count_values(const char *json, size_t length);

/* Appends the text with those numbers rewritten that clients send and jansson refuses. In an array, NaN,
 * Infinity, -Infinity and the integers from 2^63 to 2^64 - 1 become strings. Any other integer that is too
 * large becomes a real. */
void json_text_rewrite_numbers(bytes *to, const char *json, size_t length);

/* Where a position in the rewritten text lies in the original. */
size_t json_text_original_position(const char *json, size_t length, size_t position);

/* The request's parameters.timeout. 0 if it has none, or if that is not quick to find. */
int64_t json_text_find_timeout(const char *json, size_t length);
