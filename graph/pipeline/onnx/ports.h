#pragma once

#include "graph/pipeline/onnx/reader.h"

/* The first comes after the weights, and the second after the nodes. */
bool weir__onnx_read_inputs(weir__onnx_reader *reader, const WeirOnnx__Graph *given);
bool weir__onnx_read_outputs(weir__onnx_reader *reader, const WeirOnnx__Graph *given);
