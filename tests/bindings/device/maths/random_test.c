#include "suite.h"

#include <math.h>

/* The "philox4x32 10" lines of tests/kat_vectors in Random123, by D. E. Shaw Research:
 * https://github.com/DEShawResearch/random123 */
static const struct {
    uint32_t counter[4], key[2], answer[4];
} known[] = {
    {{0, 0, 0, 0}, {0, 0}, {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}},
    {{0xffffffff, 0xffffffff, 0xffffffff, 0xffffffff},
     {0xffffffff, 0xffffffff},
     {0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}},
    {{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344},
     {0xa4093822, 0x299f31d0},
     {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}},
};

static uint64_t joined(const uint32_t *words) {
    return (uint64_t)words[1] << 32 | words[0];
}

START_TEST(philox_gives_the_published_answers) {
    draw(joined(known[_i].key), joined(known[_i].counter + 2), joined(known[_i].counter));
    for (int i = 0; i < 4; i++) ck_assert_uint_eq(outputs[i].bits, known[_i].answer[i]);
}
END_TEST

static void draw_inputs(void) {
    for (int j = 0; j < 2; j++) {
        draw(2024, (uint64_t)j, 0);
        for (int i = 0; i < SAMPLES; i++) inputs[i][j] = outputs[i];
    }
}

static const struct {
    operation which;
    bool normal;
} distributions[] = {{UNIFORM, false}, {NORMAL_X, true}, {NORMAL_Y, true}};

/* With 63 degrees of freedom, a true sample's chi-squared is outside these limits once in a thousand seeds.
 */
START_TEST(samples_follow_their_distribution) {
    enum { BINS = 64 };
    draw_inputs();
    apply(distributions[_i].which);
    int counts[BINS] = {0};
    for (int i = 0; i < SAMPLES; i++) {
        double x = outputs[i].value, share_below = distributions[_i].normal ? erfc(-x / M_SQRT2) / 2 : x;
        if (!(share_below >= 0 && share_below < 1)) ck_abort_msg("sample %d is %a", i, x);
        counts[(int)(share_below * BINS)]++;
    }
    double expected = (double)SAMPLES / BINS, chi_squared = 0;
    for (int i = 0; i < BINS; i++) chi_squared += pow(counts[i] - expected, 2) / expected;
    ck_assert_msg(chi_squared > 32 && chi_squared < 107, "chi-squared is %g", chi_squared);
}
END_TEST

START_TEST(uniform_reaches_zero_and_not_one) {
    inputs[0][0].bits = 0;
    inputs[1][0].bits = UINT32_MAX;
    apply(UNIFORM);
    ck_assert_float_eq(outputs[0].value, 0);
    ck_assert_float_eq(outputs[1].value, 1 - 0x1p-24f);
}
END_TEST

START_TEST(a_normal_pair_is_box_muller_and_finite_at_the_extremes) {
    scramble_inputs();
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 2; j++) inputs[i][j].bits = i >> j & 1 ? UINT32_MAX : 0;
    apply(_i ? NORMAL_Y : NORMAL_X);
    for (int i = 0; i < SAMPLES; i++) {
        double radius = sqrt(-2 * log(((float)inputs[i][0].bits + 0.5f) * 0x1p-32));
        double angle = 2 * M_PI * (inputs[i][1].bits >> 8) * 0x1p-24;
        double wanted = radius * (_i ? sin(angle) : cos(angle));
        if (!(fabs(outputs[i].value - wanted) < 1e-5))
            ck_abort_msg("%#x and %#x give %a, not %a", inputs[i][0].bits, inputs[i][1].bits,
                         outputs[i].value, wanted);
    }
}
END_TEST

void add_random_tests(Suite *suite) {
    TCase *tests = add_case(suite, "random");
    tcase_add_loop_test(tests, philox_gives_the_published_answers, 0, LENGTH(known));
    tcase_add_loop_test(tests, samples_follow_their_distribution, 0, LENGTH(distributions));
    tcase_add_test(tests, uniform_reaches_zero_and_not_one);
    tcase_add_loop_test(tests, a_normal_pair_is_box_muller_and_finite_at_the_extremes, 0, 2);
}
