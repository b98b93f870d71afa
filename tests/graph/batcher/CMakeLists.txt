weir_suite(batcher batching.c fail_if_test.c large_test.c property_test.c request_test.c rest.c
    set_up_test.c shape_test.c shaped.c warm_up_test.c)
