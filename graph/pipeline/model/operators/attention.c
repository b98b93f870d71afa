/* Attention and rotary positions. The first is spelled as exporters spell it, and a pass makes one kernel of
 * that where it can. */
#include "graph/pipeline/model/operators/families.h"
#include "graph/pipeline/model/program/layers.h"
#include "graph/pipeline/model/program/maps.h"
#include "graph/pipeline/model/program/movement.h"
#include "graph/pipeline/model/program/views.h"

#include <inttypes.h>
#include <math.h>

enum { Q, K, V, MASK, PAST_KEYS, PAST_VALUES, LENGTHS };
enum { PRESENT_KEYS = 1, PRESENT_VALUES, SCORES };

/* As [batch, heads, tokens, head size]. */
static weir__value *with_heads(const weir__call *call, size_t index, const char *count_name) {
    weir__value *x = call->inputs[index];
    weir__require_rank(call, x, 3, 4);
    if (x->shape.rank == 4) return x;
    int64_t heads = weir__required_integer(call, count_name);
    const int64_t *sizes = x->shape.sizes;
    if (heads < 1) weir__refuse(call->program, "expected %s to be 1 or more", count_name);
    x = weir__reshape(call->program, x, WEIR__SHAPE(sizes[0], sizes[1], heads, sizes[2] / heads));
    return WEIR__PERMUTE(call->program, x, 0, 2, 1, 3);
}

/* The keys or the values after the past ones, with a head for each of the queries'. */
static weir__value *keys_or_values(const weir__call *call, size_t index, int64_t heads) {
    weir__program *program = call->program;
    weir__value *x = with_heads(call, index, "kv_num_heads"),
                *past = weir__optional_input(call, index - K + PAST_KEYS);
    if (past) {
        weir__require_rank(call, past, 4, 4);
        x = weir__concat(program, (weir__value *[]){past, x}, 2, 2);
    }
    weir__set_output(call, index - K + PRESENT_KEYS, x);
    const int64_t *sizes = x->shape.sizes;
    if (!sizes[1] || heads % sizes[1])
        weir__refuse(program, "%" PRId64 " heads of keys do not divide %" PRId64 " of queries", sizes[1],
                     heads);
    weir__value *shared =
        weir__broadcast(program, weir__insert_axis(program, x, 2),
                        WEIR__SHAPE(sizes[0], sizes[1], heads / sizes[1], sizes[2], sizes[3]));
    return weir__reshape(program, shared, WEIR__SHAPE(sizes[0], heads, sizes[2], sizes[3]));
}

static weir__value *and_not_after(weir__program *program, weir__value *is_seen, weir__value *x,
                                  weir__value *limit) {
    return weir__binary(program, PLAIN_AND, is_seen, weir__binary(program, PLAIN_LESS_EQUAL, x, limit));
}

/* Which keys each query may see by their places. */
static weir__value *visible_by_place(const weir__call *call, const weir__shape *scores) {
    weir__program *program = call->program;
    weir__value *past = weir__optional_input(call, PAST_KEYS), *lengths = weir__optional_input(call, LENGTHS);
    weir__value *keys = weir__count_from(program, 0, scores->sizes[3]);
    weir__value *queries = weir__count_from(program, past ? past->shape.sizes[2] : 0, scores->sizes[2]);
    weir__value *is_seen = weir__scalar(program, WEIR_BOOL, 1);
    queries = weir__along(program, queries, 2, 4);
    if (lengths) {
        lengths = weir__along(program, lengths, 0, 4);
        is_seen = weir__binary(program, PLAIN_LESS, keys, lengths);
        weir__value *first = weir__with_number(program, PLAIN_SUBTRACT, lengths, (double)scores->sizes[2]);
        queries = weir__binary(program, PLAIN_ADD, queries, first);
    }
    double left = (double)weir__integer(call, "left_window_size", -1);
    double right =
        weir__integer(call, "is_causal", 0) ? 0 : (double)weir__integer(call, "right_window_size", -1);
    if (left >= 0)
        is_seen =
            and_not_after(program, is_seen, weir__with_number(program, PLAIN_SUBTRACT, queries, left), keys);
    if (right >= 0)
        is_seen =
            and_not_after(program, is_seen, keys, weir__with_number(program, PLAIN_ADD, queries, right));
    return is_seen;
}

static weir__value *add_masks(const weir__call *call, weir__value *scores) {
    weir__program *program = call->program;
    weir__value *is_seen = visible_by_place(call, &scores->shape), *mask = weir__optional_input(call, MASK);
    weir__value *hidden = weir__scalar(program, scores->type, -INFINITY),
                *bias = weir__scalar(program, scores->type, 0);
    if (mask) {
        weir__require_rank(call, mask, 1, 4);
        uint32_t last = mask->shape.rank - 1;
        int64_t missing = WEIR__MAX(scores->shape.sizes[3] - mask->shape.sizes[last], 0);
        if (mask->type == WEIR_BOOL) {
            mask = weir__pad(program, mask, last, 0, missing, weir__scalar(program, WEIR_BOOL, 0));
            is_seen = weir__binary(program, PLAIN_AND, mask, is_seen);
        } else {
            bias = weir__pad(program, weir__cast(program, mask, scores->type), last, 0, missing, hidden);
        }
    }
    bias = weir__broadcast(program, weir__select(program, is_seen, bias, hidden), scores->shape);
    return weir__binary(program, PLAIN_ADD, scores, bias);
}

static weir__value *attention(const weir__call *call) {
    weir__program *program = call->program;
    weir__value *q = with_heads(call, Q, "q_num_heads");
    weir__value *k = keys_or_values(call, K, q->shape.sizes[1]),
                *v = keys_or_values(call, V, q->shape.sizes[1]);
    weir__require_real(program, q);
    float scale = weir__real(call, "scale", 1 / sqrtf((float)q->shape.sizes[3])),
          cap = weir__real(call, "softcap", 0);

    weir__value *stages[4]; /* scaled, capped, masked, and the weights */
    stages[0] = weir__matmul(program, weir__with_number(program, PLAIN_MULTIPLY, q, scale),
                             weir__transpose(program, k));
    stages[1] = stages[0];
    if (cap > 0) {
        weir__value *squashed =
            weir__unary(program, PLAIN_TANH, weir__with_number(program, PLAIN_DIVIDE, stages[0], cap));
        stages[1] = weir__with_number(program, PLAIN_MULTIPLY, squashed, cap);
    }
    stages[2] = add_masks(call, stages[1]);
    weir__value *weights = weir__softmax(program, stages[2], 3);
    /* A query that sees no key gives zeros. */
    stages[3] = weir__select(program, weir__unary(program, PLAIN_IS_NAN, weights),
                             weir__scalar(program, q->type, 0), weights);
    weir__set_output(call, SCORES, stages[weir__integer(call, "qk_matmul_output_mode", 0)]);

    weir__value *y = weir__matmul(program, weir__cast(program, stages[3], v->type), v);
    y = weir__cast(program, y, q->type);
    if (call->inputs[Q]->shape.rank == 4) return y;
    const int64_t *sizes = y->shape.sizes;
    return weir__reshape(program, WEIR__PERMUTE(program, y, 0, 2, 1, 3),
                         WEIR__SHAPE(sizes[0], sizes[2], sizes[1] * sizes[3]));
}

/* As [batch, 1, tokens, pairs]. */
static weir__value *rotary_table(const weir__call *call, size_t index) {
    weir__value *table = call->inputs[index], *positions = weir__optional_input(call, 3);
    if (positions) {
        weir__require_rank(call, table, 2, 2);
        table = weir__gather(call->program, table, 0, positions);
    }
    weir__require_rank(call, table, 3, 3);
    return weir__insert_axis(call->program, table, 1);
}

/* Each pair (a, b) becomes (a, b) cos + (b, a) (-sin, sin), which is one expression for all of them. */
static weir__value *rotate(const weir__call *call, weir__value *x) {
    weir__program *program = call->program;
    const int64_t *sizes = x->shape.sizes;
    uint32_t member = weir__integer(call, "interleaved", 0) ? 4 : 3; /* the axis within a pair */
    weir__shape shape = WEIR__SHAPE(sizes[0], sizes[1], sizes[2], sizes[3] / 2, sizes[3] / 2);
    shape.sizes[member] = 2;
    weir__value *pairs = weir__reshape(program, x, shape),
                *swapped = weir__slice_by(program, pairs, member, 1, 2, -1);
    weir__value *cosines = weir__insert_axis(program, rotary_table(call, 1), member);
    weir__value *sines = weir__insert_axis(program, rotary_table(call, 2), member);
    weir__value *signs = weir__along(
        program, weir__literal(program, WEIR_F32, WEIR__SHAPE(2), (const float[]){-1, 1}), member, 5);
    swapped = weir__with_wide(program, PLAIN_MULTIPLY, swapped, signs);
    weir__value *y = weir__binary(program, PLAIN_ADD, weir__binary(program, PLAIN_MULTIPLY, pairs, cosines),
                                  weir__binary(program, PLAIN_MULTIPLY, swapped, sines));
    return weir__reshape(program, y, x->shape);
}

static weir__value *rotary_embedding(const weir__call *call) {
    weir__program *program = call->program;
    weir__value *x = with_heads(call, 0, "num_heads");
    int64_t head_size = x->shape.sizes[3], rotated = weir__integer(call, "rotary_embedding_dim", 0);
    if (rotated < 0 || rotated > head_size)
        weir__refuse(program, "rotary_embedding_dim does not fit its heads");
    if (!rotated) rotated = head_size;
    weir__value *parts[] = {rotate(call, weir__slice(program, x, 3, 0, rotated)),
                            weir__slice(program, x, 3, rotated, head_size - rotated)};
    weir__value *y = weir__concat(program, parts, 2, 3);
    if (call->inputs[0]->shape.rank == 4) return y;
    return weir__reshape(program, WEIR__PERMUTE(program, y, 0, 2, 1, 3), call->inputs[0]->shape);
}

const weir__operator weir__attention_operators[] = {
    {"Attention", attention, 3, 7,
     .attributes = "is_causal kv_num_heads left_window_size q_num_heads qk_matmul_output_mode=0|1|2|3 "
                   "right_window_size scale softcap softmax_precision"},
    {"RotaryEmbedding", rotary_embedding, 3, 4, .attributes = "interleaved num_heads rotary_embedding_dim"},
    {0},
};
