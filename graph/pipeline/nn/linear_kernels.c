/* The kernels behind nn.linear, among which ops.c chooses. */
#include "graph/pipeline/nn/linear.h"

/* clang-format off */
#define LINEAR_PARAMS \
    uint32_t m, uint32_t n, uint32_t k, const float *x WEIR_COUNT(m * k), const float *w WEIR_COUNT(n * k), \
    const float *bias WEIR_COUNT(n) WEIR_OPTIONAL, float *y WEIR_COUNT(m * n) WEIR_OUT, bool rectify
/* clang-format on */
#define LINEAR_ARGS ((linear_args){m, n, k, x, w, bias, y, rectify})

/* For a short k: a thread for each element of y. */
WEIR_KERNEL WEIR_BLOCK(NN_THREADS) void linear_short(LINEAR_PARAMS) {
    size_t row = weir_index_1d() / n, column = weir_index_1d() % n;
    if (row >= m) return;
    float sum = bias_of(LINEAR_ARGS, column);
    for (uint32_t i = 0; i < k; i++) sum += x[row * k + i] * w[column * k + i];
    store_result(LINEAR_ARGS, row, column, sum);
}

#define BY_WARPS(rows)                                                    \
    WEIR_KERNEL WEIR_BLOCK(NN_THREADS)                                    \
    WEIR_MANUAL_WAIT void linear_##rows##x8(LINEAR_PARAMS, bool sealed) { \
        linear_by_warps(LINEAR_ARGS, rows, sealed);                       \
    }

BY_WARPS(1)
BY_WARPS(4)
BY_WARPS(8)

#define BY_TILES(rows, columns, ...)                                                   \
    WEIR_KERNEL WEIR_BLOCK(NN_THREADS) void linear_##rows##x##columns(LINEAR_PARAMS) { \
        linear_by_tiles(LINEAR_ARGS, (tiling){rows, columns, __VA_ARGS__});            \
    }

BY_TILES(16, 16, .thread_rows = 4, .thread_columns = 4, .quads = 32, .stages = 3)
BY_TILES(16, 32, .thread_rows = 4, .thread_columns = 8, .quads = 16, .stages = 4)
BY_TILES(32, 64, .thread_rows = 8, .thread_columns = 8, .quads = 8, .stages = 4)
BY_TILES(64, 64, .thread_rows = 8, .thread_columns = 8, .quads = 8, .stages = 3)
