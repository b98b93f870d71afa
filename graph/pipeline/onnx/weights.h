#pragma once

#include "graph/pipeline/onnx/reader.h"

/* Adds the tensor to the graph's weights, and may take its data. NULL on failure. */
weir__weight *weir__onnx_read_weight(weir__onnx_reader *reader, WeirOnnx__Tensor *tensor);
