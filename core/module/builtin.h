/* weir's own kernels, which a context loads on first use and keeps until it is destroyed. */
#pragma once

#include "core/module/binary.h"

/* Borrowed from the context; or NULL. Any thread. The first call for an image stalls the device. */
const weir__binary *weir__builtin_binary(weir_context *context, const weir_module_image *image,
                                         weir_error *error);

void weir__builtins_free(weir_context *context);
