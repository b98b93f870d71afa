/* The arguments that the host gives the plain kernels. Sizes and strides count elements, of which no tensor
 * has 2^31. A kernel indexes the arrays here only by constants, or clang would copy them to each thread's
 * stack. */
#pragma once

#include "graph/pipeline/model/plain/types.h"
#include "graph/pipeline/nn/kernels/divisor.h"

enum { PLAIN_THREADS = 256, PLAIN_MAX_RANK = 8, PLAIN_LANES = 4 };
enum { PLAIN_MAX_OPERANDS = 8, PLAIN_MAX_INSTRUCTIONS = 16 };

/* Most expressions are small, and a kernel with lower limits is much faster. Each of these is a kernel's
 * name, and its most operands, axes and instructions. */
#define PLAIN_FLOAT_MAPS(X)  \
    X(map_2_floats, 2, 3, 4) \
    X(map_4_floats, 4, 4, 8) \
    X(map_floats, PLAIN_MAX_OPERANDS, PLAIN_MAX_RANK, PLAIN_MAX_INSTRUCTIONS)

/* Where an element lies for each place in a map's result. The innermost axis comes first. */
typedef struct {
    const void *data;
    plain_type type;
    int32_t offset, strides[PLAIN_MAX_RANK];
} plain_source;

typedef struct {
    plain_source source; /* with no data, the operand is `constant` */
    plain_number constant;
    /* With data, this is a lookup: the source's element lies further on by an index times `step`. A negative
     * index counts from `length`. One out of range sets the fault to `fault_code`, and counts as 0. */
    plain_source indices;
    int32_t length, step;
    uint32_t fault_code;
    bool is_vector; /* its lanes are neighbours, and aligned */
} plain_operand;

/* Register i starts as operand i. An instruction's result replaces its first input. */
typedef union {
    struct {
        uint32_t operation : 8, from_type : 4, to_type : 4;
        uint32_t x : 4, y : 4, z : 8; /* registers */
    };
    uint32_t word;
} plain_instruction;

/* An expression for each element of a dense result, which is register 0. */
typedef struct {
    void *y;
    uint32_t *fault;
    plain_type type;
    uint32_t threads, lanes; /* a thread takes 1 or PLAIN_LANES places along the innermost axis */
    uint32_t operand_count, instruction_count;
    nn_divisor sizes[PLAIN_MAX_RANK]; /* 1 past the rank */
    plain_operand operands[PLAIN_MAX_OPERANDS];
    plain_instruction instructions[PLAIN_MAX_INSTRUCTIONS];
} plain_map;

typedef struct {
    plain_operation operation; /* PLAIN_ADD, PLAIN_MULTIPLY, PLAIN_MIN or PLAIN_MAX */
    bool is_mean;
    bool gives_index, prefers_last; /* of the minimum or the maximum */
} plain_reduction;

/* A block's x runs over results, and its y along the axis. */
typedef struct {
    const void *x;
    void *y;
    plain_type from_type, to_type;
    plain_extent extent;
    plain_reduction reduction;
} plain_reduce;

typedef struct {
    const void *x;
    void *y;
    plain_type type;
    plain_extent extent;
    bool is_exclusive, is_reversed;
} plain_running_sum;

/* A block takes a row. */
typedef struct {
    const void *x;
    int64_t *indices;
    plain_type type;
    uint32_t length, k;
    bool is_largest;
} plain_top_k;

/* Row indices[i] of y takes row i of the updates. */
typedef struct {
    void *y;
    const int64_t *indices;
    const void *updates;
    uint32_t *fault;
    plain_type type;
    uint32_t rows, columns, count, fault_code;
    bool combines;
    plain_operation operation;
} plain_scatter;

enum { PLAIN_MAX_PIECES = 12 };

/* Each row of y is a row of each piece in turn. Sizes count units of 1 to 16 bytes. */
typedef struct {
    void *y;
    uint32_t unit_bytes, units;
    nn_divisor row_units;
    struct {
        const void *data;
        uint32_t start;            /* a piece that is not used starts at the end of the row */
        uint32_t row_stride, step; /* both are 0 if it repeats one unit */
    } pieces[PLAIN_MAX_PIECES];
} plain_concat;

typedef struct {
    uint32_t input, window, stride, dilation, before, after; /* the last two are padding */
} plain_pool_axis;

typedef enum {
    PLAIN_MAX_POOL,
    PLAIN_MAX_POOL_INDEX,
    PLAIN_MEAN_POOL,
    PLAIN_PADDED_MEAN_POOL
} plain_pool_kind;

typedef struct {
    plain_pool_kind kind;
    plain_pool_axis axes[3]; /* depth, height and width */
} plain_pool_window;

enum { PLAIN_POOL_LANES = 2 * PLAIN_LANES };

/* Channels come last. An index is that of a pixel within its image. */
typedef struct {
    const void *x;
    void *y;
    plain_type type;
    uint32_t threads, channels;
    nn_divisor threads_in_pixel, outputs[3];
    plain_pool_window window;
} plain_pool;

enum { PLAIN_BLOCK_MULTIPLE = 2 * PLAIN_LANES };

/* Each pixel of y is a block of pixels of x, as [channel][row][column] and then zeros up to a multiple of
 * PLAIN_BLOCK_MULTIPLE. What lies outside x is 0. The types are f16, bf16 or f32. */
typedef struct {
    const void *x;
    void *y;
    plain_type from_type, to_type;
    uint32_t threads;
    uint32_t height, width, channels;
    uint32_t offset, strides[4]; /* of an image, a row, a column and a channel; sums of them wrap */
    uint32_t top, left;          /* padding */
    nn_divisor block_height, block_width, blocks_down, blocks_across, threads_in_block;
} plain_blocks;
