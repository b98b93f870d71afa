#include "graph/pipeline/json/cursor.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static weir__json_cursor child(const weir__json_cursor *parent, json_t *value, const char *key,
                               size_t index) {
    return (weir__json_cursor){value, parent, key, index, parent->reporter};
}

weir__json_cursor weir__cursor_member(const weir__json_cursor *parent, const char *key) {
    return child(parent, json_object_get(parent->value, key), key, 0);
}

weir__json_cursor weir__cursor_element(const weir__json_cursor *parent, size_t index) {
    return child(parent, json_array_get(parent->value, index), NULL, index);
}

weir__json_cursor weir__cursor_next_member(const weir__json_cursor *parent, const weir__json_cursor *member) {
    void *next;
    size_t index = 0;
    if (member) {
        next = json_object_iter_next(parent->value, json_object_key_to_iter(member->key));
        index = member->index + 1;
    } else {
        next = json_object_iter(parent->value);
    }
    return child(parent, json_object_iter_value(next), json_object_iter_key(next), index);
}

/* It recurses as deep as the file nests. */
weir__json_path weir__cursor_path(const weir__json_cursor *at) {
    if (!at->parent) return (weir__json_path){""};
    weir__json_path path = weir__cursor_path(at->parent);
    size_t used = strlen(path.text), room = sizeof path.text - used;
    char *end = path.text + used;
    if (!at->key)
        snprintf(end, room, "[%zu]", at->index);
    else if (!*at->key || strpbrk(at->key, ".[] "))
        snprintf(end, room, "[\"%.*s\"]", weir__quoted_length(at->key), at->key);
    else
        snprintf(end, room, "%s%.*s", used ? "." : "", weir__quoted_length(at->key), at->key);
    return path;
}

bool weir__cursor_fail(const weir__json_cursor *at, weir_status status, const char *format, ...) {
    char text[sizeof at->reporter->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return weir__model_fail(at->reporter, weir__cursor_path(at).text, status, "%s", text);
}

static void describe(json_t *value, char *text, size_t size) {
    const char *string = json_string_value(value);
    if (string)
        snprintf(text, size, "\"%.*s%s\"", weir__quoted_length(string), string,
                 string[weir__quoted_length(string)] ? "..." : "");
    else if (json_is_integer(value))
        snprintf(text, size, "%lld", (long long)json_integer_value(value));
    else if (json_is_real(value))
        snprintf(text, size, "%.15g", json_real_value(value));
    else if (json_is_array(value))
        snprintf(text, size, "an array of %zu", json_array_size(value));
    else if (json_is_object(value))
        snprintf(text, size, "%s", json_object_size(value) ? "an object" : "an empty object");
    else if (json_is_boolean(value))
        snprintf(text, size, "%s", json_is_true(value) ? "true" : "false");
    else
        snprintf(text, size, "%s", value ? "null" : "nothing");
}

bool weir__cursor_expected(const weir__json_cursor *at, const char *format, ...) {
    char wanted[300], found[WEIR__MAX_QUOTED_BYTES + 8];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(wanted, sizeof wanted, format, arguments);
    va_end(arguments);
    describe(at->value, found, sizeof found);
    return weir__cursor_fail(at, WEIR_ERR_INVALID, "expected %s, found %s", wanted, found);
}

bool weir__cursor_propagate(const weir__json_cursor *at, const weir_error *cause) {
    return weir__model_propagate(at->reporter, weir__cursor_path(at).text, cause);
}

bool weir__cursor_no_memory(const weir__json_cursor *at) {
    return weir__model_no_memory(at->reporter, weir__cursor_path(at).text);
}

static bool is_among(const char *key, const char *const *keys) {
    for (; *keys; keys++)
        if (strcmp(*keys, key) == 0) return true;
    return false;
}

static const char *first_unknown_key(const weir__json_cursor *at, const char *const *keys) {
    WEIR__FOR_EACH_MEMBER(member, at) {
        if (!is_among(member.key, keys)) return member.key;
    }
    return NULL;
}

bool weir__cursor_check_object(const weir__json_cursor *at, const char *const *keys) {
    const char *unknown = first_unknown_key(at, keys);
    if (json_is_object(at->value) && !unknown) return true;
    weir__word_list known = {.ends_message = unknown != NULL};
    while (*keys) weir__word_list_add(&known, *keys++);
    if (!unknown) return weir__cursor_expected(at, "an object with keys among (%s)", known.text);
    weir__json_cursor member = weir__cursor_member(at, unknown);
    return weir__cursor_fail(&member, WEIR_ERR_INVALID, "unknown key; expected one of (%s)", known.text);
}

const char *weir__cursor_read_text(const weir__json_cursor *at, const char *what) {
    if (json_string_length(at->value)) return json_string_value(at->value);
    weir__cursor_expected(at, "%s", what);
    return NULL;
}
