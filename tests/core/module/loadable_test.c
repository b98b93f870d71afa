/* Loadable modules, on either device. */
#include "shared.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static weir_device_op *twice(weir_module *module, weir_buffer *y, weir_buffer *x) {
    weir_arg args[] = {weir_arg_u32(3), weir_arg_buffer(x), weir_arg_buffer(y)};
    return weir_op_launch_named(module, "twice", weir_launch_1d(3), args, LENGTH(args));
}

START_TEST(a_loadable_module_runs_after_its_last_release) {
    weir_module *module = weir_module_load_file(ctx, data_path("modules/loadable.so"), NULL, &err);
    ck_assert_msg(module, "%s", err.message);
    WEIR_AUTO weir_buffer *x = new_u32(3, 5);
    weir_device_op *op = twice(module, x, x);
    weir_unref(module);
    run_both_ways(op);
    ASSERT_ALL(x, 20);
}
END_TEST

START_TEST(parameters_can_be_listed) {
    WEIR_AUTO weir_module *module = link_files(ctx, "loadable.so", NULL, NULL);
    ck_assert_uint_eq(weir_module_kernel_count(module), 1);
    WEIR_AUTO weir_kernel *kernel = weir_module_kernel(module, weir_module_kernel_name(module, 0), &err);
    const char *const names[] = {"n", "x", "y", NULL};
    const weir_mode modes[4] = {[1] = WEIR_MODE_IN, WEIR_MODE_OUT};
    ck_assert_uint_eq(weir_kernel_param_count(kernel), 3);
    for (size_t i = 0; i < LENGTH(names); i++) {
        ck_assert_pstr_eq(weir_kernel_param_name(kernel, i), names[i]);
        ck_assert_int_eq(weir_kernel_param_type(kernel, i), names[i] ? WEIR_U32 : 0);
        ck_assert_int_eq(weir_kernel_param_mode(kernel, i), modes[i]);
    }
    ck_assert(!weir_module_kernel_count(NULL) && !weir_kernel_param_count(NULL) &&
              !weir_kernel_param_name(NULL, 0));
}
END_TEST

static void overwrite(int file, const char *source) {
    weir_link_input input = read_input(source);
    ck_assert_int_eq(ftruncate(file, 0), 0);
    ck_assert_int_eq(pwrite(file, input.data, input.bytes, 0), (ssize_t)input.bytes);
    free((void *)input.data);
}

START_TEST(a_rebuilt_file_is_read_anew_and_leaves_the_loaded_module_alone) {
    char path[] = "/tmp/weir-module-XXXXXX";
    int file = mkstemp(path);
    overwrite(file, "loadable.so");
    WEIR_AUTO weir_module *module = weir_module_load_file(ctx, path, NULL, &err);
    overwrite(file, "no_image.so");
    weir_module *rebuilt = weir_module_load_file(ctx, path, NULL, &err);
    unlink(path);
    close(file);
    ASSERT_NULL(rebuilt, WEIR_ERR_INVALID, "not one from weir_add_kernel_module()");
    WEIR_AUTO weir_buffer *x = new_u32(3, 5);
    ASSERT_RUNS(twice(module, x, x));
    ASSERT_ALL(x, 10);
}
END_TEST

/* The first keeps the name that it was opened by, which the second would get too. */
START_TEST(a_library_that_cannot_be_unloaded_is_not_taken_for_the_next) {
    for (int i = 0; i < 2; i++)
        ASSERT_NULL(link_files(ctx, "resident.so", NULL, NULL), WEIR_ERR_INVALID, "not one from");
    WEIR_AUTO weir_module *module = link_files(ctx, "loadable.so", NULL, NULL);
    ck_assert_msg(module, "%s", err.message);
    WEIR_AUTO weir_buffer *x = new_u32(3, 5);
    ASSERT_RUNS(twice(module, x, x));
    ASSERT_ALL(x, 10);
}
END_TEST

static bool proc_is_hidden;

/* Takes the place of the C library's, for weir too. A real chroot would need root. */
ssize_t readlink(const char *path, char *target, size_t bytes) {
    if (!proc_is_hidden || strcmp(path, "/proc/self") != 0) return readlinkat(AT_FDCWD, path, target, bytes);
    errno = ENOENT;
    return -1;
}

static weir_module *load_with_no_proc(const char *name, const char *temporary_folder) {
    ck_assert_int_eq(setenv("TMPDIR", temporary_folder, 1), 0);
    proc_is_hidden = true;
    weir_module *module = link_files(ctx, name, NULL, NULL);
    proc_is_hidden = false;
    unsetenv("TMPDIR");
    return module;
}

START_TEST(with_no_proc_it_loads_through_a_temporary_file_and_leaves_none) {
    char folder[] = "/tmp/weir-copies-XXXXXX";
    ck_assert_ptr_nonnull(mkdtemp(folder));
    ASSERT_NULL(load_with_no_proc("unresolved.so", folder), WEIR_ERR_INVALID, "defined_nowhere");
    WEIR_AUTO weir_module *module = load_with_no_proc("loadable.so", folder);
    ck_assert_msg(module, "%s", err.message);
    ck_assert_int_eq(rmdir(folder), 0);
    WEIR_AUTO weir_buffer *x = new_u32(3, 5);
    ASSERT_RUNS(twice(module, x, x));
    ASSERT_ALL(x, 10);

    ASSERT_NULL(load_with_no_proc("loadable.so", folder), WEIR_ERR_UNSUPPORTED, folder);
}
END_TEST

START_TEST(an_unknown_format_version_is_refused) {
    ASSERT_NULL(link_files(ctx, "later_image.so", NULL, NULL), WEIR_ERR_UNSUPPORTED, "format version");
    ASSERT_NULL(link_files(ctx, "later_cpu_code.so", NULL, NULL), WEIR_ERR_UNSUPPORTED, "format version");
}
END_TEST

START_TEST(a_library_that_cannot_be_opened_is_refused_with_the_cause) {
    ASSERT_NULL(link_files(ctx, "unresolved.so", NULL, NULL), WEIR_ERR_INVALID, "defined_nowhere");

    weir_link_input input = read_input("loadable.so");
    ((Elf64_Ehdr *)input.data)->e_machine = EM_S390;
    weir_module *module = weir_module_load_data(ctx, input.data, input.bytes, NULL, &err);
    free((void *)input.data);
    ASSERT_NULL(module, WEIR_ERR_UNSUPPORTED, "built for another kind of processor");
}
END_TEST

START_TEST(its_own_signatures_stand) {
    ASSERT_NULL(link_files(ctx, "loadable.so", NULL, SIGNED("twice", "u32 n, in u32 x[], in u32 y[]")),
                WEIR_ERR_INVALID, "'twice' has a signature already");
}
END_TEST

void add_loadable_tests(Suite *suite) {
    TCase *tests = add_case(suite, "loadable");
    tcase_add_test(tests, a_loadable_module_runs_after_its_last_release);
    tcase_add_test(tests, parameters_can_be_listed);
    tcase_add_test(tests, a_rebuilt_file_is_read_anew_and_leaves_the_loaded_module_alone);
    tcase_add_test(tests, a_library_that_cannot_be_unloaded_is_not_taken_for_the_next);
    tcase_add_test(tests, with_no_proc_it_loads_through_a_temporary_file_and_leaves_none);
    tcase_add_test(tests, an_unknown_format_version_is_refused);
    tcase_add_test(tests, a_library_that_cannot_be_opened_is_refused_with_the_cause);
    tcase_add_test(tests, its_own_signatures_stand);
}
