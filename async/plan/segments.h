/* The tracker's disjoint ranges, in a splay tree and a list. Programs touch the same buffers again and again,
 * or one view after the next, and a splay tree does both in constant time. */
#pragma once

#include "async/plan/tracker.h"

/* A step that may be gone. */
typedef struct {
    weir__step *step;
    const uint64_t *plan_serial;
    uint64_t serial;
} weir__step_ref;

typedef struct weir__segment {
    weir__range range;
    struct weir__segment *left, *right, *previous, *next;
    weir__step_ref writer;
    weir__step_ref *readers; /* `first_reader`, until there are more */
    size_t reader_count, reader_capacity;
    weir__step_ref first_reader;
} weir__segment;

/* The first segment that ends after `at`, or NULL. */
weir__segment *weir__segment_from(weir__tracker *tracker, uint64_t at);

/* A segment that is in no tracker yet, or NULL. */
weir__segment *weir__segment_new(weir__tracker *tracker, weir__range range);
void weir__segment_free(weir__tracker *tracker, weir__segment *segment);

void weir__segment_insert(weir__tracker *tracker, weir__segment *segment);

/* Takes it out and frees it. Returns the one after it. */
weir__segment *weir__segment_delete(weir__tracker *tracker, weir__segment *segment);
