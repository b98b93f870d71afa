weir_suite(batcher batching.c property_test.c request_test.c set_up_test.c)
