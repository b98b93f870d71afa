/* A model's shape, from its config.json. */
#pragma once

#include <weir/error.h>

enum { MAX_ROTARY_PAIRS = 128, MAX_END_TOKENS = 64 };

typedef struct {
    uint32_t layers, vocabulary;
    uint32_t hidden, intermediate; /* multiples of 8 */
    uint32_t heads, kv_heads;
    uint32_t head_size; /* a power of two from 16 to 256 */
    float epsilon;
    bool head_norms; /* Qwen3 normalises each query and key */
    bool tied;
    float frequencies[MAX_ROTARY_PAIRS]; /* radians a position, for each of a head's head_size / 2 pairs */
    uint32_t end_tokens[MAX_END_TOKENS], end_count;
} config;

/* Refuses, naming the field, whatever the step does not compute. */
weir_status config_read(config *self, const char *path, weir_error *error);

/* The same for a model's folder, with the end tokens of its generation_config.json too. */
weir_status config_read_folder(config *self, const char *folder, weir_error *error);

bool config_is_end(const config *self, uint32_t token);
