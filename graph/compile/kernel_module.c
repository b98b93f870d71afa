#include "graph/compile/kernel_module.h"

#include "core/module/builtin.h"
#include "weir_graph_kernels.h"

const weir__binary *weir__graph_kernels(weir_context *context, weir_error *error) {
    return weir__builtin_binary(context, &weir_graph_kernels_image, error);
}
