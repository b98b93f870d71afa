/* Reading a range of elements in C order from a file in Fortran order, where the first axis varies fastest.
 *
 * The range is cut into blocks, at most two for each axis. A block has one index on the axes before its own,
 * some rows on that axis, and all of the later axes, whose indices make its columns. It is transposed a tile
 * at a time. */
#include "graph/pipeline/tensor/fortran.h"

#include "core/base/heap.h"
#include "core/base/util.h"
#include "graph/pipeline/tensor/decode.h"
#include "graph/pipeline/tensor/path_error.h"

#include <stdlib.h>
#include <string.h>

enum {
    TILE_ELEMENTS = 64 << 10,
    TILE_ROWS = 4096,
    WINDOW_BYTES = 64 << 10,
    MAX_GAP_BYTES = 2048 /* reading through this many unwanted bytes costs about as much as another call */
};

typedef struct {
    const weir_tensor_file *file;
    const weir__stored_tensor *stored;
    weir_type type;
    size_t stored_size, size; /* of an element, in the file and in the result */
    size_t rank, shape[WEIR_MAX_RANK];
    size_t c_stride[WEIR_MAX_RANK], file_stride[WEIR_MAX_RANK + 1]; /* in elements */
    char *window;                                                   /* for a read that spans several runs */
    char *raw, *decoded;                                            /* a tile, column after column */
    size_t *column_offsets; /* of the tile's columns within a row of the result, in bytes */
    weir_error *error;
} reader;

/* Evenly spaced runs of bytes in the file, and how far apart they go in memory. */
typedef struct {
    uint64_t offset;
    size_t count, bytes, stride, to_stride;
} strided_read;

/* A memcpy of constant size is one instruction. */
static inline void copy_bytes(void *to, const void *from, size_t bytes) {
    switch (bytes) {
    case 1: memcpy(to, from, 1); break;
    case 2: memcpy(to, from, 2); break;
    case 4: memcpy(to, from, 4); break;
    case 8: memcpy(to, from, 8); break;
    default: memcpy(to, from, bytes);
    }
}

static weir_status read_each_run(reader *r, strided_read request, char *to) {
    for (size_t i = 0; i < request.count; i++) {
        weir_status status = weir__tensor_file_read(r->file, request.offset + i * request.stride,
                                                    request.bytes, to + i * request.to_stride, r->error);
        if (status) return status;
    }
    return WEIR_OK;
}

/* Reads many runs in one call, with the gaps between them. */
static weir_status read_through_window(reader *r, strided_read request, char *to) {
    size_t max_runs = WINDOW_BYTES / request.stride;
    for (size_t done = 0; done < request.count; done += max_runs) {
        size_t runs = WEIR__MIN(max_runs, request.count - done);
        size_t bytes = (runs - 1) * request.stride + request.bytes;
        weir_status status = weir__tensor_file_read(r->file, request.offset + done * request.stride, bytes,
                                                    r->window, r->error);
        if (status) return status;
        char *out = to + done * request.to_stride;
        for (size_t i = 0; i < runs; i++)
            copy_bytes(out + i * request.to_stride, r->window + i * request.stride, request.bytes);
    }
    return WEIR_OK;
}

static weir_status read_strided(reader *r, strided_read request, char *to) {
    if (request.stride - request.bytes <= MAX_GAP_BYTES && request.stride <= WINDOW_BYTES)
        return read_through_window(r, request, to);
    return read_each_run(r, request, to);
}

/* `corner` is the index in the file of the tile's first element. */
static weir_status read_tile(reader *r, size_t axis, size_t corner, size_t rows, size_t columns) {
    size_t size = r->stored_size;
    size_t row_stride = r->file_stride[axis] * size;
    size_t column_stride = r->file_stride[axis + 1] * size;
    uint64_t offset = r->stored->offset + corner * size;
    weir_status status = WEIR_OK;
    if (row_stride == size) {
        strided_read tile = {offset, columns, rows * size, column_stride, rows * size};
        status = read_strided(r, tile, r->raw);
    } else if (rows >= columns) {
        for (size_t i = 0; !status && i < columns; i++) {
            strided_read column = {offset + i * column_stride, rows, size, row_stride, size};
            status = read_strided(r, column, r->raw + i * rows * size);
        }
    } else {
        for (size_t i = 0; !status && i < rows; i++) {
            strided_read row = {offset + i * row_stride, columns, size, column_stride, rows * size};
            status = read_strided(r, row, r->raw + i * size);
        }
    }
    if (status) return status;
    return weir__tensor_decode(r->file, r->stored, r->raw, rows * columns, r->type, r->decoded, r->error);
}

static void set_column_offsets(reader *r, size_t axis, size_t first, size_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t rest = first + i, offset = 0;
        for (size_t later = axis + 1; later + 1 < r->rank; later++) {
            offset += rest % r->shape[later] * r->c_stride[later];
            rest /= r->shape[later];
        }
        r->column_offsets[i] = (offset + rest) * r->size;
    }
}

static void transpose_tile(const reader *r, size_t rows, size_t columns, size_t row_bytes, char *to) {
    const size_t size = r->size, *column_offsets = r->column_offsets;
    const char *from = r->decoded;
    for (size_t row = 0; row < rows; row++, to += row_bytes, from += size)
        for (size_t i = 0; i < columns; i++) copy_bytes(to + column_offsets[i], from + i * rows * size, size);
}

static weir_status read_block(reader *r, size_t axis, size_t first, size_t rows, char *to) {
    size_t corner = 0, columns = r->c_stride[axis], row_bytes = columns * r->size;
    for (size_t i = 0; i <= axis; i++) corner += first / r->c_stride[i] % r->shape[i] * r->file_stride[i];
    for (size_t row = 0; row < rows; row += TILE_ROWS) {
        size_t height = WEIR__MIN(TILE_ROWS, rows - row), max_columns = TILE_ELEMENTS / height;
        for (size_t column = 0; column < columns; column += max_columns) {
            size_t width = WEIR__MIN(max_columns, columns - column);
            set_column_offsets(r, axis, column, width);
            size_t start = corner + row * r->file_stride[axis] + column * r->file_stride[axis + 1];
            weir_status status = read_tile(r, axis, start, height, width);
            if (status) return status;
            transpose_tile(r, height, width, row_bytes, to + row * row_bytes);
        }
    }
    return WEIR_OK;
}

static weir_status read_blocks(reader *r, size_t first, size_t count, char *to) {
    weir_status status = WEIR_OK;
    while (!status && count) {
        size_t axis = 0;
        while (axis + 1 < r->rank && (first % r->c_stride[axis] || count < r->c_stride[axis])) axis++;
        size_t row = r->c_stride[axis];
        size_t rows = WEIR__MIN(count / row, r->shape[axis] - first / row % r->shape[axis]);
        status = read_block(r, axis, first, rows, to);
        first += rows * row;
        count -= rows * row;
        to += rows * row * r->size;
    }
    return status;
}

/* Axes of size 1 are left out, since they would only make blocks thin. */
static void set_axes(reader *r, const weir_tensor *tensor) {
    for (uint32_t axis = 0; axis < tensor->rank; axis++)
        if (tensor->shape[axis] > 1) r->shape[r->rank++] = tensor->shape[axis];
    if (!r->rank) r->shape[r->rank++] = 1;
    r->file_stride[0] = 1;
    for (size_t axis = 0; axis < r->rank; axis++) {
        r->file_stride[axis + 1] = r->file_stride[axis] * r->shape[axis];
        r->c_stride[axis] = tensor->count / r->file_stride[axis + 1];
    }
}

weir_status weir__tensor_read_fortran(const weir_tensor_file *file, const weir__stored_tensor *stored,
                                      size_t first, size_t count, weir_type type, void *to,
                                      weir_error *error) {
    reader r = {.file = file, .stored = stored, .type = type, .error = error};
    r.stored_size = weir_type_size(stored->tensor.type);
    r.size = weir_type_size(type);
    set_axes(&r, &stored->tensor);
    size_t tile = WEIR__MIN(count, TILE_ELEMENTS);
    size_t *scratch = weir__malloc(tile * (sizeof *r.column_offsets + r.stored_size + r.size) + WINDOW_BYTES);
    if (!scratch) return weir__path_no_memory(file->path, error);
    r.column_offsets = scratch;
    r.window = (char *)(scratch + tile);
    r.raw = r.window + WINDOW_BYTES;
    r.decoded = type == stored->tensor.type ? r.raw : r.raw + tile * r.stored_size;
    weir_status status = read_blocks(&r, first, count, to);
    free(scratch);
    return status;
}
