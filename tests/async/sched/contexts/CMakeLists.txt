weir_suite(contexts contexts_test.c)
weir_suite(contexts_faults fault_test.c)
