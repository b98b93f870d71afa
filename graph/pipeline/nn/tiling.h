/* What the families on tensor cores share as they lay out a launch. */
#pragma once

#include "core/base/util.h"
#include "graph/pipeline/nn/kernels/tile_args.h"
#include "graph/pipeline/nn/library.h"

#include <weir/buffer.h>

enum { WEIR__HALF_BYTES = 2, WEIR__PANEL_COLUMNS = 64, WEIR__WARPGROUP_THREADS = 128 };

/* The most shared memory that each of this many blocks in a multiprocessor can have. Each costs 1 KiB more.
 */
static inline uint32_t weir__shared_bytes_for_each(const weir_nn *nn, uint32_t blocks) {
    enum { RESERVED_BYTES = 1024 };
    return ((uint32_t)nn->device.shared_bytes_per_block + RESERVED_BYTES) / blocks - RESERVED_BYTES;
}

/* Of a matrix of tiles. If there are more than 2^31, their launch is refused. */
static inline nn_tile_order weir__tile_order_of(uint64_t down, uint64_t across, uint64_t band_rows) {
    if (down > INT32_MAX || down * across > INT32_MAX) return (nn_tile_order){0};
    band_rows = WEIR__MIN(band_rows, down);
    return (nn_tile_order){.matrix_tiles = weir__divisor_of((uint32_t)(down * across)),
                           .band_tiles = weir__divisor_of((uint32_t)(band_rows * across)),
                           .band_rows = weir__divisor_of((uint32_t)band_rows),
                           .last_band_rows = weir__divisor_of((uint32_t)WEIR__MAX(down % band_rows, 1)),
                           .whole_bands = (uint32_t)(down / band_rows)};
}

/* A map of 16-bit numbers whose boxes are panels of a tile. */
static inline weir_tensor_map weir__panel_map(weir_buffer *buffer, uint32_t rank) {
    return (weir_tensor_map){.buffer = buffer,
                             .mode = WEIR_MODE_IN,
                             .rank = rank,
                             .box = {WEIR__PANEL_COLUMNS, 1, 1, 1, 1},
                             .swizzle_bytes = WEIR__PANEL_COLUMNS * WEIR__HALF_BYTES,
                             .l2_promotion_bytes = 128};
}

/* An axis of one element has no use for a stride, but needs a valid one. */
static inline void weir__set_map_axis(weir_tensor_map *map, uint32_t axis, uint64_t count, uint64_t stride) {
    map->shape[axis] = count;
    map->strides[axis] = count > 1 ? stride : 16;
}

/* Whether TMA can take the map's buffer and strides. */
static inline bool weir__suits_tma(const weir_tensor_map *map) {
    enum { ALIGNMENT = 16 };
    const uint64_t stride_limit = ((uint64_t)1 << 40) / WEIR__HALF_BYTES;
    bool suits = weir_buffer_alignment(map->buffer) >= ALIGNMENT && map->shape[0];
    for (uint32_t axis = 1; axis < map->rank; axis++) {
        uint64_t stride = map->strides[axis];
        suits &= map->shape[axis] && stride < stride_limit && stride * WEIR__HALF_BYTES % ALIGNMENT == 0;
    }
    return suits;
}
