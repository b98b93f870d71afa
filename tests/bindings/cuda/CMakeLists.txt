# Our copy of the driver's ABI, against the toolkit's headers.
find_path(WEIR_CUDA_INCLUDE_DIR cudaTypedefs.h
    HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES include)
set(cuda_version 0)
if(EXISTS ${WEIR_CUDA_INCLUDE_DIR}/cuda.h)
    file(STRINGS ${WEIR_CUDA_INCLUDE_DIR}/cuda.h cuda_version REGEX "^#define CUDA_VERSION ")
    string(REGEX MATCH "[0-9]+" cuda_version "${cuda_version}")
endif()
if(cuda_version GREATER_EQUAL 12040)
    add_bindings_test_program(driver_abi abi_test.c)
    target_include_directories(test_driver_abi SYSTEM PRIVATE ${WEIR_CUDA_INCLUDE_DIR})
    add_test(NAME driver_abi COMMAND test_driver_abi)
else()
    add_test(NAME driver_abi COMMAND ${CMAKE_COMMAND} -E echo
        "Skipped: no cuda.h of CUDA 12.4 or later was found. Set WEIR_CUDA_INCLUDE_DIR to its folder.")
    set_tests_properties(driver_abi PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped")
endif()

# The loader, against a libcuda.so.1 in a folder of its own.
add_bindings_test_program(loader loader_test.c)

function(add_loader_test name expected)
    add_test(NAME loader_${name} COMMAND test_loader)
    set_tests_properties(loader_${name} PROPERTIES
        LABELS build
        ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=path_list_prepend:${CMAKE_CURRENT_BINARY_DIR}/${name}
        PASS_REGULAR_EXPRESSION "^${expected}\n$")
endfunction()

# Further arguments are the definitions that give the fake its flaw.
function(add_fake_driver_test name expected)
    add_library(fake_libcuda_${name} MODULE fake_libcuda.c)
    weir_own_target(fake_libcuda_${name})
    target_include_directories(fake_libcuda_${name} PRIVATE ${PROJECT_SOURCE_DIR})
    target_compile_definitions(fake_libcuda_${name} PRIVATE ${ARGN})
    set_target_properties(fake_libcuda_${name} PROPERTIES
        OUTPUT_NAME cuda
        SUFFIX .so.1
        LIBRARY_OUTPUT_DIRECTORY $<1:${CMAKE_CURRENT_BINARY_DIR}/${name}>)
    add_loader_test(${name} "${expected}")
endfunction()

add_fake_driver_test(working "loaded")
add_fake_driver_test(too_old "the driver supports CUDA 12.2, and weir needs 12.4 or later" FAKE_VERSION=12020)
add_fake_driver_test(missing_symbol "the CUDA driver \\(libcuda.so.1\\) has no function cuFuncLoad"
    FAKE_MISSING="cuFuncLoad")
add_fake_driver_test(init_fails "cuInit failed: CUDA_ERROR_UNKNOWN \\(unknown error\\)"
    FAKE_INIT_RESULT=CU__ERROR_UNKNOWN)
add_fake_driver_test(no_device
    "the CUDA driver found no device: CUDA_ERROR_NO_DEVICE \\(no CUDA-capable device is detected\\)"
    FAKE_INIT_RESULT=CU__ERROR_NO_DEVICE)

# An empty file makes dlopen fail even where a real driver is installed.
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/no_library/libcuda.so.1 "")
add_loader_test(no_library "no CUDA driver was found: [^\n]*libcuda.so.1[^\n]*")
