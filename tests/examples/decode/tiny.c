#include "tiny.h"

#include <jansson.h>
#include <math.h>
#include <stdio.h>

static unsigned short random_state[3];

static size_t count_of(const tiny_tensor *tensor) {
    return (tensor->rows ? tensor->rows : 1) * tensor->columns;
}

/* A matrix scales its input by about `gain`; a vector lies around `gain`. A negative layer is none. */
static void add_tensor(tiny_model *model, int layer, const char *name, size_t rows, size_t columns,
                       double gain) {
    ck_assert_uint_lt(model->count, MAX_TENSORS);
    tiny_tensor *tensor = &model->tensors[model->count++];
    *tensor = (tiny_tensor){.rows = rows, .columns = columns};
    if (layer < 0)
        snprintf(tensor->name, sizeof tensor->name, "%s.weight", name);
    else
        snprintf(tensor->name, sizeof tensor->name, "model.layers.%d.%s.weight", layer, name);
    tensor->values = calloc(count_of(tensor), sizeof(float));
    ck_assert_ptr_nonnull(tensor->values);
    for (size_t i = 0; i < count_of(tensor); i++) {
        double noise = 2 * erand48(random_state) - 1;
        int exponent;
        double fraction = frexp(gain * (rows ? noise * sqrt(3 / (double)columns) : 1 + noise / 2), &exponent);
        tensor->values[i] = (float)ldexp(round(256 * fraction), exponent - 8);
    }
}

tiny_model *tiny_new(tiny_shape shape) {
    tiny_model *model = calloc(1, sizeof *model);
    ck_assert_ptr_nonnull(model);
    model->shape = shape;
    memset(random_state, 7, sizeof random_state);
    size_t hidden = shape.hidden, queries = shape.heads * shape.head_size;
    size_t keys = shape.kv_heads * shape.head_size;
    add_tensor(model, -1, "model.embed_tokens", shape.vocabulary, hidden, 1);
    for (int i = 0; i < (int)shape.layers; i++) {
        add_tensor(model, i, "input_layernorm", 0, hidden, 1);
        /* Large queries attend to few positions, so that a position that is lost shows. */
        add_tensor(model, i, "self_attn.q_proj", queries, hidden, 2);
        add_tensor(model, i, "self_attn.k_proj", keys, hidden, 1);
        add_tensor(model, i, "self_attn.v_proj", keys, hidden, 1);
        add_tensor(model, i, "self_attn.o_proj", hidden, queries, 1);
        if (shape.qwen3) {
            add_tensor(model, i, "self_attn.q_norm", 0, shape.head_size, 2);
            add_tensor(model, i, "self_attn.k_norm", 0, shape.head_size, 1);
        }
        add_tensor(model, i, "post_attention_layernorm", 0, hidden, 1);
        add_tensor(model, i, "mlp.gate_proj", shape.intermediate, hidden, 1);
        add_tensor(model, i, "mlp.up_proj", shape.intermediate, hidden, 1);
        add_tensor(model, i, "mlp.down_proj", hidden, shape.intermediate, 1);
    }
    add_tensor(model, -1, "model.norm", 0, hidden, 1);
    if (!shape.tied) add_tensor(model, -1, "lm_head", shape.vocabulary, hidden, 1);
    return model;
}

void tiny_free(tiny_model *model) {
    for (size_t i = 0; i < model->count; i++) free(model->tensors[i].values);
    free(model);
}

static void save_json(const char *path, json_t *value) {
    ck_assert_int_eq(json_dump_file(value, path, JSON_INDENT(2)), 0);
    json_decref(value);
}

void tiny_save_config(const tiny_model *model, const char *changes) {
    const tiny_shape *shape = &model->shape;
    json_t *config =
        json_pack("{s[s] ss ss sb sb sf sf sn si si si si si si si si}", "architectures",
                  shape->qwen3 ? "Qwen3ForCausalLM" : "LlamaForCausalLM", "model_type",
                  shape->qwen3 ? "qwen3" : "llama", "hidden_act", "silu", "attention_bias", false,
                  "tie_word_embeddings", shape->tied, "rms_norm_eps", TINY_EPSILON, "rope_theta", TINY_THETA,
                  "rope_scaling", "max_position_embeddings", 32768, "num_hidden_layers", (int)shape->layers,
                  "hidden_size", (int)shape->hidden, "intermediate_size", (int)shape->intermediate,
                  "num_attention_heads", (int)shape->heads, "num_key_value_heads", (int)shape->kv_heads,
                  "head_dim", (int)shape->head_size, "vocab_size", (int)shape->vocabulary);
    if (!shape->qwen3 && shape->heads * shape->head_size == shape->hidden)
        json_object_del(config, "head_dim");
    if (shape->llama3_rope)
        json_object_set_new(config, "rope_scaling",
                            json_pack("{ss sf sf sf si}", "rope_type", "llama3", "factor", ROPE_FACTOR,
                                      "low_freq_factor", ROPE_LOW, "high_freq_factor", ROPE_HIGH,
                                      "original_max_position_embeddings", ROPE_CONTEXT));
    char text[256];
    snprintf(text, sizeof text, "%s", changes);
    for (char *quote; (quote = strchr(text, '\''));) *quote = '"';
    ck_assert_msg(!json_object_update_new(config, json_loads(text, 0, NULL)), "not JSON: %s", text);
    save_json("config.json", config);
}

/* Saves every `stride`th tensor from `first` on, and notes where in `map`. */
static void save_shard(const tiny_model *model, const char *path, size_t first, size_t stride, json_t *map) {
    json_t *header = json_pack("{s{ss}}", "__metadata__", "format", "pt");
    int offset = 0;
    for (size_t i = first; i < model->count; i += stride) {
        const tiny_tensor *tensor = &model->tensors[i];
        int rows = (int)tensor->rows, columns = (int)tensor->columns,
            end = offset + 2 * (int)count_of(tensor);
        json_t *shape = rows ? json_pack("[ii]", rows, columns) : json_pack("[i]", columns);
        json_object_set_new(
            header, tensor->name,
            json_pack("{ss so s[ii]}", "dtype", "BF16", "shape", shape, "data_offsets", offset, end));
        json_object_set_new(map, tensor->name, json_string(path));
        offset = end;
    }
    char *text = json_dumps(header, JSON_COMPACT);
    uint64_t length = (strlen(text) + 7) / 8 * 8;
    FILE *file = fopen(path, "w");
    ck_assert_ptr_nonnull(file);
    fwrite(&length, sizeof length, 1, file);
    fprintf(file, "%-*s", (int)length, text);
    for (size_t i = first; i < model->count; i += stride)
        for (size_t j = 0; j < count_of(&model->tensors[i]); j++)
            fwrite((const char *)&model->tensors[i].values[j] + 2, 2, 1, file); /* the upper half */
    ck_assert_int_eq(fclose(file), 0);
    free(text);
    json_decref(header);
}

void tiny_save(const tiny_model *model) {
    tiny_save_config(model, "{}");
    json_t *map = json_object();
    if (model->shape.sharded) {
        save_shard(model, "model-00001-of-00002.safetensors", 0, 2, map);
        save_shard(model, "model-00002-of-00002.safetensors", 1, 2, map);
        save_json("model.safetensors.index.json", json_pack("{s{} sO}", "metadata", "weight_map", map));
    } else {
        save_shard(model, "model.safetensors", 0, 1, map);
    }
    json_decref(map);
}
