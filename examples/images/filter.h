/* The work that the device does for one image. */
#pragma once

#include <weir/weir.h>

/* Loads the kernels, which build() needs until unload_filter(). */
bool load_filter(weir_context *context, weir_error *error);
void unload_filter(void);

/* A new op that outlines the `width` by `height` pixels at `in`, into `out`. Nothing runs yet. A failure is
 * kept in the op, and the submit reports it. */
weir_device_op *build(uint32_t width, uint32_t height, const uint8_t *in, uint8_t *out);
