/* Warps and blocks working together, against results worked out on the host. */
#include "suite.h"

#include <math.h>

enum { LANES = 32, MAX_THREADS = 1024, BLOCK_COUNT = 2 };

START_TEST(shuffles_reach_the_lane_that_they_name) {
    enum { THREADS = 64, COUNT = THREADS * SHUFFLES };
    static uint64_t wide[COUNT];
    static float narrow[COUNT];
    uint32_t operand = (uint32_t[]){0, 1, 13, 31, 37}[_i], step = operand % LANES;
    WEIR_AUTO weir_module *module = load_kernels();
    WEIR_AUTO weir_buffer *wides = holding(WEIR_U64, wide, COUNT),
                          *narrows = holding(WEIR_F32, narrow, COUNT);
    ASSERT_RUNS(device_kernels_shuffles(module, (weir_launch){.grid = {1}, .block = {4, 2, 8}}, operand,
                                        wides, narrows));
    read_back(wides, wide);
    read_back(narrows, narrow);
    for (uint32_t i = 0; i < COUNT; i++) {
        uint32_t rank = i / SHUFFLES, lane = rank % LANES;
        uint32_t sources[] = {(lane * 3 + step) % LANES, lane - step, lane + step, lane ^ step};
        uint64_t expected = sources[i % SHUFFLES] < LANES ? rank - lane + sources[i % SHUFFLES] : rank;
        if (wide[i] != (expected << 32 | expected) || narrow[i] != (float)expected)
            ck_abort_msg("shuffle %u gave thread %u %#lx and %g, not %lu", i % SHUFFLES, rank, wide[i],
                         narrow[i], expected);
    }
}
END_TEST

START_TEST(votes_count_the_lanes_that_exist_and_have_not_returned) {
    uint32_t threads = _i == 3 ? 20 : LANES, staying = (uint32_t[]){~0u, 0x00ffff0fu, 0xfffff0f0u, ~0u}[_i];
    uint32_t present = staying & UINT32_MAX >> (LANES - threads), seen[LANES][VOTES];
    WEIR_AUTO weir_module *module = load_kernels();
    WEIR_AUTO weir_buffer *out = new_u32(LANES * VOTES, 0);
    ASSERT_RUNS(device_kernels_votes(module, BLOCKS(1, threads), staying, out));
    read_back(out, seen);
    for (uint32_t lane = 0; lane < LANES; lane++) {
        if (!(present >> lane & 1)) continue;
        uint32_t group = 0x49249249u << lane % 3 & present;
        ck_assert_uint_eq(seen[lane][BALLOT], 0xaaaaaaaau & present);
        ck_assert_uint_eq(seen[lane][ANY], present >> 31);
        ck_assert_uint_eq(seen[lane][ALL], !(present & 1));
        ck_assert_uint_eq(seen[lane][MATCH], group);
        ck_assert_uint_eq(seen[lane][GROUP_LEADER], __builtin_ctz(group));
        ck_assert_uint_eq(seen[lane][AFTER_BARRIER], 131 - __builtin_clz(group));
    }
}
END_TEST

START_TEST(lanes_that_went_apart_can_meet_again) {
    WEIR_AUTO weir_module *module = load_kernels();
    WEIR_AUTO weir_buffer *out = new_u32(LANES, 0);
    ASSERT_RUNS(device_kernels_rejoin(module, BLOCKS(1, LANES), out));
    ASSERT_ALL(out, 15 * 16 / 2 + 16 * 31);
}
END_TEST

static uint64_t scrambled(uint64_t index) {
    uint64_t bits = (index + 1) * 0x9e3779b97f4a7c15u;
    return (bits ^ bits >> 29) * 0xbf58476d1ce4e5b9u;
}

/* The documented orders, as recursions. A sum takes every `step`th value; a scan, the `span` that end at
 * `last`. Sums are made in type S, which wraps if it is an integer. */
#define COLLECTIVE_TEST(name, T, S, element_type, scale, random)                                           \
    static S sum_##name(const T *x, uint32_t count, uint32_t step) {                                       \
        if (step >= count) return (S)x[0];                                                                 \
        return sum_##name(x, count, 2 * step) + sum_##name(x + step, count - step, 2 * step);              \
    }                                                                                                      \
    static S scan_##name(const T *x, uint32_t last, uint32_t span) {                                       \
        if (span == 1) return (S)x[last];                                                                  \
        S upper = scan_##name(x, last, span / 2);                                                          \
        return last < span / 2 ? upper : scan_##name(x, last - span / 2, span / 2) + upper;                \
    }                                                                                                      \
    static T extreme_##name(const T *x, uint32_t count, bool is_min) {                                     \
        T best = x[0];                                                                                     \
        for (uint32_t i = 1; i < count; i++)                                                               \
            if (is_min ? x[i] < best : x[i] > best) best = x[i];                                           \
        return best;                                                                                       \
    }                                                                                                      \
    static void check_block_##name(const T *x, uint32_t threads, T(*seen)[COLLECTIVES]) {                  \
        T sums[LANES] = {0}, totals[LANES] = {0}, expected[COLLECTIVES];                                   \
        for (uint32_t warp = 0; warp < threads / LANES; warp++) {                                          \
            sums[warp] = (T)sum_##name(x + warp * LANES, LANES, 1);                                        \
            totals[warp] = (T)scan_##name(x + warp * LANES, LANES - 1, LANES);                             \
        }                                                                                                  \
        expected[BLOCK_SUM] = (T)sum_##name(sums, threads / LANES, 1);                                     \
        expected[BLOCK_MIN] = extreme_##name(x, threads, true);                                            \
        expected[BLOCK_MAX] = extreme_##name(x, threads, false);                                           \
        for (uint32_t i = 0; i < threads; i++) {                                                           \
            uint32_t warp = i / LANES;                                                                     \
            S scan = scan_##name(x + warp * LANES, i % LANES, LANES);                                      \
            expected[WARP_SUM] = sums[warp];                                                               \
            expected[WARP_MIN] = extreme_##name(x + warp * LANES, LANES, true);                            \
            expected[WARP_MAX] = extreme_##name(x + warp * LANES, LANES, false);                           \
            expected[WARP_SCAN] = (T)scan;                                                                 \
            expected[BLOCK_SCAN] = (T)(warp ? scan_##name(totals, warp - 1, LANES) + scan : scan);         \
            for (int op = 0; op < COLLECTIVES; op++)                                                       \
                if (seen[i][op] != expected[op])                                                           \
                    ck_abort_msg("collective %d gave thread %u of %u %.21Lg, not %.21Lg", op, i, threads,  \
                                 (long double)seen[i][op], (long double)expected[op]);                     \
        }                                                                                                  \
    }                                                                                                      \
    START_TEST(collectives_give_exact_bits_for_##name) {                                                   \
        static T x[BLOCK_COUNT * MAX_THREADS], seen[BLOCK_COUNT * MAX_THREADS][COLLECTIVES];               \
        uint32_t threads = (uint32_t[]){LANES, 5 * LANES, MAX_THREADS}[_i], count = BLOCK_COUNT * threads; \
        for (uint32_t i = 0; i < count; i++) x[i] = (T)(random);                                           \
        WEIR_AUTO weir_module *module = load_kernels();                                                    \
        WEIR_AUTO weir_buffer *in = holding(element_type, x, count);                                       \
        WEIR_AUTO weir_buffer *out = holding(element_type, seen, count * COLLECTIVES);                     \
        weir_launch launch = {.grid = {BLOCK_COUNT}, .block = {threads / 4, 4}};                           \
        ASSERT_RUNS(device_kernels_collect_##name(module, launch, scale, in, out));                        \
        read_back(out, seen);                                                                              \
        for (uint32_t i = 0; i < count; i++) x[i] *= scale;                                                \
        for (uint32_t i = 0; i < count; i += threads) check_block_##name(x + i, threads, seen + i);        \
    }                                                                                                      \
    END_TEST

COLLECTIVE_TEST(u32, uint32_t, uint32_t, WEIR_U32, 1, scrambled(i) >> 32)
COLLECTIVE_TEST(i32, int32_t, uint32_t, WEIR_I32, 1, scrambled(i) >> 32)
COLLECTIVE_TEST(u64, uint64_t, uint64_t, WEIR_U64, 1, scrambled(i))
COLLECTIVE_TEST(i64, int64_t, uint64_t, WEIR_I64, 1, scrambled(i))
COLLECTIVE_TEST(f32, float, float, WEIR_F32, 0.1f, (int64_t)scrambled(i))
COLLECTIVE_TEST(f64, double, double, WEIR_F64, 0.1, (int64_t)scrambled(i))

START_TEST(extremes_pass_over_nans_and_order_zeros) {
    float x[2 * LANES], seen[2 * LANES][COLLECTIVES] = {0};
    for (int i = 0; i < 2 * LANES; i++) x[i] = i == 5 ? 0.0f : i == 22 ? -0.0f : NAN;
    WEIR_AUTO weir_module *module = load_kernels();
    WEIR_AUTO weir_buffer *in = holding(WEIR_F32, x, LENGTH(x));
    WEIR_AUTO weir_buffer *out = holding(WEIR_F32, seen, LENGTH(x) * COLLECTIVES);
    ASSERT_RUNS(device_kernels_collect_f32(module, BLOCKS(1, 2 * LANES), 1, in, out));
    read_back(out, seen);
    for (int i = 0; i < 2 * LANES; i++) {
        ck_assert_float_eq(seen[i][BLOCK_MIN], 0);
        ck_assert_float_eq(seen[i][BLOCK_MAX], 0);
        ck_assert(signbit(seen[i][BLOCK_MIN]));
        ck_assert(!signbit(seen[i][BLOCK_MAX]));
        ck_assert(isnan(seen[i][BLOCK_SUM]));
        ck_assert_int_eq(isnan(seen[i][WARP_MAX]) != 0, i >= LANES);
    }
}
END_TEST

void add_warp_tests(Suite *suite) {
    TCase *tests = add_case(suite, "warps");
    tcase_add_loop_test(tests, shuffles_reach_the_lane_that_they_name, 0, 5);
    tcase_add_loop_test(tests, votes_count_the_lanes_that_exist_and_have_not_returned, 0, 4);
    tcase_add_test(tests, lanes_that_went_apart_can_meet_again);
    tcase_add_loop_test(tests, collectives_give_exact_bits_for_u32, 1, 2);
    tcase_add_loop_test(tests, collectives_give_exact_bits_for_i32, 1, 2);
    tcase_add_loop_test(tests, collectives_give_exact_bits_for_u64, 1, 2);
    tcase_add_loop_test(tests, collectives_give_exact_bits_for_i64, 1, 2);
    tcase_add_loop_test(tests, collectives_give_exact_bits_for_f32, 0, 3);
    tcase_add_loop_test(tests, collectives_give_exact_bits_for_f64, 0, 3);
    tcase_add_test(tests, extremes_pass_over_nans_and_order_zeros);
}
