weir_suite(graph main.c
    compile/arena_test.c compile/compile_test.c compile/control_test.c compile/count_test.c
    compile/driver_rules_test.c compile/refusal_test.c compile/rows_test.c
    replay/build_test.c replay/failure_case_test.c replay/on_stream_test.c replay/replay_test.c replay/thread_test.c
    replay/fail_if_test.c replay/large_slot_test.c replay/nested_slot_test.c)
weir_add_kernels(test_graph NAME loop_kernels SOURCES compile/loop_kernels.c)
target_include_directories(test_graph PRIVATE .)

weir_suite(dot dot/main.c dot/dot_test.c)
target_link_libraries(test_dot PRIVATE PkgConfig::WEIR_JANSSON)

add_subdirectory(batcher)
add_subdirectory(cache)
add_subdirectory(guards)
add_subdirectory(import)
add_subdirectory(property)
add_subdirectory(pipeline)
