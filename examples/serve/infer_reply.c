#include "infer_reply.h"

#include "elements.h"
#include "model_path.h"

static json_t *tensor_metadata(const model *served, weir_side side, size_t index) {
    weir_tensor at_one = {0}, at_max;
    if (weir_pipeline_describe(served->pipeline, side, index, served->max_batch, &at_max, NULL)) return NULL;
    weir_pipeline_describe(served->pipeline, side, index, 1, &at_one, NULL);
    json_t *shape = json_array();
    for (uint32_t i = 0; i < at_max.rank; i++) {
        bool varies = at_one.shape[i] != at_max.shape[i];
        json_array_append_new(shape, json_integer(varies ? -1 : (json_int_t)at_max.shape[i]));
    }
    return json_pack("{ss ss so}", "name", at_max.name, "datatype", datatype_name(at_max.type), "shape",
                     shape);
}

static json_t *side_metadata(const model *served, weir_side side) {
    json_t *tensors = json_array();
    for (size_t i = 0; i < served->count[side]; i++)
        json_array_append_new(tensors, tensor_metadata(served, side, i));
    return tensors;
}

json_t *model_metadata(const model *served) {
    return json_pack("{ss s[s] ss so so}", "name", served->name, "versions", MODEL_VERSION, "platform",
                     "weir_pipeline", "inputs", side_metadata(served, WEIR_INPUT), "outputs",
                     side_metadata(served, WEIR_OUTPUT));
}

/* The reply is written directly, since a tree would take an allocation for each element. Its strings all came
 * through jansson, so they are UTF-8. */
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
    write_string(to, "{\"model_name\":", request->model->name);
    write_string(to, ",\"model_version\":", MODEL_VERSION);
    if (request->id.length) write_string(to, ",\"id\":", request->id.data);
    bytes_text(to, ",\"outputs\":[");
    for (size_t i = 0; i < request->wanted_count; i++) {
        if (i) bytes_text(to, ",");
        write_output(to, &request->outputs[request->wanted[i]], outputs);
    }
    bytes_text(to, "]}");
}
