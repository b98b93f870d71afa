/* bindings/cpu/api/control.h: seeds, holds, injected failures and stalls. */
#include "kernels.h"

#include "bindings/cpu/api/control.h"

#include <pthread.h>
#include <time.h>

enum { SEEDS = 1000, QUEUE_CAPACITY = 1021, MAX_BLOCKING_RECORDS = 56 };

START_TEST(seeds_reorder_streams) {
    uint32_t *order = pinned_words(1);
    bool overtook = false;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        weir__cpu_set_seed(seed);
        *order = 0;
        launch(stream, KERNEL_APPEND, (arguments){order, 1, 0});
        for (int i = 0; i < 6; i++) launch(other_stream, KERNEL_APPEND, (arguments){order, 2, 0});
        OK(cu->StreamSynchronize(stream));
        OK(cu->StreamSynchronize(other_stream));
        overtook |= *order == 2222221;
    }
    ck_assert(overtook);
}
END_TEST

START_TEST(seeds_find_every_legal_order_of_a_graph_and_no_other) {
    uint32_t *order = pinned_words(1);
    cu_graph graph = new_graph();
    cu_node first = add_node(graph, NULL, kernel_node(KERNEL_APPEND, (arguments){order, 1, 0}));
    add_node(graph, first, kernel_node(KERNEL_APPEND, (arguments){order, 2, 0}));
    add_node(graph, NULL, kernel_node(KERNEL_APPEND, (arguments){order, 3, 0}));
    cu_exec exec = instantiate(graph);

    unsigned times[1000] = {0};
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        weir__cpu_set_seed(seed);
        *order = 0;
        launch_and_wait(exec);
        times[*order]++;
    }
    ck_assert(times[123] && times[132] && times[312]);
    ck_assert_uint_eq(times[123] + times[132] + times[312], SEEDS);
}
END_TEST

START_TEST(a_hold_matches_the_path_or_a_component) {
    const char *const holds[] = {"outer", "inner", "outer/inner"};
    uint32_t *order = pinned_words(1);
    ck_assert(weir__cpu_hold(holds[_i]));
    launch_labelled("outer/inner", stream, KERNEL_APPEND, (arguments){order, 2, 0});
    launch_labelled("outermost/inn", other_stream, KERNEL_APPEND, (arguments){order, 1, 0});
    OK(cu->StreamSynchronize(other_stream));
    EXPECT(NOT_READY, cu->StreamQuery(stream));
    weir__cpu_let_go(holds[_i]);
    OK(cu->StreamSynchronize(stream));
    ck_assert_uint_eq(*order, 12);
}
END_TEST

START_TEST(events_and_value_writes_have_no_label) {
    cu_event event = new_event(0);
    uint32_t *flag = pinned_words(1);
    ck_assert(weir__cpu_hold("label") && weir__cpu_fail_label("label"));
    cu->set_label("label");
    OK(cu->EventRecord(event, stream));
    OK(cu->StreamWaitEvent(other_stream, event, 0));
    OK(cu->StreamWriteValue32(other_stream, address_of(flag), 1, 0));
    OK(cu->StreamSynchronize(other_stream));
}
END_TEST

START_TEST(graph_nodes_keep_their_labels) {
    uint32_t *count = pinned_words(1), *flag = pinned_words(1);
    cu_graph graph = new_graph();
    cu->set_label("node");
    add_node(graph, NULL, kernel_node(KERNEL_COUNT, (arguments){.word = count}));
    cu->set_label(NULL);
    add_node(graph, NULL, kernel_node(KERNEL_SIGNAL, (arguments){flag, 1, 0}));
    cu_exec exec = instantiate(graph);

    ck_assert(weir__cpu_hold("node") && weir__cpu_fail_label("node"));
    EXPECT(UNKNOWN, cu->GraphLaunch(exec, stream));
    OK(cu->GraphLaunch(exec, stream));
    await_flag(flag, 1);
    ck_assert_uint_eq(*count, 0);
    weir__cpu_let_go("node");
    OK(cu->StreamSynchronize(stream));
    ck_assert_uint_eq(*count, 1);
}
END_TEST

START_TEST(a_label_fails_once) {
    arguments count = {.word = pinned_words(1)};
    ck_assert(weir__cpu_fail_label("inner"));
    launch(stream, KERNEL_COUNT, count);
    cu->set_label("outer/inner");
    EXPECT(UNKNOWN, try_launch(stream, KERNEL_COUNT, count));
    launch(stream, KERNEL_COUNT, count);
    OK(cu->StreamSynchronize(stream));
    ck_assert_uint_eq(*count.word, 2);
}
END_TEST

START_TEST(the_nth_fallible_call_fails) {
    arguments count = {.word = pinned_words(1)};
    ck_assert(!weir__cpu_fail_call(2));
    launch(stream, KERNEL_COUNT, count);
    OK(cu->StreamSynchronize(stream));
    EXPECT(OUT_OF_MEMORY, try_launch(stream, KERNEL_COUNT, count));
    OK(cu->StreamQuery(stream));
    ck_assert_uint_eq(*count.word, 1);
    ck_assert(!weir__cpu_fail_call(1));
    ck_assert(weir__cpu_fail_call(0));
}
END_TEST

START_TEST(memory_is_lazy_and_can_be_limited) {
    const size_t size = (size_t)15 << 30;
    cu_address address;
    OK(cu->MemAlloc(&address, size));
    OK(cu->MemsetD8Async(address + size - 1, 1, 1, stream));
    OK(cu->MemFree(address));

    weir__cpu_set_memory(1024);
    device_words(256);
    EXPECT(OUT_OF_MEMORY, cu->MemAlloc(&address, 1));
}
END_TEST

START_TEST(stalls_are_counted) {
    uint64_t before = weir__cpu_stalls();
    cu_address memory = device_words(1);
    uint32_t *pinned = pinned_words(1), pageable = 0;
    ck_assert_uint_eq(weir__cpu_stalls() - before, 1);
    OK(cu->MemcpyAsync(memory, address_of(pinned), WORD, stream));
    ck_assert_uint_eq(weir__cpu_stalls() - before, 1);
    OK(cu->MemcpyAsync(memory, address_of(&pageable), WORD, stream));
    OK(cu->StreamSynchronize(stream));
    OK(cu->EventSynchronize(new_event(0)));
    ck_assert_uint_eq(weir__cpu_stalls() - before, 4);
}
END_TEST

static void *let_go_later(void *label) {
    nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
    weir__cpu_let_go(label);
    return NULL;
}

static pthread_t start_letting_go(char *label) {
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, let_go_later, label), 0);
    return thread;
}

START_TEST(a_full_stream_blocks) {
    uint32_t *started = pinned_words(1);
    arguments count = {.word = pinned_words(1)};
    uint64_t before = weir__cpu_stalls();
    ck_assert(weir__cpu_hold("head"));
    launch_labelled("head", stream, KERNEL_SIGNAL, (arguments){started, 1, 0});
    for (int i = 1; i < QUEUE_CAPACITY; i++) launch(stream, KERNEL_COUNT, count);
    ck_assert_uint_eq(weir__cpu_stalls(), before);

    pthread_t thread = start_letting_go("head");
    launch(stream, KERNEL_COUNT, count);
    ck_assert_uint_eq(*started, 1);
    pthread_join(thread, NULL);
}
END_TEST

START_TEST(blocking_events_fill_a_stream_sooner) {
    uint32_t *started = pinned_words(1);
    cu_event event = new_event(CU__EVENT_BLOCKING_SYNC);
    uint64_t before = weir__cpu_stalls();
    ck_assert(weir__cpu_hold("head"));
    launch_labelled("head", stream, KERNEL_SIGNAL, (arguments){started, 1, 0});
    for (int i = 0; i < MAX_BLOCKING_RECORDS; i++) OK(cu->EventRecord(event, stream));
    ck_assert_uint_eq(weir__cpu_stalls(), before);

    pthread_t thread = start_letting_go("head");
    OK(cu->EventRecord(event, stream));
    ck_assert_uint_eq(*started, 1);
    pthread_join(thread, NULL);
}
END_TEST

START_TEST(freeing_waits_for_the_device) {
    uint32_t *count = pinned_words(1);
    cu_address unused;
    OK(cu->MemAlloc(&unused, 1));
    ck_assert(weir__cpu_hold("slow"));
    launch_labelled("slow", stream, KERNEL_COUNT, (arguments){.word = count});
    pthread_t thread = start_letting_go("slow");
    OK(cu->MemFree(unused));
    ck_assert_uint_eq(*count, 1);
    pthread_join(thread, NULL);
}
END_TEST

void add_control_tests(Suite *suite) {
    TCase *tests = add_kernel_case(suite, "controls");
    tcase_add_test(tests, seeds_reorder_streams);
    tcase_add_test(tests, seeds_find_every_legal_order_of_a_graph_and_no_other);
    tcase_add_loop_test(tests, a_hold_matches_the_path_or_a_component, 0, 3);
    tcase_add_test(tests, events_and_value_writes_have_no_label);
    tcase_add_test(tests, graph_nodes_keep_their_labels);
    tcase_add_test(tests, a_label_fails_once);
    tcase_add_test(tests, the_nth_fallible_call_fails);
    tcase_add_test(tests, memory_is_lazy_and_can_be_limited);
    tcase_add_test(tests, stalls_are_counted);
    tcase_add_test(tests, a_full_stream_blocks);
    tcase_add_test(tests, blocking_events_fill_a_stream_sooner);
    tcase_add_test(tests, freeing_waits_for_the_device);
}
