/* Cuts padded images into blocks of pixels. A thread writes eight neighbouring elements of one block. */
#include "graph/pipeline/model/plain/lanes.h"

WEIR_INLINE void load_elements(plain_type type, const plain_blocks *b, uint32_t thread, weir_f32x4 lanes[2]) {
    uint32_t part = thread, across = divide_off(&part, b->threads_in_block);
    uint32_t down = divide_off(&across, b->blocks_across), image = divide_off(&down, b->blocks_down);
    int32_t top = (int32_t)(down * b->block_height.value - b->top);
    int32_t left = (int32_t)(across * b->block_width.value - b->left);
    WEIR_UNROLL for (uint32_t i = 0; i < PLAIN_BLOCK_MULTIPLE; i++) {
        uint32_t column = part * PLAIN_BLOCK_MULTIPLE + i, row = divide_off(&column, b->block_width);
        uint32_t channel = divide_off(&row, b->block_height);
        row += (uint32_t)top;
        column += (uint32_t)left;
        uint32_t at = b->offset + image * b->strides[0] + row * b->strides[1] + column * b->strides[2] +
                      channel * b->strides[3];
        bool is_inside = row < b->height && column < b->width && channel < b->channels;
        float x = load_float(type, b->x, is_inside ? at : b->offset);
        lanes[i / PLAIN_LANES][i % PLAIN_LANES] = is_inside ? x : 0;
    }
}

WEIR_KERNEL void blocks(plain_blocks b) {
    if (weir_index_1d() >= b.threads) return;
    uint32_t thread = (uint32_t)weir_index_1d();
    weir_f32x4 lanes[2];
    if (b.from_type == PLAIN_F32)
        load_elements(PLAIN_F32, &b, thread, lanes);
    else if (b.from_type == PLAIN_F16)
        load_elements(PLAIN_F16, &b, thread, lanes);
    else
        load_elements(PLAIN_BF16, &b, thread, lanes);
    WEIR_UNROLL for (uint32_t half = 0; half < 2; half++) {
        WEIR_UNROLL for (int i = 0; i < PLAIN_LANES; i++) {
            if (b.from_type != b.to_type) lanes[half][i] = plain_keep_finite(b.to_type, lanes[half][i]);
        }
        store_packed(b.to_type, b.y, (2 * thread + half) * PLAIN_LANES, lanes[half]);
    }
}
