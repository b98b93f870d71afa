#include "core/base/text.h"

#include <string.h>

/* The length in bytes of the character at `text`, or 0 if it is malformed. */
static size_t character_length(const char *text) {
    static const uint32_t min_code[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    unsigned lead = (unsigned char)*text;
    if (lead < 0x80) return 1;
    if (lead < 0xC0 || lead >= 0xF8) return 0;
    size_t length = 2;
    if (lead >= 0xE0) length = 3;
    if (lead >= 0xF0) length = 4;

    uint32_t code = lead & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if (!weir__utf8_is_continuation(text[i])) return 0;
        code = (code << 6) | ((unsigned char)text[i] & 0x3FU);
    }
    bool is_surrogate = code >= 0xD800 && code < 0xE000;
    if (code < min_code[length] || code > 0x10FFFF || is_surrogate) return 0;
    return length;
}

void weir__copy_text(char *to, size_t size, const char *from) {
    static const char replacement[] = "\xEF\xBF\xBD", ellipsis[] = "...";
    size_t length = 0;
    size_t ellipsis_at = 0; /* the last boundary that has room for one after it */
    while (from && *from) {
        size_t valid = character_length(from);
        size_t bytes = valid ? valid : sizeof replacement - 1;
        if (length + bytes >= size) {
            memcpy(to + ellipsis_at, ellipsis, sizeof ellipsis);
            return;
        }
        memcpy(to + length, valid ? from : replacement, bytes);
        from += valid ? valid : 1;
        length += bytes;
        if (length + sizeof ellipsis <= size) ellipsis_at = length;
    }
    to[length] = '\0';
}

size_t weir__text_head_length(const char *text, size_t max_bytes) {
    size_t length = strnlen(text, max_bytes);
    while (length > 0 && weir__utf8_is_continuation(text[length])) length--;
    return length;
}

const char *weir__text_tail(const char *text, size_t max_bytes) {
    size_t length = strlen(text);
    if (length <= max_bytes) return text;
    text += length - max_bytes;
    while (weir__utf8_is_continuation(*text)) text++;
    return text;
}
