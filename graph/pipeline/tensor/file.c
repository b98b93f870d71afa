#include "graph/pipeline/tensor/file.h"

#include "core/base/heap.h"
#include "core/base/util.h"
#include "graph/pipeline/tensor/convert.h"
#include "graph/pipeline/tensor/header.h"
#include "graph/pipeline/tensor/path_error.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static weir_status fail_changed(const weir_tensor_file *file, const char *how, weir_error *error) {
    return weir__path_fail(file->path, error, WEIR_ERR_INVALID, "the file was %s while it was open", how);
}

weir_status weir__tensor_file_read(const weir_tensor_file *file, uint64_t offset, size_t bytes, void *to,
                                   weir_error *error) {
    for (size_t done = 0; done < bytes;) {
        ssize_t got = pread(file->descriptor, (char *)to + done, bytes - done, (off_t)(offset + done));
        if (!got) return fail_changed(file, "truncated", error);
        if (got < 0 && errno != EINTR) return weir__path_errno(file->path, error, "read it");
        if (got > 0) done += (size_t)got;
    }
    return WEIR_OK;
}

weir_status weir__tensor_file_check_unchanged(const weir_tensor_file *file, weir_error *error) {
    const struct stat *then = &file->stat_at_open;
    struct stat now;
    if (fstat(file->descriptor, &now)) return weir__path_errno(file->path, error, "read it");
    if (now.st_size < then->st_size) return fail_changed(file, "truncated", error);
    if (now.st_size != then->st_size || now.st_mtim.tv_sec != then->st_mtim.tv_sec ||
        now.st_mtim.tv_nsec != then->st_mtim.tv_nsec)
        return fail_changed(file, "changed", error);
    bool was_unlinked = then->st_nlink > 0 && now.st_nlink == 0;
    if (was_unlinked && stat(file->path, &now) == 0 && now.st_ino != then->st_ino)
        return fail_changed(file, "replaced", error);
    return WEIR_OK;
}

static weir_status read_header(weir_tensor_file *file, weir_error *error) {
    uint64_t file_bytes = (uint64_t)file->stat_at_open.st_size;
    uint8_t prefix[WEIR__TENSOR_PREFIX_BYTES] = {0};
    weir_status status = weir__tensor_file_read(file, 0, WEIR__MIN(file_bytes, sizeof prefix), prefix, error);
    if (status) return status;
    size_t header_bytes;
    weir_error cause = {0};
    if (weir__tensor_header_measure(prefix, file_bytes, &header_bytes, &cause))
        return weir__path_fail(file->path, error, cause.status, "%s", cause.message);

    uint8_t *bytes = weir__malloc(header_bytes + sizeof prefix);
    if (!bytes) return weir__path_no_memory(file->path, error);
    memcpy(bytes, prefix, sizeof prefix); /* not read again, since it could have changed */
    if (header_bytes > sizeof prefix)
        status = weir__tensor_file_read(file, sizeof prefix, header_bytes - sizeof prefix,
                                        bytes + sizeof prefix, error);
    if (!status) status = weir__tensor_file_check_unchanged(file, error);
    if (!status && weir__tensor_header_parse(&file->header, bytes, header_bytes, file_bytes, &cause))
        status = weir__path_fail(file->path, error, cause.status, "%s", cause.message);
    free(bytes);
    return status;
}

static weir_status open_file(weir_tensor_file *file, const char *path, weir_error *error) {
    /* Without O_NONBLOCK, opening a FIFO would wait for a writer. */
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (file->descriptor < 0 || fstat(file->descriptor, &file->stat_at_open))
        return weir__path_errno(path, error, "open it");
    file->path = weir__strdup(path);
    if (!file->path) return weir__path_no_memory(path, error);
    if (S_ISREG(file->stat_at_open.st_mode)) return read_header(file, error);
    return weir__path_fail(path, error, WEIR_ERR_INVALID, "it is %s, not a regular file",
                           S_ISDIR(file->stat_at_open.st_mode) ? "a directory" : "a pipe or a device");
}

weir_tensor_file *weir_tensor_file_open(const char *path, weir_error *error) {
    if (!path || !*path) {
        weir_fail(error, WEIR_ERR_INVALID, "the path of a tensor file is NULL or empty");
        return NULL;
    }
    weir_tensor_file *file = weir__calloc(1, sizeof *file);
    if (!file) {
        weir__path_no_memory(path, error);
        return NULL;
    }
    if (open_file(file, path, error) != WEIR_OK) {
        weir_tensor_file_close(file);
        return NULL;
    }
    return file;
}

void weir_tensor_file_close(weir_tensor_file *file) {
    if (!file) return;
    if (file->descriptor >= 0) close(file->descriptor);
    weir__tensor_header_free(&file->header);
    free(file->path);
    free(file);
}

const weir_tensor *weir_tensor_file_at(const weir_tensor_file *file, size_t index) {
    return file && index < file->header.count ? &file->header.tensors[index].tensor : NULL;
}

static int compare_name(const void *name, const void *stored) {
    return strcmp(name, ((const weir__stored_tensor *)stored)->tensor.name);
}

static const weir__stored_tensor *find_by_name(const weir__tensor_header *header, const char *name) {
    if (!name) return header->count == 1 ? header->tensors : NULL;
    return bsearch(name, header->tensors, header->count, sizeof *header->tensors, compare_name);
}

static void fail_not_found(const weir_tensor_file *file, const char *name, weir_error *error) {
    const weir__tensor_header *header = &file->header;
    const weir_tensor *first = weir_tensor_file_at(file, 0);
    if (header->is_npy)
        weir__path_fail(file->path, error, WEIR_ERR_INVALID,
                        "there is no tensor \"%.120s\": a .npy file has one tensor, with no name", name);
    else if (!first)
        weir__path_fail(file->path, error, WEIR_ERR_INVALID, "the file has no tensors");
    else if (!name)
        weir__path_fail(file->path, error, WEIR_ERR_INVALID,
                        "the file has %zu tensors, so name one, such as \"%.120s\"", header->count,
                        first->name);
    else
        weir__path_fail(file->path, error, WEIR_ERR_INVALID,
                        "there is no tensor \"%.120s\"; the file has %zu, such as \"%.120s\"", name,
                        header->count, first->name);
}

static weir_status check_supported(const weir_tensor_file *file, const weir__stored_tensor *stored,
                                   weir_error *error) {
    if (stored->tensor.type) return WEIR_OK;
    return weir__path_fail(file->path, error, WEIR_ERR_UNSUPPORTED, "tensor \"%.120s\" has %s",
                           stored->tensor.name, stored->why_unsupported);
}

const weir_tensor *weir_tensor_file_find(const weir_tensor_file *file, const char *name, weir_error *error) {
    if (!file) {
        weir_fail(error, WEIR_ERR_INVALID, "the tensor file is NULL");
        return NULL;
    }
    const weir__stored_tensor *stored = find_by_name(&file->header, name);
    if (!stored) {
        fail_not_found(file, name, error);
        return NULL;
    }
    if (check_supported(file, stored, error) != WEIR_OK) return NULL;
    return &stored->tensor;
}

weir_status weir__tensor_file_lookup(const weir_tensor_file *file, const weir_tensor *tensor, weir_type type,
                                     const weir__stored_tensor **stored, weir_error *error) {
    if (!file || !tensor)
        return weir_fail(error, WEIR_ERR_INVALID, "the %s is NULL", file ? "tensor" : "tensor file");
    /* The name's address identifies a tensor, even in a copy of the struct. */
    const weir__stored_tensor *found = find_by_name(&file->header, tensor->name);
    if (!found || found->tensor.name != tensor->name)
        return weir__path_fail(file->path, error, WEIR_ERR_INVALID, "the tensor is not one of this file's");
    *stored = found;
    weir_status status = check_supported(file, found, error);
    if (status) return status;
    if (weir__can_convert(found->tensor.type, type)) return WEIR_OK;
    const char *from = weir_type_name(found->tensor.type), *to = weir_type_name(type);
    if (file->header.is_npy)
        return weir__path_fail(file->path, error, WEIR_ERR_INVALID,
                               "the array is %s, which does not convert to %s", from, to);
    return weir__path_fail(file->path, error, WEIR_ERR_INVALID,
                           "tensor \"%.120s\" is %s, which does not convert to %s", tensor->name, from, to);
}
