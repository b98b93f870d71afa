/* What the kernels for the ordinary cores and the code that launches them must agree on. */
#pragma once

#include "graph/pipeline/nn/kernels/args.h"

enum { NN_VECTOR_BYTES = 16 };

enum {
    NN_PRODUCT_THREADS = 256,
    NN_WIDE_TILE_THREADS = 128, /* for the largest tile, whose threads take all the registers they can */
    /* It holds a tile's two stages, and then the threads' sums. The larger is all that sm_75 has. */
    NN_SMALL_TILE_SHARED_BYTES = 36 * 1024,
    NN_LARGE_TILE_SHARED_BYTES = 64 * 1024,
};

enum {
    NN_CONV_THREADS = 128,
    NN_STRIP_PIXELS = 4, /* a thread of a direct convolution computes this many, one below the other */
};

/* A convolution with no matrix instructions. */
typedef struct {
    nn_product product;
    uint32_t strips_down; /* in each column of each image */
    uint32_t strips;      /* in all */
    /* A block of a depthwise convolution takes a slab of this many vectors of channels. Otherwise it is 0. */
    uint32_t slab_vectors, slabs;
} nn_direct_conv;

enum {
    NN_F32_ATTENTION_THREADS = 128,
    NN_F32_QUERY_TILE = 64,
    NN_F32_KEY_TILE = 32,
};

/* It holds a tile of queries, one of keys or values, and their weights. Each row has a quad of padding. */
static inline uint32_t nn_f32_attention_shared_bytes(uint32_t max_head_size) {
    uint32_t vectors = (NN_F32_QUERY_TILE + NN_F32_KEY_TILE) * (max_head_size + 4);
    return (vectors + NN_F32_KEY_TILE * (NN_F32_QUERY_TILE + 4)) * (uint32_t)sizeof(float);
}

enum {
    NN_SLICE_LENGTH = 16, /* how many of a row's elements a thread holds at once */
    NN_MAX_NORM_THREADS = 512,
    NN_SHORT_ROW_THREADS = 128, /* of a block in which a warp or less takes a row */
    NN_MAX_SOFTMAX_THREADS = 1024,
};

/* A team of threads takes each row. It runs along the block's x, and is a power of two up to a warp, or else
 * the whole block. */
typedef struct {
    uint32_t rows, columns;
    uint32_t last_chunk; /* 0 if the team holds the whole row */
} nn_rows;

typedef struct {
    nn_rows shape;
    const void *x;
    void *y;
} nn_softmax;

typedef struct {
    nn_rows shape;
    const void *x;
    void *y;
    const void *weight, *bias, *residual; /* these and `sum` may be NULL */
    void *sum;
    float epsilon;
    bool subtracts_mean, weights_are_sealed;
} nn_norm;

typedef struct {
    const void *ids, *table;
    void *y;
    uint32_t count, rows, columns;
    bool ids_are_wide, ids_are_signed;
} nn_embedding;
