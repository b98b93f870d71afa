if(NOT TARGET weir-serve)
    message(STATUS "The serve tests are left out, with weir-serve")
    return()
endif()

weir_suite(serve
    client.c compression_test.c framing_test.c http_test.c lifecycle_test.c main.c models.c overload_test.c
    protocol_test.c)
pkg_check_modules(WEIR_TEST_ZLIB REQUIRED QUIET IMPORTED_TARGET zlib)
target_link_libraries(test_serve PRIVATE weir::pipeline PkgConfig::WEIR_TEST_ZLIB)
weir_add_kernel_module(serve_kernels NAME slow SOURCES kernels.c
    OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/share/serve_tests)
add_dependencies(test_serve serve_kernels weir-serve)

# The leak checker misjudges the extent of a loaded library's thread-local storage, and crashes reading it.
set_tests_properties(serve PROPERTIES
    ENVIRONMENT_MODIFICATION "ASAN_OPTIONS=string_append: intercept_tls_get_addr=0")
