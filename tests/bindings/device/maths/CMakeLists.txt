weir_suite(maths main.c function_test.c half_test.c random_test.c)
weir_add_kernels(test_maths NAME maths SOURCES kernels.c)
