#include "graph/pipeline/onnx/reader.h"

#include "core/base/error.h"

#include <stdarg.h>

void *weir__onnx_take(weir__onnx_reader *reader, size_t count, size_t size) {
    void *memory = weir__arena_take(&reader->graph->arena, count * size);
    if (memory) return memset(memory, 0, count * size);
    weir__no_memory(reader->error);
    return NULL;
}

void *weir__onnx_copy(weir__onnx_reader *reader, const void *data, size_t count, size_t size) {
    void *copy = weir__onnx_take(reader, count, size);
    return copy && count ? memcpy(copy, data, count * size) : copy;
}

const char *weir__onnx_text(weir__onnx_reader *reader, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = weir__onnx_take(reader, WEIR__MAX(size, 1), 1);
    va_start(arguments, format);
    if (text) vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

bool weir__onnx_fail(const weir__onnx_reader *reader, weir_status status, const char *format, ...) {
    char why[sizeof reader->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why, sizeof why, format, arguments);
    va_end(arguments);
    weir_fail(reader->error, status, "%s", why);
    return false;
}

uint32_t weir__onnx_find(const weir__onnx_reader *reader, const char *name) {
    return (uint32_t)(uintptr_t)weir__table_get(&reader->tensors, (weir__key){name, WEIR__BY_NAME}) - 1;
}

bool weir__onnx_declare(weir__onnx_reader *reader, const char *name, uint32_t *index) {
    weir__graph *graph = reader->graph;
    if (weir__onnx_find(reader, name) != WEIR__NO_TENSOR)
        return weir__onnx_fail(reader, WEIR_ERR_INVALID, "two tensors have the name '%.200s'", name);
    *index = (uint32_t)graph->tensor_count++;
    if (weir__table_put(&reader->tensors, &graph->arena, (weir__key){name, WEIR__BY_NAME},
                        weir__pointer(*index + 1)))
        return true;
    weir__no_memory(reader->error);
    return false;
}
