# The table's semantics, on the provider that WEIR_DEVICE names.
add_bindings_test_program(driver
    driver_control_test.c
    driver_fixture.c
    driver_graph_test.c
    driver_kernel_test.c
    driver_kernels.c
    driver_memory_test.c
    driver_process_test.c
    driver_stream_test.c)
target_link_libraries(test_driver PRIVATE PkgConfig::CHECK)
add_test(NAME driver COMMAND test_driver)
# Otherwise TSan sleeps for a second as each test exits, because workers are still there.
set_tests_properties(driver PROPERTIES
    ENVIRONMENT_MODIFICATION "TSAN_OPTIONS=string_append: atexit_sleep_ms=0")
