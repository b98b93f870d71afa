#include "infer_request.h"

#include "elements.h"
#include "json_text.h"
#include "no_memory.h"
#include "request_sizes.h"

#include "core/base/shape_text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define INVALID(...) weir_fail(error, WEIR_ERR_INVALID, __VA_ARGS__)

void infer_request_free(infer_request *self) {
    bytes_trim(&self->id, 0);
    bytes_trim(&self->json_data, 0);
    bytes_trim(&self->arrays, 0);
}

static size_t count_of(const infer_request *self, weir_side side) {
    return self->revision->signature.count[side];
}

uint32_t infer_timeout_ms(int64_t microseconds) {
    return microseconds / 1000 < UINT32_MAX ? (uint32_t)((microseconds + 999) / 1000) : 0;
}

/* Clients that are generated from the schema write null for what they leave out. */
static json_t *member(const json_t *object, const char *key) {
    json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

static const json_t *parameter(const json_t *object, const char *key) {
    return member(member(object, "parameters"), key);
}

static bool read_flag(const json_t *object, const char *key, bool fallback, weir_error *error) {
    const json_t *value = parameter(object, key);
    if (value && !json_is_boolean(value)) INVALID("%s must be true or false", key);
    return value ? json_is_true(value) : fallback;
}

static weir_status check_parameters(const json_t *object, weir_error *error) {
    /* These change what a request means, so they cannot be ignored as unknown parameters are. */
    static const char *const unsupported[] = {"classification", "shared_memory_region", "sequence_id"};
    const json_t *parameters = member(object, "parameters");
    if (parameters && !json_is_object(parameters)) return INVALID("\"parameters\" must be an object");
    for (size_t i = 0; i < sizeof unsupported / sizeof *unsupported; i++)
        if (member(parameters, unsupported[i]))
            return INVALID("the parameter %s is not supported", unsupported[i]);
    return WEIR_OK;
}

static weir_status describe_inputs(infer_request *self, weir_error *error) {
    for (size_t i = 0; i < count_of(self, WEIR_INPUT); i++) {
        weir_tensor *tensor = &self->inputs[i].tensor;
        if (weir_pipeline_describe_at(self->revision->pipeline, WEIR_INPUT, i, self->sizes, tensor, error))
            return error->status;
        self->inputs[i].size = tensor->count * weir_type_size(tensor->type);
    }
    return WEIR_OK;
}

static request_tensor *match_entry(const infer_request *self, weir_side side, const json_t *entry,
                                   weir_error *error) {
    const char *name = json_string_value(member(entry, "name"));
    const char *kind = side == WEIR_INPUT ? "input" : "output";
    request_tensor *tensors = side == WEIR_INPUT ? self->inputs : self->outputs;
    for (size_t i = 0; name && i < count_of(self, side); i++) {
        if (strcmp(tensors[i].tensor.name, name) != 0) continue;
        if (tensors[i].entry && tensors[i].entry != entry) INVALID("%s \"%s\" is named twice", kind, name);
        tensors[i].entry = entry;
        if (error->status || check_parameters(entry, error)) return NULL;
        return &tensors[i];
    }
    if (name)
        INVALID("model \"%s\" has no %s \"%s\"", self->revision->model->name, kind, name);
    else
        INVALID("each %s must be an object with a \"name\"", kind);
    return NULL;
}

static weir_status read_shape(const request_tensor *input, weir_tensor *given, weir_error *error) {
    const json_t *shape = member(input->entry, "shape");
    *given = (weir_tensor){.rank = (uint32_t)json_array_size(shape), .count = 1};
    bool valid = json_is_array(shape) && json_array_size(shape) <= WEIR_MAX_RANK;
    for (uint32_t i = 0; valid && i < given->rank; i++) {
        int64_t size;
        valid = whole_number(json_array_get(shape, i), &size) && size >= 0 &&
                !__builtin_mul_overflow(given->count, (size_t)size, &given->count);
        given->shape[i] = (size_t)size;
    }
    return valid ? WEIR_OK : INVALID("input \"%s\" needs a \"shape\": an array of sizes", input->tensor.name);
}

static weir_status find_sizes(infer_request *self, weir_error *error) {
    for (size_t i = 0; i < count_of(self, WEIR_INPUT); i++) {
        const request_tensor *input = &self->inputs[i];
        if (!input->entry) return INVALID("input \"%s\" is missing", input->tensor.name);
        if (read_shape(input, &self->given[i], error)) return error->status;
    }
    if (request_sizes_from_shapes(self->revision, self->given, self->sizes, error)) return error->status;
    return describe_inputs(self, error);
}

static weir_status read_input(infer_request *self, request_tensor *input, weir_error *error) {
    const weir_tensor *tensor = &input->tensor;
    const char *type = json_string_value(member(input->entry, "datatype"));
    if (!type || strcmp(type, datatype_name(tensor->type)) != 0)
        return INVALID("input \"%s\" must have the datatype %s, but has %s", tensor->name,
                       datatype_name(tensor->type), type ? type : "none");
    const weir_tensor *given = &self->given[input - self->inputs];
    if (given->rank != tensor->rank || memcmp(given->shape, tensor->shape, given->rank * sizeof(size_t)) != 0)
        return INVALID("input \"%s\" has the shape %s, but the model expects %s", tensor->name,
                       weir__format_shape(given->shape, given->rank).text,
                       weir__format_shape(tensor->shape, tensor->rank).text);

    const json_t *data = member(input->entry, "data"), *size = parameter(input->entry, "binary_data_size");
    input->is_binary = size != NULL;
    input->offset = size ? self->binary_size : self->json_data.length;
    if (!size) return elements_read(&self->json_data, data, tensor, error);
    if (json_array_size(data))
        return INVALID("input \"%s\" has both data and a binary_data_size", tensor->name);
    int64_t stated;
    if (!whole_number(size, &stated) || (size_t)stated != input->size)
        return INVALID("input \"%s\" must have a binary_data_size of %zu", tensor->name, input->size);
    self->binary_size += input->size;
    return WEIR_OK;
}

/* Binary data comes in the request's order, which need not be the model's. */
static weir_status read_inputs(infer_request *self, const json_t *entries, weir_error *error) {
    if (!json_is_array(entries)) return INVALID("the request must be an object with an \"inputs\" array");
    for (size_t i = 0; i < json_array_size(entries); i++)
        if (!match_entry(self, WEIR_INPUT, json_array_get(entries, i), error)) return error->status;
    if (find_sizes(self, error)) return error->status;
    for (size_t i = 0; i < json_array_size(entries); i++) {
        request_tensor *input = match_entry(self, WEIR_INPUT, json_array_get(entries, i), error);
        if (!input || read_input(self, input, error)) return error->status;
    }
    return self->json_data.failed ? fail_for_memory(error) : WEIR_OK;
}

static void add_wanted(infer_request *self, request_tensor *output, bool is_binary) {
    output->is_binary = is_binary;
    self->wanted[self->wanted_count++] = (size_t)(output - self->outputs);
}

static weir_status read_outputs(infer_request *self, const json_t *entries, bool binary, weir_error *error) {
    if (entries && !json_is_array(entries)) return INVALID("\"outputs\" must be an array");
    for (size_t i = 0; i < json_array_size(entries); i++) {
        request_tensor *output = match_entry(self, WEIR_OUTPUT, json_array_get(entries, i), error);
        if (!output) return error->status;
        add_wanted(self, output, read_flag(output->entry, "binary_data", binary, error));
    }
    if (!self->wanted_count)
        for (size_t i = 0; i < count_of(self, WEIR_OUTPUT); i++) add_wanted(self, &self->outputs[i], binary);
    return error->status;
}

static weir_status read_root(infer_request *self, const json_t *root, weir_error *error) {
    if (check_parameters(root, error) || read_inputs(self, member(root, "inputs"), error))
        return error->status;
    const json_t *id = member(root, "id");
    if (id && !json_is_string(id)) return INVALID("\"id\" must be a string");
    if (id) bytes_append(&self->id, json_string_value(id), json_string_length(id) + 1);
    if (self->id.failed) return fail_for_memory(error);
    const json_t *timeout = parameter(root, "timeout");
    int64_t microseconds = 0;
    if (timeout && (!whole_number(timeout, &microseconds) || microseconds < 0))
        return INVALID("timeout must be a whole number of microseconds");
    self->timeout_ms = infer_timeout_ms(microseconds);
    bool binary = read_flag(root, "binary_data_output", false, error);
    return read_outputs(self, member(root, "outputs"), binary, error);
}

static weir_status read_raw(infer_request *self, size_t size, weir_error *error) {
    size_t element_size = count_of(self, WEIR_INPUT) ? weir_type_size(self->inputs->tensor.type) : 1;
    if (request_sizes_from_count(self->revision, size / element_size, self->sizes, error) ||
        describe_inputs(self, error))
        return error->status;
    self->inputs->is_binary = true;
    self->binary_size = self->inputs->size;
    return read_outputs(self, NULL, true, error);
}

/* Most requests need no rewriting, so only those that jansson refuses pay for it. NULL on failure. */
static json_t *parse(const char *json, size_t length, weir_error *error) {
    json_error_t why = {0};
    json_t *root = json_loadb(json, length, JSON_REJECT_DUPLICATES, &why);
    if (root) return root;
    bytes rewritten = {0};
    json_text_rewrite_numbers(&rewritten, json, length);
    if (!rewritten.failed && rewritten.length > length)
        root = json_loadb(rewritten.data, rewritten.length, JSON_REJECT_DUPLICATES, &why);
    if (rewritten.failed)
        fail_for_memory(error);
    else if (!root)
        INVALID("malformed JSON at byte %zu: %s",
                json_text_original_position(json, length, (size_t)why.position), why.text);
    bytes_trim(&rewritten, 0);
    return root;
}

static weir_status read_json(infer_request *self, const char *json, size_t length, weir_error *error) {
    const signature *limits = &self->revision->signature;
    size_t max_bytes = limits->max_json_bytes, max_values = limits->max_json_values;
    if (length > max_bytes)
        return INVALID("%zu bytes of JSON is more than this model's limit of %zu", length, max_bytes);
    if (length > max_values && json_text_count_values(json, length) > max_values)
        return INVALID("the JSON has more values than this model's limit of %zu", max_values);
    size_t bom_bytes = length >= 3 && memcmp(json, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    json_t *root = parse(json + bom_bytes, length - bom_bytes, error);
    if (!root) return error->status;
    weir_status status = read_root(self, root, error);
    json_decref(root);
    return status;
}

/* A reload may change how many tensors a model has, so the arrays are laid out for each request. */
static bool reset(infer_request *self, const revision *served) {
    const signature *known = &served->signature;
    size_t inputs = known->count[WEIR_INPUT], outputs = known->count[WEIR_OUTPUT];
    bytes_clear(&self->id);
    bytes_clear(&self->json_data);
    bytes_clear(&self->arrays);
    *self = (infer_request){
        .revision = served, .id = self->id, .json_data = self->json_data, .arrays = self->arrays};
    self->arrays.guaranteed = SIZE_MAX; /* no client decides its size */
    if (!bytes_reserve(&self->arrays, (inputs + outputs) * sizeof(request_tensor) +
                                          inputs * (sizeof(weir_tensor) + sizeof(void *)) +
                                          (known->dimension_count + outputs) * sizeof(size_t)))
        return false;
    self->inputs = (request_tensor *)self->arrays.data;
    self->outputs = self->inputs + inputs;
    self->given = (weir_tensor *)(self->outputs + outputs);
    self->input_data = (const void **)(self->given + inputs);
    self->sizes = (size_t *)(self->input_data + inputs);
    self->wanted = self->sizes + known->dimension_count;
    for (size_t i = 0; i < inputs; i++)
        self->inputs[i] = (request_tensor){.tensor = known->tensors[WEIR_INPUT][i].tensor};
    for (size_t i = 0; i < outputs; i++)
        self->outputs[i] = (request_tensor){.tensor = known->tensors[WEIR_OUTPUT][i].tensor};
    return true;
}

weir_status infer_request_read(infer_request *self, const revision *served, const char *json,
                               size_t json_length, size_t binary_size, weir_error *error) {
    if (!reset(self, served)) return fail_for_memory(error);
    if (!json_length && !binary_size) return INVALID("the request has no body");
    weir_status status =
        json_length ? read_json(self, json, json_length, error) : read_raw(self, binary_size, error);
    if (status) return error->status;
    if (binary_size == self->binary_size) return WEIR_OK;
    return INVALID("the request has %zu bytes of binary data, but its inputs take %zu", binary_size,
                   self->binary_size);
}

/* An input with no elements still needs an address. */
const void *const *infer_request_inputs(infer_request *self, const char *binary) {
    for (size_t i = 0; i < count_of(self, WEIR_INPUT); i++) {
        const request_tensor *input = &self->inputs[i];
        if (!input->size)
            self->input_data[i] = binary;
        else
            self->input_data[i] = (input->is_binary ? binary : self->json_data.data) + input->offset;
    }
    return self->input_data;
}

size_t infer_request_lay_out(infer_request *self, const weir_tensor *outputs) {
    size_t total = 0;
    for (size_t i = 0; i < count_of(self, WEIR_OUTPUT); i++) {
        request_tensor *output = &self->outputs[i];
        output->tensor = outputs[i];
        output->offset = total;
        output->size = outputs[i].count * weir_type_size(outputs[i].type);
        total += output->size;
    }
    self->json_output_elements = 0;
    for (size_t i = 0; i < self->wanted_count; i++)
        if (!self->outputs[self->wanted[i]].is_binary)
            self->json_output_elements += outputs[self->wanted[i]].count;
    return total;
}
