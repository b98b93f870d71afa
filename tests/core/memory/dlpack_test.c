#include "memory_test.h"

#include <dlpack/dlpack.h>

/* Another library's 32 by 32 tensor of u32: plain memory for the CPU device. */
typedef struct {
    DLManagedTensor managed;
    int64_t shape[3], strides[3];
    atomic_int deletions;
    uint32_t plain[N];
} tensor;

static void count_deletion(DLManagedTensor *managed) {
    count_release(managed->manager_ctx);
}

static DLTensor *make_tensor(tensor *made, weir_buffer *device_memory) {
    *made = (tensor){.shape = {32, 1, 32}, .strides = {32, 999, 1}};
    made->managed =
        (DLManagedTensor){.dl_tensor = {.data = on_gpu() ? weir_buffer_raw(device_memory) : made->plain,
                                        .device = {on_gpu() ? kDLCUDA : kDLCPU, 0},
                                        .ndim = 3,
                                        .dtype = {kDLUInt, 32, 1},
                                        .shape = made->shape,
                                        .strides = made->strides},
                          .manager_ctx = &made->deletions,
                          .deleter = count_deletion};
    return &made->managed.dl_tensor;
}

START_TEST(a_tensor_is_used_in_place_and_deleted_after_its_last_use) {
    WEIR_AUTO weir_buffer *memory = new_u32(N, 0);
    tensor given;
    DLTensor *fields = make_tensor(&given, memory);
    fields->shape[0] = 31;
    fields->byte_offset = 4;
    weir_buffer *x = weir_buffer_from_dlpack(ctx, &given.managed, &err);
    ck_assert_msg(weir_buffer_raw(x) == (char *)fields->data + 4, "%s", err.message);
    ck_assert_uint_eq(weir_buffer_count(x), N - 32);
    assert_works_everywhere(x);
    weir_device_op *last_use = add(x, 1);
    weir_unref(x);
    ck_assert_int_eq(releases(&given.deletions), 0);
    ASSERT_RUNS(last_use);
    RUN_UNTIL(releases(&given.deletions));
    ck_assert_int_eq(releases(&given.deletions), 1);
    ck_assert_uint_eq(on_gpu() ? element(memory, 1) : given.plain[1], 8);
}
END_TEST

static void assert_import_refused(tensor *given, weir_status status, const char *text) {
    ASSERT_NULL(weir_buffer_from_dlpack(ctx, &given->managed, &err), status, text);
    ck_assert_int_eq(releases(&given->deletions), 1);
}

START_TEST(a_wrong_tensor_is_explained_and_deleted) {
    WEIR_AUTO weir_buffer *memory = new_u32(N, 0);
    tensor given;
    make_tensor(&given, memory)->strides[0] = 64;
    assert_import_refused(&given, WEIR_ERR_INVALID,
                          "not contiguous: dimension 0 has the stride 64, expected 32");
    make_tensor(&given, memory)->device = (DLDevice){kDLCUDA, 7};
    assert_import_refused(&given, WEIR_ERR_INVALID, "is on cuda:7");
    make_tensor(&given, memory)->device.device_type = kDLROCM;
    assert_import_refused(&given, WEIR_ERR_INVALID, "type 10");
    make_tensor(&given, memory)->dtype.code = kDLComplex;
    assert_import_refused(&given, WEIR_ERR_UNSUPPORTED, "code 5, 32 bits");
    make_tensor(&given, memory)->dtype.lanes = 4;
    assert_import_refused(&given, WEIR_ERR_UNSUPPORTED, "4 lanes");
    make_tensor(&given, memory)->shape[1] = -1;
    assert_import_refused(&given, WEIR_ERR_INVALID, "dimension 1 has the size -1");
    make_tensor(&given, memory)->shape[1] = INT64_MAX;
    assert_import_refused(&given, WEIR_ERR_LIMIT, "2^63");
    make_tensor(&given, memory)->shape = NULL;
    assert_import_refused(&given, WEIR_ERR_INVALID, "no shape");
    make_tensor(&given, memory)->data = NULL;
    assert_import_refused(&given, WEIR_ERR_INVALID, "NULL");
    make_tensor(&given, memory)->byte_offset = 2;
    assert_import_refused(&given, WEIR_ERR_INVALID, "not aligned");
    make_tensor(&given, memory)->ndim = 65;
    assert_import_refused(&given, WEIR_ERR_LIMIT, "65 dimensions are past the limit of 64");
    ASSERT_NULL(weir_buffer_from_dlpack(ctx, NULL, &err), WEIR_ERR_INVALID, "the tensor is NULL");
    for (uint64_t nth = 1, done = false; !done; nth++) {
        make_tensor(&given, memory);
        weir_testing_fail_allocation(nth);
        weir_unref(weir_buffer_from_dlpack(ctx, &given.managed, NULL));
        done = weir_testing_fail_allocation(0);
        ck_assert_int_eq(releases(&given.deletions), 1);
    }
}
END_TEST

START_TEST(each_type_goes_out_and_comes_back) {
    for (weir_type type = WEIR_BOOL; type <= WEIR_F64; type++) {
        WEIR_AUTO weir_buffer *x = weir_buffer_new(ctx, type, 6, &err);
        DLManagedTensor *out = weir_buffer_to_dlpack(x, (const int64_t[]){2, 3}, 2, &err);
        ck_assert_msg(out, "%s", err.message);
        ck_assert(out->dl_tensor.shape[1] == 3 && out->dl_tensor.strides[0] == 3 &&
                  out->dl_tensor.strides[1] == 1);
        WEIR_AUTO weir_buffer *back = weir_buffer_from_dlpack(ctx, out, &err);
        ck_assert_msg(weir_buffer_raw(back) == weir_buffer_raw(x), "%s", err.message);
        ck_assert_int_eq(weir_buffer_type(back), type);
        ck_assert_uint_eq(weir_buffer_count(back), 6);
    }
}
END_TEST

START_TEST(scalars_and_empty_tensors_pass_and_wrong_exports_do_not) {
    WEIR_AUTO weir_buffer *one = new_u32(1, 0), *none = weir_buffer_new(ctx, WEIR_U32, 0, &err),
                          *temp = weir_temp(WEIR_U32, 1);
    const int64_t shape[] = {2, 0};
    WEIR_AUTO weir_buffer *scalar =
        weir_buffer_from_dlpack(ctx, weir_buffer_to_dlpack(one, shape, 0, &err), &err);
    WEIR_AUTO weir_buffer *empty =
        weir_buffer_from_dlpack(ctx, weir_buffer_to_dlpack(none, shape, 2, &err), &err);
    ck_assert_msg(empty && !weir_buffer_count(empty) && weir_buffer_count(scalar) == 1, "%s", err.message);
    ASSERT_NULL(weir_buffer_to_dlpack(one, shape, 1, &err), WEIR_ERR_INVALID,
                "2 elements, but the buffer has 1");
    ASSERT_NULL(weir_buffer_to_dlpack(temp, NULL, 0, &err), WEIR_ERR_INVALID, "a temp");
    weir_testing_fail_allocation(1);
    ASSERT_NULL(weir_buffer_to_dlpack(one, NULL, 0, &err), WEIR_ERR_NO_MEMORY, "host memory");
    ASSERT_OK(weir_buffer_seal(one, &err));
    ASSERT_NULL(weir_buffer_to_dlpack(one, NULL, 0, &err), WEIR_ERR_INVALID, "sealed");
}
END_TEST

void add_dlpack_tests(Suite *suite) {
    TCase *tests = add_steady_case(suite, "dlpack");
    tcase_add_test(tests, a_tensor_is_used_in_place_and_deleted_after_its_last_use);
    tcase_add_test(tests, a_wrong_tensor_is_explained_and_deleted);
    tcase_add_test(tests, each_type_goes_out_and_comes_back);
    tcase_add_test(tests, scalars_and_empty_tensors_pass_and_wrong_exports_do_not);
}
