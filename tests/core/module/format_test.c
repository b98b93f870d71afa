/* What reaches the driver, and what is refused before it. */
#include "core/context/context.h"
#include "core/module/code.h"
#include "pretend_gpu.h"
#include "shared.h"

#include <elf.h>

#define TEXT(literal) {literal, sizeof(literal) - 1}

static const char ptx[] = ".version 8.0\n";

static weir_module *load_ptx(weir_context *context, const weir_module_options *options) {
    return weir_module_load_data(context, ptx, strlen(ptx), options, &err);
}

typedef struct {
    const char *data;
    size_t bytes;
} text;

START_TEST(ptx_as_people_save_it_reaches_the_driver_clean) {
    const text saved[] = {TEXT("//?\n.version 8\n"),
                          TEXT("//?\n.version 8\n\0\0"),
                          TEXT("\xEF\xBB\xBF//?\r\n.version 8\r\n"),
                          TEXT("//\xE9\r.version 8\r"),
                          TEXT("\xFF\xFE/\0/\0\xAC\x20\r\0\n\0.\0v\0e\0r\0s\0i\0o\0n\0 \0"
                               "8\0\n\0"),
                          TEXT("\xFE\xFF\0/\0/\x20\xAC\0\n\0.\0v\0e\0r\0s\0i\0o\0n\0 \0"
                               "8\0\n"),
                          {"//?\n.version 8\nand what lies behind it", 15}};
    WEIR_AUTO weir_context *gpu = open_pretend_gpu(true);
    for (size_t i = 0; i < LENGTH(saved); i++) {
        WEIR_AUTO weir_module *module = weir_module_load_data(gpu, saved[i].data, saved[i].bytes, NULL, &err);
        ck_assert_msg(module, "case %zu: %s", i, err.message);
        ck_assert_str_eq(pretend.start, "//?\n.version 8\n");
    }
}
END_TEST

START_TEST(ptx_may_begin_with_comments_of_any_kind) {
    static const char commented[] = "/* a\n * licence */ /**/\n# 1 \"k.cu\"\n// more\n\t.version 8\n";
    WEIR_AUTO weir_context *gpu = open_pretend_gpu(true);
    WEIR_AUTO weir_module *module = weir_module_load_data(gpu, commented, strlen(commented), NULL, &err);
    ck_assert_msg(module, "%s", err.message);
    ck_assert_str_eq(pretend.start, commented);
}
END_TEST

START_TEST(what_is_not_code_is_refused) {
    const text others[] = {TEXT("__global__ void k() {}"), TEXT("/* .version 8.0"), TEXT(".version 8\0.0"),
                           TEXT("\xFF\xFE"), TEXT("\0")};
    for (size_t i = 0; i < LENGTH(others); i++)
        ASSERT_NULL(weir_module_load_data(ctx, others[i].data, others[i].bytes, NULL, &err), WEIR_ERR_INVALID,
                    "it is not PTX");
    ASSERT_NULL(weir_module_load_data(ctx, "", 0, NULL, &err), WEIR_ERR_INVALID, "it is empty");
    ASSERT_NULL(weir_module_load_data(ctx, "", SIZE_MAX, NULL, &err), WEIR_ERR_LIMIT, "2 GiB");
    ASSERT_NULL(weir_module_load_file(ctx, NULL, NULL, &err), WEIR_ERR_INVALID, "neither data nor a path");
    ASSERT_NULL(weir_module_load_file(ctx, data_path("modules"), NULL, &err), WEIR_ERR_INVALID,
                "not a regular file");
    ASSERT_NULL(weir_module_load_file(ctx, data_path("absent.ptx"), NULL, &err), WEIR_ERR_INVALID,
                "absent.ptx': it cannot be read: No such file");
    ASSERT_NULL(weir_module_link(ctx, NULL, 0, NULL, &err), WEIR_ERR_INVALID, "nothing to link");
    ASSERT_NULL(load_ptx(NULL, NULL), WEIR_ERR_INVALID, "the context is NULL");
    if (!on_gpu()) ASSERT_NULL(load_ptx(ctx, NULL), WEIR_ERR_UNSUPPORTED, "it is PTX, which needs a GPU");
}
END_TEST

static const struct {
    uint8_t abi;
    uint32_t flags;
    uint8_t attributes[12];
    bool has_extended_count;
    weir__architecture target;
} cubins[] = {
    {.abi = 7, .flags = 0x5a055a, .target = {90, false}},
    {.abi = 7, .flags = 0x5a0d5a, .target = {90, true}},
    {.abi = 8, .flags = 0x600780a, .target = {120, true}},
    {.abi = 8, .flags = 0x6007802, .attributes = {2, 9, 0, 0}, .target = {120, false}},
    {.abi = 8, .flags = 0x6007802, .attributes = {2, 9, 1, 0}, .target = {120, true}},
    {.abi = 8,
     .flags = 0x6007802,
     .attributes = {2, 9, 1, 0},
     .has_extended_count = true,
     .target = {120, true}},
    /* After a sized value that looks like the attribute, and after one that runs past the file. */
    {.abi = 8,
     .flags = 0x6007802,
     .attributes = {4, 11, 4, 0, 2, 9, 0, 0, 2, 9, 1, 0},
     .target = {120, true}},
    {.abi = 8, .flags = 0x6007802, .attributes = {4, 11, 255, 255, 2, 9, 1, 0}, .target = {120, false}},
};

START_TEST(a_cubins_target_is_read_from_its_flags_or_its_attributes) {
    struct cubin {
        Elf64_Ehdr header;
        Elf64_Shdr sections[2];
        uint8_t attributes[sizeof cubins->attributes], end;
    } file = {.header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3,
                                     ELFCLASS64, [EI_ABIVERSION] = cubins[_i].abi},
                         .e_machine = EM_CUDA,
                         .e_flags = cubins[_i].flags,
                         .e_shoff = offsetof(struct cubin, sections),
                         .e_shentsize = sizeof(Elf64_Shdr),
                         .e_shnum = cubins[_i].has_extended_count ? 0 : 2},
              .sections = {{.sh_size = cubins[_i].has_extended_count ? 2 : 0},
                           {.sh_type = SHT_LOPROC + 0x86,
                            .sh_offset = offsetof(struct cubin, attributes),
                            .sh_size = sizeof cubins->attributes}}};
    memcpy(file.attributes, cubins[_i].attributes, sizeof file.attributes);
    weir__code code = {.data = (char *)&file, .bytes = offsetof(struct cubin, end)};
    ASSERT_OK(weir__code_identify(&code, &err));
    ck_assert_uint_eq(code.target.compute_capability, cubins[_i].target.compute_capability);
    ck_assert_int_eq(code.target.is_exact, cubins[_i].target.is_exact);
}
END_TEST

static const char *const binaries[] = {"no_image.so", "whole.cubin", "whole.fatbin", "callee.cubin",
                                       "callee.o"};

START_TEST(a_truncated_binary_never_reaches_the_driver) {
    if (_i && lacks_nvcc()) return;
    weir_link_input input = read_input(binaries[_i]);
    for (size_t cut = 1; cut + 4 <= input.bytes; cut += cut < 64 ? 1 : 61)
        ASSERT_NULL(weir_module_load_data(ctx, input.data, input.bytes - cut, NULL, &err), WEIR_ERR_INVALID,
                    "truncated");
    free((void *)input.data);
}
END_TEST

START_TEST(the_compilers_log_is_in_the_error) {
    WEIR_AUTO weir_context *gpu = open_pretend_gpu(true);
    char long_name[600] = "";
    memset(long_name, 'n', sizeof long_name - 1);
    pretend.complaint = "line 4: nonsense";
    ck_assert_ptr_null(load_ptx(gpu, WEIR_MODULE_OPTIONS(.name = long_name)));
    ck_assert_int_eq(err.driver_code, 218);
    ASSERT_ERROR(err, WEIR_ERR_DRIVER, "line 4: nonsense");
}
END_TEST

START_TEST(every_kernel_is_listed_and_loaded_at_once) {
    WEIR_AUTO weir_context *gpu = open_pretend_gpu(true);
    WEIR_AUTO weir_module *module = load_ptx(gpu, NULL);
    ck_assert_msg(module, "%s", err.message);
    size_t count = test_kernels_image.kernel_count;
    ck_assert_uint_eq(weir_module_kernel_count(module), count);
    ck_assert_uint_eq(pretend.kernels_loaded, count);
    for (size_t i = 0; i < count; i++)
        ck_assert_str_eq(weir_module_kernel_name(module, i), test_kernels_image.kernels[i].name);
    ck_assert_ptr_null(weir_module_kernel_name(module, count));

    WEIR_AUTO weir_kernel *kernel = weir_module_kernel(module, "add", &err);
    ck_assert_str_eq(weir_kernel_signature(kernel), "");
    ck_assert_uint_eq(weir_kernel_param_count(kernel), 3);
    ck_assert(!weir_kernel_param_type(kernel, 2) && !weir_kernel_param_mode(kernel, 2));
}
END_TEST

START_TEST(a_foreign_kernel_runs_with_a_signature_or_none) {
    WEIR_AUTO weir_context *gpu = open_pretend_gpu(true);
    char signature[] = "u64 n, u32 amount, inout u32 x[n]";
    WEIR_AUTO weir_module *module = load_ptx(gpu, _i ? SIGNED("add", signature) : NULL);
    memset(signature, 0, sizeof signature);
    WEIR_AUTO weir_stream *stream = weir_stream_new(gpu, &err);
    WEIR_AUTO weir_buffer *x = weir_buffer_from_host(gpu, WEIR_U32, (uint32_t[]){1, 2}, 2, &err);
    weir_arg args[] = {weir_arg_u64(2), weir_arg_u32(5), weir_arg_buffer(x)};
    ASSERT_OK(weir_stream_launch_named(stream, module, "add", ONE_THREAD, args, 3, &err));
    ASSERT_OK(weir_stream_sync(stream, &err));
    ASSERT_ELEMENTS(x, 6, 7);
    args[0] = _i ? weir_arg_u64(3) : weir_arg_u32(2);
    ASSERT_STATUS(weir_stream_launch_named(stream, module, "add", ONE_THREAD, args, 3, &err),
                  WEIR_ERR_INVALID, _i ? "needs 3 elements" : "add");
}
END_TEST

START_TEST(a_signature_that_does_not_fit_stops_the_load) {
    WEIR_AUTO weir_context *gpu = open_pretend_gpu(true);
    ASSERT_NULL(load_ptx(gpu, SIGNED("add", "u32 n, u32 a, in u32 x[n]")), WEIR_ERR_INVALID,
                "4 bytes in the signature, but 8");
    ASSERT_NULL(load_ptx(gpu, SIGNED("add", "u64 n")), WEIR_ERR_INVALID, "its code has more");
    ASSERT_NULL(load_ptx(gpu, SIGNED("add", "int n")), WEIR_ERR_INVALID, "add: signature");
    ASSERT_NULL(load_ptx(gpu, SIGNED("sub", "")), WEIR_ERR_INVALID, "its code has no kernel 'sub'");
    ASSERT_NULL(load_ptx(gpu, SIGNED("add", NULL)), WEIR_ERR_INVALID, "signature 0 needs");
    ASSERT_NULL(load_ptx(gpu, WEIR_MODULE_OPTIONS(.signature_count = 1)), WEIR_ERR_INVALID, "they are NULL");
}
END_TEST

START_TEST(code_for_one_capability_is_chosen_there_alone) {
    WEIR_AUTO weir_context *gpu = open_pretend_gpu(true);
    const weir_ptx_image choices[] = {{.compute_capability = 89, .exact = 1, .text = "89a"},
                                      {.compute_capability = 75, .text = "75"},
                                      {.compute_capability = 90, .text = "90"},
                                      {.compute_capability = 90, .exact = 1, .text = "90a"}};
    for (size_t count = 2; count <= LENGTH(choices); count++) {
        weir_module_image image = {.size = sizeof image, .ptx = choices, .ptx_count = count};
        weir_unref(weir_module_load(gpu, &image, &err));
        ck_assert_str_eq(pretend.start, choices[count - 1].text);
    }
}
END_TEST

START_TEST(code_for_a_family_is_chosen_within_it) {
    WEIR_AUTO weir_context *gpu = open_pretend_gpu(true);
    const weir_ptx_image choices[] = {{.compute_capability = 90, .text = "90"},
                                      {.compute_capability = 100, .exact = 1, .text = "100a"},
                                      {.compute_capability = 100, .exact = 2, .text = "100f"},
                                      {.compute_capability = 121, .exact = 2, .text = "121f"},
                                      {.compute_capability = 121, .text = "121"}};
    static const struct {
        int compute_capability;
        const char *chosen;
    } gpus[] = {{90, "90"},  {100, "100a"}, {101, "90"},   {103, "100f"},
                {110, "90"}, {120, "90"},   {121, "121f"}, {130, "121"}};
    weir_module_image image = {.size = sizeof image, .ptx = choices, .ptx_count = LENGTH(choices)};
    for (size_t i = 0; i < LENGTH(gpus); i++) {
        gpu->limits.compute_capability = gpus[i].compute_capability;
        weir_unref(weir_module_load(gpu, &image, &err));
        ck_assert_str_eq(pretend.start, gpus[i].chosen);
    }
}
END_TEST

START_TEST(a_library_is_unloaded_only_by_a_load_a_trim_or_its_context) {
    weir__flush_deferred_releases();
    weir_context *gpu = open_pretend_gpu(true);
    const weir_ptx_image code = {.compute_capability = 75, .text = ptx};
    const weir_module_image image = {.size = sizeof image, .ptx = &code, .ptx_count = 1};
    for (size_t i = 0; i < 3; i++) {
        weir_unref(weir_module_load(gpu, &image, &err));
        weir__flush_deferred_releases();
        ck_assert_uint_eq(pretend.libraries_unloaded, i);
    }
    ASSERT_OK(weir_context_trim(gpu, &err));
    ck_assert_uint_eq(pretend.libraries_unloaded, 3);
    weir_unref(weir_module_load(gpu, &image, &err));
    weir_unref(gpu);
    weir__flush_deferred_releases();
    ck_assert_uint_eq(pretend.libraries_unloaded, 4);
}
END_TEST

START_TEST(a_library_that_gives_no_module_is_unloaded_before_the_second_try) {
    weir__flush_deferred_releases();
    WEIR_AUTO weir_context *gpu = open_pretend_gpu(true);
    const weir_ptx_image code = {.compute_capability = 75, .text = ptx};
    const weir_module_image image = {.size = sizeof image, .ptx = &code, .ptx_count = 1};
    pretend.libraries_lack_memory = true;
    WEIR_AUTO weir_module *module = weir_module_load(gpu, &image, &err);
    ck_assert_msg(module, "%s", err.message);
    ck_assert_uint_eq(pretend.libraries_unloaded, 1);
}
END_TEST

START_TEST(a_global_is_a_buffer_of_a_type_that_fits) {
    WEIR_AUTO weir_context *gpu = open_pretend_gpu(true);
    WEIR_AUTO weir_module *module = load_ptx(gpu, NULL);
    WEIR_AUTO weir_buffer *table = weir_module_global(module, "table", WEIR_U16, &err);
    ck_assert_uint_eq(weir_buffer_count(table), 6);
    ASSERT_NULL(weir_module_global(module, "table", WEIR_F64, &err), WEIR_ERR_INVALID, "of 12 bytes");
    ASSERT_NULL(weir_module_global(module, "chair", WEIR_U8, &err), WEIR_ERR_INVALID, "no global 'chair'");
    ASSERT_NULL(weir_module_global(module, "table", WEIR_BUFFER, &err), WEIR_ERR_INVALID, "element type");
    if (!on_gpu())
        ASSERT_NULL(weir_module_global(mod, "table", WEIR_U8, &err), WEIR_ERR_UNSUPPORTED, "no globals");
}
END_TEST

START_TEST(contexts_of_different_drivers_share_no_runtime_and_no_event) {
    WEIR_AUTO weir_context *other = open_pretend_gpu(true);
    WEIR_AUTO weir_event *event = weir_event_new(other, &err);
    WEIR_AUTO weir_stream *stream = weir_stream_new(ctx, &err);
    ASSERT_STATUS(weir_runtime_add_context(rt, other, &err), WEIR_ERR_INVALID, "cannot share a runtime");
    ASSERT_STATUS(weir_stream_wait(stream, event, &err), WEIR_ERR_INVALID, "each other's events");
    ASSERT_REFUSED(weir_op_wait_event(event), WEIR_ERR_INVALID, "each other's events");
}
END_TEST

void add_format_tests(Suite *suite) {
    TCase *tests = add_case(suite, "format");
    tcase_add_test(tests, ptx_as_people_save_it_reaches_the_driver_clean);
    tcase_add_test(tests, ptx_may_begin_with_comments_of_any_kind);
    tcase_add_test(tests, what_is_not_code_is_refused);
    tcase_add_loop_test(tests, a_cubins_target_is_read_from_its_flags_or_its_attributes, 0, LENGTH(cubins));
    tcase_add_loop_test(tests, a_truncated_binary_never_reaches_the_driver, 0, LENGTH(binaries));
    tcase_add_test(tests, the_compilers_log_is_in_the_error);
    tcase_add_test(tests, every_kernel_is_listed_and_loaded_at_once);
    tcase_add_loop_test(tests, a_foreign_kernel_runs_with_a_signature_or_none, 0, 2);
    tcase_add_test(tests, a_signature_that_does_not_fit_stops_the_load);
    tcase_add_test(tests, code_for_one_capability_is_chosen_there_alone);
    tcase_add_test(tests, code_for_a_family_is_chosen_within_it);
    tcase_add_test(tests, a_library_is_unloaded_only_by_a_load_a_trim_or_its_context);
    tcase_add_test(tests, a_library_that_gives_no_module_is_unloaded_before_the_second_try);
    tcase_add_test(tests, a_global_is_a_buffer_of_a_type_that_fits);
    tcase_add_test(tests, contexts_of_different_drivers_share_no_runtime_and_no_event);
}
