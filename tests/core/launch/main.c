#include "launch_kernels.h"
#include "launches.h"

enum { MAX_LOADS = 256 };

weir_module *load_as(const char *kernel, const char *signature) {
    static weir_kernel_image kernels[MAX_LOADS];
    static weir_module_image images[MAX_LOADS];
    static size_t count;
    ck_assert_uint_lt(count, MAX_LOADS);
    kernels[count] = (weir_kernel_image){.name = kernel, .signature = signature, .programmatic_from = 90};
    images[count] = launch_kernels_image;
    images[count].kernels = &kernels[count];
    images[count].kernel_count = 1;
    return weir_module_load(ctx, &images[count++], &err);
}

int main(void) {
    Suite *suite = suite_create("launches");
    add_argument_tests(suite);
    add_shape_tests(suite);
    add_tensor_map_tests(suite);
    return run_suite(suite, false);
}
