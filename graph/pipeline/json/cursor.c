#include "graph/pipeline/json/cursor.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MAX_FILE = 150, MAX_PATH = 120, MAX_QUOTE = 48 };

static weir__place child(const weir__place *parent, json_t *value, const char *key, size_t index) {
    return (weir__place){value, parent, key, index, parent->file, parent->batch, parent->error};
}

weir__place weir__place_member(const weir__place *parent, const char *key) {
    return child(parent, json_object_get(parent->value, key), key, 0);
}

weir__place weir__place_element(const weir__place *parent, size_t index) {
    return child(parent, json_array_get(parent->value, index), NULL, index);
}

weir__place weir__place_next(const weir__place *parent, const weir__place *member) {
    void *next = member ? json_object_iter_next(parent->value, json_object_key_to_iter(member->key))
                        : json_object_iter(parent->value);
    return child(parent, json_object_iter_value(next), json_object_iter_key(next),
                 member ? member->index + 1 : 0);
}

static bool is_continuation(char c) {
    return ((unsigned char)c & 0xC0) == 0x80;
}

/* How much of `text` to show, without cutting a character. */
static int shown(const char *text) {
    size_t length = strnlen(text, MAX_QUOTE);
    while (length && is_continuation(text[length])) length--;
    return (int)length;
}

/* It recurses as deep as the file nests. */
static void write_path(const weir__place *at, char path[MAX_PATH]) {
    if (!at->parent) return;
    write_path(at->parent, path);
    size_t used = strlen(path), room = MAX_PATH - used;
    if (!at->key)
        snprintf(path + used, room, "[%zu]", at->index);
    else if (!*at->key || strpbrk(at->key, ".[] "))
        snprintf(path + used, room, "[\"%.*s\"]", shown(at->key), at->key);
    else
        snprintf(path + used, room, "%s%.*s", used ? "." : "", shown(at->key), at->key);
}

bool weir__place_fail(const weir__place *at, weir_status status, const char *format, ...) {
    if (!at->error || at->error->status) return false;
    char text[sizeof at->error->message], path[MAX_PATH] = "", batch[40] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    write_path(at, path);
    if (at->batch) snprintf(batch, sizeof batch, "at batch %zu, ", at->batch);
    size_t length = strlen(at->file);
    const char *file = at->file + (length > MAX_FILE ? length - MAX_FILE : 0);
    while (is_continuation(*file)) file++;
    weir_fail(at->error, status, "%s%s: %s%s%s%s", file == at->file ? "" : "...", file, path,
              *path ? ": " : "", batch, text);
    /* Text from the file must not reach a terminal as a command. */
    for (char *c = at->error->message; *c; c++)
        if ((unsigned char)*c < ' ' && *c != '\n') *c = '?';
    return false;
}

static void describe(json_t *value, char *text, size_t size) {
    const char *string = json_string_value(value);
    if (string)
        snprintf(text, size, "\"%.*s%s\"", shown(string), string, string[shown(string)] ? "..." : "");
    else if (json_is_integer(value))
        snprintf(text, size, "%lld", (long long)json_integer_value(value));
    else if (json_is_real(value))
        snprintf(text, size, "%.15g", json_real_value(value));
    else if (json_is_array(value))
        snprintf(text, size, "an array of %zu", json_array_size(value));
    else if (json_is_object(value))
        snprintf(text, size, "%s", json_object_size(value) ? "an object" : "an empty object");
    else
        snprintf(text, size, "%s",
                 !value                ? "nothing"
                 : json_is_null(value) ? "null"
                 : json_is_true(value) ? "true"
                                       : "false");
}

bool weir__place_expected(const weir__place *at, const char *format, ...) {
    char wanted[300], found[MAX_QUOTE + 8];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(wanted, sizeof wanted, format, arguments);
    va_end(arguments);
    describe(at->value, found, sizeof found);
    return weir__place_fail(at, WEIR_ERR_INVALID, "expected %s, found %s", wanted, found);
}

bool weir__place_pass_on(const weir__place *at, const weir_error *cause) {
    if (at->error && !at->error->status) at->error->driver_code = cause->driver_code;
    return weir__place_fail(at, cause->status, "%s", cause->message);
}

bool weir__place_no_memory(const weir__place *at) {
    return weir__place_fail(at, WEIR_ERR_NO_MEMORY, "out of host memory");
}

void weir__words_add(weir__words *words, const char *word) {
    static const char more[] = ", ...";
    size_t used = strlen(words->text), room = sizeof words->text - used;
    if (strstr(words->text, more)) return;
    if (sizeof ", " + (size_t)shown(word) + sizeof more > room)
        snprintf(words->text + used, room, "%s", more);
    else
        snprintf(words->text + used, room, "%s%.*s", used ? ", " : "", shown(word), word);
}

bool weir__place_object(const weir__place *at, const char *const *keys) {
    const char *unknown = NULL;
    WEIR__EACH_MEMBER(member, at) {
        const char *const *key = keys;
        while (*key && strcmp(*key, member.key) != 0) key++;
        if (!*key && !unknown) unknown = member.key;
    }
    if (json_is_object(at->value) && !unknown) return true;
    weir__words known = {0};
    while (*keys) weir__words_add(&known, *keys++);
    if (!unknown) return weir__place_expected(at, "an object with keys among (%s)", known.text);
    weir__place member = weir__place_member(at, unknown);
    return weir__place_fail(&member, WEIR_ERR_INVALID, "unknown key; expected one of (%s)", known.text);
}

const char *weir__place_text(const weir__place *at, const char *what) {
    if (json_string_length(at->value)) return json_string_value(at->value);
    weir__place_expected(at, "%s", what);
    return NULL;
}
