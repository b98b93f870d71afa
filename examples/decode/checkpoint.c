#include "checkpoint.h"

#include "core/base/shape_text.h"

#include <string.h>

#define SINGLE_FILE "model.safetensors"
#define INDEX_FILE "model.safetensors.index.json"

static weir_status use_file(checkpoint *self, const char *name, weir_error *error) {
    file_path path = path_in(self->folder, name);
    if (self->file && !strcmp(path.text, self->path.text)) return WEIR_OK;
    weir_tensor_file_close(self->file);
    self->file = weir_tensor_file_open(path.text, error);
    self->path = path;
    return error->status;
}

weir_status checkpoint_open(checkpoint *self, const char *folder, weir_error *error) {
    *self = (checkpoint){.folder = folder};
    file_path single = path_in(folder, SINGLE_FILE), index = path_in(folder, INDEX_FILE);
    if (path_exists(single.text)) return use_file(self, SINGLE_FILE, error);
    if (!path_exists(index.text))
        return weir_fail(error, WEIR_ERR_INVALID, "%s has neither " SINGLE_FILE " nor " INDEX_FILE, folder);
    self->index = read_json_object(index.text, error);
    return error->status;
}

void checkpoint_close(checkpoint *self) {
    weir_tensor_file_close(self->file);
    json_decref(self->index);
}

static const char *shard_of(const checkpoint *self, const char *name) {
    return json_string_value(json_object_get(json_object_get(self->index, "weight_map"), name));
}

bool checkpoint_has(const checkpoint *self, const char *name) {
    if (self->index) return shard_of(self, name) != NULL;
    return weir_tensor_file_find(self->file, name, NULL) != NULL;
}

weir_status checkpoint_upload(checkpoint *self, const char *name, size_t rows, size_t columns,
                              weir_buffer *to, weir_error *error) {
    const char *shard = self->index ? shard_of(self, name) : SINGLE_FILE;
    if (!shard)
        return weir_fail(error, WEIR_ERR_INVALID, "%s/" INDEX_FILE ": weight_map has no file for %s",
                         self->folder, name);
    if (use_file(self, shard, error)) return error->status;
    const weir_tensor *tensor = weir_tensor_file_find(self->file, name, error);
    if (!tensor) return error->status;

    weir__shape_text found = weir__format_shape(tensor->shape, tensor->rank);
    weir__shape_text wanted = weir__format_shape((size_t[]){rows, columns}, columns ? 2 : 1);
    if (strcmp(found.text, wanted.text) != 0)
        return weir_fail(error, WEIR_ERR_INVALID, "%s: %s has shape %s, but config.json gives it %s",
                         self->path.text, name, found.text, wanted.text);
    return weir_tensor_upload(self->file, tensor, to, error);
}
