#include "modes.h"
#include "nested_slots.h"

START_TEST(a_slot_takes_a_temp_of_the_op_around_it) {
    weir_device_op *outer = in_mode(_i / MODES, outer_op(in_mode(_i % MODES, inner_op(2)), 2));
    ASSERT_OK(weir_op_check(ctx, outer, &err));
    for (uint32_t run = 0; run < 3; run++) {
        uint32_t x[2] = {run, run + 10}, y[2] = {0};
        ASSERT_RUNS(bind_outer(weir_ref(outer), x, y, 2));
        ck_assert_uint_eq(y[0], outer_answer(run));
        ck_assert_uint_eq(y[1], outer_answer(run + 10));
    }
    weir_unref(outer);
}
END_TEST

void add_nested_slot_tests(Suite *suite) {
    tcase_add_loop_test(add_case(suite, "nested_slots"), a_slot_takes_a_temp_of_the_op_around_it, 0,
                        MODES * MODES);
}
