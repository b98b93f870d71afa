weir_suite(contexts contexts_test.c)
weir_suite(contexts_faults fault_test.c)
target_include_directories(test_contexts PRIVATE ${PROJECT_SOURCE_DIR})
