/* The softmax of a warpgroup's 64 queries, one tile of keys after another. It keeps the largest score so far
 * and the total of the weights, and scales down what has been summed when the largest rises. Scores are in
 * units of log 2. A thread has parts of two rows. */
#pragma once

#include "graph/pipeline/nn/kernels/attention_head.h"
#include "graph/pipeline/nn/kernels/fast_activation.h"

enum { OWN_ROWS = 2, TILE = NN_ATTENTION_TILE, MASK_WORDS = TILE / 32 };

typedef struct {
    float largest[OWN_ROWS];
    float total[OWN_ROWS]; /* of this thread's columns alone */
} running_softmax;

/* A tile holds the keys from `start`. The last is moved back to end with the last key, so that nothing after
 * that is ever loaded. It may then start below 0, and only the keys from `first_new` count. */
typedef struct {
    int32_t start;
    uint32_t first_new;
} key_tile;

WEIR_INLINE key_tile key_tile_at(uint32_t first_new, uint32_t keys) {
    return (key_tile){(int32_t)(first_new + TILE < keys ? first_new : keys - TILE), first_new};
}

/* Starts to load whether this lane's two keys count for any query. Its result is needed only for the scores.
 */
WEIR_INLINE void fetch_mask(const attention_head *head, key_tile keys, uint8_t mask[MASK_WORDS]) {
    WEIR_UNROLL for (uint32_t word = 0; word < MASK_WORDS; word++) {
        int32_t key = keys.start + (int32_t)(32 * word + weir_lane());
        mask[word] = key >= (int32_t)keys.first_new ? mask_of_key(head, (uint32_t)key) : 0;
    }
}

WEIR_INLINE uint32_t lowest_bits(int32_t count) {
    return count >= 32 ? UINT32_MAX : (1u << (count > 0 ? count : 0)) - 1;
}

/* Sets the score of each key that its query does not see to minus infinity. */
WEIR_INLINE void hide_keys(const attention_head *head, weir_sums scores, uint32_t top, key_tile keys,
                           const uint8_t mask[MASK_WORDS]) {
    if (keys.first_new + TILE <= keys_of_query(head, top) &&
        weir_vote_all(WEIR_ALL_LANES, mask[0] && mask[1]))
        return;
    uint32_t seen[OWN_ROWS][MASK_WORDS];
    WEIR_UNROLL for (uint32_t word = 0; word < MASK_WORDS; word++) {
        uint32_t unmasked = weir_ballot(WEIR_ALL_LANES, mask[word]);
        WEIR_UNROLL for (uint32_t row = 0; row < OWN_ROWS; row++) {
            int32_t limit = (int32_t)keys_of_query(head, top + weir_sums_row(row));
            uint32_t bits = unmasked & lowest_bits(limit - keys.start - 32 * (int32_t)word);
            seen[row][word] = bits >> weir_sum_column(scores, 0);
        }
    }
    WEIR_EACH_SUM(i, scores) {
        uint32_t column = i / 4 * 8 + i % 2; /* from this thread's first */
        bool is_seen = seen[weir_sum_own_row(scores, i)][column / 32] >> column % 32 & 1;
        if (!is_seen) scores.values[i] = -__builtin_inff();
    }
}

WEIR_INLINE void add_bias(const attention_head *head, weir_sums scores, uint32_t top, key_tile keys) {
    weir_matrix bias = bias_rows(head);
    WEIR_EACH_SUM(i, scores) {
        uint32_t query = top + weir_sum_row(scores, i);
        int32_t key = keys.start + (int32_t)weir_sum_column(scores, i);
        const void *row = address_of(head->type, bias.data, (query < bias.rows ? query : 0) * bias.stride);
        scores.values[i] += load_bias(head->type, row, key < 0 ? 0 : (uint32_t)key) * LOG2_E;
    }
}

/* Turns the products of queries and keys into weights, and makes `results` ready for their sum. */
WEIR_INLINE void weigh_scores(const attention_head *head, running_softmax *softmax, weir_sums scores,
                              weir_sums results, uint32_t top, key_tile keys,
                              const uint8_t mask[MASK_WORDS]) {
    float scale = head->args->scale * LOG2_E;
    if (head->args->bias || !(scale > 0)) { /* otherwise the scale can wait for the exponent */
        WEIR_EACH_SUM(i, scores) scores.values[i] *= scale;
        scale = 1;
        if (head->args->bias) add_bias(head, scores, top, keys);
    }
    hide_keys(head, scores, top, keys, mask);

    float offsets[OWN_ROWS], decays[OWN_ROWS];
    weir_sums_row_max(scores, offsets);
    WEIR_UNROLL for (uint32_t row = 0; row < OWN_ROWS; row++) {
        float largest = weir_fmaxf(softmax->largest[row], offsets[row] * scale);
        offsets[row] = largest == -__builtin_inff() ? 0 : largest; /* no key has been seen yet */
        decays[row] = weir_fast_exp2f(softmax->largest[row] - offsets[row]);
        softmax->largest[row] = largest;
        softmax->total[row] *= decays[row];
    }
    WEIR_EACH_SUM(i, scores) {
        uint32_t row = weir_sum_own_row(scores, i);
        scores.values[i] = weir_fast_exp2f(scores.values[i] * scale - offsets[row]);
        softmax->total[row] += scores.values[i];
    }
    WEIR_EACH_SUM(i, results) results.values[i] *= decays[weir_sum_own_row(results, i)];
}

/* Divides by the totals, and says which of this thread's rows cannot be trusted. A hidden key has a weight of
 * 0, but 0 times its NaN is NaN. And the largest weight should be about 1, which with huge scores it need not
 * be, since their offset is rounded. */
WEIR_INLINE void normalise(running_softmax softmax, weir_sums results, bool has_failed[OWN_ROWS]) {
    float factors[OWN_ROWS], zero_if_finite[OWN_ROWS] = {0};
    WEIR_UNROLL for (uint32_t row = 0; row < OWN_ROWS; row++) {
        float total = softmax.total[row];
        total += weir_shuffle_xor(WEIR_ALL_LANES, total, 1);
        total += weir_shuffle_xor(WEIR_ALL_LANES, total, 2);
        factors[row] = total == 0 ? 0 : weir_fast_reciprocalf(total);
        has_failed[row] = total < 0.5f && softmax.largest[row] != -__builtin_inff();
    }
    WEIR_EACH_SUM(i, results) {
        results.values[i] *= factors[weir_sum_own_row(results, i)];
        zero_if_finite[weir_sum_own_row(results, i)] += results.values[i] * 0;
    }
    WEIR_UNROLL for (uint32_t row = 0; row < OWN_ROWS; row++) has_failed[row] |= zero_if_finite[row] != 0;
}

/* A row that has failed is done again by itself. */
WEIR_INLINE void store_results(const attention_head *head, running_softmax softmax, weir_sums results,
                               uint32_t top) {
    bool has_failed[OWN_ROWS];
    normalise(softmax, results, has_failed);
    uint32_t queries = head->args->queries;
    weir_sums_store(results, mma_type_of(head->type), HEAD_ROWS(head, y, head, queries), top, 0);

    /* Four lanes share a row, so each of the warp's rows has four bits. */
    uint64_t failures = weir_ballot(WEIR_ALL_LANES, has_failed[0]) |
                        (uint64_t)weir_ballot(WEIR_ALL_LANES, has_failed[1]) << 32;
    if (!failures) return;
    weir_warp_barrier(WEIR_ALL_LANES);
    WEIR_NO_UNROLL for (uint32_t row = 0; row < NN_WARP_ROWS; row++) {
        uint32_t query = top + weir_warp_index() * NN_WARP_ROWS + row;
        if ((failures >> 4 * row & 0xf) != 0 && query < queries) attend_plainly(head, query);
    }
}
