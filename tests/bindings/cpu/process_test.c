/* What the CPU device does for the life of a process: faults, fork and exit. */
#include "kernels.h"

#include "bindings/cpu/api/control.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

START_TEST(a_fault_drops_everything_on_its_device) {
    uint32_t *flags = pinned_words(2), *gate = close_gate(other_stream);
    cu_event event = new_event(0);
    await_flag(&gate[1], 1);
    ck_assert(weir__cpu_hold("held") && weir__cpu_hold("trap"));
    launch_labelled("held", new_stream(0), KERNEL_SIGNAL, (arguments){&flags[0], 1, 0});
    launch_labelled("trap", stream, KERNEL_TRAP, (arguments){0});
    OK(cu->StreamWriteValue32(stream, address_of(&flags[1]), 1, 0));
    OK(cu->EventRecord(event, stream));
    weir__cpu_let_go("trap");

    EXPECT(LAUNCH_FAILED, cu->EventSynchronize(event));
    EXPECT(LAUNCH_FAILED, cu->StreamQuery(other_stream));
    EXPECT(LAUNCH_FAILED, try_launch(stream, KERNEL_TRAP, (arguments){0}));
    cu_context again;
    EXPECT(LAUNCH_FAILED, cu->DevicePrimaryCtxRetain(&again, 0));
    ck_assert_uint_eq(flags[0] + flags[1], 0);
}
END_TEST

START_TEST(a_fault_is_hidden_while_anything_runs) {
    uint32_t *spin = pinned_words(2);
    launch(other_stream, KERNEL_SPIN, (arguments){.word = spin});
    await_flag(&spin[1], 1);
    launch(stream, KERNEL_TRAP, (arguments){0});
    for (int i = 0; i < 200; i++) {
        EXPECT(NOT_READY, cu->StreamQuery(stream));
        sched_yield();
    }
    open_gate(spin);
    EXPECT(LAUNCH_FAILED, cu->StreamSynchronize(stream));
}
END_TEST

START_TEST(a_fault_ends_a_graph_and_spares_other_devices) {
    cu_address memory;
    OK(cu->MemAlloc(&memory, WORD));
    uint32_t *flag = pinned_words(1);
    cu_graph graph = new_graph();
    cu_node trap = add_node(graph, NULL, kernel_node(KERNEL_TRAP, (arguments){0}));
    add_node(graph, trap, fill_node(address_of(flag), 1, 1));
    OK(cu->GraphLaunch(instantiate(graph), stream));
    EXPECT(LAUNCH_FAILED, cu->MemFree(memory));
    ck_assert_uint_eq(*flag, 0);

    cu_context healthy;
    OK(cu->DevicePrimaryCtxRetain(&healthy, 1));
    OK(cu->CtxSetCurrent(healthy));
    cu_stream elsewhere = new_stream(0);
    OK(cu->StreamWriteValue32(elsewhere, address_of(flag), 2, 0));
    OK(cu->StreamSynchronize(elsewhere));
    ck_assert_uint_eq(*flag, 2);
    OK(cu->DevicePrimaryCtxRelease(1));
}
END_TEST

START_TEST(a_forked_child_is_refused) {
    uint32_t *gate = close_gate(stream);
    pid_t child = fork();
    if (child == 0) {
        cu_address address;
        weir__cpu_reset_controls();
        _exit((int)cu->MemAlloc(&address, WORD));
    }
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert(WIFEXITED(status));
    EXPECT(NOT_INITIALIZED, WEXITSTATUS(status));
    open_gate(gate);
}
END_TEST

START_TEST(a_process_can_exit_with_work_pending) {
    uint32_t *gate = close_gate(stream);
    launch(stream, KERNEL_TRAP, (arguments){0});
    ck_assert(weir__cpu_hold("held"));
    launch_labelled("held", other_stream, KERNEL_TRAP, (arguments){0});
    await_flag(&gate[1], 1);
    exit(EXIT_SUCCESS);
}
END_TEST

void add_process_tests(Suite *suite) {
    TCase *tests = add_kernel_case(suite, "process");
    tcase_add_test(tests, a_fault_drops_everything_on_its_device);
    tcase_add_test(tests, a_fault_is_hidden_while_anything_runs);
    tcase_add_test(tests, a_fault_ends_a_graph_and_spares_other_devices);
    tcase_add_test(tests, a_forked_child_is_refused);
    tcase_add_test(tests, a_process_can_exit_with_work_pending);
}
