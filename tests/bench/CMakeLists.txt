add_executable(weir-bench
    bare.c batch_large.c bench.c churn.c eager.c elementwise.c graph_scale.c imported.c instant_driver.c loop_lag.c
    main.c measure.c overhead.c passes.c polling.c replay.c replay_large.c report.c scale.c shapes.c ticker.c upload.c
    varying.c wait_cpu.c)
weir_own_target(weir-bench)
weir_add_kernels(weir-bench NAME bench_kernels SOURCES kernels.c)
target_link_libraries(weir-bench PRIVATE weir::weir PkgConfig::WEIR_JANSSON)
# The baselines call the driver through weir's table, and instant_driver.c replaces a context's table.
target_link_libraries(weir-bench PRIVATE weir_internal)

add_test(NAME bench COMMAND weir-bench --small)
add_test(NAME bench_json COMMAND weir-bench --small --json roundtrip overhead polling)
add_test(NAME bench_batches COMMAND weir-bench --small batch_large)
add_test(NAME bench_graphs COMMAND weir-bench --small passes copy_limit large_kernels freeze_scale replay_memory)

# What nn_peers.py loads. It links the shared libraries, to keep a bundle small.
add_library(nn_bridge MODULE nn_bridge.c)
weir_own_target(nn_bridge)
target_include_directories(nn_bridge PRIVATE ${PROJECT_SOURCE_DIR}/tests/support)
target_link_libraries(nn_bridge PRIVATE weir-pipeline-shared)
set_target_properties(nn_bridge PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/share)

add_subdirectory(checker)
