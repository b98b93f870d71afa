/* PTX as editors and shells save it. */
#include "core/module/code.h"

#include <string.h>

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static const char *skip_comments(const char *text) {
    for (;;) {
        text += strspn(text, " \t\n\v\f");
        const char *comment_end = starts_with(text, "/*") ? strstr(text + 2, "*/") : NULL;
        if (comment_end)
            text = comment_end + 2;
        else if (starts_with(text, "//") || *text == '#')
            text += strcspn(text, "\n");
        else
            return text;
    }
}

/* A byte of UTF-8, or a unit of UTF-16 in either byte order. */
static unsigned read_unit(const char *at, bool is_utf16, bool big_endian) {
    const unsigned char *bytes = (const unsigned char *)at;
    if (!is_utf16) return bytes[0];
    if (big_endian) return (unsigned)bytes[0] << 8 | bytes[1];
    return (unsigned)bytes[1] << 8 | bytes[0];
}

/* The compiler refuses what is not ASCII even in a comment or a file's name, the only places for it. */
static char to_ascii(unsigned unit) {
    if (unit == '\r') return '\n';
    if (unit > 127) return '?';
    return (char)unit;
}

bool weir__code_clean_ptx(weir__code *code) {
    char *text = code->data;
    bool big_endian = starts_with(text, "\xFE\xFF");
    bool is_utf16 = big_endian || starts_with(text, "\xFF\xFE");
    size_t width = is_utf16 ? 2 : 1, length = 0;
    size_t at = 0; /* past the byte order mark */
    if (is_utf16)
        at = 2;
    else if (starts_with(text, "\xEF\xBB\xBF"))
        at = 3;
    for (unsigned previous = 0; at + width <= code->bytes; at += width) {
        unsigned unit = read_unit(text + at, is_utf16, big_endian);
        bool ends_crlf = unit == '\n' && previous == '\r';
        if (!ends_crlf) text[length++] = to_ascii(unit);
        previous = unit;
    }
    while (length && !text[length - 1]) length--;
    text[length] = '\0';
    code->bytes = length + 1;
    return strlen(text) == length && starts_with(skip_comments(text), ".version");
}
