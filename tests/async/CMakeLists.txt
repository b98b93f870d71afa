weir_suite(async_ops
    ops/main.c ops/copy_test.c ops/event_test.c ops/host_op_test.c ops/op_test.c ops/slot_test.c)
weir_suite(async_running running_main.c plan/order_test.c sched/testing_hooks_test.c
    runtime/cancel_test.c runtime/extension_test.c runtime/future_test.c runtime/runtime_test.c runtime/thread_test.c)
weir_suite(async_failures failure_main.c runtime/lifetime_test.c sched/stall_test.c sched/temp_test.c)
weir_suite(async_faults runtime/fault_main.c runtime/fault_test.c)
add_subdirectory(sched/contexts)

weir_suite(trace trace/main.c trace/trace_test.c)
target_link_libraries(test_trace PRIVATE PkgConfig::WEIR_JANSSON)
