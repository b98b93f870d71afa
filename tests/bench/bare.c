#include "bare.h"

#include "bench.h"
#include "bindings/cpu/api/table.h"
#include "bindings/cuda/loader.h"
#include "core/context/context.h"

#include <stdlib.h>

const weir__driver *cu;
cu_context bare_context;
cu_stream bare_streams[BARE_STREAMS];

static cu_device device;
static cu_module module;
static cu_function touch, touch_too, increment, spin, scramble, count_wrong;

void bare_require(cu_result result, const char *call) {
    if (!result) return;
    const char *name = NULL;
    cu->GetErrorName(result, &name);
    die("cu%s: %s", call, name ? name : "an unknown error");
}

/* The code that weir loads too: the newest PTX that the device can run. */
static const void *kernel_code(int compute_capability) {
    const weir_module_image *image = &bench_kernels_image;
    if (cu->is_cpu) return image->cpu;
    weir_ptx_image best = {0};
    for (size_t i = 0; i < image->ptx_count; i++) {
        uint32_t needed = image->ptx[i].compute_capability;
        if (needed <= (uint32_t)compute_capability && needed > best.compute_capability) best = image->ptx[i];
    }
    return best.text;
}

cu_function bare_function(const char *name) {
    cu_function function;
    CU(ModuleGetFunction(&function, module, name));
    CU(FuncLoad(function));
    return function;
}

void bare_open(const weir_context *on_device_of) {
    char why[1];
    /* The context's own table changes the capture mode around some calls, which a baseline must not pay for.
     */
    cu = on_device_of->driver->is_cpu ? weir__cpu_driver() : weir__cuda_driver(why, sizeof why);
    device = on_device_of->device;
    CU(DevicePrimaryCtxRetain(&bare_context, device));
    bare_enter();
    CU(ModuleLoadDataEx(&module, kernel_code(on_device_of->limits.compute_capability), 0, NULL, NULL));
    touch = bare_function("touch");
    touch_too = bare_function("touch_too");
    increment = bare_function("increment");
    spin = bare_function("spin");
    scramble = bare_function("scramble");
    count_wrong = bare_function("count_wrong");
    for (size_t i = 0; i < BARE_STREAMS; i++)
        CU(StreamCreateWithPriority(&bare_streams[i], CU__STREAM_NON_BLOCKING, 0));
    bare_leave();
}

void bare_close(void) {
    bare_enter();
    for (size_t i = 0; i < BARE_STREAMS; i++) CU(StreamDestroy(bare_streams[i]));
    CU(ModuleUnload(module));
    bare_leave();
    CU(DevicePrimaryCtxRelease(device));
}

void bare_enter(void) {
    CU(CtxSetCurrent(bare_context));
}

void bare_leave(void) {
    CU(CtxSetCurrent(NULL));
}

static void launch_block(cu_function function, unsigned threads, cu_stream stream, void **params) {
    CU(LaunchKernel(function, 1, 1, 1, threads, 1, 1, 0, stream, params, NULL));
}

void bare_touch(cu_stream stream, cu_address x) {
    launch_block(touch, WARP, stream, (void *[]){&x});
}

void bare_touch_too(cu_stream stream, cu_address x) {
    launch_block(touch_too, WARP, stream, (void *[]){&x});
}

void bare_increment(cu_stream stream, uint32_t count, cu_address x) {
    launch_block(increment, count, stream, (void *[]){&count, &x});
}

void bare_spin(cu_stream stream, uint64_t nanoseconds, cu_address launches) {
    launch_block(spin, 1, stream, (void *[]){&nanoseconds, &launches});
}

static void launch_1d(cu_function function, uint32_t threads, cu_stream stream, void **params) {
    weir_launch shape = weir_launch_1d(threads);
    CU(LaunchKernel(function, shape.grid[0], 1, 1, shape.block[0], 1, 1, 0, stream, params, NULL));
}

void bare_scramble(cu_stream stream, uint32_t count, uint32_t seed, cu_address x) {
    launch_1d(scramble, count, stream, (void *[]){&count, &seed, &x});
}

void bare_count_wrong(cu_stream stream, uint32_t count, uint32_t seed, uint32_t terms, cu_address z,
                      cu_address wrong) {
    launch_1d(count_wrong, count, stream, (void *[]){&count, &seed, &terms, &z, &wrong});
}

cu_address bare_zeros(size_t floats) {
    cu_address address;
    CU(MemAlloc(&address, floats * sizeof(float)));
    CU(MemsetD32Async(address, 0, floats, bare_streams[0]));
    CU(StreamSynchronize(bare_streams[0]));
    return address;
}

void *bare_pinned(size_t bytes) {
    void *memory;
    CU(MemHostAlloc(&memory, bytes, CU__MEMHOSTALLOC_DEVICEMAP));
    return memory;
}

void bare_copy(cu_address to, cu_address from, size_t bytes) {
    CU(MemcpyAsync(to, from, bytes, bare_streams[0]));
    CU(StreamSynchronize(bare_streams[0]));
}

void bare_require_holds(cu_address floats, size_t count, float expected) {
    float *values = allocate(count * sizeof *values);
    bare_copy(address_of(values), floats, count * sizeof *values);
    require_all_equal(values, count, expected);
    free(values);
}

void bare_begin_capture(cu_stream stream) {
    CU(StreamBeginCapture(stream, CU__STREAM_CAPTURE_MODE_THREAD_LOCAL));
}

cu_exec bare_end_capture(cu_stream stream) {
    cu_graph graph;
    cu_exec exec;
    CU(StreamEndCapture(stream, &graph));
    CU(GraphInstantiateWithFlags(&exec, graph, 0));
    CU(GraphDestroy(graph));
    CU(GraphUpload(exec, stream));
    CU(StreamSynchronize(stream));
    return exec;
}
