/* A growing run of bytes that keeps its memory from one request to the next. Start it as {0}. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    char *data;
    size_t length, capacity;
    size_t guaranteed; /* a capacity that it may have even when the budget is spent */
    size_t expected;   /* a capacity that is known to be enough, or 0 */
    bool failed;       /* something did not fit since the last clear, so many appends can share one check */
} bytes;

/* The maximum for the capacities of all buffers together. Small buffers may pass it, so that small requests
 * are answered whatever large ones hold. Set it before any thread starts. */
void bytes_set_budget(size_t budget);

/* What they hold now, and whether that is over half of the budget. Any thread. */
size_t bytes_total(void);
bool bytes_are_scarce(void);

/* Makes room for `more` bytes past the length. The data may move. */
bool bytes_reserve(bytes *self, size_t more);

void bytes_append(bytes *self, const void *data, size_t length);
void bytes_text(bytes *self, const char *text);
void bytes_printf(bytes *self, const char *format, ...) __attribute__((format(printf, 2, 3)));

void bytes_clear(bytes *self);

/* Drops the first `count` bytes. Then, if it has more than `keep` bytes of memory and uses little of that, it
 * frees the rest. The data may move. */
void bytes_consume(bytes *self, size_t count, size_t keep);

/* Empties it, and frees its memory if that is more than `keep`. */
void bytes_trim(bytes *self, size_t keep);
