/* From a pipeline file's bytes to JSON. jansson reports a position, from which this works out the path. */
#include "graph/pipeline/json/document.h"

#include "core/base/heap.h"
#include "graph/pipeline/tensor/json_heap.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FILE_BYTES = 16 << 20, MAX_NESTING = 16, FIRST_READ_BYTES = 1 << 16, ONNX_FIRST_BYTE = 8 };

typedef struct {
    char *bytes;
    size_t length;
} file_contents;

/* An object or an array that has begun and not ended. */
typedef struct {
    bool is_object, expects_key;
    char key[64]; /* of an object's present member */
    size_t index; /* of an array's present element */
} container;

typedef struct {
    container containers[MAX_NESTING]; /* the outermost first */
    size_t depth;
} container_stack;

static bool cannot_read(const weir__json_cursor *root) {
    char text[128];
    return weir__cursor_fail(root, WEIR_ERR_INVALID, "cannot read it: %s",
                             strerror_r(errno, text, sizeof text));
}

static bool read_all(const weir__json_cursor *root, FILE *file, file_contents *text) {
    for (size_t capacity = FIRST_READ_BYTES;; capacity *= 2) {
        char *grown = weir__allocation_must_fail() ? NULL : realloc(text->bytes, capacity + 1);
        if (!grown) return weir__cursor_no_memory(root);
        text->bytes = grown;
        text->length += fread(grown + text->length, 1, capacity + 1 - text->length, file);
        if (ferror(file)) return cannot_read(root);
        if (text->length && text->bytes[0] == ONNX_FIRST_BYTE)
            return weir__cursor_fail(root, WEIR_ERR_INVALID,
                                     "expected JSON; an ONNX file's name must end in .onnx");
        if (feof(file)) return true;
        if (text->length > MAX_FILE_BYTES)
            return weir__cursor_fail(root, WEIR_ERR_LIMIT,
                                     "it is past the limit of 16 MiB for a pipeline file");
    }
}

/* Returns the position of the closing quote. If the string is a key, the container takes it. */
static size_t scan_string(container *innermost, const char *text, size_t start, size_t length) {
    size_t end = start;
    while (end < length && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
    if (innermost && innermost->expects_key && end < length) {
        innermost->expects_key = false;
        snprintf(innermost->key, sizeof innermost->key, "%.*s", (int)(end - start), text + start);
    }
    return end;
}

/* Finds the containers that are open after `length` bytes. False if it stopped where they nest too deep. */
static bool scan_containers(container_stack *stack, const char *text, size_t length) {
    stack->depth = 0;
    for (size_t i = 0; i < length; i++) {
        container *innermost = stack->depth ? &stack->containers[stack->depth - 1] : NULL;
        if (text[i] == '"') {
            i = scan_string(innermost, text, i + 1, length);
        } else if (text[i] == '{' || text[i] == '[') {
            if (stack->depth == MAX_NESTING) return false;
            bool is_object = text[i] == '{';
            stack->containers[stack->depth++] = (container){.is_object = is_object, .expects_key = is_object};
        } else if (innermost && (text[i] == '}' || text[i] == ']')) {
            stack->depth--;
        } else if (innermost && text[i] == ',') {
            innermost->index++;
            innermost->expects_key = innermost->is_object;
        }
    }
    return true;
}

/* A cursor with the path to where the scan stopped. It and its ancestors lie in `cursors`. */
static const weir__json_cursor *cursor_at_end(const container_stack *stack, const weir__json_cursor *root,
                                              weir__json_cursor cursors[MAX_NESTING]) {
    const weir__json_cursor *at = root;
    for (size_t i = 0; i < stack->depth && !stack->containers[i].expects_key; i++) {
        if (stack->containers[i].is_object)
            cursors[i] = weir__cursor_member(at, stack->containers[i].key);
        else
            cursors[i] = weir__cursor_element(at, stack->containers[i].index);
        at = &cursors[i];
    }
    return at;
}

static void report_syntax_error(const weir__json_cursor *at, const json_error_t *problem) {
    if (json_error_code(problem) == json_error_duplicate_key)
        weir__cursor_fail(at, WEIR_ERR_INVALID, "expected each key once, found this one again on line %d",
                          problem->line);
    else
        weir__cursor_fail(at, WEIR_ERR_INVALID, "expected JSON at line %d, column %d: %s", problem->line,
                          problem->column, problem->text);
}

static json_t *parse(const weir__json_cursor *root, const char *text, size_t length) {
    if (length >= 2 && (memcmp(text, "\xFF\xFE", 2) == 0 || memcmp(text, "\xFE\xFF", 2) == 0)) {
        weir__cursor_fail(root, WEIR_ERR_INVALID, "expected UTF-8, found UTF-16");
        return NULL;
    }
    if (length >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0) { /* a byte order mark */
        text += 3;
        length -= 3;
    }
    container_stack stack;
    weir__json_cursor cursors[MAX_NESTING];
    if (!scan_containers(&stack, text, length)) {
        weir__cursor_fail(cursor_at_end(&stack, root, cursors), WEIR_ERR_LIMIT, "nested past the limit of %d",
                          MAX_NESTING);
        return NULL;
    }
    json_error_t problem;
    json_t *document;
    weir_status status =
        weir__json_parse(text, length, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &document, &problem);
    if (status == WEIR_ERR_NO_MEMORY) weir__cursor_no_memory(root);
    if (status != WEIR_ERR_INVALID) return document;
    bool has_position = problem.position > 0 && (size_t)problem.position <= length;
    scan_containers(&stack, text, has_position ? (size_t)problem.position : 0);
    report_syntax_error(cursor_at_end(&stack, root, cursors), &problem);
    return NULL;
}

json_t *weir__document_read(const weir__json_cursor *root) {
    FILE *file = fopen(root->reporter->file, "rbe");
    if (!file) {
        cannot_read(root);
        return NULL;
    }
    file_contents text = {0};
    json_t *document = read_all(root, file, &text) ? parse(root, text.bytes, text.length) : NULL;
    fclose(file);
    free(text.bytes);
    return document;
}
