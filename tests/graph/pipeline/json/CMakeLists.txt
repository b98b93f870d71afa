set(share ${PROJECT_BINARY_DIR}/share/pipeline_tests)
configure_file(scale.ptx ${share}/scale.ptx COPYONLY)
foreach(network pair tile)
    configure_file(networks/${network}.onnx ${share}/${network}.onnx COPYONLY)
endforeach()

weir_suite(pipeline
    dimension_test.c files.c layer_test.c main.c mistake_test.c network_test.c running_test.c sweep_test.c
    weight_test.c)
target_link_libraries(test_pipeline PRIVATE weir::pipeline PkgConfig::WEIR_JANSSON)
weir_add_kernel_module(pipeline_loadable NAME steps SOURCES kernels.c OUTPUT_DIRECTORY ${share})
add_dependencies(test_pipeline pipeline_loadable)

# The leak checker misjudges the extent of a loaded library's thread-local storage, and crashes reading it.
set_tests_properties(pipeline PROPERTIES
    ENVIRONMENT_MODIFICATION "ASAN_OPTIONS=string_append: intercept_tls_get_addr=0")
