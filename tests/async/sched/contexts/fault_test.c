/* A fault in one of a runtime's contexts. Each test has a process of its own. */
#include "far.h"

static void count_fault(const weir_error *error, void *calls) {
    *(int *)calls += error->status == WEIR_ERR_FAULT;
}

START_TEST(a_fault_in_either_context_ends_the_runtime) {
    static int faults;
    remake_runtime(WEIR_RUNTIME_OPTIONS(.on_fault = count_fault, .data = &faults));
    ASSERT_OK(weir_runtime_add_context(rt, far, &err));
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *y = far_u32(N);
    outcome trapped = {0}, later = {0}, closed = {0};
    weir_device_op *trap = test_kernels_trap(_i ? far_mod : mod, ONE_THREAD);
    WEIR_AUTO weir_promise *go = weir_promise_new(&err);
    start(after(go, weir_op_uses(trap, WEIR_USES(weir_updates(x)))), &trapped);
    start(WEIR_ALL(weir_op_copy(y, x), far_add(y, 1), weir_op_copy(x, y), add(x, 1)), &later);
    weir_promise_resolve(go, &err);
    RUN_UNTIL(trapped.destroyed && later.destroyed);
    ASSERT_ENDED(trapped, WEIR_ERR_FAULT, "has faulted");
    ASSERT_ENDED(later, WEIR_ERR_FAULT, "has faulted");
    ASSERT_REFUSED(weir_op_empty(), WEIR_ERR_FAULT, "has faulted");
    ASSERT_OK(weir_runtime_close(rt, WEIR_CLOSE_DRAIN, note_destroyed, &closed, &err));
    RUN_UNTIL(closed.destroyed);
    ck_assert_int_eq(faults, 1);
}
END_TEST

START_TEST(work_on_a_sound_device_keeps_its_memory_until_it_ends) {
    if (on_gpu() && skip("a fault may take every context of a GPU with it")) return;
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    outcome sound = {0}, trapped = {0};
    ck_assert(weir_testing_hold("sound"));
    start(weir_op_label(add(x, 1), "sound"), &sound);
    start(test_kernels_trap(far_mod, ONE_THREAD), &trapped);
    RUN_UNTIL(trapped.destroyed && sound.calls);
    run_for(5);
    ck_assert_int_eq(sound.retired, 0);
    weir_testing_let_go("sound");
    RUN_UNTIL(sound.destroyed);
    ASSERT_ENDED(sound, WEIR_ERR_FAULT, "has faulted");
    remake_runtime(NULL);
    ASSERT_RUNS(add(x, 1));
    ASSERT_ALL(x, 2);
}
END_TEST

int main(void) {
    Suite *suite = suite_create("faults among contexts");
    TCase *tests = with_far(add_case(suite, "faults"));
    tcase_add_loop_test(tests, a_fault_in_either_context_ends_the_runtime, 0, 2);
    tcase_add_test(tests, work_on_a_sound_device_keeps_its_memory_until_it_ends);
    return run_suite(suite, true);
}
