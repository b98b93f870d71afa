if(NOT WEIR_ONNX)
    add_test(NAME onnx COMMAND sh -c "echo 'skipped: this build has no protobuf-c'; exit 77")
    set_tests_properties(onnx PROPERTIES LABELS build SKIP_RETURN_CODE 77)
    return()
endif()

# What bridge.py loads. It links the shared libraries, to keep a bundle small.
add_library(onnx_bridge MODULE bridge.c)
weir_own_target(onnx_bridge)
target_link_libraries(onnx_bridge PRIVATE weir-pipeline-shared)
set_target_properties(onnx_bridge PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/share)

add_test(NAME onnx_node_cases COMMAND ${PROJECT_SOURCE_DIR}/tests/examples/serve/deploy/with-python onnx
    ${CMAKE_CURRENT_SOURCE_DIR}/node_cases.py ${PROJECT_BINARY_DIR})
set_tests_properties(onnx_node_cases PROPERTIES LABELS build SKIP_RETURN_CODE 77)
