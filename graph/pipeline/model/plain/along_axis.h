/* Work along the middle axis of a dense tensor, on the device and on the host. A line is the elements that
 * differ only along that axis. */
#pragma once

#include "graph/pipeline/model/plain/args.h"
#include "graph/pipeline/model/plain/operations.h"

static inline int64_t plain_line_start(plain_extent extent, uint32_t line) {
    return (int64_t)(line / extent.inner) * extent.length * extent.inner + line % extent.inner;
}

/* Part of a line, reduced. */
typedef struct {
    plain_number value;
    int32_t index; /* where the minimum or the maximum is; -1 if the part is empty */
} plain_partial;

/* Whether x comes before y in sorted order. A NaN counts as the most extreme number. */
static inline bool plain_precedes(plain_type type, bool is_largest, bool prefers_last, plain_partial x,
                                  plain_partial y) {
    bool is_less = plain_integer_is_less(type, x.value.integer, y.value.integer);
    bool is_equal = x.value.integer == y.value.integer;
    if (plain_is_real(type)) {
        bool x_is_nan = __builtin_isnan(x.value.real), y_is_nan = __builtin_isnan(y.value.real);
        if (x_is_nan != y_is_nan) return x_is_nan;
        is_less = x.value.real < y.value.real;
        is_equal = x.value.real == y.value.real || x_is_nan;
    }
    if (is_equal) return prefers_last ? x.index > y.index : x.index < y.index;
    return is_less != is_largest;
}

static inline plain_partial plain_merge(plain_reduction how, plain_type type, plain_partial x,
                                        plain_partial y) {
    if (x.index < 0) return y;
    if (y.index < 0) return x;
    if (how.gives_index)
        return plain_precedes(type, how.operation == PLAIN_MAX, how.prefers_last, x, y) ? x : y;
    return (plain_partial){plain_combine(how.operation, type, x.value, y.value), 0};
}

/* Takes every `step`th element from `first`. */
static inline plain_partial plain_reduce_part(const plain_reduce *r, uint32_t line, uint32_t first,
                                              uint32_t step) {
    int64_t start = plain_line_start(r->extent, line);
    plain_partial total = {.index = -1};
    for (uint32_t i = first; i < r->extent.length; i += step) {
        plain_partial next = {plain_load(r->from_type, r->x, start + (int64_t)i * r->extent.inner),
                              (int32_t)i};
        total = plain_merge(r->reduction, r->from_type, total, next);
    }
    return total;
}

static inline void plain_store_reduced(const plain_reduce *r, uint32_t line, plain_partial total) {
    plain_number result = r->reduction.gives_index ? plain_integer(total.index) : total.value;
    if (r->reduction.is_mean && plain_is_real(r->from_type))
        result.real /= r->extent.length;
    else if (r->reduction.is_mean)
        result.integer = plain_integer_quotient(r->from_type, result.integer, r->extent.length);
    plain_store(r->to_type, r->y, line, result);
}

static inline void plain_sum_line(const plain_running_sum *s, uint32_t line) {
    int64_t start = plain_line_start(s->extent, line);
    plain_number total = {0};
    for (uint32_t i = 0; i < s->extent.length; i++) {
        int64_t at = start + (int64_t)(s->is_reversed ? s->extent.length - 1 - i : i) * s->extent.inner;
        plain_number before = total;
        total = plain_combine(PLAIN_ADD, s->type, total, plain_load(s->type, s->x, at));
        plain_store(s->type, s->y, at, s->is_exclusive ? before : total);
    }
}

/* False if the update's index is out of range. */
static inline bool plain_scatter_one(const plain_scatter *s, uint32_t update, uint32_t column) {
    int64_t row = s->indices[update];
    if (row < 0) row += s->rows;
    if (row < 0 || row >= s->rows) return false;
    int64_t at = row * s->columns + column;
    plain_number x = plain_load(s->type, s->updates, (int64_t)update * s->columns + column);
    if (s->combines) x = plain_combine(s->operation, s->type, plain_load(s->type, s->y, at), x);
    plain_store(s->type, s->y, at, x);
    return true;
}
