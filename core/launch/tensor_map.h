/* Tensor maps as arguments. Any thread. */
#pragma once

#include "core/module/function.h"

/* Refuses a map that breaks one of the driver's rules, and says which. */
weir_status weir__check_tensor_map(const weir__function *function, const weir__param *param,
                                   const weir_tensor_map *map, weir_error *error);

/* Writes the WEIR__TENSOR_MAP_BYTES of a checked map whose buffer lies at `address`. */
cu_result weir__encode_tensor_map(const weir_context *context, const weir_tensor_map *map, cu_address address,
                                  void *encoded);
