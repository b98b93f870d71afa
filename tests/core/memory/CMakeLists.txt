weir_suite(memory main.c device_test.c kinds_test.c borrow_test.c dlpack_test.c)
target_include_directories(test_memory SYSTEM PRIVATE "${WEIR_DLPACK_INCLUDE_DIR}")

# What pytorch.py and its dry run load. Core alone, so it needs no library of the bundle's.
add_library(dlpack_bridge MODULE bridge.c)
weir_own_target(dlpack_bridge)
weir_add_kernels(dlpack_bridge NAME bridge_kernels SOURCES ../../support/kernels.c)
target_link_libraries(dlpack_bridge PRIVATE weir::core)
set_target_properties(dlpack_bridge PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/share)

# NumPy is an outside judge of the tensors' layouts.
add_test(NAME dlpack_numpy COMMAND ${PROJECT_SOURCE_DIR}/tests/examples/serve/deploy/with-python numpy
    ${CMAKE_CURRENT_SOURCE_DIR}/pytorch.py ${PROJECT_BINARY_DIR} --numpy)
set_tests_properties(dlpack_numpy PROPERTIES LABELS build SKIP_RETURN_CODE 77)
