#pragma once

#include "graph/pipeline/onnx/reader.h"

/* The data of a tensor that lies in another file, in memory from malloc; or NULL. That file must be in the
 * model's folder or below it. */
void *weir__onnx_read_external(weir__onnx_reader *reader, const WeirOnnx__Tensor *tensor, size_t bytes);
