/* Reductions, running sums, selection and scattering. */
#include "graph/pipeline/model/plain/along_axis.h"
#include "graph/pipeline/model/plain/lanes.h"

/* Merges the partials of `members` threads that lie `apart` in the block. The first gets the result. */
static inline plain_partial merge_team(plain_reduction how, plain_type type, plain_partial own,
                                       uint32_t member, uint32_t members, uint32_t apart) {
    WEIR_SHARED(plain_partial, partials, PLAIN_THREADS);
    uint32_t rank = weir_thread_rank();
    for (uint32_t half = members / 2; half; half /= 2) {
        if (member >= half && member < 2 * half) partials[rank] = own;
        weir_barrier();
        if (member < half) own = plain_merge(how, type, own, partials[rank + half * apart]);
    }
    return own;
}

/* As plain_reduce_part(), for the commonest reduction. It has several loads in flight. */
WEIR_INLINE plain_partial sum_floats(plain_type type, const plain_reduce *r, uint32_t line, uint32_t first,
                                     uint32_t step) {
    enum { AT_ONCE = 8 };
    int64_t start = plain_line_start(r->extent, line);
    double total = 0;
    WEIR_NO_UNROLL for (uint32_t i = first; i < r->extent.length; i += AT_ONCE * step) {
        float terms[AT_ONCE];
        WEIR_UNROLL for (uint32_t j = 0; j < AT_ONCE; j++) {
            uint32_t place = i + j * step < r->extent.length ? i + j * step : i;
            terms[j] = load_float(type, r->x, start + (int64_t)place * r->extent.inner);
        }
        WEIR_UNROLL for (uint32_t j = 0; j < AT_ONCE; j++) total +=
            i + j * step < r->extent.length ? terms[j] : 0;
    }
    return (plain_partial){plain_real(total), 0};
}

WEIR_INLINE plain_partial reduce_part(const plain_reduce *r, uint32_t line, uint32_t first, uint32_t step) {
    bool is_sum = r->reduction.operation == PLAIN_ADD;
    if (is_sum && r->from_type == PLAIN_F32) return sum_floats(PLAIN_F32, r, line, first, step);
    if (is_sum && r->from_type == PLAIN_F16) return sum_floats(PLAIN_F16, r, line, first, step);
    if (is_sum && r->from_type == PLAIN_BF16) return sum_floats(PLAIN_BF16, r, line, first, step);
    return plain_reduce_part(r, line, first, step);
}

WEIR_KERNEL void reduce(plain_reduce r) {
    uint32_t line = (uint32_t)weir_index_1d(), member = weir_thread_index().y, members = weir_block_size().y;
    bool has_line = line < r.extent.outer * r.extent.inner;
    plain_partial own = {.index = -1};
    if (has_line) own = reduce_part(&r, line, member, members);
    own = merge_team(r.reduction, r.from_type, own, member, members, weir_block_size().x);
    if (has_line && member == 0) plain_store_reduced(&r, line, own);
}

WEIR_KERNEL void running_sum(plain_running_sum s) {
    if (weir_index_1d() < (size_t)s.extent.outer * s.extent.inner)
        plain_sum_line(&s, (uint32_t)weir_index_1d());
}

/* The first of this thread's elements, in sorted order, that comes after `last`. */
static inline plain_partial next_candidate(const plain_top_k *t, plain_reduction how, plain_partial last) {
    plain_partial best = {.index = -1};
    for (uint32_t i = weir_thread_rank(); i < t->length; i += weir_block_threads()) {
        plain_partial each = {plain_load(t->type, t->x, (int64_t)weir_block_index().x * t->length + i),
                              (int32_t)i};
        if (last.index < 0 || plain_precedes(t->type, t->is_largest, false, last, each))
            best = plain_merge(how, t->type, best, each);
    }
    return best;
}

/* Each round takes the best of the threads' candidates, and only that thread looks for another. */
WEIR_KERNEL void top_k(plain_top_k t) {
    WEIR_SHARED(int32_t, winner, 1);
    plain_reduction how = {.operation = t.is_largest ? PLAIN_MAX : PLAIN_MIN, .gives_index = true};
    plain_partial own = next_candidate(&t, how, (plain_partial){.index = -1});
    for (uint32_t round = 0; round < t.k; round++) {
        plain_partial best = merge_team(how, t.type, own, weir_thread_rank(), weir_block_threads(), 1);
        if (weir_thread_rank() == 0) {
            *winner = best.index;
            t.indices[(size_t)weir_block_index().x * t.k + round] = best.index;
        }
        weir_barrier();
        if (own.index == *winner) own = next_candidate(&t, how, own);
    }
}

/* Updates that combine may share a row, so a thread then takes a whole column of them, in order. */
WEIR_KERNEL void scatter(plain_scatter s) {
    size_t thread = weir_index_1d(), first = thread / s.columns;
    if (first >= (s.combines ? 1 : s.count)) return;
    for (size_t update = first; update < (s.combines ? s.count : first + 1); update++)
        if (!plain_scatter_one(&s, (uint32_t)update, (uint32_t)(thread % s.columns)))
            weir_atomic_max(s.fault, s.fault_code, WEIR_RELAXED, WEIR_SCOPE_DEVICE);
}
