/* An ONNX file's bytes, and their messages. A message that is set here leaves out the model's path. */
#pragma once

#include "onnx.pb-c.h"

#include <weir/error.h>

typedef struct {
    int descriptor;
    uint64_t bytes;
    uint64_t stamp; /* changes if the file does */
} weir__onnx_file;

/* Opens a regular file that is not a Git LFS pointer. After a success, close its descriptor. */
weir_status weir__onnx_open(const char *path, weir__onnx_file *file, weir_error *error);

/* Exactly those bytes, in memory from malloc; or NULL. */
void *weir__onnx_read_part(const weir__onnx_file *file, uint64_t offset, size_t bytes, weir_error *error);

/* NULL on failure. All of it is from malloc, so a part can be taken from it before it is freed. */
WeirOnnx__Model *weir__onnx_unpack(const void *bytes, size_t count, weir_error *error);
void weir__onnx_free(WeirOnnx__Model *model);
