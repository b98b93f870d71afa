/* Pooling over up to three axes. A thread takes one channel of a pixel, or eight. */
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

/* Places count from the start of the padding. */
WEIR_INLINE tap_range range_at(const plain_pool_axis *axis, uint32_t output) {
    uint32_t start = output * axis->stride, end = axis->before + axis->input;
    uint32_t skipped = taps_before(axis, start, axis->before);
    return (tap_range){.first = start + skipped * axis->dilation - axis->before,
                       .count = taps_before(axis, start, end) - skipped,
                       .padded_count = taps_before(axis, start, end + axis->after)};
}

/* What one thread pools. */
typedef struct {
    tap_range planes, rows, columns;
    uint32_t start; /* of its channels in the first pixel of its image */
    bool is_mean;
    float initial, taps; /* a mean is divided by the second */
} window;

WEIR_INLINE window window_of(const plain_pool *p, uint32_t thread, uint32_t lanes) {
    const plain_pool_axis *axes = p->window.axes;
    uint32_t column = divide_off(&thread, p->threads_in_pixel), row = divide_off(&column, p->outputs[2]);
    uint32_t plane = divide_off(&row, p->outputs[1]), image = divide_off(&plane, p->outputs[0]);
    window w = {range_at(&axes[0], plane), range_at(&axes[1], row), range_at(&axes[2], column),
                .start = image * axes[0].input * axes[1].input * axes[2].input * p->channels + thread * lanes,
                .is_mean = p->window.kind >= PLAIN_MEAN_POOL};
    w.initial = w.is_mean ? 0 : -__builtin_inff();
    w.taps = (float)(w.planes.count * w.rows.count * w.columns.count);
    if (p->window.kind == PLAIN_PADDED_MEAN_POOL)
        w.taps = (float)w.planes.padded_count * (float)w.rows.padded_count * (float)w.columns.padded_count;
    return w;
}

WEIR_INLINE uint32_t pixel_of_tap(const plain_pool *p, const window *w, uint32_t plane, uint32_t row,
                                  uint32_t column) {
    const plain_pool_axis *axes = p->window.axes;
    uint32_t line =
        (w->planes.first + plane * axes[0].dilation) * axes[1].input + w->rows.first + row * axes[1].dilation;
    return line * axes[2].input + w->columns.first + column * axes[2].dilation;
}

WEIR_INLINE float combine(bool is_mean, float total, float x) {
    return is_mean ? total + x : plain_float_operation(PLAIN_MAX, total, x, 0);
}

WEIR_KERNEL void pool(plain_pool p) {
    if (weir_index_1d() >= p.threads) return;
    uint32_t thread = (uint32_t)weir_index_1d();
    window w = window_of(&p, thread, 1);
    float total = w.initial;
    int64_t best_pixel = -1;
    for (uint32_t plane = 0; plane < w.planes.count; plane++) {
        for (uint32_t row = 0; row < w.rows.count; row++) {
            for (uint32_t column = 0; column < w.columns.count; column++) {
                uint32_t pixel = pixel_of_tap(&p, &w, plane, row, column);
                float x = load_float(p.type, p.x, w.start + pixel * p.channels);
                if (best_pixel < 0 || x > total) best_pixel = pixel;
                total = combine(w.is_mean, total, x);
            }
        }
    }
    if (best_pixel < 0 && !plain_is_real(p.type)) total = 0;
    if (p.window.kind == PLAIN_MAX_POOL_INDEX)
        ((int64_t *)p.y)[thread] = best_pixel;
    else
        store_float(p.type, p.y, thread, w.is_mean ? total / w.taps : total);
}

enum { VECTORS = PLAIN_POOL_LANES / PLAIN_LANES, TAPS_AT_ONCE = 3 };

/* A tap past the end of the row is loaded as the last one, so that no load waits for a branch. */
WEIR_INLINE void add_taps(plain_type type, bool is_mean, const plain_pool *p, uint32_t first, uint32_t count,
                          weir_f32x4 totals[VECTORS]) {
    weir_f32x4 packed[TAPS_AT_ONCE][VECTORS];
    WEIR_UNROLL for (uint32_t tap = 0; tap < TAPS_AT_ONCE; tap++) {
        uint32_t at = first + (tap < count ? tap : count - 1) * p->window.axes[2].dilation * p->channels;
        WEIR_UNROLL for (uint32_t i = 0; i < VECTORS; i++) packed[tap][i] =
            load_packed(type, p->x, at + i * PLAIN_LANES);
    }
    WEIR_UNROLL for (uint32_t tap = 0; tap < TAPS_AT_ONCE; tap++) {
        if (is_mean && tap >= count) continue;
        WEIR_UNROLL for (uint32_t i = 0; i < VECTORS; i++) {
            weir_f32x4 x = unpack(type, packed[tap][i]);
            WEIR_UNROLL for (int j = 0; j < PLAIN_LANES; j++) totals[i][j] =
                combine(is_mean, totals[i][j], x[j]);
        }
    }
}

WEIR_INLINE void pool_lanes(plain_type type, const plain_pool *p, uint32_t thread, const window *w) {
    weir_f32x4 totals[VECTORS];
    WEIR_UNROLL for (uint32_t i = 0; i < VECTORS; i++) totals[i] = (weir_f32x4){0} + w->initial;
    WEIR_NO_UNROLL for (uint32_t plane = 0; plane < w->planes.count; plane++) {
        WEIR_NO_UNROLL for (uint32_t row = 0; row < w->rows.count; row++) {
            WEIR_NO_UNROLL for (uint32_t column = 0; column < w->columns.count; column += TAPS_AT_ONCE) {
                uint32_t first = w->start + pixel_of_tap(p, w, plane, row, column) * p->channels;
                if (w->is_mean)
                    add_taps(type, true, p, first, w->columns.count - column, totals);
                else
                    add_taps(type, false, p, first, w->columns.count - column, totals);
            }
        }
    }
    WEIR_UNROLL for (uint32_t i = 0; i < VECTORS; i++) {
        if (w->is_mean) totals[i] /= w->taps;
        store_packed(type, p->y, (thread * VECTORS + i) * PLAIN_LANES, totals[i]);
    }
}

WEIR_KERNEL void pool_vectors(plain_pool p) {
    if (weir_index_1d() >= p.threads) return;
    uint32_t thread = (uint32_t)weir_index_1d();
    window w = window_of(&p, thread, PLAIN_POOL_LANES);
    if (p.type == PLAIN_F32)
        pool_lanes(PLAIN_F32, &p, thread, &w);
    else if (p.type == PLAIN_F16)
        pool_lanes(PLAIN_F16, &p, thread, &w);
    else
        pool_lanes(PLAIN_BF16, &p, thread, &w);
}
