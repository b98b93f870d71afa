#include "memory_test.h"

#include "core/context/context.h"
#include "core/memory/dlpack.h"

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

static void count_versioned_deletion(weir__versioned_tensor *managed) {
    count_release(managed->manager_ctx);
}

static weir__versioned_tensor make_versioned(tensor *made, weir_buffer *device_memory) {
    return (weir__versioned_tensor){.version = {1, 3},
                                    .manager_ctx = &made->deletions,
                                    .deleter = count_versioned_deletion,
                                    .dl_tensor = *make_tensor(made, device_memory)};
}

START_TEST(a_versioned_tensor_is_writable_unless_it_says_otherwise) {
    WEIR_AUTO weir_buffer *memory = new_u32(N, 0), *y = new_u32(N, 1);
    tensor given;
    weir__versioned_tensor versioned = make_versioned(&given, memory);
    weir_buffer *x = weir_buffer_from_dlpack_versioned(ctx, &versioned, &err);
    ASSERT_RUNS(fill(x, 2));
    weir_unref(x);
    RUN_UNTIL(releases(&given.deletions) == 1);

    versioned.flags = DLPACK_FLAG_BITMASK_READ_ONLY;
    x = weir_buffer_from_dlpack_versioned(ctx, &versioned, &err);
    ASSERT_REFUSED(fill(x, 9), WEIR_ERR_INVALID, "sealed");
    ASSERT_RUNS(mix(y, x));
    ASSERT_ALL(y, 7);
    weir_unref(x);
    RUN_UNTIL(releases(&given.deletions) == 2);
}
END_TEST

START_TEST(a_wrong_versioned_tensor_is_explained_and_deleted) {
    WEIR_AUTO weir_buffer *memory = new_u32(N, 0);
    tensor given;
    weir__versioned_tensor versioned = make_versioned(&given, memory);
    given.strides[0] = 64;
    ASSERT_NULL(weir_buffer_from_dlpack_versioned(ctx, &versioned, &err), WEIR_ERR_INVALID, "not contiguous");
    ASSERT_NULL(weir_buffer_from_dlpack_versioned(NULL, &versioned, &err), WEIR_ERR_INVALID,
                "context is NULL");
    versioned.version.major = 2;
    ASSERT_NULL(weir_buffer_from_dlpack_versioned(ctx, &versioned, &err), WEIR_ERR_UNSUPPORTED,
                "the tensor is of DLPack 2.3, expected 1.x");
    ck_assert_int_eq(releases(&given.deletions), 3);
    ASSERT_NULL(weir_buffer_from_dlpack_versioned(ctx, NULL, &err), WEIR_ERR_INVALID, "the tensor is NULL");
}
END_TEST

START_TEST(a_versioned_export_says_whether_it_is_read_only) {
    enum { WRITABLE, BY_FLAG, BY_SEAL };
    WEIR_AUTO weir_buffer *x = new_u32(6, 4);
    if (_i == BY_SEAL) ASSERT_OK(weir_buffer_seal(x, &err));
    unsigned flags = _i == BY_FLAG ? WEIR_DLPACK_READ_ONLY : 0;
    weir__versioned_tensor *out = weir_buffer_to_dlpack_versioned(x, (const int64_t[]){2, 3}, 2, flags, &err);
    ck_assert_msg(out, "%s", err.message);
    ck_assert(out->version.major == 1 && out->dl_tensor.ndim == 2 && out->dl_tensor.strides[0] == 3);
    ck_assert_uint_eq(out->flags, _i == WRITABLE ? 0 : DLPACK_FLAG_BITMASK_READ_ONLY);
    WEIR_AUTO weir_buffer *back = weir_buffer_from_dlpack_versioned(ctx, out, &err);
    ck_assert_ptr_eq(weir_buffer_raw(back), weir_buffer_raw(x));
    ck_assert_int_eq(weir_sync(rt, add(back, 1), NULL), _i == WRITABLE ? WEIR_OK : WEIR_ERR_INVALID);
    ASSERT_ALL(x, _i == WRITABLE ? 5 : 4);
}
END_TEST

START_TEST(a_wrong_versioned_export_is_explained) {
    WEIR_AUTO weir_buffer *x = new_u32(1, 0);
    ASSERT_NULL(weir_buffer_to_dlpack_versioned(NULL, NULL, 0, WEIR_DLPACK_AS_CPU, &err), WEIR_ERR_INVALID,
                "NULL");
    ASSERT_NULL(weir_buffer_to_dlpack_versioned(x, NULL, 0, 9, &err), WEIR_ERR_INVALID,
                "0x8 is not a weir_dlpack_flag");
    ASSERT_NULL(weir_buffer_to_dlpack_versioned(x, NULL, 0, WEIR_DLPACK_AS_CPU, &err), WEIR_ERR_INVALID,
                "is device memory");
    weir_testing_fail_allocation(1);
    ASSERT_NULL(weir_buffer_to_dlpack_versioned(x, NULL, 0, 0, &err), WEIR_ERR_NO_MEMORY, "host memory");
}
END_TEST

/* A GPU's context, or else one of the CPU device that takes tensors as a GPU's does. */
static weir_context *open_as_gpu(void) {
    static weir__driver as_gpu;
    weir_context *context = open_context((weir_context_options){0});
    if (on_gpu()) return context;
    as_gpu = *context->driver;
    as_gpu.is_cpu = false;
    context->driver = &as_gpu;
    return context;
}

START_TEST(pinned_memory_crosses_both_ways_as_a_cpu_tensor) {
    WEIR_AUTO weir_context *gpu = open_as_gpu();
    WEIR_AUTO weir_buffer *pinned = weir_buffer_new_pinned(gpu, WEIR_U32, N, &err);
    weir__versioned_tensor *out = weir_buffer_to_dlpack_versioned(pinned, NULL, 0, 0, &err);
    ck_assert_int_eq(out->dl_tensor.device.device_type, kDLCUDAHost);
    out->deleter(out);
    out = weir_buffer_to_dlpack_versioned(pinned, NULL, 0, WEIR_DLPACK_AS_CPU, &err);
    ck_assert_int_eq(out->dl_tensor.device.device_type, kDLCPU);
    WEIR_AUTO weir_buffer *back = weir_buffer_from_dlpack_versioned(gpu, out, &err);
    ck_assert_msg(weir_buffer_data(back) == weir_buffer_data(pinned), "%s", err.message);

    tensor given;
    DLTensor *fields = make_tensor(&given, pinned);
    fields->device.device_type = kDLCPU;
    fields->data = weir_buffer_data(pinned);
    weir_buffer *unversioned = weir_buffer_from_dlpack(gpu, &given.managed, &err);
    ck_assert_msg(weir_buffer_data(unversioned) == fields->data, "%s", err.message);
    weir_unref(unversioned);
    ck_assert_int_eq(releases(&given.deletions), 1);
    fields->data = given.plain;
    ASSERT_NULL(weir_buffer_from_dlpack(gpu, &given.managed, &err), WEIR_ERR_INVALID,
                "is on cpu:0 and is not pinned");
    ck_assert_int_eq(releases(&given.deletions), 2);
}
END_TEST

void add_dlpack_tests(Suite *suite) {
    TCase *tests = add_steady_case(suite, "dlpack");
    tcase_add_test(tests, a_tensor_is_used_in_place_and_deleted_after_its_last_use);
    tcase_add_test(tests, a_wrong_tensor_is_explained_and_deleted);
    tcase_add_test(tests, each_type_goes_out_and_comes_back);
    tcase_add_test(tests, scalars_and_empty_tensors_pass_and_wrong_exports_do_not);
    tcase_add_test(tests, a_versioned_tensor_is_writable_unless_it_says_otherwise);
    tcase_add_test(tests, a_wrong_versioned_tensor_is_explained_and_deleted);
    tcase_add_loop_test(tests, a_versioned_export_says_whether_it_is_read_only, 0, 3);
    tcase_add_test(tests, a_wrong_versioned_export_is_explained);
    tcase_add_test(tests, pinned_memory_crosses_both_ways_as_a_cpu_tensor);
}
