/* UTF-8 text. A user's text can be any bytes, so every function here accepts malformed text. */
#pragma once

#include "core/base/util.h"

/* Whether the byte is the second or a later one of a character. */
static inline bool weir__utf8_is_continuation(char byte) {
    return ((unsigned char)byte & 0xC0) == 0x80;
}

/* Copies as many whole characters as fit in `size`, which is at least 4, with U+FFFD for each byte that is
 * not UTF-8, and "..." at the end if some were left out. NULL counts as empty. */
void weir__copy_text(char *to, size_t size, const char *from);

/* The length of the longest start of the text that has at most `max_bytes` and does not end within a
 * character. */
WEIR__FOR_PIPELINE size_t weir__text_head_length(const char *text, size_t max_bytes);

/* The longest end of the text that has at most `max_bytes` and does not start within a character. */
WEIR__FOR_PIPELINE const char *weir__text_tail(const char *text, size_t max_bytes);

static inline size_t weir__hash_text(const char *text) {
    size_t hash = 5381;
    for (; *text; text++) hash = hash * 33 + (unsigned char)*text;
    return hash;
}
