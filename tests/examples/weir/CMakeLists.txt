if(NOT TARGET weir-command)
    return()
endif()

set(program ${PROJECT_SOURCE_DIR}/examples/weir)
weir_suite(command command_test.c program.c run_test.c size_test.c ../../support/child.c ${program}/staged_files.c)
target_include_directories(test_command PRIVATE ${program})
target_compile_definitions(test_command PRIVATE WEIR_VERSION="${PROJECT_VERSION}")
target_link_libraries(test_command PRIVATE weir::pipeline PkgConfig::WEIR_JANSSON)
add_dependencies(test_command weir-command)

# With guards each buffer is an allocation of its own. The freed ones that ASan or malloc keeps would look like growth.
set_property(TEST command PROPERTY ENVIRONMENT_MODIFICATION
    "ASAN_OPTIONS=string_append: quarantine_size_mb=8" MALLOC_MMAP_THRESHOLD_=set:131072)
