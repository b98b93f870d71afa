add_library(model_kernels STATIC)
weir_own_target(model_kernels)
weir_add_kernels(model_kernels NAME model_kernels SOURCES kernels.c)
target_link_libraries(model_kernels PUBLIC weir::weir)

weir_suite(property main.c fairness_test.c memory_test.c program_test.c repeat_test.c rows_test.c
    builder.c generator.c interpreter.c op_generator.c program.c runner.c variation.c)
target_link_libraries(test_property PRIVATE model_kernels)

weir_suite(sharing sharing.c)
add_dependencies(test_sharing test_property)

weir_suite(sweep sweep_test.c)
target_link_libraries(test_sweep PRIVATE model_kernels)

add_executable(weir-soak soak.c)
weir_own_target(weir-soak)
target_include_directories(weir-soak PRIVATE ../../support)
target_link_libraries(weir-soak PRIVATE model_kernels)
add_test(NAME soak COMMAND weir-soak 50000)
