/* Writes .npy version 1.0, little-endian and in C order. */
#include "core/base/heap.h"
#include "core/base/output_file.h"
#include "graph/pipeline/tensor/npy.h"
#include "graph/pipeline/tensor/path_error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { TEXT_OFFSET = 10, DATA_ALIGNMENT = 64, MAX_HEADER_BYTES = 320 };

struct weir_npy_writer {
    weir__output_file file;
    weir_tensor tensor;
    size_t size;            /* of an element */
    size_t count, appended; /* elements in the shape, and so far */
    size_t header_bytes;    /* 0 until the header is written */
    weir_error failure;     /* of an append, after which nothing can be committed */
};

static weir_status check_tensor(const char *path, weir_tensor *tensor, weir_error *error) {
    if (!weir__npy_kind(tensor->type))
        return weir__path_fail(path, error, WEIR_ERR_UNSUPPORTED, ".npy has no dtype for %s",
                               weir_type_name(tensor->type));
    if (tensor->rank > WEIR_MAX_RANK)
        return weir__path_fail(path, error, WEIR_ERR_LIMIT, "%u dimensions are past the limit of %d",
                               tensor->rank, WEIR_MAX_RANK);
    if (weir__tensor_set_count(tensor)) return WEIR_OK;
    return weir__path_fail(path, error, WEIR_ERR_LIMIT, "the shape is past the limit of 2^63 bytes");
}

static weir_status write_bytes(weir_npy_writer *writer, const void *from, size_t bytes, weir_error *error) {
    if (weir__output_write(&writer->file, from, bytes)) return WEIR_OK;
    return weir__path_errno(writer->file.path, error, "write it");
}

static weir_status write_header(weir_npy_writer *writer, const weir_tensor *tensor, weir_error *error) {
    char header[MAX_HEADER_BYTES] = WEIR__NPY_MAGIC "\1";
    size_t at = TEXT_OFFSET;
    at += (size_t)sprintf(header + at, "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (",
                          writer->size == 1 ? '|' : '<', weir__npy_kind(tensor->type), writer->size);
    for (uint32_t axis = 0; axis < tensor->rank; axis++)
        at += (size_t)sprintf(header + at, "%s%zu", axis ? ", " : "", tensor->shape[axis]);
    at += (size_t)sprintf(header + at, "%s), }", tensor->rank == 1 ? "," : "");
    /* A header that is rewritten keeps its length, since the data is already behind it. */
    while ((at + 1) % DATA_ALIGNMENT || at + 1 < writer->header_bytes) header[at++] = ' ';
    header[at++] = '\n';
    writer->header_bytes = at;
    uint16_t length = (uint16_t)(at - TEXT_OFFSET);
    memcpy(header + TEXT_OFFSET - sizeof length, &length, sizeof length);
    return write_bytes(writer, header, at, error);
}

weir_npy_writer *weir_npy_begin(const char *path, const weir_tensor *tensor, weir_error *error) {
    if (!path || !*path || !tensor) {
        weir_fail(error, WEIR_ERR_INVALID, "a .npy file needs a %s", tensor ? "path" : "type and a shape");
        return NULL;
    }
    weir_tensor counted = *tensor;
    if (check_tensor(path, &counted, error)) return NULL;
    weir_npy_writer *writer = weir__calloc(1, sizeof *writer);
    if (!writer) {
        weir__path_no_memory(path, error);
        return NULL;
    }
    writer->size = weir_type_size(counted.type);
    writer->count = counted.count;
    writer->tensor = counted;
    weir_status status;
    if (weir__output_open(&writer->file, path))
        status = write_header(writer, &counted, error);
    else
        status = weir__path_errno(path, error, "write it");
    if (status) {
        weir_npy_abandon(writer);
        return NULL;
    }
    return writer;
}

static weir_status copy_failure(const weir_error *failure, weir_error *error) {
    return failure->status ? weir_fail(error, failure->status, "%s", failure->message) : WEIR_OK;
}

weir_status weir_npy_append(weir_npy_writer *writer, const void *elements, size_t count, weir_error *error) {
    if (!writer) return weir_fail(error, WEIR_ERR_INVALID, "the .npy writer is NULL");
    weir_error *failure = &writer->failure;
    if (count > writer->count - writer->appended)
        weir__path_fail(writer->file.path, failure, WEIR_ERR_INVALID,
                        "%zu more elements after %zu are past the shape's %zu", count, writer->appended,
                        writer->count);
    if (count && !elements)
        weir__path_fail(writer->file.path, failure, WEIR_ERR_INVALID, "the elements to append are NULL");
    if (!failure->status) write_bytes(writer, elements, count * writer->size, failure);
    if (!failure->status) writer->appended += count;
    return copy_failure(failure, error);
}

weir_status weir_npy_trim(weir_npy_writer *writer, weir_error *error) {
    if (!writer) return weir_fail(error, WEIR_ERR_INVALID, "the .npy writer is NULL");
    weir_error *failure = &writer->failure;
    if (failure->status || writer->appended == writer->count) return copy_failure(failure, error);
    size_t row = writer->tensor.rank ? writer->count / writer->tensor.shape[0] : 0;
    if (!row || writer->appended % row) {
        weir__path_fail(writer->file.path, failure, WEIR_ERR_INVALID, "%zu elements are not whole rows",
                        writer->appended);
    } else if (lseek(writer->file.descriptor, 0, SEEK_SET) < 0) {
        weir__path_errno(writer->file.path, failure, "rewrite its header");
    } else {
        writer->tensor.shape[0] = writer->appended / row;
        writer->count = writer->appended; /* so nothing more is written */
        write_header(writer, &writer->tensor, failure);
    }
    return copy_failure(failure, error);
}

weir_status weir_npy_commit(weir_npy_writer *writer, weir_error *error) {
    if (!writer) return weir_fail(error, WEIR_ERR_INVALID, "the .npy writer is NULL");
    if (writer->appended != writer->count)
        weir__path_fail(writer->file.path, &writer->failure, WEIR_ERR_INVALID,
                        "only %zu of %zu elements were appended", writer->appended, writer->count);
    weir_status status = copy_failure(&writer->failure, error);
    if (!status && !weir__output_commit(&writer->file))
        status = weir__path_errno(writer->file.path, error, "write it");
    weir_npy_abandon(writer);
    return status;
}

void weir_npy_abandon(weir_npy_writer *writer) {
    if (!writer) return;
    weir__output_close(&writer->file);
    free(writer);
}
