/* The architecture as it is defined, a layer at a time over a whole sequence. It shares no code with decode.
 */
#include "tiny.h"

#include <math.h>
#include <stdio.h>

static double *zeros(size_t count) {
    double *values = calloc(count + 1, sizeof *values);
    ck_assert_ptr_nonnull(values);
    return values;
}

static const tiny_tensor *find(const tiny_model *model, const char *prefix, const char *name) {
    char whole[128];
    snprintf(whole, sizeof whole, "%s%s.weight", prefix, name);
    size_t i = 0;
    while (strcmp(model->tensors[i].name, whole) != 0)
        if (++i == model->count) ck_abort_msg("there is no %s", whole);
    return &model->tensors[i];
}

/* y += x w^T, for `count` rows of x. Returns y. */
static double *add_product(double *y, const tiny_tensor *w, const double *x, size_t count) {
    for (size_t t = 0; t < count; t++)
        for (size_t row = 0; row < w->rows; row++) {
            double sum = 0;
            for (size_t i = 0; i < w->columns; i++)
                sum += w->values[row * w->columns + i] * x[t * w->columns + i];
            y[t * w->rows + row] += sum;
        }
    return y;
}

static double *product(const tiny_tensor *w, const double *x, size_t count) {
    return add_product(zeros(count * w->rows), w, x, count);
}

static void rms_norm(double *y, const tiny_tensor *w, const double *x, size_t count) {
    size_t width = w->columns;
    for (size_t t = 0; t < count; t++, x += width, y += width) {
        double squares = 0;
        for (size_t i = 0; i < width; i++) squares += x[i] * x[i];
        for (size_t i = 0; i < width; i++)
            y[i] = w->values[i] * x[i] / sqrt(squares / (double)width + TINY_EPSILON);
    }
}

static double frequency(const tiny_shape *shape, size_t pair) {
    double plain = pow(TINY_THETA, -2 * (double)pair / (double)shape->head_size);
    if (!shape->llama3_rope) return plain;
    double turns = ROPE_CONTEXT * plain / (2 * M_PI);
    double kept = fmin(1, fmax(0, (turns - ROPE_LOW) / (ROPE_HIGH - ROPE_LOW)));
    return plain * (kept + (1 - kept) / ROPE_FACTOR);
}

static void rotate(const tiny_shape *shape, double *x, size_t heads, size_t count) {
    size_t half = shape->head_size / 2;
    for (size_t t = 0; t < count; t++)
        for (size_t head = 0; head < heads; head++, x += shape->head_size)
            for (size_t i = 0; i < half; i++) {
                double angle = (double)t * frequency(shape, i), first = x[i], second = x[half + i];
                x[i] = first * cos(angle) - second * sin(angle);
                x[half + i] = second * cos(angle) + first * sin(angle);
            }
}

static double *attend(const tiny_shape *shape, const double *q, const double *k, const double *v,
                      size_t count) {
    size_t size = shape->head_size;
    double *mixed = zeros(count * shape->heads * size);
    for (size_t t = 0; t < count; t++)
        for (size_t head = 0; head < shape->heads; head++) {
            size_t here = (t * shape->heads + head) * size;
            double total = 0;
            for (size_t past = 0; past <= t; past++) {
                size_t there = (past * shape->kv_heads + head * shape->kv_heads / shape->heads) * size;
                double score = 0;
                for (size_t i = 0; i < size; i++) score += q[here + i] * k[there + i];
                double weight = exp(score / sqrt((double)size));
                for (size_t i = 0; i < size; i++) mixed[here + i] += weight * v[there + i];
                total += weight;
            }
            for (size_t i = 0; i < size; i++) mixed[here + i] /= total;
        }
    return mixed;
}

static void add_attention(const tiny_model *model, const char *layer, double *y, const double *x,
                          size_t count) {
    const tiny_shape *shape = &model->shape;
    double *q = product(find(model, layer, "self_attn.q_proj"), x, count);
    double *k = product(find(model, layer, "self_attn.k_proj"), x, count);
    double *v = product(find(model, layer, "self_attn.v_proj"), x, count);
    if (shape->qwen3) {
        rms_norm(q, find(model, layer, "self_attn.q_norm"), q, count * shape->heads);
        rms_norm(k, find(model, layer, "self_attn.k_norm"), k, count * shape->kv_heads);
    }
    rotate(shape, q, shape->heads, count);
    rotate(shape, k, shape->kv_heads, count);
    double *mixed = attend(shape, q, k, v, count);
    add_product(y, find(model, layer, "self_attn.o_proj"), mixed, count);
    free(mixed);
    free(v);
    free(k);
    free(q);
}

static void add_mlp(const tiny_model *model, const char *layer, double *y, const double *x, size_t count) {
    double *gates = product(find(model, layer, "mlp.gate_proj"), x, count);
    double *up = product(find(model, layer, "mlp.up_proj"), x, count);
    for (size_t i = 0; i < count * model->shape.intermediate; i++) up[i] *= gates[i] / (1 + exp(-gates[i]));
    add_product(y, find(model, layer, "mlp.down_proj"), up, count);
    free(up);
    free(gates);
}

double *reference_logits(const tiny_model *model, const unsigned *tokens, size_t count) {
    size_t hidden = model->shape.hidden;
    const tiny_tensor *embedding = find(model, "model.", "embed_tokens");
    double *x = zeros(count * hidden), *normed = zeros(count * hidden);
    for (size_t t = 0; t < count; t++)
        for (size_t i = 0; i < hidden; i++) x[t * hidden + i] = embedding->values[tokens[t] * hidden + i];
    for (size_t i = 0; i < model->shape.layers; i++) {
        char layer[48];
        snprintf(layer, sizeof layer, "model.layers.%zu.", i);
        rms_norm(normed, find(model, layer, "input_layernorm"), x, count);
        add_attention(model, layer, x, normed, count);
        rms_norm(normed, find(model, layer, "post_attention_layernorm"), x, count);
        add_mlp(model, layer, x, normed, count);
    }
    rms_norm(normed, find(model, "model.", "norm"), x, count);
    double *logits = product(model->shape.tied ? embedding : find(model, "", "lm_head"), normed, count);
    free(normed);
    free(x);
    return logits;
}
