# The table's semantics, on the provider that WEIR_DEVICE names.
add_bindings_test_program(driver fixture.c capture_test.c graph_test.c inspection_test.c memory_test.c stream_test.c)
target_link_libraries(test_driver PRIVATE PkgConfig::CHECK)
add_test(NAME driver COMMAND test_driver)
# Otherwise TSan sleeps for a second as each test exits, because workers are still there.
set_tests_properties(driver PROPERTIES
    ENVIRONMENT_MODIFICATION "TSAN_OPTIONS=string_append: atexit_sleep_ms=0")
