/* Reading a tensor into a buffer, a bounded piece at a time. */
#include "graph/pipeline/tensor/file.h"

#include <weir/buffer.h>

#include <fcntl.h>
#include <stdlib.h>

enum {
    UPLOADED_BYTES = 8 << 20,
    UPLOADED_FORTRAN_BYTES = 64 << 20 /* more rows make longer reads of each column */
};

/* The elements to upload at a time. In Fortran order, part of a row costs as many reads as all of it. */
static size_t upload_step(const weir__stored_tensor *stored, size_t size) {
    const weir_tensor *tensor = &stored->tensor;
    size_t step = (stored->fortran ? UPLOADED_FORTRAN_BYTES : UPLOADED_BYTES) / size, row = tensor->count;
    if (row <= step) return row;
    if (!stored->fortran) return step;
    for (uint32_t axis = 0; row > step; axis++) row /= tensor->shape[axis];
    return step - step % row;
}

/* Keeps the disk busy while a piece is converted and copied. */
static void read_ahead(const weir_tensor_file *file, const weir__stored_tensor *stored, size_t first,
                       size_t count) {
    size_t size = weir_type_size(stored->tensor.type);
    if (stored->fortran || first >= stored->tensor.count) return;
    posix_fadvise(file->descriptor, (off_t)(stored->offset + first * size),
                  (off_t)(weir__least(count, stored->tensor.count - first) * size), POSIX_FADV_WILLNEED);
}

static weir_status write_piece(weir_buffer *to, size_t first, size_t count, const void *piece,
                               weir_error *error) {
    weir_error cause = {0};
    weir_buffer *view = weir_buffer_view(to, first, count, &cause);
    if (!view) return weir_fail(error, cause.status, "%s", cause.message);
    weir_status status = weir_buffer_write(view, piece, weir_buffer_bytes(view), error);
    weir_unref(view);
    return status;
}

weir_status weir_tensor_upload(const weir_tensor_file *file, const weir_tensor *tensor, weir_buffer *to,
                               weir_error *error) {
    if (!to) return weir_fail(error, WEIR_ERR_INVALID, "the buffer to upload a tensor into is NULL");
    weir_type type = weir_buffer_type(to);
    const weir__stored_tensor *stored;
    weir_status status = weir__tensor_file_stored(file, tensor, type, &stored, error);
    if (status) return status;
    size_t count = stored->tensor.count;
    if (count != weir_buffer_count(to))
        return weir__path_fail(file->path, error, WEIR_ERR_INVALID,
                               "the tensor has %zu elements, but the buffer has %zu", count,
                               weir_buffer_count(to));
    if (!count) return weir_buffer_write(to, NULL, 0, error);

    size_t step = upload_step(stored, weir_type_size(type));
    void *piece = malloc(step * weir_type_size(type));
    if (!piece) return weir__path_errno(file->path, error, "read it");
    for (size_t first = 0; !status && first < count; first += step) {
        size_t now = weir__least(step, count - first);
        read_ahead(file, stored, first + now, step);
        status = weir_tensor_read(file, tensor, first, now, type, piece, error);
        if (!status) status = write_piece(to, first, now, piece, error);
    }
    free(piece);
    return status;
}
