/* The reader of ONNX files. */
#pragma once

#include "graph/pipeline/model/network/ports.h"

/* Reads and checks the file, or returns NULL with a message that starts with its path. `precision` is the
 * type to compute in: WEIR_F32, WEIR_F16, WEIR_BF16, or 0 for the file's own types. In a build without
 * protobuf-c, it fails with WEIR_ERR_UNSUPPORTED. It blocks. */
weir__network *weir__onnx_read(weir_context *context, const char *path, weir_type precision,
                               weir_error *error);
