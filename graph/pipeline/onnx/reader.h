/* What the parts of the reader share. A function that returns false or NULL has set the error. */
#pragma once

#include "graph/pipeline/model/network/graph.h"
#include "graph/pipeline/onnx/file.h"

typedef struct {
    const char *path;
    weir__graph *graph;
    weir__table tensors;        /* by name: its index, plus 1 */
    weir__table external_bytes; /* by the stamp of a file: how many have been read from it */
    weir_error *error;
} weir__onnx_reader;

/* Zeroed memory and copies, which the graph owns. */
void *weir__onnx_take(weir__onnx_reader *reader, size_t count, size_t size);
void *weir__onnx_copy(weir__onnx_reader *reader, const void *data, size_t count, size_t size);
const char *weir__onnx_text(weir__onnx_reader *reader, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Always returns false. */
bool weir__onnx_fail(const weir__onnx_reader *reader, weir_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* WEIR__NO_TENSOR if there is none of that name yet. */
uint32_t weir__onnx_find(const weir__onnx_reader *reader, const char *name);

/* Gives a new name the next index. */
bool weir__onnx_declare(weir__onnx_reader *reader, const char *name, uint32_t *index);
