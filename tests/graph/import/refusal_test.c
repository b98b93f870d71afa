/* What cannot be imported, and what weir says of it. */
#include "core/memory/pool.h"
#include "foreign_graphs.h"

#include <stdio.h>

static void count_release(void *count) {
    ++*(int *)count;
}

/* The data must have been destroyed, once, by the time the call returns. */
#define ASSERT_NOT_IMPORTED(raw, declared, status, text)                                       \
    do {                                                                                       \
        int releases = 0;                                                                      \
        ASSERT_NULL(try_import(raw, WEIR_IMPORT_OPTIONS(.uses = (declared), .data = &releases, \
                                                        .destroy_data = count_release)),       \
                    status, text);                                                             \
        ck_assert_int_eq(releases, 1);                                                         \
    } while (0)

/* A graph in which this is node 1. */
static cu_graph graph_ending_with(cu_node_params params) {
    cu_graph raw = new_graph();
    add_node(raw, AFTER(add_empty(raw, NULL)), params);
    return raw;
}

static void do_nothing(void *data) {
    (void)data;
}

static cu_node_params host_params(void) {
    cu_node_params params = {.type = CU__GRAPH_NODE_TYPE_HOST};
    params.host.fn = do_nothing;
    return params;
}

START_TEST(a_host_node) {
    ASSERT_NOT_IMPORTED(graph_ending_with(host_params()), NULL, WEIR_ERR_UNSUPPORTED,
                        "import: node 1 (host function): it would call the program");
}

START_TEST(event_nodes) {
    cu_node_params wait = {.type = CU__GRAPH_NODE_TYPE_WAIT_EVENT};
    cu_node_params record = {.type = CU__GRAPH_NODE_TYPE_EVENT_RECORD};
    cu_event event;
    CU(EventCreate(&event, 0));
    wait.eventWait.event = event;
    record.eventRecord.event = event;
    ASSERT_NOT_IMPORTED(graph_ending_with(wait), NULL, WEIR_ERR_UNSUPPORTED,
                        "node 1 (event wait): it orders work outside the graph");
    ASSERT_NOT_IMPORTED(graph_ending_with(record), NULL, WEIR_ERR_UNSUPPORTED,
                        "node 1 (event record): it orders work outside the graph");
    CU(EventDestroy(event));
}

START_TEST(a_stream_memory_operation) {
    if (getenv("WEIR_CPU_PROFILE") && skip("a lesser device has no stream memory operations")) return;
    WEIR_AUTO weir_buffer *x = new_u32(1, 0);
    cu_stream stream = begin_capture();
    CU(StreamWriteValue32(stream, address_of(x), 1, 0));
    ASSERT_NOT_IMPORTED(end_capture(stream), WEIR_USES(weir_writes(x)), WEIR_ERR_UNSUPPORTED,
                        "node 0 (stream memory operation): it orders work outside the graph");
}

START_TEST(allocation_and_free_nodes) {
    cu_node_params allocation = {.type = CU__GRAPH_NODE_TYPE_MEM_ALLOC};
    cu_node_params release = {.type = CU__GRAPH_NODE_TYPE_MEM_FREE};
    allocation.alloc.poolProps.allocType = CU__MEM_ALLOCATION_TYPE_PINNED;
    allocation.alloc.poolProps.location = (cu_location){CU__MEM_LOCATION_TYPE_DEVICE, ctx->device};
    allocation.alloc.bytesize = BYTES;
    cu_graph allocating = new_graph();
    cu_node node;
    CU(GraphAddNode(&node, allocating, NULL, NULL, 0, &allocation));
    release.free.dptr = allocation.alloc.dptr;
    ASSERT_NOT_IMPORTED(graph_ending_with(release), NULL, WEIR_ERR_UNSUPPORTED,
                        "node 1 (memory free): CUDA cannot copy such a node");
    ASSERT_NOT_IMPORTED(
        allocating, NULL, WEIR_ERR_UNSUPPORTED,
        "node 0 (memory allocation): CUDA cannot copy such a node; allocate before the capture");
}

START_TEST(a_conditional_node) {
    cu_graph raw = new_graph();
    cu_node_params params = {.type = CU__GRAPH_NODE_TYPE_CONDITIONAL};
    params.conditional = (cu_conditional_params){.type = CU__GRAPH_COND_TYPE_IF, .size = 1, .ctx = ctx->raw};
    CU(GraphConditionalHandleCreate(&params.conditional.handle, raw, ctx->raw, 0, 0));
    add_node(raw, AFTER(add_empty(raw, NULL)), params);
    ASSERT_NOT_IMPORTED(raw, NULL, WEIR_ERR_UNSUPPORTED,
                        "node 1 (conditional): CUDA cannot copy such a node; import its body");
}

START_TEST(a_device_updatable_kernel) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    cu_graph raw = new_graph();
    cu_node node = add_adding(raw, NULL, address_of(x), 1);
    cu_attribute_value value = {0};
    value.deviceUpdatableKernelNode.deviceUpdatable = 1;
    CU(GraphKernelNodeSetAttribute(node, CU__LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE, &value));
    ASSERT_NOT_IMPORTED(raw, WEIR_USES(weir_updates(x)), WEIR_ERR_UNSUPPORTED,
                        "node 0 (add): it is device-updatable");
}

START_TEST(a_node_in_a_child_graph_is_named_by_its_path) {
    cu_graph raw = new_graph();
    add_child(raw, AFTER(add_empty(raw, NULL), add_empty(raw, NULL)), graph_ending_with(host_params()));
    ASSERT_NOT_IMPORTED(raw, NULL, WEIR_ERR_UNSUPPORTED, "node 2.1 (host function)");
}

static cu_graph nest(int depth) {
    cu_graph raw = new_graph();
    add_empty(raw, NULL);
    for (int level = 0; level < depth; level++) {
        cu_graph outer = new_graph();
        add_child(outer, NULL, raw);
        raw = outer;
    }
    return raw;
}

START_TEST(child_graphs_past_the_limit) {
    weir_unref(import_with(nest(32), NULL));
    ASSERT_NOT_IMPORTED(nest(33), NULL, WEIR_ERR_LIMIT, "child graphs are nested past the limit of 32");
}

START_TEST(nodes_and_buffers_of_another_context) {
    WEIR_AUTO weir_context *other = open_context((weir_context_options){.own = true});
    WEIR_AUTO weir_runtime *runtime = weir_runtime_new(NULL, other, NULL, &err);
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *far = weir_buffer_new(other, WEIR_U32, N, &err);
    cu_graph launching = new_graph(), filling = new_graph();
    add_adding(launching, NULL, address_of(x), 1);
    add_fill(filling, NULL, address_of(x), 1, N);
    ASSERT_NULL(weir_graph_import(runtime, launching, NULL, &err), WEIR_ERR_INVALID,
                "node 0 (add): the kernel belongs to another context");
    ASSERT_NULL(weir_graph_import(runtime, filling, NULL, &err), WEIR_ERR_INVALID,
                "which belongs to another context");
    ASSERT_NULL(weir_graph_import(runtime, launching, WEIR_IMPORT_OPTIONS(.context = ctx), &err),
                WEIR_ERR_INVALID, "another context, which has not been added to the runtime");
    CU(GraphDestroy(filling));
    ASSERT_NOT_IMPORTED(launching, WEIR_USES(weir_updates(x), weir_reads(far)), WEIR_ERR_INVALID,
                        "declared buffer 1 belongs to another context");
}

static cu_graph graph_copying(cu_address to, cu_address from) {
    cu_graph raw = new_graph();
    add_copy(raw, NULL, to, from, BYTES);
    return raw;
}

static const char *undeclared(const char *verb, cu_address address) {
    static char text[128];
    snprintf(text, sizeof text, "it %s weir's memory at %p, which is in no declared buffer", verb,
             weir__pointer(address));
    return text;
}

START_TEST(undeclared_memory_of_weirs) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 1), *y = new_either(_i, ctx, WEIR_U32, N);
    WEIR_AUTO weir_buffer *head = view(y, 0, 10), *tail = view(y, 10, N - 10);
    cu_address to = address_of(y), from = address_of(x);
    ASSERT_NOT_IMPORTED(graph_copying(to, from), WEIR_USES(weir_writes(y)), WEIR_ERR_INVALID,
                        undeclared("reads", from));
    ASSERT_NOT_IMPORTED(graph_copying(to, from), WEIR_USES(weir_reads(x)), WEIR_ERR_INVALID,
                        undeclared("writes", to));
    ASSERT_NOT_IMPORTED(graph_copying(to, from), WEIR_USES(weir_reads(x), weir_writes(head)),
                        WEIR_ERR_INVALID, undeclared("writes", address_of(tail)));
    cu_graph filling = new_graph();
    add_fill(filling, NULL, from, 1, N);
    ASSERT_NOT_IMPORTED(filling, NULL, WEIR_ERR_INVALID, "node 0 (memset): it writes weir's memory");

    WEIR_AUTO weir_graph *in_parts =
        IMPORT(graph_copying(to, from), weir_reads(x), weir_writes(tail), weir_writes(head));
    ASSERT_RUNS(weir_op_replay(in_parts));
    ASSERT_ALL(y, 1);
}

START_TEST(undeclared_memory_of_another_of_the_runtimes_contexts) {
    WEIR_AUTO weir_context *second = open_context((weir_context_options){0});
    ASSERT_OK(weir_runtime_add_context(rt, second, &err));
    WEIR_AUTO weir_buffer *x = new_u32(N, 1), *y = new_either(_i, second, WEIR_U32, N);
    ASSERT_NOT_IMPORTED(graph_copying(address_of(y), address_of(x)), WEIR_USES(weir_reads(x)),
                        WEIR_ERR_INVALID, undeclared("writes", address_of(y)));
}

START_TEST(memory_stops_being_weirs_once_it_is_trimmed) {
    weir__pool *pool = &ctx->pools[WEIR_MEMORY_DEVICE];
    WEIR_AUTO weir_buffer *kept = new_u32(N, 0);
    weir_buffer *large = weir_buffer_new(ctx, WEIR_U8, 16 * MIB, &err);
    cu_address last_byte = address_of(large) + 16 * MIB - 1;
    ck_assert(weir__pool_contains(pool, last_byte));
    weir_unref(large);
    ASSERT_OK(weir_context_trim(ctx, &err));
    ck_assert(!weir__pool_contains(pool, last_byte));
    ck_assert(weir__pool_contains(pool, address_of(kept)));
}

START_TEST(a_write_to_what_is_declared_as_read) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *y = new_u32(N, 0);
    ASSERT_NOT_IMPORTED(graph_copying(address_of(y), address_of(x)), WEIR_USES(weir_reads(x), weir_reads(y)),
                        WEIR_ERR_INVALID, "in a buffer that is declared only as read");
}

START_TEST(a_copy_of_plain_memory) {
    static uint32_t plain[N];
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    cu_stream stream = begin_capture();
    CU(MemcpyAsync(_i ? (uintptr_t)plain : address_of(x), _i ? address_of(x) : (uintptr_t)plain, BYTES,
                   stream));
    ASSERT_NOT_IMPORTED(end_capture(stream), WEIR_USES(weir_updates(x)), WEIR_ERR_UNSUPPORTED,
                        "which is plain host memory or has been freed; capture the graph with pinned memory");
}

START_TEST(declared_buffers_with_no_fixed_address) {
    uint32_t plain[N];
    WEIR_AUTO weir_buffer *x = new_u32(N, 0), *host = weir_host(WEIR_U32, plain, N);
    WEIR_AUTO weir_buffer *slot = weir_slot_with_default("in", x), *temp = weir_temp(WEIR_U32, N);
    ASSERT_NOT_IMPORTED(new_graph(), WEIR_USES(weir_reads(slot)), WEIR_ERR_INVALID,
                        "declared buffer 0 is a slot, expected device or pinned memory");
    ASSERT_NOT_IMPORTED(new_graph(), WEIR_USES(weir_reads(x), weir_scratch(temp)), WEIR_ERR_INVALID,
                        "declared buffer 1 is a temp, expected device or pinned memory");
    ASSERT_NOT_IMPORTED(new_graph(), WEIR_USES(weir_writes(host)), WEIR_ERR_INVALID,
                        "declared buffer 0 is host memory, expected device or pinned memory");
}

START_TEST(wrong_arguments) {
    WEIR_AUTO weir_buffer *x = new_u32(N, 0);
    WEIR_AUTO weir_graph *graph = import_add(x, 1);
    ASSERT_OK(weir_buffer_seal(x, &err));
    ASSERT_REFUSED(weir_op_replay(graph), WEIR_ERR_INVALID, "sealed");
    ASSERT_NULL(weir_graph_freeze(rt, weir_op_replay(graph), NULL, &err), WEIR_ERR_INVALID,
                "imported graph: 'a declared buffer' is sealed");
    ASSERT_NOT_IMPORTED(new_graph(), WEIR_USES(weir_writes(x)), WEIR_ERR_INVALID,
                        "declared buffer 0 is sealed");
    ASSERT_NOT_IMPORTED(new_graph(), WEIR_USES(weir_reads(NULL)), WEIR_ERR_INVALID,
                        "declared buffer 0 is NULL");
    ASSERT_NULL(weir_graph_import(rt, NULL, NULL, &err), WEIR_ERR_INVALID, "import: the CUDA graph is NULL");
    ck_assert_ptr_null(weir_graph_import(rt, NULL, NULL, NULL));

    cu_graph raw = new_graph();
    ASSERT_NULL(weir_graph_import(NULL, raw, NULL, &err), WEIR_ERR_INVALID, "the runtime is NULL");
    ASSERT_NULL(weir_graph_import(rt, raw, &(weir_import_options){0}, &err), WEIR_ERR_INVALID,
                "make it with its macro");
    ASSERT_NULL(try_import(raw, WEIR_IMPORT_OPTIONS(.skip_passes = 1ULL << 40)), WEIR_ERR_INVALID,
                "skip_passes has a bit");
}

void add_refusal_tests(Suite *suite) {
    TCase *tests = add_case(suite, "refusals");
    tcase_add_test(tests, a_host_node);
    tcase_add_test(tests, event_nodes);
    tcase_add_test(tests, a_stream_memory_operation);
    tcase_add_test(tests, allocation_and_free_nodes);
    tcase_add_test(tests, a_conditional_node);
    tcase_add_test(tests, a_device_updatable_kernel);
    tcase_add_test(tests, a_node_in_a_child_graph_is_named_by_its_path);
    tcase_add_test(tests, child_graphs_past_the_limit);
    tcase_add_test(tests, nodes_and_buffers_of_another_context);
    tcase_add_loop_test(tests, undeclared_memory_of_weirs, 0, 2);
    tcase_add_loop_test(tests, undeclared_memory_of_another_of_the_runtimes_contexts, 0, 2);
    tcase_add_test(tests, memory_stops_being_weirs_once_it_is_trimmed);
    tcase_add_test(tests, a_write_to_what_is_declared_as_read);
    tcase_add_loop_test(tests, a_copy_of_plain_memory, 0, 2);
    tcase_add_test(tests, declared_buffers_with_no_fixed_address);
    tcase_add_test(tests, wrong_arguments);
}
