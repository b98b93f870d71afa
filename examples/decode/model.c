#include "model.h"

#include "checkpoint.h"
#include "random_kernels.h"

#include <weir/weir.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Where weights come from: `files`, or else `random`. */
typedef struct {
    weir_runtime *runtime;
    checkpoint *files;
    weir_module *random;
    uint64_t seed;
    char prefix[32]; /* of the names being read */
    weir_error *error;
} source;

typedef struct {
    const char *name;
    size_t rows;
} part;

/* A matrix has a variance of 1 / columns, so that activations keep their scale. A norm's gains are near 1. */
static void fill_randomly(source *from, size_t columns, weir_buffer *to) {
    size_t count = weir_buffer_count(to);
    float middle = columns ? 0 : 1, spread = columns ? sqrtf(3 / (float)columns) : 0.25f;
    const size_t max_threads = 1 << 18;
    weir_launch launch = weir_launch_1d(count / 4 < max_threads ? count / 4 : max_threads);
    weir_sync(from->runtime,
              random_kernels_fill(from->random, launch, count, from->seed++, middle, spread, to),
              from->error);
}

/* One sealed buffer with the parts one after another. With no columns, they are vectors. */
static weir_buffer *stack(source *from, const part *parts, size_t part_count, size_t columns) {
    weir_error *error = from->error;
    if (error->status) return NULL;
    size_t width = columns ? columns : 1, rows = 0;
    for (size_t i = 0; i < part_count; i++) rows += parts[i].rows;
    weir_buffer *whole = weir_buffer_new(weir_runtime_context(from->runtime), WEIR_BF16, rows * width, error);
    size_t row = 0;
    for (size_t i = 0; i < part_count && !error->status; i++) {
        WEIR_AUTO weir_buffer *view = weir_buffer_view(whole, row * width, parts[i].rows * width, error);
        char name[96];
        snprintf(name, sizeof name, "%s%s.weight", from->prefix, parts[i].name);
        if (from->files)
            checkpoint_upload(from->files, name, parts[i].rows, columns, view, error);
        else
            fill_randomly(from, columns, view);
        row += parts[i].rows;
    }
    weir_buffer_seal(whole, error);
    return whole;
}

static weir_buffer *matrix(source *from, const char *name, size_t rows, size_t columns) {
    return stack(from, &(part){name, rows}, 1, columns);
}

static weir_buffer *vector(source *from, const char *name, size_t count) {
    return matrix(from, name, count, 0);
}

static void fill_layer(layer *self, source *from, const config *shape) {
    size_t queries = (size_t)shape->heads * shape->head_size;
    size_t keys = (size_t)shape->kv_heads * shape->head_size;
    const part qkv[] = {
        {"self_attn.q_proj", queries}, {"self_attn.k_proj", keys}, {"self_attn.v_proj", keys}};
    const part gate_up[] = {{"mlp.gate_proj", shape->intermediate}, {"mlp.up_proj", shape->intermediate}};
    self->attention_norm = vector(from, "input_layernorm", shape->hidden);
    self->qkv = stack(from, qkv, 3, shape->hidden);
    if (shape->head_norms) {
        self->query_norm = vector(from, "self_attn.q_norm", shape->head_size);
        self->key_norm = vector(from, "self_attn.k_norm", shape->head_size);
    }
    self->out = matrix(from, "self_attn.o_proj", shape->hidden, queries);
    self->mlp_norm = vector(from, "post_attention_layernorm", shape->hidden);
    self->gate_up = stack(from, gate_up, 2, shape->hidden);
    self->down = matrix(from, "mlp.down_proj", shape->hidden, shape->intermediate);
}

static void fill_model(model *self, source *from) {
    const config *shape = &self->config;
    self->layers = calloc(shape->layers, sizeof *self->layers);
    if (!self->layers) {
        weir_fail(from->error, WEIR_ERR_NO_MEMORY, "out of memory");
        return;
    }
    /* Of two tied tensors, a file may have kept either. */
    bool only_head = shape->tied && from->files &&
                     !checkpoint_has(from->files, "model.embed_tokens.weight") &&
                     checkpoint_has(from->files, "lm_head.weight");
    self->embeddings =
        matrix(from, only_head ? "lm_head" : "model.embed_tokens", shape->vocabulary, shape->hidden);
    self->head =
        shape->tied ? weir_ref(self->embeddings) : matrix(from, "lm_head", shape->vocabulary, shape->hidden);
    self->final_norm = vector(from, "model.norm", shape->hidden);
    for (uint32_t i = 0; i < shape->layers; i++) {
        snprintf(from->prefix, sizeof from->prefix, "model.layers.%u.", i);
        fill_layer(&self->layers[i], from, shape);
    }
    self->frequencies = weir_buffer_from_host(weir_runtime_context(from->runtime), WEIR_F32,
                                              shape->frequencies, shape->head_size / 2, from->error);
    weir_buffer_seal(self->frequencies, from->error);
}

weir_status model_load(model *self, weir_runtime *runtime, const char *folder, weir_error *error) {
    checkpoint files;
    if (!checkpoint_open(&files, folder, error))
        fill_model(self, &(source){.runtime = runtime, .files = &files, .error = error});
    checkpoint_close(&files);
    return error->status;
}

weir_status model_randomize(model *self, weir_runtime *runtime, weir_error *error) {
    WEIR_AUTO weir_module *random = random_kernels_load(weir_runtime_context(runtime), error);
    if (random) fill_model(self, &(source){.runtime = runtime, .random = random, .error = error});
    return error->status;
}

void model_free(model *self) {
    for (uint32_t i = 0; self->layers && i < self->config.layers; i++) {
        const layer *each = &self->layers[i];
        weir_unref(each->attention_norm);
        weir_unref(each->qkv);
        weir_unref(each->query_norm);
        weir_unref(each->key_norm);
        weir_unref(each->out);
        weir_unref(each->mlp_norm);
        weir_unref(each->gate_up);
        weir_unref(each->down);
    }
    free(self->layers);
    weir_unref(self->embeddings);
    weir_unref(self->final_norm);
    weir_unref(self->head);
    weir_unref(self->frequencies);
}
