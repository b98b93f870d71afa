/* What a build without protobuf-c has instead of the reader. */
#include "graph/pipeline/onnx/onnx.h"
#include "graph/pipeline/tensor/path_error.h"

weir__network *weir__onnx_read(weir_context *context, const char *path, weir_type precision,
                               weir_error *error) {
    (void)context, (void)precision;
    weir__path_fail(path, error, WEIR_ERR_UNSUPPORTED,
                    "this weir was built without protobuf-c, so it cannot read ONNX files");
    return NULL;
}
