/* Messages about a model. Each names the file, the location in it, and the sizes at which it went wrong. */
#pragma once

#include <weir/pipeline.h>

enum { WEIR__MAX_QUOTED_BYTES = 48 }; /* of a name in a message */

typedef struct {
    const char *file;
    const weir_dimension *dimensions;
    const size_t *sizes; /* one for each dimension */
    size_t size_count;   /* 0 leaves them out */
    weir_error *error;   /* may be NULL */
} weir__reporter;

/* These fail with "FILE: LOCATION: at batch 8, " and the rest, and return false. A location is the reader's
 * text, such as "steps[2].args.x", or "" for the whole file. */
bool weir__model_fail(const weir__reporter *reporter, const char *location, weir_status status,
                      const char *format, ...) __attribute__((format(printf, 4, 5)));
bool weir__model_propagate(const weir__reporter *reporter, const char *location, const weir_error *cause);
bool weir__model_no_memory(const weir__reporter *reporter, const char *location);

/* How many bytes of a name to show, for "%.*s". */
int weir__quoted_length(const char *name);

/* Words for a message, joined by commas. Those that do not fit become "...". */
typedef struct {
    char text[360];
    bool ends_message; /* so it need not leave room for what was found */
} weir__word_list;

void weir__word_list_add(weir__word_list *words, const char *word);
