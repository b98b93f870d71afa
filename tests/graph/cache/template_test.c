#include "requests.h"

enum { N = 64 };

static uint32_t unused[2];

static weir_template *make(weir_device_op *largest, uint32_t instances) {
    weir_template *made = weir_template_new(rt, largest, WEIR_TEMPLATE_OPTIONS(.instances = instances), &err);
    ck_assert_msg(made, "%s", err.message);
    return made;
}

static weir_template *make_for_requests(size_t count, uint32_t instances) {
    uint32_t *memory = calloc(2 * count + 1, sizeof *memory);
    weir_template *made = make(request(memory, memory + count, count), instances);
    free(memory);
    return made;
}

static uint64_t launches(const weir_template *through) {
    return weir_template_counter(through, WEIR_TEMPLATE_LAUNCHES);
}

START_TEST(every_size_up_to_the_largest_is_one_launch_from_the_first_run) {
    enum { LARGEST = 9 * MIB / 4 };
    static const size_t counts[] = {100, 0, LARGEST, 1, 0, 0, MIB / 4 + 3, 4097};
    WEIR_AUTO weir_template *through = make_for_requests(LARGEST, 1);
    uint64_t reserved = counter(WEIR_RUNTIME_DEVICE_RESERVED) + counter(WEIR_RUNTIME_PINNED_RESERVED);
    for (size_t i = 0; i < LENGTH(counts); i++) run_request(through, counts[i]);
    ck_assert_uint_eq(launches(through), LENGTH(counts));
    ck_assert_uint_eq(weir_template_counter(through, WEIR_TEMPLATE_EAGER_RUNS), 0);
    ck_assert_uint_eq(weir_template_counter(through, WEIR_TEMPLATE_ARENA_BYTES), 18 * MIB);
    ck_assert_uint_eq(weir_template_counter(through, WEIR_TEMPLATE_STAGING_BYTES), 18 * MIB);
    ck_assert_uint_eq(counter(WEIR_RUNTIME_DEVICE_RESERVED) + counter(WEIR_RUNTIME_PINNED_RESERVED),
                      reserved);
}
END_TEST

START_TEST(only_nodes_whose_values_differ_are_patched) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    WEIR_AUTO weir_template *through = make(WEIR_ALL(add(x, 1), add(x, 2), add(x, 3)), 1);
    ASSERT_RUNS(weir_op_through(through, WEIR_ALL(add(x, 1), add(x, 2), add(x, 3))));
    ck_assert_uint_eq(weir_template_counter(through, WEIR_TEMPLATE_PATCHES), 0);
    ASSERT_RUNS(weir_op_through(through, WEIR_ALL(add(x, 1), add(x, 20), add(x, 3))));
    ck_assert_uint_eq(weir_template_counter(through, WEIR_TEMPLATE_PATCHES), 1);
    ASSERT_ALL(x, 30);
}
END_TEST

START_TEST(work_of_size_0_still_passes_the_order_on) {
    WEIR_AUTO weir_buffer *x = new_u32(1, 0), *nothing = view(x, 0, 0);
    WEIR_AUTO weir_template *through =
        make(WEIR_ALL(test_kernels_set_late(mod, ONE_THREAD, 0, x), add(x, 1), fill(x, 0), add(x, 1)), 1);
    for (uint32_t run = 0; run < 20; run++) {
        ASSERT_RUNS(weir_op_through(through, WEIR_ALL(test_kernels_set_late(mod, ONE_THREAD, run, x),
                                                      add(nothing, 1), fill(nothing, 0), add(x, 1))));
        ASSERT_ALL(x, run + 1);
    }
    ck_assert_uint_eq(launches(through), 20);
}
END_TEST

START_TEST(another_structure_is_refused_with_the_first_difference) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *y = new_u32(N, 0), *temp = weir_temp(WEIR_U32, N);
    WEIR_AUTO weir_module *other = test_kernels_load(ctx, &err);
    WEIR_AUTO weir_template *through = make(WEIR_ALL(iota(x, 0), add(y, 1)), 1);
    int calls = 0;
    const struct {
        weir_device_op *op;
        const char *difference;
    } cases[] = {
        {WEIR_ALL(iota(x, 0), weir_op_label(mix(y, y), "blend")),
         "step 2 (blend: mix) is where the template has add"},
        {WEIR_ALL(fill(x, 0), add(y, 1)), "step 1 (fill) is where the template has iota"},
        {WEIR_ALL(iota(x, 0), test_kernels_add(other, ONE_THREAD, N, 1, y)), "has add of another module"},
        {iota(x, 0), "the op ends before step 2 (add)"},
        {WEIR_ALL(iota(x, 0), add(y, 1), add(y, 1)), "step 3 (add) is past the template's last step"},
        {WEIR_ALL(iota(x, 0), add(x, 1)), "step 2 (add) must follow step 1 (iota), which it does not"},
        {WEIR_THEN(WEIR_ALL(iota(x, 0), weir_op_empty()), add(y, 1)), "step 2 (add) must follow steps"},
        {WEIR_ALL(iota(temp, 0), add(y, 1)), "step 1 (iota) has a temp for 'x' where the template has none"},
        {WEIR_ALL(iota(x, 0), count_call(&calls)), "is not a launch, a copy or a fill"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        ASSERT_REFUSED(weir_op_through(through, cases[i].op), WEIR_ERR_INVALID, cases[i].difference);
        ASSERT_ALL(x, 0); /* it is neither claimed nor invalid */
        ASSERT_ALL(y, 0);
    }
    settle();
    ck_assert_int_eq(calls, 0);
}
END_TEST

START_TEST(a_larger_size_is_refused) {
    static uint32_t in[1000], out[1000];
    WEIR_AUTO weir_template *requests = make_for_requests(N, 1);
    ASSERT_REFUSED(weir_op_through(requests, request(in, out, N + 1)), WEIR_ERR_INVALID,
                   "step 1 (copy) has 260 bytes, more than the template's 256");
    WEIR_AUTO weir_buffer *x = new_u32(1000, 0), *part = view(x, 0, N), *y = new_u32(N, 0);
    WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_U32, N), *larger = weir_temp(WEIR_U32, N + 1);
    WEIR_AUTO weir_template *through = make(WEIR_ALL(iota(temp, 0), add(part, 1), weir_op_copy(y, part)), 1);
    ASSERT_REFUSED(weir_op_through(through, WEIR_ALL(iota(temp, 0), add(x, 1), weir_op_copy(y, part))),
                   WEIR_ERR_INVALID, "step 2 (add) has 4 blocks, more than the template's 1");
    ASSERT_REFUSED(weir_op_through(through, WEIR_ALL(iota(larger, 0), add(part, 1), weir_op_copy(y, part))),
                   WEIR_ERR_INVALID, "has a temp for 'x' of 260 bytes, more than the template's 256");
    ASSERT_REFUSED(weir_op_through(through, WEIR_ALL(iota(temp, 0), add(part, 1), upload(y, in))),
                   WEIR_ERR_INVALID, "step 3 (copy) reads plain host memory");
}
END_TEST

START_TEST(temps_that_are_shared_otherwise_are_refused) {
    WEIR_AUTO weir_buffer *a = weir_temp(WEIR_U32, N), *b = weir_temp(WEIR_U32, N);
    WEIR_AUTO weir_template *one = make(WEIR_THEN(iota(a, 0), iota(a, 0)), 1);
    WEIR_AUTO weir_template *two = make(WEIR_THEN(iota(a, 0), iota(b, 0)), 1);
    ASSERT_REFUSED(weir_op_through(one, WEIR_THEN(iota(a, 0), iota(b, 0))), WEIR_ERR_INVALID,
                   "shared with other steps");
    ASSERT_REFUSED(weir_op_through(two, WEIR_THEN(iota(a, 0), iota(a, 0))), WEIR_ERR_INVALID,
                   "shared with other steps");
}
END_TEST

START_TEST(bad_arguments_are_refused) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    int calls = 0;
    ASSERT_NULL(weir_template_new(NULL, add(x, 1), NULL, &err), WEIR_ERR_INVALID, "the runtime is NULL");
    ASSERT_NULL(weir_template_new(rt, NULL, NULL, &err), WEIR_ERR_INVALID, "the op is NULL");
    ASSERT_NULL(weir_template_new(rt, add(x, 1), WEIR_TEMPLATE_OPTIONS(.instances = 257), &err),
                WEIR_ERR_LIMIT, "past the limit of 256");
    ASSERT_NULL(weir_template_new(rt, count_call(&calls), NULL, &err), WEIR_ERR_UNSUPPORTED,
                "is not a launch, a copy or a fill");
    WEIR_AUTO weir_buffer *one = view(x, 0, 1);
    ASSERT_NULL(weir_template_new(rt, WEIR_ALL(download(unused, one), upload(one, unused)), NULL, &err),
                WEIR_ERR_UNSUPPORTED, "uses host memory that an earlier step of the op writes");
    ASSERT_REFUSED(weir_op_through(NULL, add(x, 1)), WEIR_ERR_INVALID, "the template is NULL");

    WEIR_AUTO weir_template *through = make(add(x, 1), 1);
    remake_runtime(NULL);
    ASSERT_REFUSED(weir_op_through(through, add(x, 1)), WEIR_ERR_INVALID, "made for another runtime");
    ck_assert_uint_eq(weir_template_counter(NULL, WEIR_TEMPLATE_LAUNCHES), 0);
}
END_TEST

START_TEST(runs_wait_for_an_instance_and_can_be_cancelled_there) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *y = new_u32(N, 0), *z = new_u32(N, 0);
    gate held = gate_new();
    WEIR_AUTO weir_template *through = make(gated(held, add(x, 1)), 1);
    outcome cancelled = {0}, last = {0};
    start(weir_op_through(through, gated(held, add(x, 1))), NULL);
    WEIR_AUTO weir_future *future = submit(weir_op_through(through, gated(held, add(y, 1))), &cancelled);
    start(weir_op_through(through, gated(held, add(z, 2))), &last);
    RUN_UNTIL(gate_entered(held));
    ck_assert(weir_future_cancel(future));
    RUN_UNTIL(cancelled.destroyed);
    ck_assert_uint_eq(launches(through), 1);
    gate_free(held);
    drain();
    ASSERT_SUCCEEDED(last);
    ASSERT_ALL(z, 2);
    ck_assert_uint_eq(launches(through), 2);

    gate open = gate_new();
    gate_open(open);
    ASSERT_FAILS(weir_op_through(through, gated(open, add(y, 1))), WEIR_ERR_DEPENDENCY, "is invalid");
    ck_assert_uint_eq(weir_template_counter(through, WEIR_TEMPLATE_EAGER_RUNS), 1);
    gate_free(open);
}
END_TEST

static weir_device_op *scale_and_add(weir_buffer *to, weir_buffer *from) {
    WEIR_AUTO weir_buffer *own = weir_temp(WEIR_U32, N);
    return WEIR_ALL(fill(own, 1), mix(own, from), weir_op_copy(to, own));
}

static weir_device_op *return_op(void *op, void *const *memory) {
    (void)memory;
    return op;
}

START_TEST(it_composes_with_other_ops_and_their_temps) {
    uint32_t out[N];
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *y = new_u32(N, 0), *turns = new_u32(1, 2);
    WEIR_AUTO weir_buffer *a = weir_temp(WEIR_U32, N), *b = weir_temp(WEIR_U32, N);
    WEIR_AUTO weir_template *through = make(scale_and_add(y, x), 1);
    int calls = 0;
    ASSERT_RUNS(WEIR_THEN(fill(a, 1), weir_op_through(through, scale_and_add(b, a)), count_call(&calls),
                          weir_op_through(through, scale_and_add(x, b)), download(out, x)));
    ASSERT_HOST_ALL(out, N, 13);
    ASSERT_RUNS(weir_op_repeat(turns, weir_op_through(through, scale_and_add(x, x))));
    ASSERT_ALL(x, 121);
    ASSERT_RUNS(weir_op_and_then(weir_op_empty(), return_op,
                                 WEIR_FUNCTION_OPTIONS(.data = weir_op_through(through, scale_and_add(y, x)),
                                                       .uses = WEIR_USES(weir_reads(x), weir_updates(y)))));
    ASSERT_ALL(y, 364);
    ck_assert_uint_eq(launches(through), 5);

    WEIR_AUTO weir_graph *frozen =
        weir_graph_freeze(rt, weir_op_through(through, scale_and_add(x, y)), NULL, &err);
    ASSERT_RUNS(weir_op_replay(frozen));
    ASSERT_ALL(x, 1093);
    ck_assert_uint_eq(launches(through), 5);
}
END_TEST

START_TEST(it_waits_for_host_memory_that_an_earlier_run_writes) {
    uint32_t between[N], out[N];
    WEIR_AUTO weir_buffer *x = new_u32(N, 2);
    WEIR_AUTO weir_template *through = make_for_requests(N, 2);
    gate held = gate_new();
    start(gated(held, download(between, x)), NULL);
    start(weir_op_through(through, request(between, out, N)), NULL);
    run_for(2);
    ck_assert_uint_eq(launches(through), 0);
    gate_free(held);
    drain();
    ASSERT_HOST_IOTA(out, N, 11);
    ck_assert_uint_eq(launches(through), 1);
}
END_TEST

enum { PARTS = 17 }; /* one more than the tracker keeps apart */

static weir_device_op *download_parts(uint32_t *to, weir_buffer *one) {
    weir_device_op *parts[PARTS];
    for (size_t i = 0; i < PARTS; i++) parts[i] = download(to + i, one);
    return weir_op_all(parts, PARTS);
}

START_TEST(it_waits_for_host_memory_that_many_earlier_steps_write) {
    enum { EARLIER_RUN, CANCELLED_RUN, SAME_RUN };
    uint32_t between[PARTS] = {0};
    WEIR_AUTO weir_buffer *seven = new_u32(1, 7), *x = new_u32(PARTS, 0);
    WEIR_AUTO weir_template *through = make(WEIR_ALL(upload(x, between), add(x, 1)), 1);
    gate held = gate_new();
    weir_device_op *writer = gated(held, download_parts(between, seven));
    weir_device_op *reader = weir_op_through(through, WEIR_ALL(upload(x, between), add(x, 1)));
    outcome read = {0};
    WEIR_AUTO weir_future *first = submit(_i == SAME_RUN ? weir_op_empty() : writer, NULL);
    start(_i == SAME_RUN ? WEIR_ALL(writer, reader) : reader, &read);
    RUN_UNTIL(gate_entered(held));
    run_for(2);
    if (_i == CANCELLED_RUN) ck_assert(weir_future_cancel(first));
    gate_free(held);
    drain();
    if (_i == CANCELLED_RUN) {
        ASSERT_ENDED(read, WEIR_ERR_DEPENDENCY, "");
    } else {
        ASSERT_SUCCEEDED(read);
        ASSERT_ALL(x, 8);
    }
}
END_TEST

/* Sets x to 16, by way of two temps that can share memory. */
static weir_device_op *through_large_temps(weir_buffer *x, size_t bytes) {
    WEIR_AUTO weir_buffer *a = weir_temp(WEIR_U32, bytes / 4), *b = weir_temp(WEIR_U32, bytes / 4);
    WEIR_AUTO weir_buffer *first = view(a, 0, N), *second = view(b, 0, N);
    return WEIR_THEN(fill(first, 5), weir_op_copy(x, first), fill(second, 1), mix(second, x),
                     weir_op_copy(x, second));
}

START_TEST(its_runs_need_no_memory_beyond_its_instances) {
    remake_context((weir_context_options){.device_cap = 20 * MIB}, NULL);
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *y = new_u32(N, 0);
    WEIR_AUTO weir_template *through = make(through_large_temps(x, 12 * MIB), 1);
    WEIR_AUTO weir_promise *go = weir_promise_new(&err);
    outcome cancelled = {0};
    WEIR_AUTO weir_future *future =
        submit(after(go, weir_op_through(through, through_large_temps(x, 12 * MIB))), &cancelled);
    ASSERT_RUNS(through_large_temps(y, MIB));
    ASSERT_ALL(y, 16);

    ck_assert(weir_future_cancel(future));
    RUN_UNTIL(cancelled.destroyed);
    outcome repairs = {0}, later = {0};
    start(weir_op_through(through, through_large_temps(x, 12 * MIB)), &repairs);
    start(weir_op_through(through, through_large_temps(y, 12 * MIB)), &later);
    drain();
    ASSERT_SUCCEEDED(repairs);
    ASSERT_SUCCEEDED(later);
    ASSERT_ALL(x, 16);
    ck_assert_uint_eq(weir_template_counter(through, WEIR_TEMPLATE_EAGER_RUNS), 1);
    ck_assert_uint_eq(launches(through), 1);
    ASSERT_NULL(weir_template_new(rt, through_large_temps(x, 4 * MIB), NULL, &err), WEIR_ERR_NO_MEMORY,
                "of the template's 4: ");
}
END_TEST

static weir_device_op *count_into(weir_buffer *x, uint64_t count) {
    WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_U32, N);
    return WEIR_BIND(WEIR_ALL(weir_op_scalar_slot(iota(temp, 1), "n", "n"), weir_op_copy(x, temp)),
                     weir_bind_scalar("n", weir_arg_u64(count)));
}

START_TEST(a_scalar_slot_may_leave_a_temp_whole_or_short) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    WEIR_AUTO weir_template *through = make(count_into(x, N - _i), 1);
    for (uint32_t count = N; count >= N - 2; count--) {
        ASSERT_RUNS(weir_op_through(through, count_into(x, count)));
        ck_assert_uint_eq(element(x, count - 1), count);
        ck_assert_uint_eq(element(x, N - 1), count == N ? N : 0);
    }
    ck_assert_uint_eq(launches(through), 3);
}
END_TEST

static weir_device_op *wide_layers(weir_buffer *x, size_t width, size_t empty_branch) {
    weir_device_op *layers[2], **branches = (weir_device_op **)calloc(width, sizeof *branches);
    for (size_t layer = 0; layer < LENGTH(layers); layer++) {
        for (size_t i = 0; i < width; i++) {
            WEIR_AUTO weir_buffer *one = view(x, (i + layer) % width, i != empty_branch);
            branches[i] = add(one, 1);
        }
        layers[layer] = weir_op_all(branches, width);
    }
    free((void *)branches);
    return weir_op_then(layers, LENGTH(layers));
}

START_TEST(a_wide_op_with_fewer_edges_is_accepted) {
    enum { WIDTH = 200 };
    WEIR_AUTO weir_buffer *x = new_u32(WIDTH, 0), *rest = view(x, 2, WIDTH - 2);
    WEIR_AUTO weir_template *through = make(wide_layers(x, WIDTH, WIDTH), 1);
    ASSERT_RUNS(weir_op_through(through, wide_layers(x, WIDTH, 0)));
    ASSERT_ALL(rest, 2);
    ck_assert_uint_eq(element(x, 0), 1);
    ck_assert_uint_eq(launches(through), 1);
}
END_TEST

START_TEST(it_keeps_its_modules_but_no_buffer) {
    weir_module *own = test_kernels_load(ctx, &err);
    weir_buffer *x = new_u32(N, 0);
    weir_template *through = make(test_kernels_add(own, ONE_THREAD, N, 1, x), 0);
    size_t handles = weir_testing_live_handles();
    weir_unref(x);
    weir_unref(own);
    ck_assert_uint_eq(weir_testing_live_handles(), handles - 1);
    weir_unref(through);
    ck_assert_uint_eq(weir_testing_live_handles(), handles - 3);
}
END_TEST

void add_template_tests(Suite *suite) {
    TCase *tests = add_steady_case(suite, "templates");
    tcase_add_test(tests, every_size_up_to_the_largest_is_one_launch_from_the_first_run);
    tcase_add_test(tests, only_nodes_whose_values_differ_are_patched);
    tcase_add_test(tests, work_of_size_0_still_passes_the_order_on);
    tcase_add_test(tests, another_structure_is_refused_with_the_first_difference);
    tcase_add_test(tests, a_larger_size_is_refused);
    tcase_add_test(tests, temps_that_are_shared_otherwise_are_refused);
    tcase_add_test(tests, bad_arguments_are_refused);
    tcase_add_test(tests, runs_wait_for_an_instance_and_can_be_cancelled_there);
    tcase_add_test(tests, it_composes_with_other_ops_and_their_temps);
    tcase_add_test(tests, it_waits_for_host_memory_that_an_earlier_run_writes);
    tcase_add_loop_test(tests, it_waits_for_host_memory_that_many_earlier_steps_write, 0, 3);
    tcase_add_test(tests, its_runs_need_no_memory_beyond_its_instances);
    tcase_add_loop_test(tests, a_scalar_slot_may_leave_a_temp_whole_or_short, 0, 2);
    tcase_add_test(tests, a_wide_op_with_fewer_edges_is_accepted);
    tcase_add_test(tests, it_keeps_its_modules_but_no_buffer);
}
