#include "graph/pipeline/nn/step_kernels.h"

#include "graph/pipeline/nn/library.h"
#include "weir_nn_elementwise.h"
#include "weir_nn_product_f32.h"

#include <stdio.h>

enum { ELEMENTWISE_THREADS = 256, ELEMENTS_PER_THREAD = 4 };

weir_device_op *weir__nn_elementwise_step(weir_nn *nn, const char *name, weir_type type, const weir_arg *args,
                                          size_t arg_count) {
    char with_type[32];
    if (type != WEIR_F32) {
        snprintf(with_type, sizeof with_type, "%s_%s", name, weir_type_name(type));
        name = with_type;
    }
    weir_error error = {0};
    weir_kernel *kernel = weir__nn_kernel_of(nn, &weir_nn_elementwise_image, name, &error);
    if (!kernel) return weir_op_error(&error);
    uint64_t blocks = weir__divide_up(args[0].as.u64, ELEMENTS_PER_THREAD * ELEMENTWISE_THREADS);
    return weir_op_launch(kernel, weir__launch_of(blocks, ELEMENTWISE_THREADS), args, arg_count);
}

bool weir__nn_load_f32_products(weir_nn *nn, weir_error *error) {
    const weir_module_image *image = &weir_nn_product_f32_image;
    for (size_t i = 0; i < image->kernel_count; i++)
        if (!weir__nn_kernel_of(nn, image, image->kernels[i].name, error)) return false;
    return true;
}
