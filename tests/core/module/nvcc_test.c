/* Code from nvcc, on a GPU. */
#include "core/context/context.h"
#include "shared.h"

#define ON_X "u32 n, inout u32 x[n]"

static bool cannot_run(void) {
    return (!on_gpu() && skip("code from nvcc needs a GPU")) || lacks_nvcc();
}

static weir_device_op *launch_on(weir_module *module, const char *kernel, weir_buffer *x) {
    weir_arg args[] = {weir_arg_u32((uint32_t)weir_buffer_count(x)), weir_arg_buffer(x)};
    return weir_op_launch_named(module, kernel, weir_launch_1d(weir_buffer_count(x)), args, LENGTH(args));
}

static const char *const wholes[] = {"modules/whole.ptx", "modules/whole.cubin", "modules/whole.fatbin"};

START_TEST(a_kernel_reads_its_constant_and_writes_its_global) {
    if (cannot_run()) return;
    weir_module *module = weir_module_load_file(ctx, data_path(wholes[_i]), SIGNED("scale", ON_X), &err);
    WEIR_AUTO weir_buffer *factors = weir_module_global(module, "factors", WEIR_U32, &err);
    WEIR_AUTO weir_buffer *launches = weir_module_global(module, "launches", WEIR_U32, &err);
    ck_assert_msg(!err.status, "%s", err.message);
    ASSERT_ELEMENTS(launches, 100);
    ASSERT_OK(weir_buffer_write(factors, (uint32_t[]){2, 3, 4, 5}, 16, &err));
    WEIR_AUTO weir_buffer *x = new_u32(5, 1);
    weir_device_op *op = launch_on(module, "scale", x);
    weir_unref(module);
    run_both_ways(weir_op_uses(op, WEIR_USES(weir_reads(factors), weir_updates(launches))));
    ASSERT_ELEMENTS(x, 4, 9, 16, 25, 4);
    ASSERT_ELEMENTS(launches, 102);
}
END_TEST

START_TEST(ops_set_a_constant_between_launches) {
    if (cannot_run()) return;
    WEIR_AUTO weir_module *module = link_files(ctx, "whole.ptx", NULL, SIGNED("scale", ON_X));
    WEIR_AUTO weir_buffer *factors = weir_module_global(module, "factors", WEIR_U32, &err);
    ck_assert_msg(factors, "%s", err.message);
    WEIR_AUTO weir_buffer *x = new_u32(4, 1);
    WEIR_AUTO weir_buffer *threes = new_u32(4, 3);
    weir_device_op *scale = weir_op_uses(launch_on(module, "scale", x), WEIR_USES(weir_reads(factors)));
    run_both_ways(WEIR_ALL(fill(factors, 2), weir_ref(scale), weir_op_copy(factors, threes), scale));
    ASSERT_ALL(x, 36);
}
END_TEST

START_TEST(a_mangled_kernel_runs_with_no_signature) {
    if (cannot_run()) return;
    WEIR_AUTO weir_module *module = weir_module_load_file(ctx, data_path(wholes[_i]), NULL, &err);
    ck_assert_msg(module, "%s", err.message);
    ck_assert_uint_eq(weir_module_kernel_count(module), 2);
    ASSERT_NULL(weir_module_kernel(module, "put", &err), WEIR_ERR_INVALID, "but has '_Z3putPjj'");
    WEIR_AUTO weir_buffer *x = new_u32(1, 0);
    WEIR_AUTO weir_buffer *sum = new_u32(1, 0);
    weir_arg args[] = {weir_arg_buffer(x), weir_arg_u32(7)};
    run_both_ways(
        WEIR_ALL(fill(x, 0), weir_op_launch_named(module, "_Z3putPjj", ONE_THREAD, args, 2), mix(sum, x)));
    ASSERT_ELEMENTS(sum, 42);
}
END_TEST

START_TEST(a_signature_is_checked_against_the_code) {
    if (cannot_run()) return;
    ASSERT_NULL(link_files(ctx, "whole.cubin", NULL, SIGNED("scale", "u64 n, inout u32 x[n]")),
                WEIR_ERR_INVALID, "8 bytes in the signature, but 4");
}
END_TEST

static const char *const pairs[][2] = {
    {"caller.ptx", "callee.cubin"},        {"caller.ptx", "callee.o"},
    {"caller.ltoir", "callee_lto.fatbin"}, {"caller.ltoir", "callee.cubin"},
    {"caller.ptx", "callee_90a.ptx"},      {"caller.ltoir", "callee_90a.ptx"},
    {"caller.ltoir", "callee_90a.fatbin"}};

START_TEST(a_kernel_calls_a_function_of_another_input) {
    if (cannot_run()) return;
    if (strstr(pairs[_i][1], "90a") && ctx->limits.compute_capability != 90 &&
        skip("code for sm_90a needs such a GPU"))
        return;
    WEIR_AUTO weir_module *module = link_files(ctx, pairs[_i][0], pairs[_i][1], SIGNED("apply", ON_X));
    if (lacks_jitlink(module)) return;
    ck_assert_msg(module, "with %s: %s", pairs[_i][1], err.message);
    WEIR_AUTO weir_buffer *x = new_u32(300, 2);
    run_both_ways(launch_on(module, "apply", x));
    ASSERT_ALL(x, 18);
}
END_TEST

START_TEST(the_linker_names_what_is_undefined) {
    if (cannot_run()) return;
    ASSERT_NULL(link_files(ctx, "caller.ptx", "whole.ptx", NULL), WEIR_ERR_DRIVER, "triple");
}
END_TEST

START_TEST(a_cubin_for_another_gpu_leaves_the_drivers_linker_usable) {
    if (cannot_run()) return;
    if (ctx->limits.compute_capability / 10 == 8 && skip("this GPU runs code for sm_80")) return;
    ck_assert_ptr_null(link_files(ctx, "caller.ptx", "callee_80.cubin", NULL));
    ck_assert_msg(strstr(err.message, "linking"), "%s", err.message);
    err = (weir_error){0};
    assert_another_thread_links(ctx, "caller.ptx", "callee.cubin");
}
END_TEST

static const char *const refusals[][2] = {
    {".version 99.0\r\n.target sm_75\r\n.address_size 64\r\n", "99.0; current version"},
    {"\xEF\xBB\xBF.version 8.0\r\n.target sm_75\r\n.address_size 64\r\n.entry k() { nonsense; }", "line 4"}};

START_TEST(ptx_that_is_too_new_or_broken_is_explained) {
    if (!on_gpu() && skip("only a GPU's driver compiles PTX")) return;
    ASSERT_NULL(weir_module_load_data(ctx, refusals[_i][0], strlen(refusals[_i][0]), NULL, &err),
                WEIR_ERR_DRIVER, refusals[_i][1]);
}
END_TEST

void add_nvcc_tests(Suite *suite) {
    TCase *tests = add_case(suite, "nvcc");
    tcase_add_loop_test(tests, a_kernel_reads_its_constant_and_writes_its_global, 0, LENGTH(wholes));
    tcase_add_test(tests, ops_set_a_constant_between_launches);
    tcase_add_loop_test(tests, a_mangled_kernel_runs_with_no_signature, 0, LENGTH(wholes));
    tcase_add_test(tests, a_signature_is_checked_against_the_code);
    tcase_add_loop_test(tests, a_kernel_calls_a_function_of_another_input, 0, LENGTH(pairs));
    tcase_add_test(tests, the_linker_names_what_is_undefined);
    tcase_add_test(tests, a_cubin_for_another_gpu_leaves_the_drivers_linker_usable);
    tcase_add_loop_test(tests, ptx_that_is_too_new_or_broken_is_explained, 0, LENGTH(refusals));
}
