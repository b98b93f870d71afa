/* Each host allocation fails in turn. The fixture and the leak checker find what a failure leaves behind. */
#include "files.h"

static const uint8_t in_c_order[] = {1, 2, 3, 4, 5, 6}, in_fortran_order[] = {1, 4, 2, 5, 3, 6};

enum { NPY, FORTRAN_NPY, SAFETENSORS, FORMAT_COUNT };

static void save_in_format(int format) {
    if (format == SAFETENSORS)
        save_safetensors("{'a':{'dtype':'U8','shape':[2,3],'data_offsets':[0,6]}}", in_c_order, 6);
    else
        open_array("|u1", format == FORTRAN_NPY, "2, 3", format == NPY ? in_c_order : in_fortran_order, 6);
}

START_TEST(an_upload_survives_each_allocation_failing) {
    save_in_format(_i);
    WEIR_AUTO weir_buffer *to = new_u32(6, 0);
    size_t failed_opens = 0, failed_uploads = 0;
    bool past_the_last = false;
    for (uint64_t nth = 1; !past_the_last; nth++) {
        weir_testing_fail_allocation(nth);
        weir_tensor_file *opened = weir_tensor_file_open(PATH, &err);
        if (opened) weir_tensor_upload(opened, weir_tensor_file_at(opened, 0), to, &err);
        past_the_last = weir_testing_fail_allocation(0);
        if (!opened) failed_opens++;
        if (opened && err.status) failed_uploads++;
        weir_tensor_file_close(opened);
        if (!past_the_last) ASSERT_ERROR(err, WEIR_ERR_NO_MEMORY, "out of host memory");
    }
    ASSERT_OK(err.status);
    ASSERT_IOTA(to, 1);
    /* The file, its path, its header, its tensors and a name; then a chunk, scratch memory and a view. */
    ck_assert_uint_ge(failed_opens, 5);
    ck_assert_uint_ge(failed_uploads, 3);
}
END_TEST

START_TEST(a_writer_that_has_no_memory_leaves_no_file) {
    weir_tensor shape = {.type = WEIR_U8, .rank = 1, .shape = {6}};
    weir_testing_fail_allocation(1);
    ASSERT_NULL(weir_npy_begin(PATH, &shape, &err), WEIR_ERR_NO_MEMORY, PATH ": out of host memory");
    ck_assert_uint_eq(files_in_folder(), 0);
}
END_TEST

void add_sweep_tests(Suite *suite) {
    TCase *tests = add_file_case(suite, "sweeps");
    tcase_add_loop_test(tests, an_upload_survives_each_allocation_failing, 0, FORMAT_COUNT);
    tcase_add_test(tests, a_writer_that_has_no_memory_leaves_no_file);
}
