/* One head of one sequence: its vectors, and which keys its queries see. */
#pragma once

#include "graph/pipeline/nn/kernels/elements.h"
#include "graph/pipeline/nn/kernels/tile_order.h"
#include "graph/pipeline/nn/kernels/visible_keys.h"

typedef struct {
    nn_type type;
    const nn_attention *args;
    uint32_t sequence, head, key_head;
    uint32_t length; /* the keys after this many are hidden */
} attention_head;

/* It reads the lengths, so it comes after the wait for the kernels before. */
WEIR_INLINE attention_head head_at(nn_type type, const nn_tiled_attention *plan, uint32_t index) {
    const nn_attention *args = &plan->attention;
    attention_head head = {.type = type, .args = args, .sequence = divide_off(&index, plan->heads)};
    head.head = index;
    head.key_head = divide_off(&index, plan->heads_per_key_head);
    head.length = length_of(args, head.sequence);
    return head;
}

/* A query sees none of the keys after this many. */
WEIR_INLINE uint32_t keys_of_query(const attention_head *head, uint32_t query) {
    uint32_t end = causal_end(head->args, head->length, query);
    return end < head->length ? end : head->length;
}

WEIR_INLINE uint8_t mask_of_key(const attention_head *head, uint32_t key) {
    const uint8_t *mask = head->args->key_mask;
    return mask ? mask[(size_t)head->sequence * head->args->keys + key] : 1;
}

/* The head's rows of q, k, v, y or the bias. `which` is its `head` or its `key_head`. */
WEIR_INLINE weir_matrix rows_of(const attention_head *head, const void *data, nn_strides strides,
                                uint32_t which, uint32_t rows, uint32_t columns) {
    return (weir_matrix){address_of(head->type, data, head->sequence * strides.batch + which * strides.head),
                         rows, columns, strides.token};
}

#define HEAD_ROWS(of, name, which, rows) \
    rows_of(of, (of)->args->name, (of)->args->name##_strides, (of)->which, rows, (of)->args->head_size)

WEIR_INLINE weir_matrix bias_rows(const attention_head *head) {
    const nn_attention *args = head->args;
    return rows_of(head, args->bias, args->bias_strides, head->head, args->queries, args->keys);
}

/* Masks often have their type's least finite number. It must absorb a score as f32's does, and stay finite in
 * units of log 2. */
WEIR_INLINE float load_bias(nn_type type, const void *data, size_t index) {
    const float least = -2e38f;
    float term = load_one(type, data, index);
    return term <= (type == NN_F16 ? -65504 : least) && term != -__builtin_inff() ? least : term;
}

/* A warp computes one query's result from just the keys that it sees, with no tensor cores. */
WEIR_INLINE void attend_plainly(const attention_head *head, uint32_t query) {
    enum { PARTS = 128 / WEIR_WARP_SIZE };
    const nn_attention *args = head->args;
    weir_matrix q = HEAD_ROWS(head, q, head, args->queries), y = HEAD_ROWS(head, y, head, args->queries);
    weir_matrix k = HEAD_ROWS(head, k, key_head, args->keys), v = HEAD_ROWS(head, v, key_head, args->keys);
    float largest = -__builtin_inff(), total = 0, results[PARTS] = {0};
    WEIR_NO_UNROLL for (uint32_t key = 0; key < keys_of_query(head, query); key++) {
        float bias = args->bias
                         ? load_bias(head->type, bias_rows(head).data, query * args->bias_strides.token + key)
                         : 0;
        if (!mask_of_key(head, key) || bias == -__builtin_inff()) continue;
        float product = 0;
        WEIR_NO_UNROLL for (uint32_t i = weir_lane(); i < args->head_size; i += WEIR_WARP_SIZE) {
            product += load_one(head->type, q.data, query * q.stride + i) *
                       load_one(head->type, k.data, key * k.stride + i);
        }
        float score = weir_warp_sum(product) * args->scale + bias;
        if (score == -__builtin_inff()) continue;
        float new_largest = weir_fmaxf(largest, score);
        float decay = weir_expf(largest - new_largest), weight = weir_expf(score - new_largest);
        largest = new_largest;
        total = total * decay + weight;
        WEIR_UNROLL for (uint32_t part = 0; part < PARTS; part++) {
            uint32_t i = part * WEIR_WARP_SIZE + weir_lane();
            if (i < args->head_size)
                results[part] =
                    results[part] * decay + weight * load_one(head->type, v.data, key * v.stride + i);
        }
    }
    WEIR_UNROLL for (uint32_t part = 0; part < PARTS; part++) {
        uint32_t i = part * WEIR_WARP_SIZE + weir_lane();
        if (i < args->head_size)
            store_one(head->type, (void *)y.data, query * y.stride + i,
                      total == 0 ? 0 : results[part] / total);
    }
}
