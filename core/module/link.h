/* Linking foreign code into a cubin. */
#pragma once

#include "core/module/code.h"

/* Sets `cubin`, to be released with free() after a failure too. It blocks. */
weir_status weir__link_code(weir_context *context, const weir__code *inputs, size_t count, void **cubin,
                            weir_error *error);
