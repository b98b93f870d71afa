# The library hides these symbols, so the suite takes its objects.
weir_suite(nn main.c linear_test.c function_test.c
    "$<FILTER:$<TARGET_OBJECTS:weir-pipeline>,INCLUDE,/nn[.]c|/weir_nn/>")
target_include_directories(test_nn PRIVATE ${PROJECT_SOURCE_DIR}/graph/pipeline)
target_link_libraries(test_nn PRIVATE m)
add_dependencies(test_nn weir-pipeline)
