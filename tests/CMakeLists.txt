pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)

# Many of the tests' kernels break their promises on purpose, to hold up a stream or to show a missing order.
set(own_kernels_are_checked ${WEIR_CHECK_KERNELS})
set(WEIR_CHECK_KERNELS OFF)

add_library(test_support STATIC support/expect.c support/other_code.c support/support.c)
weir_own_target(test_support)
weir_add_kernels(test_support NAME test_kernels SOURCES support/kernels.c)
target_compile_definitions(test_support PRIVATE OWN_KERNELS_ARE_CHECKED=$<BOOL:${own_kernels_are_checked}>)
target_include_directories(test_support PUBLIC support)
target_link_libraries(test_support PUBLIC weir::weir weir_internal PkgConfig::CHECK m)

# A Check suite that runs on either device.
function(weir_suite name)
    add_executable(test_${name} ${ARGN})
    weir_own_target(test_${name})
    target_link_libraries(test_${name} PRIVATE test_support)
    add_test(NAME ${name} COMMAND test_${name})
endfunction()

foreach(folder bindings core async graph examples fuzz bench package)
    add_subdirectory(${folder})
endforeach()

# Runs a suite again with these variables set, as the test SUITE_SUFFIX.
function(weir_suite_variant suite suffix)
    add_test(NAME ${suite}_${suffix} COMMAND test_${suite})
    set_tests_properties(${suite}_${suffix} PROPERTIES ENVIRONMENT "${ARGN}")
endfunction()

foreach(suite memory modules async_ops graph cache)
    weir_suite_variant(${suite} beside_capture WEIR_TEST_BESIDE_CAPTURE=1)
endforeach()

set(lesser_device WEIR_CPU_PROFILE=driver-12.4,no-stream-writes,no-concurrent-managed)
foreach(suite core memory async_ops async_running async_failures async_faults contexts graph cache batcher sweep)
    weir_suite_variant(${suite} lesser_device ${lesser_device})
endforeach()
weir_suite_variant(property lesser_device ${lesser_device} WEIR_MODEL_COUNT=300)
