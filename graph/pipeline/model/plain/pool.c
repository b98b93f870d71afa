/* Pooling over up to three axes. A thread takes up to four channels of one pixel. */
#include "graph/pipeline/model/plain/float_operations.h"
#include "graph/pipeline/model/plain/lanes.h"

/* The taps of a window that lie within the input. */
typedef struct {
    uint32_t first, count; /* `first` is a place in the input */
    uint32_t padded_count; /* with those in the padding */
} tap_range;

/* How many taps from `start` lie before `end`. */
static inline uint32_t taps_before(const plain_pool_axis *axis, uint32_t start, uint32_t end) {
    if (end <= start) return 0;
    uint32_t count = axis->dilation == 1 ? end - start : (end - start - 1) / axis->dilation + 1;
    return count < axis->window ? count : axis->window;
}

/* Takes this axis's coordinate off `pixel`. Places count from the start of the padding. */
WEIR_INLINE tap_range take_range(const plain_pool_axis *axis, uint32_t *pixel) {
    uint32_t start = *pixel % axis->output * axis->stride, end = axis->before + axis->input;
    *pixel /= axis->output;
    uint32_t skipped = taps_before(axis, start, axis->before);
    return (tap_range){.first = start + skipped * axis->dilation - axis->before,
                       .count = taps_before(axis, start, end) - skipped,
                       .padded_count = taps_before(axis, start, end + axis->after)};
}

typedef struct {
    weir_f32x4 lanes;
    int64_t best_pixel; /* of the first lane; -1 before the first tap */
} pooled;

WEIR_INLINE void add_tap(const plain_pool *p, pooled *total, int64_t image_start, uint32_t pixel) {
    int64_t at = image_start + (int64_t)pixel * p->channels;
    weir_f32x4 x =
        p->lanes > 1 ? unpack(p->type, load_packed(p->type, p->x, at)) : load_lanes(p->type, p->x, at, 0);
    if (p->window.kind >= PLAIN_MEAN_POOL) {
        total->lanes += x;
        return;
    }
    if (total->best_pixel < 0 || x[0] > total->lanes[0]) total->best_pixel = pixel;
    WEIR_UNROLL for (int i = 0; i < PLAIN_LANES; i++) {
        total->lanes[i] = plain_float_operation(PLAIN_MAX, total->lanes[i], x[i], 0);
    }
}

WEIR_KERNEL void pool(plain_pool p) {
    if (weir_index_1d() >= p.threads) return;
    const plain_pool_axis *deep = &p.window.axes[0], *down = &p.window.axes[1], *across = &p.window.axes[2];
    uint32_t first = (uint32_t)weir_index_1d() * p.lanes, rest = first / p.channels;
    tap_range columns = take_range(across, &rest), rows = take_range(down, &rest);
    tap_range planes = take_range(deep, &rest);
    int64_t image_start = (int64_t)rest * deep->input * down->input * across->input * p.channels + first % p.channels;

    float start = p.window.kind >= PLAIN_MEAN_POOL ? 0 : -__builtin_inff();
    pooled total = {{start, start, start, start}, -1};
    for (uint32_t i = 0; i < planes.count; i++) {
        for (uint32_t j = 0; j < rows.count; j++) {
            uint32_t row = (planes.first + i * deep->dilation) * down->input + rows.first + j * down->dilation;
            for (uint32_t k = 0; k < columns.count; k++)
                add_tap(&p, &total, image_start, row * across->input + columns.first + k * across->dilation);
        }
    }
    if (p.window.kind == PLAIN_MEAN_POOL) total.lanes /= (float)(planes.count * rows.count * columns.count);
    if (p.window.kind == PLAIN_PADDED_MEAN_POOL)
        total.lanes /= (float)planes.padded_count * (float)rows.padded_count * (float)columns.padded_count;
    if (total.best_pixel < 0 && !plain_is_real(p.type)) total.lanes[0] = 0;
    if (p.window.kind == PLAIN_MAX_POOL_INDEX)
        ((int64_t *)p.y)[first] = total.best_pixel;
    else
        store_lanes(p.type, p.y, first, p.lanes, total.lanes);
}
