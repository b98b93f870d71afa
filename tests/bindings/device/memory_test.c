/* Indices, atomics, vectors, copies, clocks and the manual wait. */
#include "suite.h"

START_TEST(strided_loops_in_three_dimensions_visit_each_element_once) {
    WEIR_AUTO weir_module *module = load_kernels();
    WEIR_AUTO weir_buffer *x = new_u32(23 * 13 * 17, 5);
    ASSERT_RUNS(device_kernels_number_3d(module, (weir_launch){.grid = {2, 3, 4}, .block = {5, 2, 3}}, 23, 13,
                                         17, x));
    ASSERT_IOTA(x, 5);
}
END_TEST

enum { ORDERS = 4, SCOPES = 3, THREADS = 3 * 75, FIRST = -100, LAST = FIRST + THREADS - 1 };
enum { TOTAL = (FIRST + LAST) * THREADS / 2 };

#define ASSERT_CELL(seen, expected)                                                                    \
    ck_assert_msg((seen) == (expected), "order %u, scope %u: %s is %Lg, not %Lg", order, scope, #seen, \
                  (long double)(seen), (long double)(expected))

#define CHECK_NOTHING_MORE(T)
#define CHECK_INTEGERS(T)                 \
    T min = 0, max = 0, xored = 0;        \
    for (int i = FIRST; i <= LAST; i++) { \
        min = (T)i < min ? (T)i : min;    \
        max = (T)i > max ? (T)i : max;    \
        xored ^= (T)i;                    \
    }                                     \
    ASSERT_CELL(cells[MINIMUM], min);     \
    ASSERT_CELL(cells[MAXIMUM], max);     \
    ASSERT_CELL(cells[ANDED], 6);         \
    ASSERT_CELL(cells[ORED], (T)~6);      \
    ASSERT_CELL(cells[XORED], xored)

/* Scope 0 is the block's, so it gets a single one. */
#define ATOMIC_TEST(name, T, element_type, check_more)                                                       \
    START_TEST(no_atomic_update_is_lost_for_##name) {                                                        \
        WEIR_AUTO weir_module *module = load_kernels();                                                      \
        for (uint32_t form = 0; form < ORDERS * SCOPES; form++) {                                            \
            uint32_t order = form / SCOPES, scope = form % SCOPES, blocks = scope ? 3 : 1;                   \
            T cells[CELLS] = {[ANDED] = (T)(-1)};                                                            \
            WEIR_AUTO weir_buffer *buffer = holding(element_type, cells, CELLS);                             \
            ASSERT_RUNS(device_kernels_update_##name(module, BLOCKS(blocks, THREADS / blocks), order, scope, \
                                                     buffer));                                               \
            read_back(buffer, cells);                                                                        \
            ASSERT_CELL(cells[ADDED], TOTAL);                                                                \
            ASSERT_CELL(cells[SWAPPED_IN], 2 * THREADS);                                                     \
            ASSERT_CELL(cells[EXCHANGED] + cells[EXCHANGED_OUT], TOTAL);                                     \
            ASSERT_CELL(cells[STORED], 7);                                                                   \
            check_more(T);                                                                                   \
        }                                                                                                    \
    }                                                                                                        \
    END_TEST

ATOMIC_TEST(u32, uint32_t, WEIR_U32, CHECK_INTEGERS)
ATOMIC_TEST(i32, int32_t, WEIR_I32, CHECK_INTEGERS)
ATOMIC_TEST(u64, uint64_t, WEIR_U64, CHECK_INTEGERS)
ATOMIC_TEST(i64, int64_t, WEIR_I64, CHECK_INTEGERS)
ATOMIC_TEST(f32, float, WEIR_F32, CHECK_NOTHING_MORE)
ATOMIC_TEST(f64, double, WEIR_F64, CHECK_NOTHING_MORE)

START_TEST(the_last_block_sees_what_the_others_released) {
    WEIR_AUTO weir_module *module = load_kernels();
    WEIR_AUTO weir_buffer *counts = new_u32(200, 0), *finished = new_u32(1, 0), *total = new_u32(1, 0);
    ASSERT_RUNS(device_kernels_count_threads(module, BLOCKS(200, 50), counts, finished, total));
    ASSERT_ALL(total, 200 * 50);
}
END_TEST

START_TEST(vectors_keep_their_type_through_every_kind_of_load) {
    enum { N = 1000 };
    float x[N], y[N], z[N] = {0};
    for (int i = 0; i < N; i++) {
        x[i] = (float)i;
        y[i] = (float)(i % 7) - 2.5f;
    }
    WEIR_AUTO weir_module *module = load_kernels();
    WEIR_AUTO weir_buffer *a = holding(WEIR_F32, x, N), *b = holding(WEIR_F32, y, N),
                          *c = holding(WEIR_F32, z, N);
    ASSERT_RUNS(device_kernels_multiply_vectors(module, BLOCKS(3, 32), N / 4, a, b, c));
    read_back(c, z);
    for (int i = 0; i < N; i++)
        if (z[i] != x[i] * y[i]) ck_abort_msg("product %d is %g, not %g", i, z[i], x[i] * y[i]);
}
END_TEST

START_TEST(asynchronous_copies_arrive_group_by_group) {
    enum { TILES = 10, TILE = 4 * COPY_THREADS, N = TILES * TILE };
    static uint32_t seen[N];
    WEIR_AUTO weir_module *module = load_kernels();
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *y = new_u32(N, 0);
    ASSERT_RUNS(
        WEIR_ALL(iota(x, 0), device_kernels_reverse_tiles(module, BLOCKS(1, COPY_THREADS), TILES, x, y)));
    read_back(y, seen);
    for (uint32_t i = 0; i < N; i++)
        if (seen[i] != (i ^ (TILE - 4))) ck_abort_msg("element %u came from %u", i, seen[i]);
}
END_TEST

static uint64_t programmatic_edges(weir_graph *graph) {
    ck_assert_msg(graph, "%s", err.message);
    return weir_graph_counter(graph, WEIR_GRAPH_PROGRAMMATIC_EDGES);
}

START_TEST(a_frozen_chain_reads_weights_early_and_its_input_after_the_wait) {
    enum { LINKS = 8, REPLAYS = 10, N = 2 * 32 * 4 };
    WEIR_AUTO weir_module *module = load_kernels();
    WEIR_AUTO weir_buffer *weights = new_u32(N, 3), *x = new_u32(N, 0), *y = new_u32(N, 0);
    ASSERT_OK(weir_buffer_seal(weights, &err));
    weir_device_op *links[LINKS], *plain_links[LINKS];
    for (int i = 0; i < LINKS; i++) {
        links[i] = device_kernels_add_weights(module, BLOCKS(2, 32), weights, i % 2 ? y : x, i % 2 ? x : y);
        plain_links[i] = add(x, 1);
    }
    WEIR_AUTO weir_graph *graph = weir_graph_freeze(rt, weir_op_all(links, LINKS), NULL, &err);
    WEIR_AUTO weir_graph *plain = weir_graph_freeze(rt, weir_op_all(plain_links, LINKS), NULL, &err);
    ck_assert_uint_eq(programmatic_edges(graph), programmatic_edges(plain));

    ASSERT_RUNS(iota(x, 0));
    for (uint32_t replay = 1; replay <= REPLAYS; replay++) {
        ASSERT_RUNS(weir_op_replay(graph));
        ASSERT_IOTA(x, replay * LINKS * 3);
    }
}
END_TEST

START_TEST(both_clocks_advance) {
    uint64_t spans[2] = {0};
    WEIR_AUTO weir_module *module = load_kernels();
    WEIR_AUTO weir_buffer *out = holding(WEIR_U64, spans, 2);
    ASSERT_RUNS(device_kernels_time_a_pause(module, ONE_THREAD, out));
    read_back(out, spans);
    ck_assert_int_gt((int64_t)spans[0], 0);
    ck_assert_int_gt((int64_t)spans[1], 0);
}
END_TEST

void add_memory_tests(Suite *suite) {
    TCase *tests = add_case(suite, "memory");
    tcase_add_test(tests, strided_loops_in_three_dimensions_visit_each_element_once);
    tcase_add_test(tests, no_atomic_update_is_lost_for_u32);
    tcase_add_test(tests, no_atomic_update_is_lost_for_i32);
    tcase_add_test(tests, no_atomic_update_is_lost_for_u64);
    tcase_add_test(tests, no_atomic_update_is_lost_for_i64);
    tcase_add_test(tests, no_atomic_update_is_lost_for_f32);
    tcase_add_test(tests, no_atomic_update_is_lost_for_f64);
    tcase_add_test(tests, the_last_block_sees_what_the_others_released);
    tcase_add_test(tests, vectors_keep_their_type_through_every_kind_of_load);
    tcase_add_test(tests, asynchronous_copies_arrive_group_by_group);
    tcase_add_test(tests, a_frozen_chain_reads_weights_early_and_its_input_after_the_wait);
    tcase_add_test(tests, both_clocks_advance);
}
