#include "filter.h"

#include "outline.h" /* generated from kernels.c */

static weir_module *module;

bool load_filter(weir_context *context, weir_error *error) {
    module = outline_load(context, error);
    return module != NULL;
}

void unload_filter(void) {
    weir_unref(module);
    module = NULL;
}

/* Each run gets its own temps, so requests overlap. An empty image needs no special case. */
weir_device_op *build(uint32_t width, uint32_t height, const uint8_t *in, uint8_t *out) {
    uint32_t n = width * height;
    WEIR_AUTO weir_buffer *host_in = weir_host_const(WEIR_U8, in, n), *host_out = weir_host(WEIR_U8, out, n);
    WEIR_AUTO weir_buffer *image = weir_temp(WEIR_U8, n), *sums = weir_temp(WEIR_U16, n);
    WEIR_AUTO weir_buffer *blurred = weir_temp(WEIR_U8, n), *edges = weir_temp(WEIR_U16, n);
    WEIR_AUTO weir_buffer *result = weir_temp(WEIR_U8, n);
    weir_launch pixels = weir_launch_2d(width, height);
    return WEIR_ALL(
        weir_op_copy(image, host_in), outline_blur_rows(module, pixels, width, height, image, sums),
        outline_blur_columns(module, pixels, width, height, sums, blurred),
        outline_find_edges(module, pixels, width, height, blurred, edges),
        outline_darken(module, weir_launch_1d(n), n, image, edges, result), weir_op_copy(host_out, result));
}
