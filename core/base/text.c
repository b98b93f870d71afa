#include "core/base/text.h"

#include <stdint.h>
#include <string.h>

/* The bytes of the character at `text`, or 0 if there is none. */
static size_t character_bytes(const unsigned char *text) {
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    if (*text < 0x80) return 1;
    if (*text < 0xC0 || *text >= 0xF8) return 0;
    size_t bytes = 2 + (size_t)(*text >= 0xE0) + (size_t)(*text >= 0xF0);
    uint32_t code = *text & 0x7FU >> bytes;
    for (size_t i = 1; i < bytes; i++) {
        if ((text[i] & 0xC0) != 0x80) return 0;
        code = code << 6 | (text[i] & 0x3FU);
    }
    return code < least[bytes] || code > 0x10FFFF || (code >= 0xD800 && code < 0xE000) ? 0 : bytes;
}

void weir__copy_text(char *to, size_t size, const char *from) {
    static const char replacement[] = "\xEF\xBF\xBD", more[] = "...";
    size_t length = 0, last_cut = 0;
    while (from && *from) {
        size_t valid = character_bytes((const unsigned char *)from);
        size_t bytes = valid ? valid : sizeof replacement - 1;
        if (length + bytes >= size) {
            memcpy(to + last_cut, more, sizeof more);
            return;
        }
        memcpy(to + length, valid ? from : replacement, bytes);
        from += valid ? valid : 1;
        length += bytes;
        if (length + sizeof more <= size) last_cut = length;
    }
    to[length] = '\0';
}
