weir_suite(cache bounds_test.c cache_test.c eager_test.c fail_if_test.c main.c requests.c sweep_test.c
    template_test.c)
