/* How much memory a graph's temps take, and that sharing it costs no parallelism. */
#include "freezing.h"

enum { N = 1024, LAYERS = 100 };

/* x += layers, through a new temp in each layer. */
static weir_device_op *chain(weir_buffer *x, size_t layers) {
    weir_device_op *op = weir_op_empty();
    weir_buffer *in = weir_ref(x);
    while (layers--) {
        weir_buffer *out = weir_temp(WEIR_U32, N);
        op = WEIR_ALL(op, weir_op_copy(out, in), add(out, 1));
        weir_unref(in);
        in = out;
    }
    op = WEIR_ALL(op, weir_op_copy(x, in));
    weir_unref(in);
    return op;
}

START_TEST(a_chain_of_a_hundred_layers_needs_two_activations) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    WEIR_AUTO weir_graph *graph = freeze(chain(x, LAYERS));
    ck_assert_uint_eq(weir_graph_counter(graph, WEIR_GRAPH_ARENA_BYTES), 2 * weir_buffer_bytes(x));
    ASSERT_RUNS(weir_op_replay(graph));
    ASSERT_ALL(x, LAYERS);
}
END_TEST

/* Each gate holds its branch with a temp written and not yet read. */
START_TEST(branches_with_temps_stay_parallel) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *y = new_u32(N, 0), *a = weir_temp(WEIR_U32, N),
                          *b = weir_temp(WEIR_U32, N);
    gate left = gate_new(), right = gate_new();
    WEIR_AUTO weir_graph *graph =
        freeze(WEIR_ALL(WEIR_THEN(chain(x, 5), fill(a, 10), gate_op(left), mix(x, a)),
                        WEIR_THEN(chain(y, 7), fill(b, 20), gate_op(right), mix(y, b))));
    ck_assert_uint_eq(weir_graph_counter(graph, WEIR_GRAPH_ARENA_BYTES), 4 * weir_buffer_bytes(x));
    start(weir_op_replay(graph), NULL);
    RUN_UNTIL(gate_entered(left) && gate_entered(right));
    gate_free(left);
    gate_free(right);
    drain();
    ASSERT_ALL(x, 35);
    ASSERT_ALL(y, 67);
}
END_TEST

void add_arena_tests(Suite *suite) {
    TCase *tests = add_steady_case(suite, "arena");
    tcase_add_test(tests, a_chain_of_a_hundred_layers_needs_two_activations);
    tcase_add_test(tests, branches_with_temps_stay_parallel);
}
