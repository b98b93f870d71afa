#include "graph/pipeline/model/report.h"

#include "core/base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MAX_SHOWN_FILE_BYTES = 150, MAX_SHOWN_SIZES = 4, SHORT_LIST_BYTES = 160 };

int weir__quoted_length(const char *name) {
    return (int)weir__text_head_length(name, WEIR__MAX_QUOTED_BYTES);
}

void weir__word_list_add(weir__word_list *words, const char *word) {
    static const char more[] = ", ...";
    size_t used = strlen(words->text);
    size_t room = (words->ends_message ? sizeof words->text : SHORT_LIST_BYTES) - used;
    if (strstr(words->text, more)) return;
    if (sizeof ", " + (size_t)weir__quoted_length(word) + sizeof more > room)
        snprintf(words->text + used, room, "%s", more);
    else
        snprintf(words->text + used, room, "%s%.*s", used ? ", " : "", weir__quoted_length(word), word);
}

/* Such as "batch 8, sequence 128". */
static weir__word_list list_sizes(const weir__reporter *reporter) {
    weir__word_list list = {0};
    for (size_t i = 0; i < WEIR__MIN(reporter->size_count, MAX_SHOWN_SIZES); i++) {
        const char *name = reporter->dimensions[i].name;
        char size[WEIR__MAX_QUOTED_BYTES];
        snprintf(size, sizeof size, "%.*s %zu", (int)weir__text_head_length(name, 26), name,
                 reporter->sizes[i]);
        weir__word_list_add(&list, size);
    }
    if (reporter->size_count > MAX_SHOWN_SIZES) weir__word_list_add(&list, "...");
    return list;
}

bool weir__model_fail(const weir__reporter *reporter, const char *location, weir_status status,
                      const char *format, ...) {
    weir_error *error = reporter->error;
    if (!error || error->status) return false;
    char text[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    const char *file = weir__text_tail(reporter->file, MAX_SHOWN_FILE_BYTES);
    bool has_sizes = reporter->size_count > 0;
    weir_fail(error, status, "%s%s: %s%s%s%s%s%s", file == reporter->file ? "" : "...", file, location,
              *location ? ": " : "", has_sizes ? "at " : "", list_sizes(reporter).text, has_sizes ? ", " : "",
              text);
    /* A control character from the file could start an escape sequence on a terminal. */
    for (char *c = error->message; *c; c++)
        if ((unsigned char)*c < ' ' && *c != '\n') *c = '?';
    return false;
}

bool weir__model_propagate(const weir__reporter *reporter, const char *location, const weir_error *cause) {
    if (reporter->error && !reporter->error->status) reporter->error->driver_code = cause->driver_code;
    return weir__model_fail(reporter, location, cause->status, "%s", cause->message);
}

bool weir__model_no_memory(const weir__reporter *reporter, const char *location) {
    return weir__model_fail(reporter, location, WEIR_ERR_NO_MEMORY, "out of host memory");
}
