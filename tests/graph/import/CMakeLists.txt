weir_suite(import foreign_graphs.c main.c gpu_test.c nesting_test.c refusal_test.c replay_test.c shape_test.c
    sweep_test.c)

# What pytorch_import.py loads.
add_library(import_bridge MODULE bridge.c)
weir_own_target(import_bridge)
target_link_libraries(import_bridge PRIVATE weir::weir)
set_target_properties(import_bridge PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/share)

configure_file(pytorch_import.py ${PROJECT_BINARY_DIR}/share/pytorch_import.py COPYONLY)
add_test(NAME pytorch_import COMMAND ${PROJECT_BINARY_DIR}/share/pytorch_import.py)
set_tests_properties(pytorch_import PROPERTIES SKIP_RETURN_CODE 77)

add_test(NAME import_beside_capture COMMAND test_import)
set_tests_properties(import_beside_capture PROPERTIES ENVIRONMENT WEIR_TEST_BESIDE_CAPTURE=1)
add_test(NAME import_lesser_device COMMAND test_import)
set_tests_properties(import_lesser_device PROPERTIES
    ENVIRONMENT WEIR_CPU_PROFILE=driver-12.4,no-stream-writes,no-concurrent-managed)
