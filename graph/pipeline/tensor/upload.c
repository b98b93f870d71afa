/* Reading a tensor into a buffer, a bounded chunk at a time. */
#include "core/base/heap.h"
#include "core/base/util.h"
#include "graph/pipeline/tensor/file.h"
#include "graph/pipeline/tensor/path_error.h"

#include <weir/buffer.h>

#include <fcntl.h>
#include <stdlib.h>

enum {
    CHUNK_BYTES = 8 << 20,
    FORTRAN_CHUNK_BYTES = 64 << 20 /* more rows make longer reads of each column */
};

/* The elements to upload at a time. In Fortran order, part of a row costs as many reads as all of it. */
static size_t chunk_elements(const weir__stored_tensor *stored, size_t size) {
    const weir_tensor *tensor = &stored->tensor;
    if (!stored->is_fortran) return WEIR__MIN(tensor->count, CHUNK_BYTES / size);
    size_t max_elements = FORTRAN_CHUNK_BYTES / size;
    if (tensor->count <= max_elements) return tensor->count;
    size_t row = tensor->count;
    for (uint32_t axis = 0; row > max_elements; axis++) row /= tensor->shape[axis];
    return max_elements - max_elements % row;
}

/* Keeps the disk busy while a chunk is converted and copied. */
static void read_ahead(const weir_tensor_file *file, const weir__stored_tensor *stored, size_t first,
                       size_t count) {
    size_t size = weir_type_size(stored->tensor.type);
    if (stored->is_fortran || first >= stored->tensor.count) return;
    posix_fadvise(file->descriptor, (off_t)(stored->offset + first * size),
                  (off_t)(WEIR__MIN(count, stored->tensor.count - first) * size), POSIX_FADV_WILLNEED);
}

static weir_status write_chunk(weir_buffer *to, size_t first, size_t count, const void *chunk,
                               weir_error *error) {
    weir_error cause = {0};
    weir_buffer *view = weir_buffer_view(to, first, count, &cause);
    if (!view) return weir_fail(error, cause.status, "%s", cause.message);
    weir_status status = weir_buffer_write(view, chunk, weir_buffer_bytes(view), error);
    weir_unref(view);
    return status;
}

weir_status weir_tensor_upload(const weir_tensor_file *file, const weir_tensor *tensor, weir_buffer *to,
                               weir_error *error) {
    if (!to) return weir_fail(error, WEIR_ERR_INVALID, "the buffer to upload a tensor into is NULL");
    weir_type type = weir_buffer_type(to);
    const weir__stored_tensor *stored;
    weir_status status = weir__tensor_file_lookup(file, tensor, type, &stored, error);
    if (status) return status;
    size_t count = stored->tensor.count;
    if (count != weir_buffer_count(to))
        return weir__path_fail(file->path, error, WEIR_ERR_INVALID,
                               "the tensor has %zu elements, but the buffer has %zu", count,
                               weir_buffer_count(to));
    if (!count) return weir_buffer_write(to, NULL, 0, error);

    size_t step = chunk_elements(stored, weir_type_size(type));
    void *chunk = weir__malloc(step * weir_type_size(type));
    if (!chunk) return weir__path_no_memory(file->path, error);
    for (size_t first = 0; !status && first < count; first += step) {
        size_t length = WEIR__MIN(step, count - first);
        read_ahead(file, stored, first + length, step);
        status = weir_tensor_read(file, tensor, first, length, type, chunk, error);
        if (!status) status = write_chunk(to, first, length, chunk, error);
    }
    free(chunk);
    return status;
}
