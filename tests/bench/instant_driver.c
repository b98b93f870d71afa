/* The context gets a copy of its driver's table in which launches, 2D copies, events and waits do nothing,
 * and a stream's value write is stored at once. weir runs its ordinary code and finds all work already done,
 * so the time that remains is weir's own. Memory, modules, streams and switching the current context stay
 * real. */
#include "instant_driver.h"

#include "bench.h"
#include "core/context/context.h"

static weir__driver instant_driver;
static size_t calls;

static cu_result count_launch(cu_function function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                              unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                              cu_stream stream, void **params, void **extra) {
    (void)function, (void)grid_x, (void)grid_y, (void)grid_z, (void)block_x, (void)block_y, (void)block_z;
    (void)shared_bytes, (void)stream, (void)params, (void)extra;
    calls++;
    return CU__SUCCESS;
}

static cu_result count_copy(const cu_copy_3d *copy, cu_stream stream) {
    (void)copy, (void)stream;
    calls++;
    return CU__SUCCESS;
}

static cu_result write_at_once(cu_stream stream, cu_address address, uint32_t value, unsigned flags) {
    (void)stream, (void)flags;
    atomic_store_explicit((atomic_uint *)weir__pointer(address), value, memory_order_release);
    return CU__SUCCESS;
}

/* An event is only a number, since weir tells events apart but never looks inside one. */
static cu_result number_event(cu_event *event, unsigned flags) {
    static atomic_uintptr_t next_number = 1;
    (void)flags;
    *event = weir__pointer(next_number++);
    return CU__SUCCESS;
}

static cu_result ignore_event(cu_event event) {
    (void)event;
    return CU__SUCCESS;
}

static cu_result ignore_record(cu_event event, cu_stream stream) {
    (void)event, (void)stream;
    return CU__SUCCESS;
}

static cu_result ignore_wait(cu_stream stream, cu_event event, unsigned flags) {
    (void)stream, (void)event, (void)flags;
    return CU__SUCCESS;
}

static cu_result report_idle(cu_stream stream) {
    (void)stream;
    return CU__SUCCESS;
}

static void copy_table(const weir__driver *real) {
    instant_driver = *real;
    instant_driver.LaunchKernel = count_launch;
    instant_driver.Memcpy3DAsync = count_copy;
    instant_driver.StreamWriteValue32 = write_at_once;
    instant_driver.EventCreate = number_event;
    instant_driver.EventDestroy = instant_driver.EventQuery = instant_driver.EventSynchronize = ignore_event;
    instant_driver.EventRecord = ignore_record;
    instant_driver.StreamWaitEvent = ignore_wait;
    instant_driver.StreamQuery = report_idle;
}

weir_context *open_instant_context(size_t device_cap) {
    /* A new context has no events yet, and no other thread knows of it. */
    weir_context *context = open_context(device_cap);
    if (!instant_driver.LaunchKernel) copy_table(context->driver);
    context->driver = &instant_driver;
    return context;
}

void require_instant_calls(size_t expected) {
    if (calls != expected) die("wrong result: %zu calls reached the driver, not %zu", calls, expected);
    calls = 0;
}
