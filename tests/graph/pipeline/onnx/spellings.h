/* Layers, in each of the ways in which exporters spell them. They add nodes to the builder's model, which has
 * opset 20. Their weights are random, and keep the values near 1. */
#pragma once

#include "builder.h"
#include "random.h"

/* Of f32. */
typedef struct {
    const char *name;
    list sizes;
} tensor;

extern dice draws;

/* From 0 to before `count`. */
int64_t pick(int64_t count);

/* Between -1 and 1. */
float random_real(void);
const char *random_weight(list sizes, float scale, float middle);

int64_t last_size(tensor x);
tensor reshaped(tensor x, list sizes);
tensor transposed(tensor x, list order);

enum { ACTIVATIONS = 8, NORMS = 4, LINEARS = 4, SCALES = 4, KEY_TRANSPOSES = 2 };

/* `spelling` is below the number above. */
tensor activation(tensor x, int64_t spelling);
tensor norm(tensor x, int64_t spelling);
tensor linear(tensor x, int64_t columns, int64_t spelling);

typedef struct {
    int64_t filters, groups, window[2], stride[2], dilation, padding[4];
    bool has_batch_norm;
} conv_spelling;

/* x is [images, channels, height, width], and the window fits it. */
tensor conv(tensor x, conv_spelling spelling);

typedef enum { NO_MASK, ARITHMETIC_MASK, INFINITE_MASK, FINITE_MASK, CAUSAL_MASK, MASKS } mask_spelling;

typedef struct {
    int64_t heads, head_size;
    int64_t scale, key_transpose;
    mask_spelling mask;
    bool key_has_bias;
} attention_spelling;

/* x is [batch, tokens, width]. A mask is a new input of i64, whose name starts with "mask". */
tensor attention(tensor x, attention_spelling spelling);
