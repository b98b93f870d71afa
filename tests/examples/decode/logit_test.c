#include "program.h"

#include <math.h>

#define SKIP_LONG_RUN() \
    ((UNDER_ASAN || UNDER_TSAN) && !on_gpu() && skip("hundreds of steps take too long under a sanitizer"))

enum { NEW_TOKENS = 4 };

/* Of a row's length. The cache and some activations are rounded to bf16, each by up to 0.004. */
#define TOLERANCE 0.025

/* Sizes are layers, hidden, intermediate, heads, KV heads, head size and vocabulary. */
static const struct {
    size_t prompt;
    bool eager_too;
    tiny_shape shape;
} cases[] = {
    {9, true, {.qwen3 = true, .tied = true, .layers = 2, 72, 136, 4, 2, 128, 101}},
    {12, false, {.sharded = true, .llama3_rope = true, .layers = 2, 48, 104, 3, 1, 16, 67}},
    {2, false, {.qwen3 = true, .sharded = true, .layers = 1, 24, 4104, 2, 2, 256, 1031}},
    {610, false, {.tied = true, .layers = 1, 32, 8, 2, 1, 16, 19}},
};

static double distance(const float *got, const double *wanted, size_t count) {
    double errors = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        errors += (got[i] - wanted[i]) * (got[i] - wanted[i]);
        squares += wanted[i] * wanted[i];
    }
    return sqrt(errors / squares);
}

static size_t largest(const float *values, size_t count) {
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        if (values[i] > values[best]) best = i;
    return best;
}

START_TEST(logits_match_the_reference_and_eager_equals_frozen) {
    if (cases[_i].prompt > 100 && SKIP_LONG_RUN()) return;
    tiny_model *model = tiny_new(cases[_i].shape);
    tiny_save(model);
    size_t prompt = cases[_i].prompt, rows = prompt + NEW_TOKENS - 1, width = model->shape.vocabulary;
    unsigned short random_state[3] = {1, 2, 3};
    unsigned tokens[MAX_TOKENS];
    char input[8 * MAX_TOKENS], *end = input;
    for (size_t i = 0; i < prompt; i++) {
        tokens[i] = (unsigned)(i ? (size_t)nrand48(random_state) % width : width - 1);
        end += sprintf(end, "%u%c", tokens[i], i + 1 < prompt ? ' ' : '\n');
    }
    run frozen = start_decode(". --max-tokens 4 --prompt-logits --logits frozen.npy", input), eager;
    if (cases[_i].eager_too) eager = start_decode(". --max-tokens 4 --eager --logits eager.npy", input);
    ASSERT_EXITS(frozen, 0, "");
    ck_assert_uint_eq(frozen.counts[0], NEW_TOKENS);

    float *got = read_logits("frozen.npy", rows, width), *generated = got + (prompt - 1) * width;
    for (size_t i = 0; i < NEW_TOKENS; i++) {
        tokens[prompt + i] = frozen.tokens[0][i];
        ck_assert_uint_eq(tokens[prompt + i], largest(generated + i * width, width));
    }
    double *wanted = reference_logits(model, tokens, rows);
    for (size_t row = 0; row < rows; row++) {
        double error = distance(got + row * width, wanted + row * width, width);
        ck_assert_msg(error <= TOLERANCE, "position %zu is %g off; its first logit is %g, not %g", row, error,
                      got[row * width], wanted[row * width]);
    }
    if (cases[_i].eager_too) {
        ASSERT_EXITS(eager, 0, "");
        float *again = read_logits("eager.npy", NEW_TOKENS, width);
        ck_assert_mem_eq(again, generated, NEW_TOKENS * width * sizeof(float));
        ck_assert_mem_eq(eager.tokens[0], frozen.tokens[0], NEW_TOKENS * sizeof(unsigned));
        free(again);
    }
    free(wanted);
    free(got);
    tiny_free(model);
}

/* Something summed over the tokens drawn, less what their distributions lead one to expect of it. */
typedef struct {
    double excess, variance;
} tally;

static void count_draw(tally *sum, const double *chances, const double *values, size_t count, size_t drawn) {
    double mean = 0;
    for (size_t i = 0; i < count; i++) mean += chances[i] * values[i];
    for (size_t i = 0; i < count; i++) sum->variance += chances[i] * (values[i] - mean) * (values[i] - mean);
    sum->excess += values[drawn] - mean;
}

/* Each token's count shows a bias, and the sum of the drawn tokens' logits shows a wrong temperature. */
START_TEST(sampling_follows_the_softmax) {
    enum { WIDTH = 7, DRAWS = 300 };
    if (SKIP_LONG_RUN()) return;
    tiny_model *model = tiny_new((tiny_shape){.layers = 1, 16, 8, 1, 1, 16, WIDTH});
    tiny_save(model);
    run sampled = start_decode(". --prompt 1 --max-tokens 300 --temperature 2 --seed 5 --logits all.npy", "");
    ASSERT_EXITS(sampled, 0, "");
    float *all = read_logits("all.npy", DRAWS, WIDTH);
    tally tallies[WIDTH + 1] = {0};
    for (size_t draw = 0; draw < DRAWS; draw++) {
        size_t drawn = sampled.tokens[0][draw];
        ck_assert_uint_lt(drawn, WIDTH);
        double logits[WIDTH], chances[WIDTH], total = 0;
        for (size_t i = 0; i < WIDTH; i++) logits[i] = all[draw * WIDTH + i];
        for (size_t i = 0; i < WIDTH; i++) total += exp(logits[i] / 2);
        for (size_t i = 0; i < WIDTH; i++) chances[i] = exp(logits[i] / 2) / total;
        for (size_t i = 0; i < WIDTH; i++) {
            double is_this_token[WIDTH] = {0};
            is_this_token[i] = 1;
            count_draw(&tallies[i], chances, is_this_token, WIDTH, drawn);
        }
        count_draw(&tallies[WIDTH], chances, logits, WIDTH, drawn);
    }
    for (size_t i = 0; i <= WIDTH; i++) {
        double deviations = tallies[i].excess / sqrt(tallies[i].variance);
        ck_assert_msg(fabs(deviations) < 3.5, "tally %zu is %g standard deviations off", i, deviations);
    }
    free(all);
    tiny_free(model);
}

void add_logit_tests(Suite *suite) {
    TCase *tests = add_program_case(suite, "logits");
    tcase_add_loop_test(tests, logits_match_the_reference_and_eager_equals_frozen, 0, LENGTH(cases));
    tcase_add_test(tests, sampling_follows_the_softmax);
}
