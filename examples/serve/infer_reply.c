#include "infer_reply.h"

#include "elements.h"

/* The reply is written directly, since a tree would take an allocation for each element. Its strings have all
 * been through jansson, so they are UTF-8. */
static void write_string(bytes *to, const char *key, const char *text) {
    bytes_text(to, key);
    bytes_text(to, "\"");
    for (; *text; text++) {
        if ((unsigned char)*text < ' ' || *text == '"' || *text == '\\')
            bytes_printf(to, "\\u%04x", (unsigned)*text);
        else
            bytes_append(to, text, 1);
    }
    bytes_text(to, "\"");
}

static void write_output(bytes *to, const request_tensor *output, const char *outputs) {
    const weir_tensor *tensor = &output->tensor;
    write_string(to, "{\"name\":", tensor->name);
    write_string(to, ",\"datatype\":", datatype_name(tensor->type));
    bytes_text(to, ",\"shape\":[");
    for (uint32_t i = 0; i < tensor->rank; i++) bytes_printf(to, i ? ",%zu" : "%zu", tensor->shape[i]);
    if (output->is_binary) {
        bytes_printf(to, "],\"parameters\":{\"binary_data_size\":%zu}", output->size);
    } else {
        bytes_text(to, "],\"data\":");
        elements_write(to, outputs + output->offset, tensor);
    }
    bytes_text(to, "}");
}

void infer_reply_write(bytes *to, const infer_request *request, const char *outputs) {
    bytes_clear(to);
    write_string(to, "{\"model_name\":", request->revision->model->name);
    bytes_printf(to, ",\"model_version\":\"%zu\"", request->revision->file.version);
    if (request->id.length) write_string(to, ",\"id\":", request->id.data);
    bytes_text(to, ",\"outputs\":[");
    for (size_t i = 0; i < request->wanted_count; i++) {
        if (i) bytes_text(to, ",");
        write_output(to, &request->outputs[request->wanted[i]], outputs);
    }
    bytes_text(to, "]}");
}
