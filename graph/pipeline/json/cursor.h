/* A value in a pipeline file, with the JSON path that leads to it, so that a failure can say where it is. */
#pragma once

#include <weir/error.h>
#include <weir/types.h>

#include <jansson.h>

typedef struct weir__place {
    json_t *value;                    /* NULL if it is missing */
    const struct weir__place *parent; /* NULL for the whole file */
    const char *key;                  /* NULL in an array */
    size_t index;
    const char *file;
    size_t batch; /* the size that messages mention, or 0 */
    weir_error *error;
} weir__place;

/* The result points to `parent`, so it must not outlive it. */
weir__place weir__place_member(const weir__place *parent, const char *key);
weir__place weir__place_element(const weir__place *parent, size_t index);

#define WEIR__EACH_MEMBER(member, parent)                                   \
    for (weir__place member = weir__place_next(parent, NULL); (member).key; \
         (member) = weir__place_next(parent, &(member)))
weir__place weir__place_next(const weir__place *parent, const weir__place *member);

/* These four fail with "FILE: PATH: " and the rest, and return false. The second adds what was found. */
bool weir__place_fail(const weir__place *at, weir_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
bool weir__place_expected(const weir__place *at, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
bool weir__place_pass_on(const weir__place *at, const weir_error *cause);
bool weir__place_no_memory(const weir__place *at);

/* Words for a message, joined by commas. Those that do not fit become "...". */
typedef struct {
    char text[160];
} weir__words;

void weir__words_add(weir__words *words, const char *word);

/* The rest check a value, and fail at its place. */

/* An object whose keys are all among `keys`, which ends with NULL. */
bool weir__place_object(const weir__place *at, const char *const *keys);
#define WEIR__KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Text that is not empty, or NULL. */
const char *weir__place_text(const weir__place *at, const char *what);

/* A whole number, or an expression for one. With a `batch` of 0, that name is not defined. */
bool weir__place_integer(const weir__place *at, size_t batch, int64_t least, int64_t most, int64_t *value);

bool weir__place_scalar(const weir__place *at, size_t batch, weir_type type, weir_arg *value);
bool weir__place_type(const weir__place *at, weir_type *type);

/* Reads and parses `root->file`. Returns a new reference, or NULL. */
json_t *weir__document_read(const weir__place *root);
