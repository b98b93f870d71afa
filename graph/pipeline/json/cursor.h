/* A JSON cursor: a value in a pipeline file, with the path that leads to it, so that a failure can say where
 * it is. A cursor borrows its value and its parent. */
#pragma once

#include "graph/pipeline/model/report.h"

#include <jansson.h>

typedef struct weir__json_cursor {
    json_t *value;                          /* NULL if it is missing */
    const struct weir__json_cursor *parent; /* NULL for the whole file */
    const char *key;                        /* NULL in an array */
    size_t index;                           /* in an array, or within WEIR__FOR_EACH_MEMBER */
    const weir__reporter *reporter;         /* a child inherits it */
} weir__json_cursor;

/* The value is NULL if the parent has no such child, or is of another kind. */
weir__json_cursor weir__cursor_member(const weir__json_cursor *parent, const char *key);
weir__json_cursor weir__cursor_element(const weir__json_cursor *parent, size_t index);

#define WEIR__FOR_EACH_MEMBER(member, parent)                                             \
    for (weir__json_cursor member = weir__cursor_next_member(parent, NULL); (member).key; \
         (member) = weir__cursor_next_member(parent, &(member)))
/* The member after `member`, or the first for NULL. Past the last, the key is NULL. */
weir__json_cursor weir__cursor_next_member(const weir__json_cursor *parent, const weir__json_cursor *member);

/* Such as "steps[2].args.x". */
typedef struct {
    char text[120];
} weir__json_path;

weir__json_path weir__cursor_path(const weir__json_cursor *at);

/* These four fail with "FILE: PATH: " and the rest, and return false. The second adds what was found. */
bool weir__cursor_fail(const weir__json_cursor *at, weir_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
bool weir__cursor_expected(const weir__json_cursor *at, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
bool weir__cursor_propagate(const weir__json_cursor *at, const weir_error *cause);
bool weir__cursor_no_memory(const weir__json_cursor *at);

/* Fails unless the value is an object whose keys are all among `keys`, which ends with NULL. */
bool weir__cursor_check_object(const weir__json_cursor *at, const char *const *keys);
#define WEIR__KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Text that is not empty; or NULL, after failing with "expected `what`". */
const char *weir__cursor_read_text(const weir__json_cursor *at, const char *what);
