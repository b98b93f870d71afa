#include "summary.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

static void add_gap(summary *self, uint64_t gap, weir_error *error) {
    if (self->gap_count == self->gap_capacity) {
        size_t capacity = 2 * self->gap_capacity + 1024;
        uint64_t *grown = realloc(self->gaps, capacity * sizeof *grown);
        if (!grown) {
            weir_fail(error, WEIR_ERR_NO_MEMORY, "out of memory");
            return;
        }
        self->gaps = grown;
        self->gap_capacity = capacity;
    }
    self->gaps[self->gap_count++] = gap;
}

void summary_count(summary *self, uint64_t *previous, weir_error *error) {
    self->last = uv_hrtime();
    if (self->tokens == 0) self->first = self->last;
    self->tokens++;
    if (*previous) add_gap(self, self->last - *previous, error);
    *previous = self->last;
}

static int compare_gaps(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

void summary_print(summary *self, const char *device, bool json) {
    double rate = 0, median_us = 0;
    size_t count = self->gap_count;
    if (count) {
        qsort(self->gaps, count, sizeof *self->gaps, compare_gaps);
        uint64_t middle_two = self->gaps[(count - 1) / 2] + self->gaps[count / 2];
        median_us = (double)middle_two / 2e3;
        rate = (double)(self->tokens - 1) * 1e9 / (double)(self->last - self->first);
    }
    if (json) {
        json_t *line = json_pack("{ss sI sf sf}", "device", device, "tokens", (json_int_t)self->tokens,
                                 "tokens_per_second", rate, "us_per_token_p50", median_us);
        json_dumpf(line, stderr, JSON_REAL_PRECISION(7));
        json_decref(line);
    } else {
        fprintf(stderr, "%zu token%s on %s", self->tokens, self->tokens == 1 ? "" : "s", device);
        if (count) fprintf(stderr, ": %.1f a second, a median of %.0f us apart", rate, median_us);
    }
    fputc('\n', stderr);
}

void summary_free(summary *self) {
    free(self->gaps);
}
