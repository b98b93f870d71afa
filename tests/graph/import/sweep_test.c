/* Fails each host allocation, and each driver call, of an import and of a freeze that nests it. */
#include "foreign_graphs.h"

#include <stdatomic.h>

static atomic_int releases;

static void count_release(void *data) {
    (void)data;
    atomic_fetch_add(&releases, 1);
}

/* x = 5 and y = 17, with every kind of node, a fork, a child graph and an attribute. */
static cu_graph make_graph(weir_buffer *x, weir_buffer *y, weir_buffer *out) {
    cu_graph child = new_graph(), raw = new_graph();
    add_adding(child, NULL, address_of(x), 1);
    add_fill(child, NULL, address_of(y), 2, N);
    cu_node forked = add_child(raw, AFTER(add_fill(raw, NULL, address_of(x), 4, N)), child);
    cu_node mixed = add_mixing(raw, AFTER(forked), address_of(y), address_of(x));
    cu_attribute_value cooperative = {0};
    cooperative.cooperative = 1;
    CU(GraphKernelNodeSetAttribute(mixed, CU__LAUNCH_ATTRIBUTE_COOPERATIVE, &cooperative));
    add_copy(raw, AFTER(add_empty(raw, AFTER(mixed))), address_of(out), address_of(y), BYTES);
    return raw;
}

/* Returns whether it got as far as the failure. */
static bool run_trial(bool (*fail_nth)(uint64_t), uint64_t nth, cu_graph raw, const weir_use *uses,
                      weir_buffer *out) {
    ASSERT_RUNS(fill(out, 0));
    size_t handles = weir_testing_live_handles();
    atomic_store(&releases, 0);
    fail_nth(nth);
    weir_graph *graph =
        weir_graph_import(rt, raw, WEIR_IMPORT_OPTIONS(.uses = uses, .destroy_data = count_release), &err);
    weir_graph *outer = graph ? weir_graph_freeze(rt, weir_op_replay(graph), NULL, &err) : NULL;
    bool failed = !fail_nth(0);

    ck_assert_int_eq(atomic_load(&releases), graph ? 0 : 1);
    ck_assert(failed || outer);
    if (!outer) ASSERT_ERROR(err, WEIR_ERR_NO_MEMORY, "memory");
    if (graph) {
        ASSERT_RUNS(weir_op_replay(outer ? outer : graph));
        ASSERT_ALL(out, 17);
    }
    weir_unref(outer);
    weir_unref(graph);
    ck_assert_uint_eq(weir_testing_live_handles(), handles);
    ck_assert_int_eq(atomic_load(&releases), 1);
    return failed;
}

/* The fixture checks afterwards that the driver holds nothing. */
static void sweep(bool (*fail_nth)(uint64_t)) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *y = new_u32(N, 0), *out = new_pinned_u32(N, 0);
    const weir_use uses[] = {weir_scratch(x), weir_scratch(y), weir_writes(out), weir_uses_end()};
    cu_graph raw = make_graph(x, y, out);
    uint64_t nth = 1;
    while (run_trial(fail_nth, nth, raw, uses, out)) nth++;
    ck_assert_uint_gt(nth, 40);
    CU(GraphDestroy(raw));
}

START_TEST(each_host_allocation_fails) {
    sweep(weir_testing_fail_allocation);
}

START_TEST(each_driver_call_fails) {
    if (on_gpu() && skip("only the CPU device can fail driver calls")) return;
    if (getenv("WEIR_TEST_BESIDE_CAPTURE") && skip("the other thread's calls would count too")) return;
    sweep(weir_testing_fail_driver_call);
}

void add_sweep_tests(Suite *suite) {
    TCase *tests = add_case(suite, "sweeps");
    tcase_add_test(tests, each_host_allocation_fails);
    tcase_add_test(tests, each_driver_call_fails);
}
