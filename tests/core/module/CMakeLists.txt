set(share ${PROJECT_BINARY_DIR}/share/modules)
file(MAKE_DIRECTORY ${share})

weir_suite(modules format_test.c link_test.c loadable_test.c main.c nvcc_test.c pretend_gpu.c shared.c triton_test.c)

# The leak checker misjudges the extent of a loaded library's thread-local storage, and crashes reading it.
set_tests_properties(modules PROPERTIES
    ENVIRONMENT_MODIFICATION "ASAN_OPTIONS=string_append: intercept_tls_get_addr=0")

weir_add_kernel_module(modules_loadable NAME loadable SOURCES loadable_kernels.c OUTPUT_DIRECTORY ${share})
add_dependencies(test_modules modules_loadable)

foreach(flaw LATER_IMAGE LATER_CPU_CODE NO_IMAGE RESIDENT UNRESOLVED)
    string(TOLOWER ${flaw} name)
    add_library(modules_${name} MODULE flawed_module.c)
    weir_own_target(modules_${name})
    target_link_libraries(modules_${name} PRIVATE weir_core_api)
    target_compile_definitions(modules_${name} PRIVATE ${flaw})
    set_target_properties(modules_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY $<1:${share}>)
    add_dependencies(test_modules modules_${name})
endforeach()
target_link_options(modules_resident PRIVATE LINKER:-z,nodelete)

# A driver that lacks an optional function.
add_library(fake_libcuda_no_linker MODULE ../../bindings/cuda/fake_libcuda.c)
weir_own_target(fake_libcuda_no_linker)
target_include_directories(fake_libcuda_no_linker PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(fake_libcuda_no_linker PRIVATE FAKE_MISSING="cuLinkCreate")
set_target_properties(fake_libcuda_no_linker PROPERTIES
    OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY $<1:${CMAKE_CURRENT_BINARY_DIR}/no_linker>)
add_loader_test(no_linker "loaded without cuLinkCreate")

# Code from nvcc. Without it, the tests that need these files are skipped.
find_program(WEIR_TEST_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
set(WEIR_TEST_SM 90 CACHE STRING "The compute capability of the tests' cubins")

function(compile_with_nvcc output source)
    add_custom_command(OUTPUT ${share}/${output}
        COMMAND ${WEIR_TEST_NVCC} ${ARGN} ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${share}/${output}
        DEPENDS ${source} VERBATIM)
    set_property(TARGET modules_nvcc APPEND PROPERTY SOURCES ${share}/${output})
endfunction()

if(WEIR_TEST_NVCC)
    add_custom_target(modules_nvcc)
    add_dependencies(test_modules modules_nvcc)
    compile_with_nvcc(whole.ptx whole.cu -arch=compute_75 -ptx)
    compile_with_nvcc(whole.cubin whole.cu -arch=sm_${WEIR_TEST_SM} -cubin)
    compile_with_nvcc(whole.fatbin whole.cu -arch=sm_${WEIR_TEST_SM} -fatbin)
    compile_with_nvcc(caller.ptx caller.cu -arch=compute_75 -rdc=true -ptx)
    compile_with_nvcc(caller.ltoir caller.cu -arch=lto_75 -dlto -ltoir)
    compile_with_nvcc(callee.cubin callee.cu -arch=sm_${WEIR_TEST_SM} -rdc=true -cubin)
    compile_with_nvcc(callee.o callee.cu -arch=sm_${WEIR_TEST_SM} -dc)
    compile_with_nvcc(callee_lto.fatbin callee.cu -arch=lto_75 -rdc=true -fatbin)
    compile_with_nvcc(callee_90a.ptx callee.cu -arch=compute_90a -rdc=true -ptx)
    compile_with_nvcc(callee_90a.fatbin callee.cu -gencode arch=compute_90a,code=lto_90a -rdc=true -fatbin)
    compile_with_nvcc(callee_80.cubin callee.cu -arch=sm_80 -rdc=true -cubin)
    compile_with_nvcc(callee_86.cubin callee.cu -arch=sm_86 -rdc=true -cubin)
    compile_with_nvcc(callee_87.cubin callee.cu -arch=sm_87 -rdc=true -cubin)
    execute_process(COMMAND ${WEIR_TEST_NVCC} --help OUTPUT_VARIABLE nvcc_help ERROR_QUIET)
    if(nvcc_help MATCHES "sm_100f")
        compile_with_nvcc(callee_100f.cubin callee.cu -gencode arch=compute_100f,code=sm_100f -rdc=true -cubin)
        compile_with_nvcc(callee_103.cubin callee.cu -arch=sm_103 -rdc=true -cubin)
        compile_with_nvcc(callee_120.cubin callee.cu -arch=sm_120 -rdc=true -cubin)
        compile_with_nvcc(callee_120a.cubin callee.cu -gencode arch=compute_120a,code=sm_120a -rdc=true -cubin)
    endif()
endif()
