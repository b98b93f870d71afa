/* A JSON cursor: a value in a pipeline file, with the path that leads to it, so that a failure can say where
 * it is. A cursor borrows its value and its parent. */
#pragma once

#include <weir/error.h>

#include <jansson.h>

typedef struct weir__json_cursor {
    json_t *value;                          /* NULL if it is missing */
    const struct weir__json_cursor *parent; /* NULL for the whole file */
    const char *key;                        /* NULL in an array */
    size_t index;                           /* in an array, or within WEIR__FOR_EACH_MEMBER */

    /* A child inherits these. */
    const char *file;
    size_t batch;      /* the size that messages mention, or 0 */
    weir_error *error; /* may be NULL */
} weir__json_cursor;

/* The value is NULL if the parent has no such child, or is of another kind. */
weir__json_cursor weir__cursor_member(const weir__json_cursor *parent, const char *key);
weir__json_cursor weir__cursor_element(const weir__json_cursor *parent, size_t index);

#define WEIR__FOR_EACH_MEMBER(member, parent)                                             \
    for (weir__json_cursor member = weir__cursor_next_member(parent, NULL); (member).key; \
         (member) = weir__cursor_next_member(parent, &(member)))
/* The member after `member`, or the first for NULL. Past the last, the key is NULL. */
weir__json_cursor weir__cursor_next_member(const weir__json_cursor *parent, const weir__json_cursor *member);

/* These four fail with "FILE: PATH: " and the rest, and return false. The second adds what was found. */
bool weir__cursor_fail(const weir__json_cursor *at, weir_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
bool weir__cursor_expected(const weir__json_cursor *at, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
bool weir__cursor_propagate(const weir__json_cursor *at, const weir_error *cause);
bool weir__cursor_no_memory(const weir__json_cursor *at);

/* Words for a message, joined by commas. Those that do not fit become "...". */
typedef struct {
    char text[160];
} weir__word_list;

void weir__word_list_add(weir__word_list *words, const char *word);

/* Fails unless the value is an object whose keys are all among `keys`, which ends with NULL. */
bool weir__cursor_check_object(const weir__json_cursor *at, const char *const *keys);
#define WEIR__KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Text that is not empty; or NULL, after failing with "expected `what`". */
const char *weir__cursor_read_text(const weir__json_cursor *at, const char *what);
