#include "graph/dot/text.h"

#include "core/base/heap.h"
#include "core/base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MAX_QUOTED_BYTES = 200 };

void weir__dot_print(weir__dot_text *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t room = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    if (!out->failed) out->failed = !WEIR__RESERVE(out->text, out->capacity, out->length + room);
    if (out->failed) return;
    va_start(arguments, format);
    out->length += (size_t)vsnprintf(out->text + out->length, room, format, arguments);
    va_end(arguments);
}

/* Graphviz expands \N and its like even in these labels. */
static const char *escape_for(char byte) {
    switch (byte) {
    case '&': return "&amp;";
    case '<': return "&lt;";
    case '>': return "&gt;";
    case '"': return "&quot;";
    case '\\': return "\\\\";
    case '\n': return "\\\\n";
    default: return NULL;
    }
}

/* U+FFFE and U+FFFF are UTF-8, but not XML. */
static bool is_noncharacter(const char *text) {
    return !strncmp(text, "\xEF\xBF\xBE", 3) || !strncmp(text, "\xEF\xBF\xBF", 3);
}

void weir__dot_quote(weir__dot_text *out, const char *text) {
    char clean[MAX_QUOTED_BYTES + 1];
    weir__copy_text(clean, sizeof clean, text);
    for (char *at = clean; *at; at++) {
        if (is_noncharacter(at)) at[2] = '\xBD';
        unsigned byte = (unsigned char)*at;
        if (escape_for(*at))
            weir__dot_print(out, "%s", escape_for(*at));
        else if (byte < ' ' || byte == 0x7F)
            weir__dot_print(out, "\\\\x%02x", byte);
        else
            weir__dot_print(out, "%c", *at);
    }
}
