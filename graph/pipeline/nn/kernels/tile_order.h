/* Which tile a block takes. */
#pragma once

#include "graph/pipeline/nn/kernels/tile_args.h"

typedef struct {
    uint32_t row, column, batch;
} tile_place;

static inline tile_place place_of_tile(nn_tile_order order, uint32_t tile) {
    uint32_t batch = divide_off(&tile, order.matrix_tiles), band = divide_off(&tile, order.band_tiles);
    uint32_t column = divide_off(&tile, band < order.whole_bands ? order.band_rows : order.last_band_rows);
    return (tile_place){.row = band * order.band_rows.value + tile, .column = column, .batch = batch};
}

/* Where a tile of y starts, if its rows are a box of pixels. */
typedef struct {
    uint32_t left, x, y, image, batch;
} tile_corner;
