/* The constants that one program has on the device, by their fingerprints. */
#pragma once

#include "graph/pipeline/model/program/program.h"

/* Starts as {0}, apart from its first three fields, which are needed only while buffers are added. */
typedef struct weir__constants {
    weir_context *context;
    const struct weir__constants *const *others; /* those of other programs, which it shares with */
    size_t other_count;

    weir__arena arena;
    weir__table buffers;
    size_t bytes;
} weir__constants;

/* A sealed buffer that `constants` owns. If no other program has the value, this folds and uploads it, and
 * what has been folded may then be forgotten. */
weir_buffer *weir__constant_buffer(weir__constants *constants, weir__program *program, weir__value *value);

void weir__constants_free(weir__constants *constants);
