/* What the kernels on tensor cores and the code that launches them agree on. */
#pragma once

#include "graph/pipeline/nn/kernels/args.h"
#include "graph/pipeline/nn/kernels/divisor.h"

enum {
    NN_STEP = 64,      /* values of k in a stage */
    NN_WARP_ROWS = 16, /* of a warpgroup's 64 */
    NN_MAX_STAGES = 12,
    NN_BARRIERS = 32, /* two for each stage, and some to spare; they follow all else in shared memory */
    NN_BARRIER_BYTES = NN_BARRIERS * 8,
};

/* A warp stages each of its chunks of 64 columns in a buffer of its own. With four, two take turns. */
#define NN_STAGING_BUFFERS(chunks) ((chunks) == 4 ? 2 : (chunks))

/* The order of a grid's tiles. A band of rows of tiles goes through all the columns together, so that blocks
 * which run at the same time share their inputs in L2. */
typedef struct {
    nn_divisor matrix_tiles, band_tiles, band_rows, last_band_rows;
    uint32_t whole_bands;
} nn_tile_order;

typedef struct {
    nn_product product;
    nn_tile_order order;
    uint32_t stages;
} nn_mma_product;

/* The rows of a tile of y are a box of pixels, across, down and over images. Each side is a power of two. */
typedef struct {
    uint32_t log_width, log_height;
} nn_pixel_box;

typedef struct {
    nn_product product;  /* a plain one is a convolution of one line of pixels, with a window of 1 */
    nn_tile_order order; /* of the tiles */
    nn_pixel_box box;
    nn_divisor boxes_across, boxes_down; /* in an image */
    uint32_t tiles, clusters;            /* a cluster takes every `clusters`th of the tiles */
    uint32_t stages, staging_bytes;
    uint32_t log_splits; /* the blocks of a cluster have one tile, and each takes a part of the channels */
    bool stores_by_tma;
} nn_wgmma_product;

typedef struct {
    nn_attention attention;
    nn_tile_order order; /* heads are its rows, and tiles of queries its columns */
    nn_divisor heads, heads_per_key_head;
    uint32_t query_tiles, stages;
} nn_tiled_attention;

/* The tiles of y for wgmma, as X(rows, columns). Each 64 rows have a warpgroup. Two more warps fill the ring,
 * or four if their registers are needed. Two blocks of a short tile can share a multiprocessor. */
#define NN_WGMMA_TILES(X) X(128, 256) X(128, 192) X(128, 128) X(64, 128) X(64, 64) X(64, 32)
#define NN_WGMMA_THREADS(rows, columns) (2 * (rows) + ((columns) > 128 ? 128 : 64))
#define NN_WGMMA_MAX_SHARING(rows) ((rows) == 64 ? 2 : 1)

/* A block of attention takes this many queries, and as many keys at a time. With wgmma it has a fifth warp,
 * which fills the ring. The registers for a longer head leave room for fewer blocks in a multiprocessor. */
enum { NN_ATTENTION_TILE = 64, NN_ATTENTION_WGMMA_THREADS = 160 };
#define NN_ATTENTION_BLOCKS(head_size) ((head_size) > 64 ? 2 : 3)
