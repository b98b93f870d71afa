/* Every 16-bit number and every tie, against the definitions of the formats. */
#include "suite.h"

#include <math.h>

typedef struct {
    const char *name;
    int fraction_bits, bias;
    uint32_t infinity;
    operation narrow, widen, low, high;
} format;

static const format formats[] = {
    {"f16", 10, 15, 0x7c00, TO_F16, FROM_F16, F16_LOW, F16_HIGH},
    {"bf16", 7, 127, 0x7f80, TO_BF16, FROM_BF16, BF16_LOW, BF16_HIGH},
};

/* Without its sign. Infinity counts as the next power of two, as it does in rounding. */
static double size_of(const format *f, uint32_t bits) {
    int exponent = (int)(bits >> f->fraction_bits);
    uint32_t one = 1u << f->fraction_bits;
    return ldexp(bits % one + (exponent ? one : 0), (exponent ? exponent : 1) - f->bias - f->fraction_bits);
}

static uint32_t widened(const format *f, uint32_t bits) {
    uint32_t size = bits & 0x7fff;
    if (size > f->infinity) return f->widen == FROM_F16 ? 0x7fffffff : bits << 16;
    return (word){.value = size == f->infinity ? INFINITY : (float)size_of(f, size)}.bits | bits >> 15 << 31;
}

static uint32_t narrowed(const format *f, word x) {
    if (isnan(x.value)) return 0x7fff;
    uint32_t below = 0;
    for (uint32_t step = 0x4000; step; step /= 2)
        if (below + step < f->infinity && size_of(f, below + step) <= fabsf(x.value)) below += step;
    double middle = (size_of(f, below) + size_of(f, below + 1)) / 2;
    bool up = fabsf(x.value) == middle ? below % 2 : fabsf(x.value) > middle;
    return (below + up) | x.bits >> 31 << 15;
}

static void assert_bits(const format *f, int i, uint32_t wanted) {
    if (outputs[i].bits != wanted)
        ck_abort_msg("%s: %#x became %#x, not %#x", f->name, inputs[i][0].bits, outputs[i].bits, wanted);
}

static void assert_narrows(const format *f) {
    apply(f->narrow);
    for (int i = 0; i < SAMPLES; i++) assert_bits(f, i, narrowed(f, inputs[i][0]));
}

START_TEST(every_number_widens_exactly_alone_or_in_a_pair) {
    const format *f = &formats[_i];
    for (uint32_t i = 0; i < SAMPLES; i++) inputs[i][0].bits = (i * 40503) << 16 | (i & 0xffff);
    const operation ways[] = {f->widen, f->low, f->high};
    for (size_t way = 0; way < LENGTH(ways); way++) {
        apply(ways[way]);
        int shift = ways[way] == f->high ? 16 : 0;
        for (int i = 0; i < SAMPLES; i++) assert_bits(f, i, widened(f, inputs[i][0].bits >> shift & 0xffff));
    }
}
END_TEST

/* Each number, the tie above it, and the floats on either side of that tie. */
START_TEST(narrowing_rounds_ties_to_even) {
    const format *f = &formats[_i];
    for (uint32_t i = 0; i < SAMPLES; i++) {
        uint32_t bits = i / 4, size = bits & 0x7fff, sign = bits >> 15 << 31;
        word tie = {.value = (float)((size_of(f, size) + size_of(f, size + 1)) / 2)};
        if (i % 4 == 0)
            inputs[i][0].bits = widened(f, bits);
        else if (size < f->infinity)
            inputs[i][0].bits = (tie.bits + i % 4 - 2) | sign;
        else /* a NaN by its lowest bits alone */
            inputs[i][0].bits = (0x7f800000 + i % 4) | sign;
    }
    assert_narrows(f);
}
END_TEST

START_TEST(random_floats_narrow_to_the_nearest) {
    scramble_inputs();
    assert_narrows(&formats[_i]);
}
END_TEST

void add_half_tests(Suite *suite) {
    TCase *tests = add_case(suite, "half");
    tcase_add_loop_test(tests, every_number_widens_exactly_alone_or_in_a_pair, 0, LENGTH(formats));
    tcase_add_loop_test(tests, narrowing_rounds_ties_to_even, 0, LENGTH(formats));
    tcase_add_loop_test(tests, random_floats_narrow_to_the_nearest, 0, LENGTH(formats));
}
