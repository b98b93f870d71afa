/* Kernels that weir did not build, doing what the CPU device cannot. */
#include "foreign_graphs.h"

/* cluster_size stores how many blocks its cluster has. write_late lets its successor start, and stores 1
 * about 20 ms later. never_wait does nothing, and so does not wait for its predecessor. read_constant stores
 * the value of a variable in constant memory. */
static const char ptx[] = ".version 8.0\n"
                          ".target sm_90\n"
                          ".address_size 64\n"
                          ".visible .entry cluster_size(.param .u64 out) {\n"
                          "  .reg .u64 %to; .reg .u32 %size;\n"
                          "  ld.param.u64 %to, [out];\n"
                          "  mov.u32 %size, %cluster_nctarank;\n"
                          "  st.u32 [%to], %size;\n"
                          "}\n"
                          ".visible .entry write_late(.param .u64 out) {\n"
                          "  .reg .u64 %to, %end, %now; .reg .pred %early;\n"
                          "  griddepcontrol.launch_dependents;\n"
                          "  ld.param.u64 %to, [out];\n"
                          "  mov.u64 %end, %globaltimer;\n"
                          "  add.u64 %end, %end, 20000000;\n"
                          "again:\n"
                          "  mov.u64 %now, %globaltimer;\n"
                          "  setp.lt.u64 %early, %now, %end;\n"
                          "  @%early bra again;\n"
                          "  st.u32 [%to], 1;\n"
                          "}\n"
                          ".visible .const .align 4 .u32 setting;\n"
                          ".visible .entry read_constant(.param .u64 out) {\n"
                          "  .reg .u64 %to; .reg .u32 %value;\n"
                          "  ld.param.u64 %to, [out];\n"
                          "  ld.const.u32 %value, [setting];\n"
                          "  st.u32 [%to], %value;\n"
                          "}\n"
                          ".visible .entry never_wait() {\n"
                          "  ret;\n"
                          "}\n";

static cu_module module;

/* False if the test is skipped. */
static bool load_module(void) {
    if ((!on_gpu() || ctx->limits.compute_capability < 90) && skip("its PTX needs a GPU of sm_90 or later"))
        return false;
    CU(ModuleLoadDataEx(&module, ptx, 0, NULL, NULL));
    return true;
}

static cu_function kernel(const char *name) {
    cu_function function;
    CU(ModuleGetFunction(&function, module, name));
    return function;
}

static void finish(weir_graph *graph) {
    weir_unref(graph);
    ASSERT_OK(weir_context_trim(ctx, &err));
    CU(ModuleUnload(module));
}

START_TEST(a_cluster_keeps_its_size) {
    if (!load_module()) return;
    WEIR_AUTO weir_buffer *size = new_u32(1, 0);
    cu_address address = address_of(size);
    cu_launch_attribute cluster = {.id = CU__LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
    cluster.value.clusterDim.x = cluster.value.clusterDim.y = 2;
    cluster.value.clusterDim.z = 1;
    cu_function function = kernel("cluster_size");
    cu_stream stream = begin_capture();
    const cu_launch_config config = {4, 2, 1, 1, 1, 1, .hStream = stream, .attrs = &cluster, .numAttrs = 1};
    CU(LaunchKernelEx(&config, function, (void *[]){&address}, NULL));
    weir_graph *graph = IMPORT(end_capture(stream), weir_writes(size));
    ASSERT_RUNS(weir_op_replay(graph));
    ASSERT_ALL(size, 4);
    finish(graph);
}

START_TEST(arguments_in_one_block_are_kept) {
    enum { END, BUFFER_POINTER, BUFFER_SIZE }; /* CU_LAUNCH_PARAM_* */
    if (!load_module()) return;
    WEIR_AUTO weir_buffer *size = new_u32(1, 0);
    cu_address address = address_of(size);
    size_t bytes = sizeof address;
    void *extra[] = {weir__pointer(BUFFER_POINTER), &address, weir__pointer(BUFFER_SIZE), &bytes,
                     weir__pointer(END)};
    cu_function function = kernel("cluster_size");
    cu_stream stream = begin_capture();
    CU(LaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, NULL, extra));
    weir_graph *graph = IMPORT(end_capture(stream), weir_writes(size));
    address = 0;
    weir_graph *outer = freeze(weir_op_replay(graph));
    weir_unref(graph);
    ASSERT_RUNS(weir_op_replay(outer));
    ASSERT_ALL(size, 1);
    finish(outer);
}

/* Neither the signal, nor one of weir's kernels that itself starts early, may overtake the first kernel. */
START_TEST(a_kernel_that_never_waits_does_not_end_the_graph_early) {
    if (!load_module()) return;
    WEIR_AUTO weir_buffer *flag = new_pinned_u32(1, 0);
    cu_address address = address_of(flag);
    cu_graph raw = new_graph();
    cu_node late = add_node(raw, NULL, kernel_params(kernel("write_late"), 1, (void *[]){&address}));
    add_programmatic(raw, late, kernel_params(kernel("never_wait"), 1, NULL));
    weir_graph *graph = IMPORT(raw, weir_writes(flag));
    uint32_t *value = weir_buffer_data(flag);
    ASSERT_RUNS(weir_op_replay(graph));
    ck_assert_uint_eq(*value, 1);

    *value = 0;
    weir_graph *outer = freeze(WEIR_ALL(weir_op_replay(graph), add(flag, 10)));
    weir_unref(graph);
    ASSERT_RUNS(weir_op_replay(outer));
    ck_assert_uint_eq(*value, 11);
    finish(outer);
}

/* The copies become kernels, and the constant cache must not keep the value from before one. */
START_TEST(a_copy_to_constant_memory_reaches_the_next_kernel) {
    if (!load_module()) return;
    WEIR_AUTO weir_buffer *values = new_u32(N, 0), *seen = new_u32(N, 0);
    cu_address setting;
    size_t bytes;
    CU(ModuleGetGlobal(&setting, &bytes, module, "setting"));
    cu_function function = kernel("read_constant");
    cu_stream stream = begin_capture();
    for (size_t offset = 0; offset < BYTES; offset += bytes) {
        cu_address to = address_of(seen) + offset;
        CU(MemcpyAsync(setting, address_of(values) + offset, bytes, stream));
        /* Enough blocks to warm the cache of every multiprocessor. */
        CU(LaunchKernel(function, 1024, 1, 1, 1, 1, 1, 0, stream, (void *[]){&to}, NULL));
    }
    weir_graph *graph = IMPORT(end_capture(stream), weir_reads(values), weir_writes(seen));
    for (uint32_t first = 1; first < 1000; first += 100) {
        ASSERT_RUNS(WEIR_ALL(iota(values, first), weir_op_replay(graph)));
        ASSERT_IOTA(seen, first);
    }
    finish(graph);
}

/* The first column of each of two slices of 2 by 2 elements, to pinned memory that is given as host memory.
 */
START_TEST(every_slice_of_a_3d_copy_is_checked_and_copied) {
    if (!on_gpu() && skip("the CPU device has no 3D copies")) return;
    enum { WORD = sizeof(uint32_t) };
    WEIR_AUTO weir_buffer *from = new_u32(8, 0), *first_slice = view(from, 0, 4), *to = new_pinned_u32(4, 0);
    const cu_copy_3d copy = {.srcMemoryType = CU__MEMORYTYPE_DEVICE,
                             .srcDevice = address_of(from),
                             .srcPitch = 2 * WORD,
                             .srcHeight = 2,
                             .dstMemoryType = CU__MEMORYTYPE_HOST,
                             .dstHost = weir_buffer_data(to),
                             .dstPitch = WORD,
                             .dstHeight = 2,
                             .WidthInBytes = WORD,
                             .Height = 2,
                             .Depth = 2};
    cu_stream stream = begin_capture();
    CU(Memcpy3DAsync(&copy, stream));
    cu_graph raw = end_capture(stream);
    const weir_use *too_little = WEIR_USES(weir_reads(first_slice), weir_writes(to));
    ASSERT_NULL(weir_graph_import(rt, raw, WEIR_IMPORT_OPTIONS(.uses = too_little), &err), WEIR_ERR_INVALID,
                "node 0 (copy): it reads weir's memory");
    WEIR_AUTO weir_graph *graph = IMPORT(raw, weir_reads(from), weir_writes(to));
    ASSERT_RUNS(WEIR_ALL(iota(from, 10), weir_op_replay(graph)));
    ASSERT_ELEMENTS(to, 10, 12, 14, 16);
}

void add_gpu_tests(Suite *suite) {
    TCase *tests = add_case(suite, "gpu");
    tcase_add_test(tests, a_cluster_keeps_its_size);
    tcase_add_test(tests, arguments_in_one_block_are_kept);
    tcase_add_test(tests, a_kernel_that_never_waits_does_not_end_the_graph_early);
    tcase_add_test(tests, a_copy_to_constant_memory_reaches_the_next_kernel);
    tcase_add_test(tests, every_slice_of_a_3d_copy_is_checked_and_copied);
}
