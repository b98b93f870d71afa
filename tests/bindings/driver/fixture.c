/* Runs the suites on the provider that WEIR_DEVICE names: "cuda" or "cuda:N", and otherwise the CPU device.
 */
#include "fixture.h"

#include "bindings/cpu/api/control.h"
#include "bindings/cpu/api/table.h"
#include "bindings/cuda/loader.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_OBJECTS = 256, TIMEOUT_SECONDS = 120 };

const weir__driver *cu;
cu_context context;
cu_stream stream, other_stream;
static cu_device device;

/* Each entry has one member set. */
static struct object {
    cu_address device_memory;
    void *pinned_memory;
    cu_stream stream;
    cu_event event;
    cu_graph graph;
    cu_exec exec;
} objects[MAX_OBJECTS];
static size_t object_count;

static struct object *new_object(void) {
    ck_assert_uint_lt(object_count, MAX_OBJECTS);
    objects[object_count] = (struct object){0};
    return &objects[object_count++];
}

/* Results are ignored, because a test may have caused a fault. */
static void release(const struct object *object) {
    if (object->device_memory) cu->MemFree(object->device_memory);
    if (object->pinned_memory) cu->MemFreeHost(object->pinned_memory);
    if (object->stream) cu->StreamDestroy(object->stream);
    if (object->event) cu->EventDestroy(object->event);
    if (object->graph) cu->GraphDestroy(object->graph);
    if (object->exec) cu->GraphExecDestroy(object->exec);
}

cu_address device_words(size_t count) {
    struct object *object = new_object();
    OK(cu->MemAlloc(&object->device_memory, count * WORD));
    return object->device_memory;
}

uint32_t *pinned_words(size_t count) {
    struct object *object = new_object();
    unsigned flags = CU__MEMHOSTALLOC_PORTABLE | CU__MEMHOSTALLOC_DEVICEMAP;
    OK(cu->MemHostAlloc(&object->pinned_memory, count * WORD, flags));
    return memset(object->pinned_memory, 0, count * WORD);
}

cu_stream new_stream(int priority) {
    struct object *object = new_object();
    OK(cu->StreamCreateWithPriority(&object->stream, CU__STREAM_NON_BLOCKING, priority));
    return object->stream;
}

cu_event new_event(unsigned flags) {
    struct object *object = new_object();
    OK(cu->EventCreate(&object->event, flags));
    return object->event;
}

cu_graph new_graph(void) {
    struct object *object = new_object();
    OK(cu->GraphCreate(&object->graph, 0));
    return object->graph;
}

cu_exec instantiate(cu_graph graph) {
    struct object *object = new_object();
    OK(cu->GraphInstantiateWithFlags(&object->exec, graph, 0));
    return object->exec;
}

cu_address address_of(const void *memory) {
    return (uintptr_t)memory;
}

cu_copy_3d copy_of(cu_address to, cu_address from, size_t bytes) {
    return (cu_copy_3d){.srcMemoryType = CU__MEMORYTYPE_UNIFIED,
                        .srcDevice = from,
                        .dstMemoryType = CU__MEMORYTYPE_UNIFIED,
                        .dstDevice = to,
                        .WidthInBytes = bytes,
                        .Height = 1,
                        .Depth = 1};
}

cu_node_params empty_node(void) {
    return (cu_node_params){.type = CU__GRAPH_NODE_TYPE_EMPTY};
}

cu_node_params copy_node(cu_address to, cu_address from, size_t bytes) {
    cu_node_params params = {.type = CU__GRAPH_NODE_TYPE_MEMCPY};
    params.memcpy = (cu_copy_params){.copyCtx = context, .copyParams = copy_of(to, from, bytes)};
    return params;
}

cu_node_params fill_node(cu_address to, uint32_t value, size_t words) {
    cu_node_params params = {.type = CU__GRAPH_NODE_TYPE_MEMSET};
    params.memset = (cu_memset_params){
        .dst = to, .value = value, .elementSize = WORD, .width = words, .height = 1, .ctx = context};
    return params;
}

cu_node_params child_node(cu_graph child) {
    cu_node_params params = {.type = CU__GRAPH_NODE_TYPE_GRAPH};
    params.graph.graph = child;
    return params;
}

cu_node add_node(cu_graph graph, cu_node after, cu_node_params params) {
    cu_node node;
    OK(cu->GraphAddNode(&node, graph, after ? &after : NULL, NULL, after ? 1 : 0, &params));
    return node;
}

void launch_and_wait(cu_exec exec) {
    OK(cu->GraphLaunch(exec, stream));
    OK(cu->StreamSynchronize(stream));
}

void await_flag(const uint32_t *flag, uint32_t value) {
    while (atomic_load_explicit((const _Atomic uint32_t *)flag, memory_order_acquire) != value) sched_yield();
}

static void set_up(void) {
    OK(cu->DevicePrimaryCtxRetain(&context, device));
    OK(cu->CtxSetCurrent(context));
    stream = new_stream(0);
    other_stream = new_stream(0);
}

static void tear_down(void) {
    weir__cpu_reset_controls();
    OK(cu->CtxSetCurrent(context));
    while (object_count) release(&objects[--object_count]);
    OK(cu->DevicePrimaryCtxRelease(device));
    ck_assert_uint_eq(weir__cpu_live_objects(), 0);
}

TCase *add_case(Suite *suite, const char *name) {
    TCase *tests = tcase_create(name);
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_set_timeout(tests, TIMEOUT_SECONDS);
    suite_add_tcase(suite, tests);
    return tests;
}

static bool choose_provider(void) {
    const char *name = getenv("WEIR_DEVICE");
    if (!name || strncmp(name, "cuda", strlen("cuda")) != 0) {
        cu = weir__cpu_driver();
        return true;
    }
    const char *colon = strchr(name, ':');
    if (colon) device = (cu_device)strtol(colon + 1, NULL, 10);
    char why[512];
    cu = weir__cuda_driver(why, sizeof why);
    if (!cu) fprintf(stderr, "WEIR_DEVICE is %s, but %s\n", name, why);
    return cu != NULL;
}

int main(void) {
    if (!choose_provider()) return EXIT_FAILURE;

    Suite *suite = suite_create("driver");
    add_memory_tests(suite);
    add_stream_tests(suite);
    add_graph_tests(suite);
    add_capture_tests(suite);
    add_inspection_tests(suite);
    if (cu->is_cpu) {
        add_kernel_tests(suite);
        add_control_tests(suite);
        add_process_tests(suite);
        add_rules_tests(suite);
    } else {
        puts("Skipped: the kernel, control, process and rules cases need the CPU device's host kernels and "
             "controls.");
    }

    SRunner *runner = srunner_create(suite);
    /* CUDA does not survive a fork. The CPU device needs one for each test, because a fault is final. */
    srunner_set_fork_status(runner, cu->is_cpu ? CK_FORK : CK_NOFORK);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
