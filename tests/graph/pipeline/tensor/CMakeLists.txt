weir_suite(tensors main.c files.c half_test.c header_test.c read_test.c sweep_test.c writer_test.c)
target_link_libraries(test_tensors PRIVATE weir::pipeline)
