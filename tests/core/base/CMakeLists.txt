weir_suite(byte_set byte_set_test.c)
