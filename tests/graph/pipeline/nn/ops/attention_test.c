/* weir_nn_attention(). */
#include "epilogue.h"

#include <float.h>

enum { MAX_BATCH = 6, MAX_HEAD_SIZE = 128 };
enum { OVER_BATCH = 1, OVER_HEADS = 2, OVER_QUERIES = 4, BROADCAST_COUNT = 8 };

typedef enum {
    TOKENS_FIRST, /* the default strides */
    HEADS_FIRST,  /* [batch][head][token] */
    PROJECTION    /* each token's q, k and v lie side by side in one buffer; as many queries as keys */
} arrangement;

/* The masks hide the whole of the second sequence, and a run of keys at the start of the third. */
typedef struct {
    uint32_t heads, queries, keys, head_size;
    uint32_t batch, key_heads;
    float scale;
    arrangement arrangement;
    uint32_t gap, skew; /* after each vector, and of every view */
    bool causal, key_mask, queries_end_at_length;
    weir_type length_type; /* 0 for no lengths */
    int32_t lengths[MAX_BATCH];
    bool bias;
    uint32_t broadcasts; /* of the bias */
    float mask_value;    /* unless it is 0, the bias has it as a mask */
    bool spoiled;        /* k and v have NaNs in keys that some or all queries do not see */
    bool repeated;
} attention;

/* One of q, k, v and y. */
typedef struct {
    tensor *in;
    size_t first, heads, tokens;
    weir_nn_strides strides;
} vectors;

typedef struct {
    vectors q, k, v, y;
    tensor *bias;
    uint8_t *key_mask;
} operands;

typedef struct {
    size_t sequence, head, token;
} position;

static size_t batch_of(const attention *a) {
    return a->batch ? a->batch : 1;
}

static size_t key_heads_of(const attention *a) {
    return a->key_heads ? a->key_heads : a->heads;
}

static size_t index_of(const vectors *which, position at) {
    return which->first + at.sequence * which->strides.batch + at.head * which->strides.head +
           at.token * which->strides.token;
}

static float *vector_at(const vectors *which, position at) {
    return which->in->values + index_of(which, at);
}

/* The vectors, counted in any order. */
static position nth_position(const vectors *which, size_t n) {
    return (position){n / which->tokens / which->heads, n / which->tokens % which->heads, n % which->tokens};
}

static size_t vector_count(const attention *a, const vectors *which) {
    return batch_of(a) * which->heads * which->tokens;
}

/* A token's row has `row_heads` heads, of which these start at `first_head`. */
static vectors vectors_of(const attention *a, size_t heads, size_t tokens, size_t first_head,
                          size_t row_heads) {
    size_t size = a->head_size + a->gap;
    vectors made = {.first = first_head * size, .heads = heads, .tokens = tokens};
    made.strides = (weir_nn_strides){size, size * row_heads, size * row_heads * tokens};
    if (a->arrangement == HEADS_FIRST)
        made.strides = (weir_nn_strides){size * tokens, size, made.strides.batch};
    return made;
}

static operands arrange(const attention *a) {
    size_t heads = a->heads, key_heads = key_heads_of(a), all = heads + 2 * key_heads;
    operands o = {.y = vectors_of(a, heads, a->queries, 0, heads)};
    if (a->arrangement == PROJECTION) {
        o.q = vectors_of(a, heads, a->queries, 0, all);
        o.k = vectors_of(a, key_heads, a->keys, heads, all);
        o.v = vectors_of(a, key_heads, a->keys, heads + key_heads, all);
    } else {
        o.q = o.y;
        o.k = o.v = vectors_of(a, key_heads, a->keys, 0, key_heads);
    }
    return o;
}

static size_t bias_rows(const attention *a, position *sizes) {
    *sizes =
        (position){a->broadcasts & OVER_BATCH ? 1 : batch_of(a), a->broadcasts & OVER_HEADS ? 1 : a->heads,
                   a->broadcasts & OVER_QUERIES ? 1 : a->queries};
    return a->bias ? sizes->sequence * sizes->head * sizes->token : 0;
}

static double bias_at(const attention *a, const operands *o, position query, size_t key) {
    position sizes;
    if (!bias_rows(a, &sizes)) return 0;
    size_t head = query.sequence % sizes.sequence * sizes.head + query.head % sizes.head;
    return o->bias->values[(head * sizes.token + query.token % sizes.token) * a->keys + key];
}

static bool is_hidden(const attention *a, const operands *o, position query, size_t key) {
    int64_t length = a->length_type == WEIR_U32 ? (int64_t)(uint32_t)a->lengths[query.sequence]
                                                : a->lengths[query.sequence];
    if (a->length_type && (int64_t)key >= length) return true;
    size_t end = a->queries_end_at_length && length < a->keys ? (size_t)length : a->keys;
    if (a->causal && key + a->queries > query.token + end) return true;
    if (a->key_mask && !o->key_mask[query.sequence * a->keys + key]) return true;
    return bias_at(a, o, query, key) == -INFINITY;
}

static bool is_masked_at_random(const attention *a, size_t row, size_t key) {
    return row % 4 == 1 || (row % 4 == 2 && key < a->keys * 3 / 4) || chance(&numbers, 30);
}

static void make_masks(const attention *a, const operands *o) {
    /* Any value but 0 shows a key. */
    for (size_t i = 0; i < batch_of(a) * a->keys; i++)
        o->key_mask[i] = is_masked_at_random(a, i / a->keys, i % a->keys) ? 0 : (uint8_t)(1u << i % 8);
    for (size_t i = 0; i < o->bias->count && a->mask_value; i++)
        if (is_masked_at_random(a, i / a->keys, i % a->keys)) tensor_set(o->bias, i, a->mask_value);
}

/* Spoils each key that is hidden from one of the last queries, which under a causal mask see the most. */
static void spoil(const attention *a, const operands *o) {
    for (size_t n = 0; n < vector_count(a, &o->k); n++) {
        position key = nth_position(&o->k, n);
        position query = {key.sequence, key.head * (a->heads / key_heads_of(a)), a->queries * 3 / 4};
        if (!is_hidden(a, o, query, key.token)) continue;
        if (n % 3 != 0) vector_at(&o->k, key)[n % a->head_size] = NAN;
        if (n % 3 != 1) vector_at(&o->v, key)[n % a->head_size] = NAN;
    }
}

static estimate score_of(const attention *a, const operands *o, position query, position key) {
    dot_product sum = {0};
    add_products(&sum, vector_at(&o->q, query), 1, vector_at(&o->k, key), 1, a->head_size);
    double scale = a->scale ? a->scale : 1 / sqrt(a->head_size), bias = bias_at(a, o, query, key.token);
    /* A huge bias swallows the product, in any precision. So does the least f16. */
    if (bias == -65504 && o->bias->type == WEIR_F16) bias = -2e38;
    double error = bias < -1e30 ? 0 : FLT_EPSILON * (6 * fabs(scale) * sum.magnitude + 2 * fabs(bias));
    return (estimate){scale * sum.value + bias, error};
}

/* `scores` has room for each key. */
static void reference(const attention *a, const operands *o, position query, estimate *scores, estimate *y) {
    position key = {query.sequence, query.head / (a->heads / key_heads_of(a)), 0};
    double max = -INFINITY, total = 0, total_error = 0;
    for (key.token = 0; key.token < a->keys; key.token++) {
        if (is_hidden(a, o, query, key.token)) continue;
        scores[key.token] = score_of(a, o, query, key);
        max = fmax(max, scores[key.token].value);
    }
    memset(y, 0, a->head_size * sizeof *y);
    /* Tensor cores take the weights rounded to the type, and in f16 a small one underflows. */
    weir_type type = o->y.in->type;
    double underflow = type == WEIR_F16 ? 0x1p-25 : 0;
    for (key.token = 0; key.token < a->keys; key.token++) {
        if (is_hidden(a, o, query, key.token)) continue;
        double weight = exp(scores[key.token].value - max);
        double error = weight * (scores[key.token].error + unit_roundoff(type) + 8 * FLT_EPSILON) + underflow;
        total += weight;
        total_error += error;
        const float *v = vector_at(&o->v, key);
        for (size_t i = 0; i < a->head_size; i++) {
            y[i].value += weight * v[i];
            y[i].error += error * fabsf(v[i]);
        }
    }
    for (size_t i = 0; i < a->head_size && total != 0; i++) {
        y[i].value /= total;
        y[i].error = (y[i].error + total_error * fabs(y[i].value)) / total;
    }
}

static void describe(weir_type type, const attention *a) {
    describe_case("%s, batch %u, heads %u, key_heads %u, queries %u, keys %u, head_size %u, scale %g, "
                  "arrangement %d, gap %u, skew %u, causal %d, key_mask %d, lengths (%s) %d %d %d %d %d %d, "
                  "bias %d, broadcasts %u, mask_value %g, spoiled %d",
                  weir_type_name(type), a->batch, a->heads, a->key_heads, a->queries, a->keys, a->head_size,
                  a->scale, (int)a->arrangement, a->gap, a->skew, a->causal, a->key_mask,
                  a->length_type ? weir_type_name(a->length_type) : "none", a->lengths[0], a->lengths[1],
                  a->lengths[2], a->lengths[3], a->lengths[4], a->lengths[5], a->bias, a->broadcasts,
                  a->mask_value, a->spoiled);
}

static weir_buffer *uploaded_view(const vectors *which) {
    return view(tensor_upload(which->in), which->first, which->in->count - which->first);
}

static weir_device_op *op_of(const attention *a, const operands *o) {
    WEIR_AUTO weir_buffer *q = uploaded_view(&o->q), *k = uploaded_view(&o->k), *v = uploaded_view(&o->v);
    WEIR_AUTO weir_buffer *lengths = NULL, *key_mask = NULL;
    if (a->length_type) lengths = weir_buffer_from_host(ctx, a->length_type, a->lengths, batch_of(a), &err);
    if (a->key_mask) key_mask = weir_buffer_from_host(ctx, WEIR_U8, o->key_mask, batch_of(a) * a->keys, &err);
    ASSERT_OK(err.status);
    weir_nn_attention_options options = {.size = sizeof options,
                                         .batch = a->batch,
                                         .heads = a->heads,
                                         .key_heads = a->key_heads,
                                         .queries = a->queries,
                                         .keys = a->keys,
                                         .head_size = a->head_size,
                                         .q = q,
                                         .k = k,
                                         .v = v,
                                         .y = tensor_upload(o->y.in),
                                         .scale = a->scale,
                                         .causal = a->causal,
                                         .queries_end_at_length = a->queries_end_at_length,
                                         .lengths = lengths,
                                         .key_mask = key_mask,
                                         .bias = a->bias ? tensor_upload(o->bias) : NULL,
                                         .broadcast_bias_batch = a->broadcasts & OVER_BATCH,
                                         .broadcast_bias_heads = a->broadcasts & OVER_HEADS,
                                         .broadcast_bias_queries = a->broadcasts & OVER_QUERIES};
    if (a->arrangement != TOKENS_FIRST || a->gap) {
        options.q_strides = o->q.strides;
        options.k_strides = o->k.strides;
        options.v_strides = o->v.strides;
        options.y_strides = o->y.strides;
    }
    /* A sequence follows the one before by default, whichever of its other strides is the longer. */
    if (a->arrangement == HEADS_FIRST) options.q_strides.batch = options.k_strides.batch = 0;
    return weir_nn_attention(nn, &options);
}

static void check_output(const attention *a, const operands *o) {
    estimate *scores = calloc(a->keys + 1, sizeof *scores), wanted[MAX_HEAD_SIZE];
    ck_assert_ptr_nonnull(scores);
    sampler sample = sampler_for(vector_count(a, &o->y) * a->keys * a->head_size);
    for (size_t n = 0; n < vector_count(a, &o->y); n++) {
        position query = nth_position(&o->y, n);
        size_t first = index_of(&o->y, query);
        if (is_sampled(&sample) || a->spoiled) {
            reference(a, o, query, scores, wanted);
            for (size_t i = 0; i < a->head_size; i++) expect_element(o->y.in, first + i, wanted[i]);
        } else {
            for (size_t i = 0; i < a->head_size; i++) expect_finite(o->y.in, first + i);
        }
    }
    free(scores);
    expect_nothing_else(o->y.in);
}

static void randomize(const attention *a, const vectors *which, float scale) {
    for (size_t n = 0; n < vector_count(a, which); n++)
        tensor_randomize(which->in, index_of(which, nth_position(which, n)), a->head_size, scale);
}

static void check_attention(weir_type type, attention a) {
    describe(type, &a);
    operands o = arrange(&a);
    position bias_sizes;
    TENSOR q = tensor_new(type, batch_of(&a) * o.q.strides.batch, a.skew);
    TENSOR k = tensor_new(type, batch_of(&a) * o.k.strides.batch, a.skew);
    TENSOR v = tensor_new(type, batch_of(&a) * o.v.strides.batch, a.skew);
    TENSOR y = tensor_new(type, batch_of(&a) * o.y.strides.batch, a.skew);
    TENSOR bias = tensor_random(type, bias_rows(&a, &bias_sizes) * a.keys, a.skew, 3);
    o.q.in = &q;
    o.k.in = a.arrangement == PROJECTION ? &q : &k;
    o.v.in = a.arrangement == PROJECTION ? &q : &v;
    o.y.in = &y;
    o.bias = &bias;
    o.key_mask = malloc(batch_of(&a) * a.keys + 1);
    ck_assert_ptr_nonnull(o.key_mask);

    /* Scores that spread widely give a few keys most of the weight, so that a wrong key shows. */
    randomize(&a, &o.q, 3);
    randomize(&a, &o.k, 2);
    randomize(&a, &o.v, 1);
    make_masks(&a, &o);
    if (a.spoiled) spoil(&a, &o);
    run_into(&y, op_of(&a, &o), a.repeated);
    check_output(&a, &o);
    free(o.key_mask);
}

static void check_all(weir_type type, const attention *cases, size_t count) {
    for (size_t i = 0; i < count; i++) check_attention(type, cases[i]);
}

START_TEST(a_head_may_have_any_size) {
    static const uint32_t sizes[] = {1, 8, 32, 37, 40, 64, 80, 96, 127, 128};
    for (size_t i = 0; i < LENGTH(sizes); i++)
        check_attention(number_types[_i], (attention){2, 19, 70, .head_size = sizes[i]});
}
END_TEST

START_TEST(queries_and_keys_may_fill_part_of_a_tile_or_several) {
    static const attention cases[] = {
        {1, 1, 1, .head_size = 64},      {3, 1, 300, 64, .batch = 2},   {2, 1, 131, 128, .key_heads = 1},
        {1, 70, 1, .head_size = 32},     {1, 64, 128, .head_size = 64}, {1, 150, 270, .head_size = 64},
        {1, 131, 140, .head_size = 128}, {1, 20, 140, 40, .scale = 4},  {1, 20, 70, 64, .scale = -0.25f},
    };
    check_all(number_types[_i], cases, LENGTH(cases));
}
END_TEST

START_TEST(neighbouring_heads_share_keys) {
    static const attention cases[] = {
        {6, 9, 21, 64, .key_heads = 2, .batch = 2},
        {3, 35, 40, 40, .key_heads = 1, .causal = true},
        {8, 1, 90, 32, .key_heads = 2, .batch = 2, .bias = true},
    };
    check_all(number_types[_i], cases, LENGTH(cases));
}
END_TEST

START_TEST(vectors_may_lie_in_other_ways) {
    static const attention cases[] = {
        {2, 21, 21, 64, .batch = 2, .arrangement = PROJECTION},
        {4, 21, 21, 40, .key_heads = 2, .arrangement = PROJECTION, .causal = true},
        {2, 9, 9, 13, .batch = 2, .arrangement = PROJECTION},
        {2, 19, 35, 64, .batch = 2, .arrangement = HEADS_FIRST},
        {4, 5, 35, 80, .key_heads = 2, .arrangement = HEADS_FIRST, .gap = 8},
        {2, 19, 35, 37, .gap = 3},
        {2, 19, 35, 32, .gap = 1},
        {2, 19, 35, 64, .skew = 1, .bias = true},
        {2, 19, 35, 64, .skew = 2},
    };
    check_all(number_types[_i], cases, LENGTH(cases));
}
END_TEST

/* With more queries than keys, the first queries see none. */
START_TEST(a_causal_mask_ends_at_the_last_key) {
    static const uint32_t sizes[][2] = {{1, 70}, {21, 21}, {150, 150}, {30, 141}, {141, 30}};
    for (size_t i = 0; i < LENGTH(sizes); i++)
        check_attention(number_types[_i], (attention){1, sizes[i][0], sizes[i][1], 64, .causal = true});
}
END_TEST

START_TEST(a_length_may_be_any_number) {
    attention a = {1, 9, 70, 32, .batch = 6, .length_type = WEIR_I32, .lengths = {64, 0, -3, 1, 71, 69}};
    check_attention(number_types[_i], a);
    a.length_type = WEIR_U32;
    a.causal = true;
    check_attention(number_types[_i], a);
}
END_TEST

START_TEST(a_key_mask_hides_keys) {
    check_attention(number_types[_i], (attention){2, 9, 37, 40, .batch = 3, .key_mask = true});
    check_attention(number_types[_i], (attention){1, 9, 200, 64, .batch = 3, .key_mask = true});
}
END_TEST

START_TEST(a_bias_may_be_broadcast_in_each_way) {
    for (uint32_t broadcasts = 0; broadcasts < BROADCAST_COUNT; broadcasts++)
        check_attention(number_types[_i], (attention){2, 9, broadcasts % 3 ? 37 : 40, 32, .batch = 2,
                                                      .bias = true, .broadcasts = broadcasts});
}
END_TEST

/* Only minus infinity hides a key: a query whose keys all have a finite mask value still sees them. */
START_TEST(a_bias_may_be_a_mask) {
    static const float values[] = {-INFINITY, -65504, -3e38f};
    for (size_t i = 0; i < LENGTH(values); i++)
        check_attention(number_types[_i], (attention){1, 19, 200, 64, .bias = true, .mask_value = values[i]});
}
END_TEST

START_TEST(new_tokens_in_a_cache_end_at_its_length) {
    check_attention(number_types[_i], (attention){2, 70, 200, 64, .batch = 5, .key_heads = 1, .causal = true,
                                                  .queries_end_at_length = true, .length_type = WEIR_I32,
                                                  .lengths = {70, 131, 5, 200, 999}});
}
END_TEST

/* Each query is far nearer to its own key than to any other, so it gets that key's value. */
START_TEST(huge_scores_pick_one_key) {
    enum { TOKENS = 64 };
    weir_type type = number_types[_i];
    describe_case("%s", weir_type_name(type));
    TENSOR q = tensor_new(type, TOKENS * TOKENS, 0);
    TENSOR v = tensor_random(type, TOKENS * TOKENS, 0, 1);
    TENSOR y = tensor_new(type, TOKENS * TOKENS, 0);
    for (size_t i = 0; i < q.count; i++)
        tensor_set(&q, i, i / TOKENS == i % TOKENS ? 50000 + 10000 * random_number() : 0);
    tensor_upload(&q);
    run_into(&y,
             weir_nn_attention(nn, WEIR_NN_ATTENTION_OPTIONS(.heads = 1, .queries = TOKENS, .keys = TOKENS,
                                                             .head_size = TOKENS, .q = q.view, .k = q.view,
                                                             .v = tensor_upload(&v), .y = tensor_upload(&y))),
             false);
    for (size_t i = 0; i < y.count; i++)
        expect_element(&y, i, (estimate){v.values[i], 2 * unit_roundoff(type)});
}
END_TEST

START_TEST(masks_combine) {
    check_attention(number_types[_i],
                    (attention){2, 35, 75, 64, .batch = 3, .key_heads = 1, .causal = true, .key_mask = true,
                                .length_type = WEIR_I32, .lengths = {50, 75, 70}, .bias = true,
                                .broadcasts = OVER_HEADS, .mask_value = -INFINITY});
}
END_TEST

START_TEST(a_nan_in_a_hidden_key_reaches_no_query) {
    static const attention cases[] = {
        {1, 90, 90, 64, .causal = true},
        {1, 40, 75, 37, .causal = true},
        {1, 9, 75, 64, .batch = 3, .length_type = WEIR_I32, .lengths = {37, 0, 70}},
        {1, 9, 75, 40, .batch = 3, .key_mask = true},
        {2, 9, 75, 64, .batch = 2, .bias = true, .broadcasts = OVER_QUERIES, .mask_value = -INFINITY},
        {1, 19, 21, 32, .bias = true, .mask_value = -INFINITY},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        attention a = cases[i];
        a.spoiled = true;
        check_attention(number_types[_i], a);
    }
}
END_TEST

START_TEST(sizes_may_be_zero) {
    static const attention cases[] = {{2, 9, 0, .head_size = 64},
                                      {2, 9, 0, 13, .causal = true},
                                      {2, 0, 9, .head_size = 64},
                                      {0, 9, 9, .head_size = 64}};
    check_all(number_types[_i], cases, LENGTH(cases));
}
END_TEST

START_TEST(every_run_gives_the_same_bits) {
    check_attention(number_types[_i], (attention){1, 35, 140, 64, .causal = true, .repeated = true});
    check_attention(number_types[_i], (attention){2, 1, on_gpu() ? 5000 : 200, 64, .repeated = true});
}
END_TEST

START_TEST(layers_of_real_networks_are_right) {
    if (!on_gpu() && skip("they are slow on the CPU device")) return;
    static const attention cases[] = {
        {12, 197, 197, 64, .batch = 6, .arrangement = PROJECTION},
        {12, 384, 384, 32, .batch = 4, .length_type = WEIR_I32, .lengths = {384, 7, 200, 129}},
        {16, 1100, 1100, 128, .key_heads = 4, .causal = true},
        {8, 2100, 2100, 64, .batch = 2, .arrangement = HEADS_FIRST, .causal = true},
        {32, 1, 4100, 128, .key_heads = 4},
        {8, 1024, 77, 80, .bias = true, .broadcasts = OVER_HEADS},
    };
    check_all(number_types[_i], cases, LENGTH(cases));
}
END_TEST

void add_attention_tests(Suite *suite) {
    TCase *tests = add_tensor_core_case(suite, "attention");
    add_typed_test(tests, a_head_may_have_any_size);
    add_typed_test(tests, queries_and_keys_may_fill_part_of_a_tile_or_several);
    add_typed_test(tests, neighbouring_heads_share_keys);
    add_typed_test(tests, vectors_may_lie_in_other_ways);
    add_typed_test(tests, a_causal_mask_ends_at_the_last_key);
    add_typed_test(tests, a_length_may_be_any_number);
    add_typed_test(tests, a_key_mask_hides_keys);
    add_typed_test(tests, a_bias_may_be_broadcast_in_each_way);
    add_typed_test(tests, a_bias_may_be_a_mask);
    add_typed_test(tests, new_tokens_in_a_cache_end_at_its_length);
    add_typed_test(tests, huge_scores_pick_one_key);
    add_typed_test(tests, masks_combine);
    add_typed_test(tests, a_nan_in_a_hidden_key_reaches_no_query);
    add_typed_test(tests, sizes_may_be_zero);
    add_typed_test(tests, every_run_gives_the_same_bits);
    add_typed_test(add_large_case(suite, "attention_layers"), layers_of_real_networks_are_right);
}
