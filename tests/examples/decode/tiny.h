/* Tiny language models with seeded weights: their files, and their logits in double precision. */
#pragma once

#include "expect.h"

enum { MAX_TENSORS = 40 };

typedef struct {
    bool qwen3; /* or else Llama */
    bool tied, sharded;
    bool llama3_rope; /* slows the low frequencies, by the figures below */
    size_t layers, hidden, intermediate, heads, kv_heads, head_size, vocabulary;
} tiny_shape;

#define TINY_EPSILON 0.01 /* large enough to matter */
#define TINY_THETA 5000.0
#define ROPE_FACTOR 8.0
#define ROPE_LOW 1.0
#define ROPE_HIGH 4.0
#define ROPE_CONTEXT 32

typedef struct {
    char name[64];
    size_t rows, columns; /* a vector has no rows */
    float *values;        /* each is exact in bf16 */
} tiny_tensor;

typedef struct {
    tiny_shape shape;
    size_t count;
    tiny_tensor tensors[MAX_TENSORS];
} tiny_model;

tiny_model *tiny_new(tiny_shape shape);
void tiny_free(tiny_model *model);

/* These write in the working directory. `changes` is a JSON object with ' for ", whose fields replace the
 * config's. */
void tiny_save(const tiny_model *model);
void tiny_save_config(const tiny_model *model, const char *changes);

/* [count, vocabulary], which the caller frees. Row i predicts the token after tokens[i]. */
double *reference_logits(const tiny_model *model, const unsigned *tokens, size_t count);
