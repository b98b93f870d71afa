/* What the nn steps of pipeline files need besides <weir/nn.h>. Any thread. */
#pragma once

#include <weir/nn.h>

/* Launches relu, gelu, sigmoid, tanh or add, on f16, bf16 or f32. The arguments are a u64 count and then the
 * buffers. A new op, which may be an error op. It blocks if the kernel is not loaded yet. */
weir_device_op *weir__nn_elementwise_step(weir_nn *nn, const char *name, weir_type type, const weir_arg *args,
                                          size_t arg_count);

/* Loads every kernel that a matrix product of f32 can choose. It blocks. */
bool weir__nn_load_f32_products(weir_nn *nn, weir_error *error);
