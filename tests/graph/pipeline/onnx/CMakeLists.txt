if(NOT WEIR_ONNX)
    add_test(NAME onnx COMMAND sh -c "echo 'skipped: this build has no protobuf-c'; exit 77")
    set_tests_properties(onnx PROPERTIES LABELS build SKIP_RETURN_CODE 77)
    return()
endif()

weir_suite(onnx
    builder.c compare.c file_test.c fusion_test.c main.c plan_test.c precision_test.c property_test.c refusal_test.c
    rows_test.c run_test.c spellings.c ../json/files.c)
target_link_libraries(test_onnx PRIVATE weir::pipeline)
target_include_directories(test_onnx SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/graph/pipeline/weir_protobuf)
target_compile_definitions(test_onnx PRIVATE OWN_KERNELS_ARE_CHECKED=$<BOOL:${own_kernels_are_checked}>)
add_dependencies(test_onnx pipeline_loadable weir_onnx.messages)

# What bridge.py loads. It links the shared libraries, to keep a bundle small.
add_library(onnx_bridge MODULE bridge.c)
weir_own_target(onnx_bridge)
target_include_directories(onnx_bridge PRIVATE ${PROJECT_SOURCE_DIR}/tests/support)
target_link_libraries(onnx_bridge PRIVATE weir-pipeline-shared)
set_target_properties(onnx_bridge PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/share)

set(with_python ${PROJECT_SOURCE_DIR}/tests/examples/serve/deploy/with-python)
add_test(NAME onnx_node_cases
    COMMAND ${with_python} onnx ${CMAKE_CURRENT_SOURCE_DIR}/node_cases.py ${PROJECT_BINARY_DIR})
add_test(NAME onnx_published
    COMMAND ${with_python} huggingface_hub ${CMAKE_CURRENT_SOURCE_DIR}/published_test.py ${PROJECT_BINARY_DIR})
set_tests_properties(onnx_node_cases onnx_published PROPERTIES LABELS build SKIP_RETURN_CODE 77)
