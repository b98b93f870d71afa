/* Joins rows, a unit to a thread. */
#include "graph/pipeline/model/plain/args.h"

#include <weir/device.h>

WEIR_KERNEL void concat(plain_concat c) {
    if (weir_index_1d() >= c.units) return;
    uint32_t to = (uint32_t)weir_index_1d(), column = to, row = divide_off(&column, c.row_units);
    const void *data = NULL;
    uint32_t from = 0;
    WEIR_UNROLL for (uint32_t i = 0; i < PLAIN_MAX_PIECES; i++) {
        if (i > 0 && column < c.pieces[i].start) continue;
        data = c.pieces[i].data;
        from = row * c.pieces[i].row_stride + (column - c.pieces[i].start) * c.pieces[i].step;
    }
    switch (c.unit_bytes) {
    case 1: ((uint8_t *)c.y)[to] = ((const uint8_t *)data)[from]; break;
    case 2: ((uint16_t *)c.y)[to] = ((const uint16_t *)data)[from]; break;
    case 4: ((uint32_t *)c.y)[to] = ((const uint32_t *)data)[from]; break;
    case 8: ((uint64_t *)c.y)[to] = ((const uint64_t *)data)[from]; break;
    default: ((weir_u32x4 *)c.y)[to] = ((const weir_u32x4 *)data)[from];
    }
}
