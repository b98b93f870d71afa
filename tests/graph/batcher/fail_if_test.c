#include "batching.h"
#include "codes.h"

/* y = 3x + FIRST_WEIGHT. The code is what the first weight has above FIRST_WEIGHT. */
static weir_device_op *build_checked(void *data, size_t rows) {
    (void)data;
    WEIR_AUTO weir_buffer *x = weir_slot("x", WEIR_U32, rows), *y = weir_slot("y", WEIR_U32, rows);
    WEIR_AUTO weir_buffer *first = view(weights, 0, 1), *code = weir_temp(WEIR_U32, 1);
    return WEIR_THEN(weir_op_copy(code, first), add(code, 0U - FIRST_WEIGHT), fill(y, FIRST_WEIGHT),
                     mix(y, x), weir_op_label(check_code(code), "gather"));
}

START_TEST(a_bad_code_fails_its_whole_batch_and_no_other) {
    request asked[4];
    open_batcher(1, (weir_batcher_options){.build = build_checked, .max_rows = LENGTH(asked)});
    for (uint32_t round = 0; round < 12; round++) {
        bool is_bad = round % 3 == 1;
        ASSERT_RUNS(fill(weights, FIRST_WEIGHT + is_bad));
        for (size_t i = 0; i < LENGTH(asked); i++) ask(&asked[i], 1);
        drain();
        for (size_t i = 0; i < LENGTH(asked); i++) {
            if (is_bad)
                ASSERT_ENDED(asked[i].seen, WEIR_ERR_INVALID, "gather: a bad row");
            else
                ASSERT_ANSWERED(asked[i], FIRST_WEIGHT);
        }
    }
    ck_assert_uint_lt(batched(WEIR_BATCHER_BATCHES), batched(WEIR_BATCHER_ROWS));
    close_batcher();
}
END_TEST

void add_fail_if_tests(Suite *suite) {
    tcase_add_test(add_case(suite, "fail_if"), a_bad_code_fails_its_whole_batch_and_no_other);
}
