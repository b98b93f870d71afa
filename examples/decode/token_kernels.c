/* The two ends of a step: from a token to the hidden state, and from logits to the next token. */
#include "shapes.h"

#include <weir/device.h>

/* clang-format off */

/* Also works out the position's rotation, and zeroes the counters of later kernels. */
WEIR_KERNEL void embed(uint32_t hidden, uint32_t heads, uint32_t pairs, const weir_bf16 *embeddings,
                       const float *frequencies WEIR_COUNT(pairs), const uint32_t *tokens,
                       const uint32_t *position WEIR_COUNT(1), float *state WEIR_COUNT(hidden) WEIR_OUT,
                       float *cos_sin WEIR_COUNT(2 * pairs) WEIR_OUT,
                       uint32_t *finished_splits WEIR_COUNT(heads) WEIR_OUT, uint64_t *best WEIR_COUNT(1) WEIR_OUT) {
    /* clang-format on */
    const weir_bf16 *row = embeddings + (size_t)tokens[*position] * hidden;
    WEIR_GRID_LOOP(i, hidden) state[i] = weir_bf16_to_float(row[i]);
    WEIR_GRID_LOOP(i, heads) finished_splits[i] = 0;
    WEIR_GRID_LOOP(i, pairs) {
        float angle = (float)*position * frequencies[i];
        cos_sin[i] = weir_cosf(angle);
        cos_sin[pairs + i] = weir_sinf(angle);
    }
    if (weir_index_1d() == 0) *best = 0;
}

/* A number that grows with the score and, among equal scores, falls with the token. */
static inline uint64_t sort_key(float score, uint32_t token) {
    union {
        float number;
        uint32_t bits;
    } as = {score};
    return (uint64_t)(as.bits >> 31 ? ~as.bits : as.bits | 0x80000000u) << 32 | ~token;
}

/* The highest logit after adding Gumbel noise is a draw from the softmax, so one pass samples. */
WEIR_KERNEL WEIR_BLOCK(SAMPLE_THREADS) void choose(uint32_t vocabulary, float temperature, uint64_t seed,
                                                   const float *logits WEIR_COUNT(vocabulary),
                                                   const uint32_t *position WEIR_COUNT(1),
                                                   uint64_t *best WEIR_COUNT(1)) {
    uint32_t token = (uint32_t)weir_index_1d();
    uint64_t key = 0;
    if (token < vocabulary) {
        float score = logits[token];
        if (temperature > 0) {
            float uniform = ((float)(weir_philox(seed, *position, token)[0] >> 9) + 0.5f) * 0x1p-23f;
            score -= temperature * weir_logf(-weir_logf(uniform));
        }
        key = sort_key(score, token);
    }
    key = weir_block_max(key);
    if (weir_thread_index().x == 0) weir_atomic_max(best, key, WEIR_RELAXED, WEIR_SCOPE_DEVICE);
}

WEIR_KERNEL WEIR_BLOCK(1) void advance(uint32_t prompt_length, const uint64_t *best WEIR_COUNT(1),
                                       uint32_t *tokens, uint32_t *position WEIR_COUNT(1),
                                       uint32_t *token WEIR_COUNT(1) WEIR_OUT) {
    uint32_t next = ++*position;
    if (next >= prompt_length) tokens[next] = ~(uint32_t)*best;
    *token = tokens[next];
}
