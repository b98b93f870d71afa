# With the shared libraries, a bundle does not get another copy of the kernels. test_support has the static ones.
set(support ${PROJECT_SOURCE_DIR}/tests/support)
add_executable(test_nn_ops main.c tensor.c epilogue.c attention_test.c chain_test.c conv_test.c embedding_test.c
    library_test.c matmul_test.c norm_test.c refusal_test.c softmax_test.c
    ${support}/expect.c ${support}/no_other_code.c ${support}/support.c)
weir_own_target(test_nn_ops)
weir_add_kernels(test_nn_ops NAME test_kernels SOURCES ${support}/kernels.c)
target_compile_definitions(test_nn_ops PRIVATE OWN_KERNELS_ARE_CHECKED=$<BOOL:${own_kernels_are_checked}>)
target_include_directories(test_nn_ops PRIVATE ${support})
target_link_libraries(test_nn_ops PRIVATE weir-pipeline-shared weir_internal PkgConfig::CHECK m)
add_test(NAME nn_ops COMMAND test_nn_ops)

# Older GPUs have other kernels for tensor cores.
foreach(capability 80 75)
    add_test(NAME nn_ops_sm_${capability} COMMAND test_nn_ops)
    set_tests_properties(nn_ops_sm_${capability} PROPERTIES
        ENVIRONMENT "WEIR_COMPUTE_CAPABILITY=${capability};CK_INCLUDE_TAGS=tensor_cores")
endforeach()
