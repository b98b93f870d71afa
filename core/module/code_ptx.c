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

/* The compiler refuses what is not ASCII even in a comment or a file's name, the only places for it. */
bool weir__code_clean_ptx(weir__code *code) {
    char *text = code->data;
    bool big_endian = starts_with(text, "\xFE\xFF"), wide = big_endian || starts_with(text, "\xFF\xFE");
    size_t width = wide ? 2 : 1, length = 0;
    size_t at = wide ? 2 : starts_with(text, "\xEF\xBB\xBF") ? 3 : 0;
    for (unsigned previous = 0; at + width <= code->bytes; at += width) {
        unsigned unit = (unsigned char)text[at + big_endian];
        if (wide) unit |= (unsigned)(unsigned char)text[at + !big_endian] << 8;
        if (unit != '\n' || previous != '\r')
            text[length++] = (char)(unit == '\r' ? '\n' : unit > 127 ? '?' : unit);
        previous = unit;
    }
    while (length && !text[length - 1]) length--;
    text[length] = '\0';
    code->bytes = length + 1;
    return strlen(text) == length && starts_with(skip_comments(text), ".version");
}
