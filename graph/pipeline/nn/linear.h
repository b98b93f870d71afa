/* Two ways to compute y = x w' + bias, each for a family of shapes that its kernel fixes. A quad is four
 * floats. A thread past the last row or column recomputes the last, and drops the result. Past k, both x and
 * w count as 0, because padding only one of them could give 0 times infinity, which is NaN. */
#pragma once

#include "graph/pipeline/nn/device.h"

typedef struct {
    uint32_t m, n, k;
    const float *x, *w, *bias; /* bias may be NULL */
    float *y;
    bool rectify;
} linear_args;

enum { MAX_SUMS = 8, MAX_QUADS = 8, MAX_PASSES = 8, FLOATS_IN_CACHE_LINE = 32 };

static inline const float *row_or_last(const float *matrix, size_t row, uint32_t rows, uint32_t k) {
    return matrix + (row < rows ? row : rows - 1) * k;
}

static inline bool has_whole_quads(linear_args args) {
    return args.k % 4 == 0 && is_quad_aligned(args.x) && is_quad_aligned(args.w);
}

static inline float bias_of(linear_args args, size_t column) {
    return args.bias && column < args.n ? args.bias[column] : 0;
}

static inline void store_result(linear_args args, size_t row, size_t column, float sum) {
    args.y[row * args.n + column] = args.rectify ? relu_of(sum) : sum;
}

static inline float add_products(float sum, weir_f32x4 a, weir_f32x4 b) {
    return sum + a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
}

/* A lane's share of the next 1,024 weights of a row. */
SPECIALISED void load_weights(weir_f32x4 *to, const float *row, size_t first, uint32_t quads) {
    UNROLLED for (uint32_t i = 0; i < MAX_QUADS; i++) {
        size_t quad = first + i * WEIR_WARP_SIZE;
        to[i] = (weir_f32x4){0};
        if (quad < quads) to[i] = weir_load_readonly((const weir_f32x4 *)row + quad);
    }
}

SPECIALISED void dot_by_quads(linear_args args, uint32_t rows, size_t top, const float *w, float *sums) {
    weir_f32x4 weights[MAX_QUADS];
    uint32_t quads = args.k / 4;
    size_t first = weir_lane();
    load_weights(weights, w, first, quads);
    weir_wait_for_predecessors();
    for (;;) {
        UNROLLED for (uint32_t row = 0; row < rows; row++) {
            const weir_f32x4 *x = (const weir_f32x4 *)row_or_last(args.x, top + row, args.m, args.k);
            weir_f32x4 inputs[MAX_QUADS], products = {0};
            UNROLLED for (uint32_t i = 0; i < MAX_QUADS; i++) {
                size_t quad = first + i * WEIR_WARP_SIZE;
                inputs[i] = (weir_f32x4){0};
                if (quad < quads) inputs[i] = x[quad];
            }
            UNROLLED for (uint32_t i = 0; i < MAX_QUADS; i++) products += inputs[i] * weights[i];
            sums[row] += (products[0] + products[1]) + (products[2] + products[3]);
        }
        first += MAX_QUADS * WEIR_WARP_SIZE;
        if (first >= quads) return;
        load_weights(weights, w, first, quads);
    }
}

SPECIALISED void dot_by_floats(linear_args args, uint32_t rows, size_t top, const float *w, float *sums) {
    weir_wait_for_predecessors();
    UNROLLED_BY_4 for (size_t i = weir_lane(); i < args.k; i += WEIR_WARP_SIZE) {
        UNROLLED for (uint32_t row = 0; row < rows; row++) {
            sums[row] += row_or_last(args.x, top + row, args.m, args.k)[i] * w[i];
        }
    }
}

/* For few rows, where the time goes in reading w: a warp takes one column of `rows` rows of y. If w and bias
 * are sealed, it loads them while the kernel before still runs. Otherwise it can only prefetch. */
SPECIALISED void linear_by_warps(linear_args args, uint32_t rows, bool sealed) {
    uint32_t warps = NN_THREADS / WEIR_WARP_SIZE, across = (args.n - 1) / warps + 1;
    size_t column = (size_t)(weir_block_index().x % across) * warps + weir_warp_index();
    size_t top = (size_t)(weir_block_index().x / across) * rows;
    const float *w = row_or_last(args.w, column, args.n, args.k);
    if (!sealed) {
        if (weir_lane() * FLOATS_IN_CACHE_LINE < args.k)
            weir_prefetch_l2(w + weir_lane() * FLOATS_IN_CACHE_LINE);
        weir_wait_for_predecessors();
    }

    float bias = bias_of(args, column), sums[MAX_SUMS] = {0}, lane_sum = 0;
    if (has_whole_quads(args))
        dot_by_quads(args, rows, top, w, sums);
    else
        dot_by_floats(args, rows, top, w, sums);
    UNROLLED for (uint32_t row = 0; row < rows; row++) {
        float sum = weir_warp_sum(sums[row]);
        if (row == weir_lane()) lane_sum = sum;
    }
    size_t row = top + weir_lane();
    if (weir_lane() < rows && row < args.m && column < args.n)
        store_result(args, row, column, lane_sum + bias);
}

/* A block computes a tile of y. Small tiles keep every multiprocessor busy, and yet a thread needs many sums
 * to make its loads pay. So the block is cut into teams, which each sum the whole tile over a share of k. */
typedef struct {
    uint32_t rows, columns;               /* of the tile */
    uint32_t thread_rows, thread_columns; /* of one thread's sums */
    uint32_t quads;                       /* of k in a stage; a multiple of the number of teams */
    uint32_t stages;                      /* in shared memory at once */
} tiling;

/* A stage holds the tile's rows of x and then those of w. The odd pitch avoids bank conflicts. */
SPECIALISED weir_f32x4 *stage_row(tiling tile, uint32_t stage, uint32_t row) {
    return (weir_f32x4 *)weir_dynamic_shared() +
           (stage * (tile.rows + tile.columns) + row) * (tile.quads + 1);
}

/* A thread copies one quad in each pass, from the row that `sources` gives. */
SPECIALISED void start_stage(linear_args args, tiling tile, const float *const *sources, uint32_t step) {
    uint32_t rows_in_pass = NN_THREADS / tile.quads, passes = (tile.rows + tile.columns) / rows_in_pass;
    uint32_t rank = weir_thread_index().x, pitch = rows_in_pass * (tile.quads + 1);
    weir_f32x4 *to = stage_row(tile, step % tile.stages, rank / tile.quads) + rank % tile.quads;
    size_t first = ((size_t)step * tile.quads + rank % tile.quads) * 4;
    if (has_whole_quads(args) && first < args.k) {
        UNROLLED for (uint32_t i = 0; i < passes; i++) weir_copy_async(to + i * pitch, sources[i] + first);
        return;
    }
    UNROLLED for (uint32_t i = 0; i < passes; i++) {
        weir_f32x4 quad = {0};
        UNROLLED for (uint32_t j = 0; j < 4; j++) {
            if (first + j < args.k) quad[j] = sources[i][first + j];
        }
        to[i * pitch] = quad;
    }
}

/* A thread's rows are `down` apart and its columns `across`, which are also its team's height and width. */
typedef struct {
    uint32_t down, across, teams;
    uint32_t row, column, team;
} thread_layout;

SPECIALISED thread_layout thread_layout_of(tiling tile) {
    uint32_t down = tile.rows / tile.thread_rows, across = tile.columns / tile.thread_columns;
    uint32_t rank = weir_thread_index().x, team_size = down * across;
    return (thread_layout){.down = down,
                           .across = across,
                           .teams = NN_THREADS / team_size,
                           .row = rank % team_size / across,
                           .column = rank % across,
                           .team = rank / team_size};
}

SPECIALISED void multiply_stage(tiling tile, uint32_t stage, float sums[MAX_SUMS][MAX_SUMS]) {
    thread_layout layout = thread_layout_of(tile);
    const weir_f32x4 *x = stage_row(tile, stage, layout.row) + layout.team;
    const weir_f32x4 *w = stage_row(tile, stage, tile.rows + layout.column) + layout.team;
    UNROLLED for (uint32_t quad = 0; quad < tile.quads; quad += layout.teams) {
        weir_f32x4 weights[MAX_SUMS];
        UNROLLED for (uint32_t j = 0; j < tile.thread_columns; j++) {
            weights[j] = w[j * layout.across * (tile.quads + 1) + quad];
        }
        UNROLLED for (uint32_t i = 0; i < tile.thread_rows; i++) {
            weir_f32x4 input = x[i * layout.down * (tile.quads + 1) + quad];
            UNROLLED for (uint32_t j = 0; j < tile.thread_columns; j++) {
                sums[i][j] = add_products(sums[i][j], input, weights[j]);
            }
        }
    }
}

/* Adds the teams' sums, in the same order for every element. */
SPECIALISED void finish_tile(linear_args args, tiling tile, size_t top, size_t left,
                             float sums[MAX_SUMS][MAX_SUMS]) {
    thread_layout layout = thread_layout_of(tile);
    uint32_t rank = weir_thread_index().x, team_size = layout.down * layout.across;
    uint32_t passes = tile.rows * tile.columns / NN_THREADS;
    float *partial = weir_dynamic_shared(), biases[MAX_SUMS * MAX_SUMS];
    /* The biases are loaded together first. Between the stores to y, each load would stall the thread. */
    UNROLLED for (uint32_t pass = 0; pass < passes; pass++) {
        uint32_t sum_index = pass * layout.teams + layout.team;
        biases[pass] = bias_of(args, left + sum_index % tile.thread_columns * layout.across + layout.column);
    }
    weir_barrier();
    UNROLLED for (uint32_t i = 0; i < tile.thread_rows; i++) {
        UNROLLED for (uint32_t j = 0; j < tile.thread_columns; j++) {
            partial[(i * tile.thread_columns + j) * NN_THREADS + rank] = sums[i][j];
        }
    }
    weir_barrier();
    UNROLLED for (uint32_t pass = 0; pass < passes; pass++) {
        uint32_t sum_index = pass * layout.teams + layout.team;
        size_t row = top + sum_index / tile.thread_columns * layout.down + layout.row;
        size_t column = left + sum_index % tile.thread_columns * layout.across + layout.column;
        float sum = biases[pass];
        UNROLLED for (uint32_t team = 0; team < layout.teams; team++) {
            sum += partial[sum_index * NN_THREADS + team * team_size + rank % team_size];
        }
        if (row < args.m && column < args.n) store_result(args, row, column, sum);
    }
}

SPECIALISED void linear_by_tiles(linear_args args, tiling tile) {
    uint32_t across = (args.n - 1) / tile.columns + 1, rows_in_pass = NN_THREADS / tile.quads;
    size_t top = (size_t)(weir_block_index().x / across) * tile.rows;
    size_t left = (size_t)(weir_block_index().x % across) * tile.columns;
    const float *sources[MAX_PASSES];
    UNROLLED for (uint32_t i = 0; i < (tile.rows + tile.columns) / rows_in_pass; i++) {
        uint32_t row = i * rows_in_pass + weir_thread_index().x / tile.quads;
        sources[i] = row < tile.rows ? row_or_last(args.x, top + row, args.m, args.k)
                                     : row_or_last(args.w, left + row - tile.rows, args.n, args.k);
    }

    uint32_t steps = (args.k - 1) / (tile.quads * 4) + 1, ahead = tile.stages - 1;
    float sums[MAX_SUMS][MAX_SUMS] = {{0}};
    for (uint32_t step = 0; step < ahead; step++) {
        if (step < steps) start_stage(args, tile, sources, step);
        weir_copy_commit();
    }
    for (uint32_t step = 0; step < steps; step++) {
        weir_copy_wait(ahead - 1);
        weir_barrier();
        if (step + ahead < steps) start_stage(args, tile, sources, step + ahead);
        weir_copy_commit();
        multiply_stage(tile, step % tile.stages, sums);
    }
    finish_tile(args, tile, top, left, sums);
}
