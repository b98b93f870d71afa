/* Reading a range of elements in C order from a file in Fortran order, where the first axis varies fastest.
 *
 * The range is cut into blocks, at most two for each axis. A block has one index on the axes before its own,
 * some rows on that axis, and all of the later axes, whose indices make its columns. It is transposed a tile
 * at a time. */
#include "graph/pipeline/tensor/file.h"

#include <stdlib.h>
#include <string.h>

enum {
    TILE_ELEMENTS = 64 << 10,
    TILE_ROWS = 4096,
    WINDOW_BYTES = 64 << 10,
    MAX_GAP = 2048 /* reading through this many unwanted bytes costs about as much as another call */
};

typedef struct {
    const weir_tensor_file *file;
    const weir__stored_tensor *stored;
    weir_type type;
    size_t stored_size, size;
    size_t rank, shape[WEIR_MAX_RANK];
    size_t c_stride[WEIR_MAX_RANK], file_stride[WEIR_MAX_RANK + 1]; /* in elements */
    char *window, *raw, *decoded; /* the last two hold a tile, column after column */
    size_t *places;               /* of the tile's columns, within a row of the result */
    weir_error *error;
} reader;

/* Evenly spaced runs of bytes in the file, and how far apart they go in memory. */
typedef struct {
    uint64_t offset;
    size_t count, bytes, stride, to_stride;
} runs;

static inline void copy_bytes(void *to, const void *from, size_t bytes) {
    switch (bytes) {
    case 1: memcpy(to, from, 1); break;
    case 2: memcpy(to, from, 2); break;
    case 4: memcpy(to, from, 4); break;
    case 8: memcpy(to, from, 8); break;
    default: memcpy(to, from, bytes);
    }
}

static weir_status read_runs(reader *r, runs want, char *to) {
    bool close = want.stride - want.bytes <= MAX_GAP && want.stride <= WINDOW_BYTES;
    size_t step = close ? WINDOW_BYTES / want.stride : 1;
    for (size_t done = 0; done < want.count; done += step) {
        size_t now = weir__least(step, want.count - done);
        char *place = to + done * want.to_stride;
        weir_status status =
            weir__tensor_file_read(r->file, want.offset + done * want.stride,
                                   (now - 1) * want.stride + want.bytes, close ? r->window : place, r->error);
        if (status) return status;
        for (size_t i = 0; close && i < now; i++)
            copy_bytes(place + i * want.to_stride, r->window + i * want.stride, want.bytes);
    }
    return WEIR_OK;
}

/* `corner` is the tile's first element, as the file counts. */
static weir_status read_tile(reader *r, size_t axis, size_t corner, size_t rows, size_t columns) {
    size_t size = r->stored_size, down = r->file_stride[axis] * size,
           across = r->file_stride[axis + 1] * size;
    uint64_t offset = r->stored->offset + corner * size;
    weir_status status = WEIR_OK;
    if (down == size)
        status = read_runs(r, (runs){offset, columns, rows * size, across, rows * size}, r->raw);
    else if (rows >= columns)
        for (size_t i = 0; !status && i < columns; i++)
            status =
                read_runs(r, (runs){offset + i * across, rows, size, down, size}, r->raw + i * rows * size);
    else
        for (size_t i = 0; !status && i < rows; i++)
            status = read_runs(r, (runs){offset + i * down, columns, size, across, rows * size},
                               r->raw + i * size);
    if (status) return status;
    return weir__tensor_decode(r->file, r->stored, r->raw, rows * columns, r->type, r->decoded, r->error);
}

static void place_columns(reader *r, size_t axis, size_t first, size_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t rest = first + i, place = 0;
        for (size_t later = axis + 1; later + 1 < r->rank; later++) {
            place += rest % r->shape[later] * r->c_stride[later];
            rest /= r->shape[later];
        }
        r->places[i] = (place + rest) * r->size;
    }
}

static void transpose_tile(const reader *r, size_t rows, size_t columns, size_t row_bytes, char *to) {
    const size_t size = r->size, *places = r->places;
    const char *from = r->decoded;
    for (size_t row = 0; row < rows; row++, to += row_bytes, from += size)
        for (size_t i = 0; i < columns; i++) copy_bytes(to + places[i], from + i * rows * size, size);
}

static weir_status read_block(reader *r, size_t axis, size_t first, size_t rows, char *to) {
    size_t corner = 0, columns = r->c_stride[axis], row_bytes = columns * r->size;
    for (size_t i = 0; i <= axis; i++) corner += first / r->c_stride[i] % r->shape[i] * r->file_stride[i];
    for (size_t row = 0; row < rows; row += TILE_ROWS) {
        size_t height = weir__least(TILE_ROWS, rows - row), most_columns = TILE_ELEMENTS / height;
        for (size_t column = 0; column < columns; column += most_columns) {
            size_t width = weir__least(most_columns, columns - column);
            place_columns(r, axis, column, width);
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
        size_t rows = weir__least(count / row, r->shape[axis] - first / row % r->shape[axis]);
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
    size_t tile = weir__least(count, TILE_ELEMENTS);
    size_t *scratch = malloc(tile * (sizeof *r.places + r.stored_size + r.size) + WINDOW_BYTES);
    if (!scratch) return weir__path_errno(file->path, error, "read it");
    r.places = scratch;
    r.window = (char *)(scratch + tile);
    r.raw = r.window + WINDOW_BYTES;
    r.decoded = type == stored->tensor.type ? r.raw : r.raw + tile * r.stored_size;
    weir_status status = read_blocks(&r, first, count, to);
    free(scratch);
    return status;
}
