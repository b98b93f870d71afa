#pragma once

#include "graph/pipeline/onnx/reader.h"

/* After the weights and the inputs. */
bool weir__onnx_read_nodes(weir__onnx_reader *reader, const WeirOnnx__Graph *given);

static inline bool weir__onnx_is_own_domain(const char *domain) {
    return !*domain || strcmp(domain, "ai.onnx") == 0;
}
