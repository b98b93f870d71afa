/* Lists of declared buffers, for weir_op_uses() and for the ops that call a function. */
#pragma once

#include <weir/op.h>

/* Counts and checks a list that ends with weir_uses_end(), or is NULL. */
weir_status weir__check_uses(const weir_use *uses, size_t *count, weir_error *error);
