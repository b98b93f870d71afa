#include "graph/pipeline/onnx/external.h"

#include "core/base/error.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

/* Tied weights may name the same bytes, but a small file must not fill the memory. */
enum { MAX_READS_OF_A_FILE = 8 };

/* NULL if there is none. */
static const char *entry_of(const WeirOnnx__Tensor *tensor, const char *key) {
    for (size_t i = 0; i < tensor->n_external; i++)
        if (strcmp(tensor->external[i]->key, key) == 0) return tensor->external[i]->value;
    return NULL;
}

static weir_status read_number(const WeirOnnx__Tensor *tensor, const char *key, uint64_t *number,
                               weir_error *error) {
    const char *text = entry_of(tensor, key);
    if (!text) return WEIR_OK;
    errno = 0;
    *number = strtoull(text, NULL, 10);
    if (*text && !text[strspn(text, "0123456789")] && !errno) return WEIR_OK;
    return WEIR__INVALID(error, "expected a number for its %s, found '%.40s'", key, text);
}

static bool has_parent_step(const char *location) {
    for (const char *at = strstr(location, ".."); at; at = strstr(at + 1, ".."))
        if ((at == location || at[-1] == '/') && (!at[2] || at[2] == '/')) return true;
    return false;
}

/* With the '/' at its end. The path is absolute. */
static size_t folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) + 1 : 0;
}

/* A download cache keeps the model and its data as links into one other folder, which then counts too. */
static bool is_beside_model(const char *model, const char *real_path) {
    char folder[PATH_MAX], real[PATH_MAX];
    if (realpath(model, real) && strncmp(real_path, real, folder_length(real)) == 0) return true;
    snprintf(folder, sizeof folder, "%.*s.", (int)folder_length(model), model);
    if (!realpath(folder, real)) return false;
    size_t length = strcmp(real, "/") == 0 ? 0 : strlen(real);
    return strncmp(real_path, real, length) == 0 && real_path[length] == '/';
}

static weir_status open_beside(const char *model, const char *location, weir__onnx_file *file,
                               weir_error *error) {
    char path[PATH_MAX], real_path[PATH_MAX], text[128];
    if (*location == '/' || has_parent_step(location))
        return WEIR__INVALID(error, "that path leaves the model's folder");
    if (snprintf(path, sizeof path, "%.*s%s", (int)folder_length(model), model, location) >= (int)sizeof path)
        return WEIR__INVALID(error, "that path is too long");
    if (!realpath(path, real_path)) {
        if (errno == ENOENT)
            return WEIR__INVALID(error, "that file is missing; it must lie beside the model");
        return WEIR__INVALID(error, "cannot read it: %s", strerror_r(errno, text, sizeof text));
    }
    if (!is_beside_model(model, real_path))
        return WEIR__INVALID(error, "that is a link that leaves the model's folder");
    return weir__onnx_open(real_path, file, error);
}

static weir_status count_read(weir__onnx_reader *reader, const weir__onnx_file *file, size_t bytes,
                              weir_error *error) {
    weir__key key = {weir__pointer(file->stamp), 0};
    uint64_t *total = weir__table_get(&reader->external_bytes, key);
    if (!total) {
        total = weir__onnx_take(reader, 1, sizeof *total);
        if (!total || !weir__table_put(&reader->external_bytes, &reader->graph->arena, key, total))
            return weir__no_memory(error);
        reader->graph->stamp += file->stamp;
    }
    *total += bytes;
    if (*total / MAX_READS_OF_A_FILE <= file->bytes) return WEIR_OK;
    return WEIR__FAIL(error, WEIR_ERR_LIMIT, "the weights take more than %d times that file's size",
                      MAX_READS_OF_A_FILE);
}

static void *read_from(weir__onnx_reader *reader, const WeirOnnx__Tensor *tensor, const char *location,
                       size_t bytes, weir_error *error) {
    uint64_t offset = 0, length = bytes;
    weir__onnx_file file;
    if (read_number(tensor, "offset", &offset, error) || read_number(tensor, "length", &length, error) ||
        open_beside(reader->path, location, &file, error))
        return NULL;
    void *data = NULL;
    if (length != bytes)
        weir_fail(error, WEIR_ERR_INVALID, "its length is %" PRIu64 ", but its shape needs %zu bytes", length,
                  bytes);
    else if (offset > file.bytes || bytes > file.bytes - offset)
        weir_fail(error, WEIR_ERR_INVALID,
                  "that file is cut short: it has %" PRIu64 " bytes, and the weight is %zu from %" PRIu64,
                  file.bytes, bytes, offset);
    else if (count_read(reader, &file, bytes, error) == WEIR_OK)
        data = weir__onnx_read_part(&file, offset, bytes, error);
    close(file.descriptor);
    return data;
}

void *weir__onnx_read_external(weir__onnx_reader *reader, const WeirOnnx__Tensor *tensor, size_t bytes) {
    const char *location = entry_of(tensor, "location");
    if (!location) {
        weir__onnx_fail(reader, WEIR_ERR_INVALID, "the weight '%.80s' is external, but has no location",
                        tensor->name);
        return NULL;
    }
    weir_error cause = {0};
    void *data = read_from(reader, tensor, location, bytes, &cause);
    if (!data)
        weir__onnx_fail(reader, cause.status, "the weight '%.60s' is in '%.100s': %s", tensor->name, location,
                        cause.message);
    return data;
}
