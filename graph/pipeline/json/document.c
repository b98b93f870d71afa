/* From a pipeline file's bytes to JSON. jansson reports a position, from which this works out the path. */
#include "graph/pipeline/json/cursor.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FILE = 16 << 20, MAX_NESTING = 16, FIRST_READ = 1 << 16 };

typedef struct {
    char *bytes;
    size_t length;
} contents;

/* The objects and arrays that are open at some point of the text. */
typedef struct {
    struct {
        bool is_object, wants_key;
        char key[64];
        size_t index;
    } open[MAX_NESTING];
    size_t depth;
} trail;

static bool cannot_read(const weir__place *root) {
    char text[128];
    return weir__place_fail(root, WEIR_ERR_INVALID, "cannot read it: %s",
                            strerror_r(errno, text, sizeof text));
}

static bool read_all(const weir__place *root, FILE *file, contents *text) {
    for (size_t capacity = FIRST_READ;; capacity *= 2) {
        char *grown = realloc(text->bytes, capacity + 1);
        if (!grown) return weir__place_no_memory(root);
        text->bytes = grown;
        text->length += fread(grown + text->length, 1, capacity + 1 - text->length, file);
        if (ferror(file)) return cannot_read(root);
        if (feof(file)) return true;
        if (text->length > MAX_FILE)
            return weir__place_fail(root, WEIR_ERR_LIMIT,
                                    "it is past the limit of 16 MiB for a pipeline file");
    }
}

/* Returns the position of the closing quote. */
static size_t pass_string(trail *so_far, const char *text, size_t start, size_t length) {
    size_t end = start;
    while (end < length && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
    if (so_far->depth && so_far->open[so_far->depth - 1].wants_key && end < length) {
        so_far->open[so_far->depth - 1].wants_key = false;
        snprintf(so_far->open[so_far->depth - 1].key, sizeof so_far->open->key, "%.*s", (int)(end - start),
                 text + start);
    }
    return end;
}

/* False if it stopped where the text nests too deep. */
static bool follow(trail *so_far, const char *text, size_t length) {
    so_far->depth = 0;
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '"') {
            i = pass_string(so_far, text, i + 1, length);
        } else if (text[i] == '{' || text[i] == '[') {
            if (so_far->depth == MAX_NESTING) return false;
            size_t top = so_far->depth++;
            so_far->open[top].is_object = so_far->open[top].wants_key = text[i] == '{';
            so_far->open[top].index = 0;
        } else if (so_far->depth && (text[i] == '}' || text[i] == ']')) {
            so_far->depth--;
        } else if (so_far->depth && text[i] == ',') {
            size_t top = so_far->depth - 1;
            so_far->open[top].index++;
            so_far->open[top].wants_key = so_far->open[top].is_object;
        }
    }
    return true;
}

static const weir__place *end_of(const trail *so_far, const weir__place *at, weir__place *places) {
    for (size_t i = 0; i < so_far->depth && !so_far->open[i].wants_key; i++) {
        places[i] = so_far->open[i].is_object ? weir__place_member(at, so_far->open[i].key)
                                              : weir__place_element(at, so_far->open[i].index);
        at = &places[i];
    }
    return at;
}

static json_t *parse(const weir__place *root, const char *text, size_t length) {
    if (length >= 2 && (memcmp(text, "\xFF\xFE", 2) == 0 || memcmp(text, "\xFE\xFF", 2) == 0)) {
        weir__place_fail(root, WEIR_ERR_INVALID, "expected UTF-8, found UTF-16");
        return NULL;
    }
    if (length >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0) {
        text += 3;
        length -= 3;
    }
    json_error_t fault;
    trail so_far;
    weir__place places[MAX_NESTING];
    if (!follow(&so_far, text, length)) {
        weir__place_fail(end_of(&so_far, root, places), WEIR_ERR_LIMIT, "nested past the limit of %d",
                         MAX_NESTING);
        return NULL;
    }
    json_t *document = json_loadb(text, length, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &fault);
    if (document) return document;
    follow(&so_far, text,
           fault.position > 0 && (size_t)fault.position <= length ? (size_t)fault.position : 0);
    const weir__place *at = end_of(&so_far, root, places);
    if (json_error_code(&fault) == json_error_out_of_memory)
        weir__place_no_memory(at);
    else if (json_error_code(&fault) == json_error_duplicate_key)
        weir__place_fail(at, WEIR_ERR_INVALID, "expected each key once, found this one again on line %d",
                         fault.line);
    else
        weir__place_fail(at, WEIR_ERR_INVALID, "expected JSON at line %d, column %d: %s", fault.line,
                         fault.column, fault.text);
    return NULL;
}

json_t *weir__document_read(const weir__place *root) {
    FILE *file = fopen(root->file, "rbe");
    if (!file) {
        cannot_read(root);
        return NULL;
    }
    contents text = {0};
    json_t *document = read_all(root, file, &text) ? parse(root, text.bytes, text.length) : NULL;
    fclose(file);
    free(text.bytes);
    return document;
}
