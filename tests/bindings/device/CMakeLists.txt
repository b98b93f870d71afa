add_library(device_test_kernels STATIC)
weir_own_target(device_test_kernels)
weir_add_kernels(device_test_kernels NAME device_kernels SOURCES warp_kernels.c memory_kernels.c fault_kernels.c)
target_link_libraries(device_test_kernels PUBLIC weir::weir)

weir_suite(device main.c memory_test.c warp_test.c)
weir_suite(device_faults fault_test.c)
target_link_libraries(test_device PRIVATE device_test_kernels)
target_link_libraries(test_device_faults PRIVATE device_test_kernels)

add_subdirectory(maths)
