/* Vector clocks over owners: explicit streams, runtimes and blocking calls. A stream's clock says which work
 * of other streams its own later work is ordered after. */
#pragma once

#include <weir/base.h>

enum { WEIR__CLOCK_ENTRIES = 32 };

/* A position in one owner's work. */
typedef struct {
    uint64_t owner, sequence;
} weir__timestamp;

/* Starts as {0}. */
typedef struct {
    size_t count;
    weir__timestamp entries[WEIR__CLOCK_ENTRIES]; /* the least recently advanced first */
} weir__vector_clock;

/* A full clock forgets its first entry, which can only turn a legal use into WEIR_ERR_BUSY. */
void weir__clock_advance(weir__vector_clock *clock, weir__timestamp time);

/* Whether the clock has reached that time. A NULL clock has reached none. */
bool weir__clock_covers(const weir__vector_clock *clock, weir__timestamp time);
