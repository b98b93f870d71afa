/* Every f16 and bf16, against values worked out from the formats' definitions. */
#include "files.h"

#include <fenv.h>
#include <math.h>
#include <stdio.h>

enum { PATTERNS = 1 << 16, SIGN = 0x8000, QUIET_NAN = 0x7fff };

typedef struct {
    weir_type type;
    const char *dtype;
    int fraction_bits, bias;
    unsigned infinity;
} format;

static const format formats[] = {{WEIR_F16, "F16", 10, 15, 0x7c00}, {WEIR_BF16, "BF16", 7, 127, 0x7f80}};

/* Of a pattern with no sign. Infinity's gives the power of two that follows the largest number. */
static double magnitude_of(const format *f, unsigned bits) {
    int exponent = (int)(bits >> f->fraction_bits);
    unsigned one = 1U << f->fraction_bits, fraction = bits % one;
    if (exponent == 0) return ldexp(fraction, 1 - f->bias - f->fraction_bits);
    return ldexp(one + fraction, exponent - f->bias - f->fraction_bits);
}

static const weir_tensor *open_vector(const char *dtype, const void *data, size_t count, size_t size) {
    char header[100];
    snprintf(header, sizeof header, "{'x':{'dtype':'%s','shape':[%zu],'data_offsets':[0,%zu]}}", dtype, count,
             count * size);
    save_safetensors(header, data, count * size);
    return open_tensor("x");
}

static uint32_t widened_bits(const format *f, unsigned pattern) {
    unsigned magnitude = pattern % SIGN;
    if (magnitude > f->infinity) return f->type == WEIR_F16 ? 0x7fffffff : pattern << 16;
    float value = magnitude == f->infinity ? INFINITY : (float)magnitude_of(f, magnitude);
    if (pattern & SIGN) value = -value;
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

START_TEST(every_pattern_widens_exactly) {
    const format *f = &formats[_i];
    static uint16_t patterns[PATTERNS];
    static uint32_t wide[PATTERNS];
    for (unsigned i = 0; i < PATTERNS; i++) patterns[i] = (uint16_t)i;
    const weir_tensor *tensor = open_vector(f->dtype, patterns, PATTERNS, sizeof *patterns);
    ASSERT_OK(weir_tensor_read(file, tensor, 0, PATTERNS, WEIR_F32, wide, &err));
    for (unsigned i = 0; i < PATTERNS; i++)
        if (wide[i] != widened_bits(f, i)) ck_abort_msg("%x gave %x", i, wide[i]);
}
END_TEST

/* The neighbours of a tie are where rounding an f64 twice, by way of f32, would go wrong. */
START_TEST(every_tie_and_its_neighbours_round_once) {
    const format *f = &formats[_i / 2];
    bool from_f64 = _i % 2;
    static double doubles[3 * PATTERNS];
    static float floats[3 * PATTERNS];
    static uint16_t expected[3 * PATTERNS], got[3 * PATTERNS];
    size_t count = 0;
    for (unsigned below = 0; below < PATTERNS; below++) {
        unsigned magnitude = below % SIGN;
        if (magnitude >= f->infinity) continue;
        double tie = (magnitude_of(f, magnitude) + magnitude_of(f, magnitude + 1)) / 2;
        if (below & SIGN) tie = -tie;
        const double directions[] = {0, tie, copysign(INFINITY, tie)};
        const unsigned results[] = {below, below + below % 2, below + 1};
        for (size_t i = 0; i < 3; i++, count++) {
            doubles[count] = nextafter(tie, directions[i]);
            floats[count] = nextafterf((float)tie, (float)directions[i]);
            expected[count] = (uint16_t)results[i];
        }
    }
    const weir_tensor *tensor = from_f64 ? open_vector("F64", doubles, count, sizeof *doubles)
                                         : open_vector("F32", floats, count, sizeof *floats);
    ASSERT_OK(weir_tensor_read(file, tensor, 0, count, f->type, got, &err));
    for (size_t i = 0; i < count; i++)
        if (got[i] != expected[i]) ck_abort_msg("%a gave %x, not %x", doubles[i], got[i], expected[i]);
}
END_TEST

/* Even a NaN whose payload is all in the bits that are dropped. */
START_TEST(every_nan_narrows_as_on_a_gpu) {
    static const uint32_t f32[] = {0x7f800001, 0xff800001, 0x7fc00000, 0xffffffff};
    static const uint64_t f64[] = {0x7ff0000000000001, 0xfff0000000000001, 0x7ff8000000000000, UINT64_MAX};
    uint16_t got[8];
    const weir_tensor *tensor = open_vector("F32", f32, 4, sizeof *f32);
    ASSERT_OK(weir_tensor_read(file, tensor, 0, 4, formats[_i].type, got, &err));
    tensor = open_vector("F64", f64, 4, sizeof *f64);
    ASSERT_OK(weir_tensor_read(file, tensor, 0, 4, formats[_i].type, got + 4, &err));
    for (size_t i = 0; i < LENGTH(got); i++) ck_assert_uint_eq(got[i], QUIET_NAN);
}
END_TEST

START_TEST(the_callers_rounding_mode_is_ignored_and_kept) {
    static const double values[] = {1e-9, 1 + 0x1p-30};
    const weir_tensor *tensor = open_vector("F64", values, 2, sizeof *values);
    uint16_t halves[2];
    float floats[2];
    fesetround(FE_UPWARD);
    weir_tensor_read(file, tensor, 0, 2, WEIR_F16, halves, &err);
    weir_tensor_read(file, tensor, 0, 2, WEIR_F32, floats, &err);
    int mode = fegetround();
    fesetround(FE_TONEAREST);
    ASSERT_ERROR(err, WEIR_OK, "");
    ck_assert_int_eq(mode, FE_UPWARD);
    ck_assert_uint_eq(halves[0], 0);
    ck_assert_float_eq(floats[1], 1);
}
END_TEST

void add_half_tests(Suite *suite) {
    TCase *tests = add_file_case(suite, "half");
    tcase_add_loop_test(tests, every_pattern_widens_exactly, 0, 2);
    tcase_add_loop_test(tests, every_tie_and_its_neighbours_round_once, 0, 4);
    tcase_add_loop_test(tests, every_nan_narrows_as_on_a_gpu, 0, 2);
    tcase_add_test(tests, the_callers_rounding_mode_is_ignored_and_kept);
}
