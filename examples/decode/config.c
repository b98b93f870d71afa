#include "config.h"

#include "files.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A JSON object being read. A wrong field sets `error` and reads as a safe value, so that reading can go on.
 */
typedef struct {
    const char *path;
    const json_t *object;
    weir_error *error;
    const char *parent; /* the object's own field, or NULL */
} reader;

enum { REQUIRED = 0 }; /* as a default */

/* A null counts as absent. */
static json_t *field(const reader *from, const char *name) {
    json_t *value = json_object_get(from->object, name);
    return json_is_null(value) ? NULL : value;
}

static void refuse(const reader *from, const char *name, const char *rule) {
    char *value = json_dumps(field(from, name), JSON_ENCODE_ANY | JSON_REAL_PRECISION(9));
    weir_fail(from->error, WEIR_ERR_UNSUPPORTED, "%s: %s%s%s is %.60s; %s", from->path,
              from->parent ? from->parent : "", from->parent ? "." : "", name, value ? value : "missing",
              rule);
    free(value);
}

static bool is_text(const json_t *value, const char *text) {
    return json_is_string(value) && !strcmp(json_string_value(value), text);
}

static bool is_whole(const json_t *value, uint32_t min, uint32_t max) {
    double number = json_number_value(value);
    return json_is_number(value) && number >= min && number <= max && number == floor(number);
}

static uint32_t read_size(const reader *from, const char *name, uint32_t fallback, uint32_t max) {
    const json_t *value = field(from, name);
    if (!value && fallback != REQUIRED) return fallback;
    if (is_whole(value, 1, max)) return (uint32_t)json_number_value(value);
    char rule[64];
    snprintf(rule, sizeof rule, "it must be a whole number from 1 to %u", max);
    refuse(from, name, rule);
    return 1;
}

static double read_positive(const reader *from, const char *name, double fallback) {
    const json_t *value = field(from, name);
    double number = value ? json_number_value(value) : fallback;
    if (number >= 1e-30 && number <= 1e30) return number;
    refuse(from, name, "it must be a number from 1e-30 to 1e30");
    return 1;
}

static bool read_flag(const reader *from, const char *name) {
    const json_t *value = field(from, name);
    if (value && !json_is_boolean(value)) refuse(from, name, "it must be true or false");
    return json_is_true(value);
}

/* The defaults are those of transformers. */
static void read_sizes(config *self, const reader *from, bool qwen) {
    self->layers = read_size(from, "num_hidden_layers", REQUIRED, 1024);
    self->vocabulary = read_size(from, "vocab_size", REQUIRED, 1 << 22);
    self->hidden = read_size(from, "hidden_size", REQUIRED, 1 << 16);
    self->intermediate = read_size(from, "intermediate_size", REQUIRED, 1 << 20);
    self->heads = read_size(from, "num_attention_heads", REQUIRED, 1024);
    self->kv_heads = read_size(from, "num_key_value_heads", self->heads, 1024);
    uint32_t size = read_size(from, "head_dim", qwen ? 128 : self->hidden / self->heads, 1 << 16);
    if (self->hidden % 8) refuse(from, "hidden_size", "it must be a multiple of 8");
    if (self->intermediate % 8) refuse(from, "intermediate_size", "it must be a multiple of 8");
    if (self->heads % self->kv_heads)
        refuse(from, "num_key_value_heads", "it must divide num_attention_heads");
    if (size < 16 || size > 2 * MAX_ROTARY_PAIRS || size & (size - 1))
        refuse(from, "head_dim", "a head's size must be a power of two from 16 to 256");
    else
        self->head_size = size;
}

static void refuse_windows(const config *self, const reader *from, bool qwen) {
    const json_t *kinds = field(from, "layer_types");
    if (kinds && !json_is_array(kinds)) refuse(from, "layer_types", "it must be a list");
    for (size_t i = 0; i < json_array_size(kinds); i++)
        if (!is_text(json_array_get(kinds, i), "full_attention"))
            refuse(from, "layer_types", "only full_attention is supported");
    if (kinds) return;
    /* Qwen3's window applies only if it is turned on, and only from layer max_window_layers. */
    if (qwen && read_flag(from, "use_sliding_window") &&
        !is_whole(field(from, "max_window_layers"), self->layers, UINT32_MAX) &&
        !json_is_null(json_object_get(from->object, "sliding_window")))
        refuse(from, "use_sliding_window", "a sliding_window is not supported");
    if (!qwen && field(from, "sliding_window") && !json_is_false(field(from, "use_sliding_window")))
        refuse(from, "sliding_window", "a sliding window is not supported");
}

static void refuse_variants(const reader *from) {
    const json_t *activation = field(from, "hidden_act");
    if (activation && !is_text(activation, "silu") && !is_text(activation, "swish"))
        refuse(from, "hidden_act", "only silu is supported");
    if (read_flag(from, "attention_bias")) refuse(from, "attention_bias", "biases are not supported");
    if (read_flag(from, "mlp_bias")) refuse(from, "mlp_bias", "biases are not supported");
    if (field(from, "quantization_config"))
        refuse(from, "quantization_config", "quantized weights are not supported");
    const char *name = field(from, "dtype") ? "dtype" : "torch_dtype";
    const json_t *type = field(from, name);
    if (type && !is_text(type, "bfloat16") && !is_text(type, "float16") && !is_text(type, "float32"))
        refuse(from, name, "only bfloat16, float16 and float32 are supported");
}

/* Llama 3 divides low frequencies by `factor`, keeps high ones, and interpolates between the two. */
static double llama3_scale(const reader *rope, double frequency) {
    double factor = read_positive(rope, "factor", REQUIRED);
    double low = read_positive(rope, "low_freq_factor", REQUIRED);
    double high = read_positive(rope, "high_freq_factor", REQUIRED);
    double rotations =
        read_positive(rope, "original_max_position_embeddings", REQUIRED) * frequency / (2 * M_PI);
    if (high < low) refuse(rope, "high_freq_factor", "it must not be below low_freq_factor");
    if (rotations <= low) return 1 / factor;
    if (rotations >= high) return 1;
    double kept = (rotations - low) / (high - low);
    return kept + (1 - kept) / factor;
}

/* transformers 4 writes rope_theta and rope_scaling; transformers 5 puts both in rope_parameters. */
static void read_frequencies(config *self, const reader *from) {
    const char *name = field(from, "rope_scaling") ? "rope_scaling" : "rope_parameters";
    reader rope = {from->path, field(from, name), from->error, name};
    if (rope.object && !json_is_object(rope.object)) refuse(from, name, "it must be an object");
    if (field(&rope, "full_attention")) refuse(from, name, "values for each layer type are not supported");
    const reader *partial = field(&rope, "partial_rotary_factor") ? &rope : from;
    if (read_positive(partial, "partial_rotary_factor", 1) != 1)
        refuse(partial, "partial_rotary_factor", "only 1 is supported");

    const char *kind_name = field(&rope, "rope_type") ? "rope_type" : "type";
    const json_t *kind = field(&rope, kind_name);
    bool linear = is_text(kind, "linear"), llama3 = is_text(kind, "llama3");
    if (kind && !linear && !llama3 && !is_text(kind, "default"))
        refuse(&rope, kind_name, "only default, linear and llama3 are supported");

    double theta = read_positive(field(&rope, "rope_theta") ? &rope : from, "rope_theta", 10000);
    for (uint32_t i = 0; i < self->head_size / 2; i++) {
        double frequency = pow(theta, -2.0 * i / self->head_size);
        if (linear) frequency /= read_positive(&rope, "factor", REQUIRED);
        if (llama3) frequency *= llama3_scale(&rope, frequency);
        self->frequencies[i] = (float)frequency;
    }
}

bool config_is_end(const config *self, uint32_t token) {
    for (uint32_t i = 0; i < self->end_count; i++)
        if (self->end_tokens[i] == token) return true;
    return false;
}

static void add_end_token(config *self, const reader *from, const json_t *value) {
    if (!is_whole(value, 0, UINT32_MAX)) {
        refuse(from, "eos_token_id", "it must be a token id or a list of them");
        return;
    }
    uint32_t token = (uint32_t)json_number_value(value);
    if (config_is_end(self, token)) return;
    if (self->end_count == MAX_END_TOKENS)
        refuse(from, "eos_token_id", "at most 64 end tokens are supported");
    else
        self->end_tokens[self->end_count++] = token;
}

static void read_end_tokens(config *self, const reader *from) {
    const json_t *value = field(from, "eos_token_id");
    if (value && !json_is_array(value)) add_end_token(self, from, value);
    for (size_t i = 0; i < json_array_size(value) && !from->error->status; i++)
        add_end_token(self, from, json_array_get(value, i));
}

weir_status config_read(config *self, const char *path, weir_error *error) {
    json_t *root = read_json_object(path, error);
    if (!root) return error->status;
    const reader from = {path, root, error, NULL};
    bool qwen = is_text(field(&from, "model_type"), "qwen3");
    if (!qwen && !is_text(field(&from, "model_type"), "llama"))
        refuse(&from, "model_type", "only qwen3 and llama are supported");
    *self = (config){.head_norms = qwen,
                     .tied = read_flag(&from, "tie_word_embeddings"),
                     .epsilon = (float)read_positive(&from, "rms_norm_eps", 1e-6)};
    read_sizes(self, &from, qwen);
    refuse_variants(&from);
    refuse_windows(self, &from, qwen);
    read_frequencies(self, &from);
    read_end_tokens(self, &from);
    json_decref(root);
    return error->status;
}

weir_status config_read_folder(config *self, const char *folder, weir_error *error) {
    file_path path = path_in(folder, "config.json");
    if (config_read(self, path.text, error)) return error->status;
    path = path_in(folder, "generation_config.json");
    json_t *root = path_exists(path.text) ? read_json_object(path.text, error) : NULL;
    read_end_tokens(self, &(reader){path.text, root, error, NULL});
    json_decref(root);
    return error->status;
}
