/* It tries each tile, split of k and number of blocks in a multiprocessor on a model of the time. */
#include "graph/pipeline/nn/wgmma_tiling.h"

#include "graph/pipeline/nn/builder.h"

#define SHAPE(rows, columns) \
    {"wgmma_" #rows "x" #columns, rows, columns, NN_WGMMA_THREADS(rows, columns), NN_WGMMA_MAX_SHARING(rows)},
static const weir__wgmma_shape shapes[] = {NN_WGMMA_TILES(SHAPE)};

enum { MAX_BOX = 256, MAX_LOG_SPLITS = 2, BAND_ROWS = 2048 };

/* How the output's pixels are cut into the rows of tiles. */
typedef struct {
    nn_pixel_box box;
    uint32_t across, down; /* boxes in an image */
    uint64_t count;        /* of boxes in all */
} pixel_cover;

/* Of the boxes with this many pixels, the widest of those that cover the output with the fewest. */
static pixel_cover cover_pixels(const nn_product *product, uint32_t rows) {
    uint32_t log_rows = (uint32_t)__builtin_ctz(rows), images = weir__count_images(product);
    pixel_cover best = {.count = UINT64_MAX};
    for (uint32_t log_width = product->is_convolution ? 0 : log_rows; log_width <= log_rows; log_width++) {
        for (uint32_t log_height = 0; log_height <= log_rows - log_width; log_height++) {
            uint32_t box_images = rows >> log_width >> log_height;
            pixel_cover cover = {.box = {log_width, log_height},
                                 .across = ((product->across.output - 1) >> log_width) + 1,
                                 .down = ((product->down.output - 1) >> log_height) + 1};
            cover.count = (uint64_t)cover.across * cover.down * ((images - 1) / box_images + 1);
            bool fits_tma = product->across.stride << log_width <= MAX_BOX &&
                            product->down.stride << log_height <= MAX_BOX;
            if (fits_tma && cover.count <= best.count) best = cover;
        }
    }
    return best;
}

typedef struct {
    const weir__wgmma_shape *shape;
    pixel_cover cover;
    uint64_t tiles;
    uint32_t log_splits;
    uint32_t sharing; /* the blocks that a multiprocessor's shared memory is divided among */
    uint32_t clusters;
    double nanoseconds;
} tiling;

/* In nanoseconds. The steps are fitted to an H100's times for every tiling of 72 layers of real networks,
 * each by itself. The rest is fitted to an H200's times for four whole models at 21 sizes, in which the code
 * that runs once costs more. A line is a row of a or a column of b in one stage, and a unit is 64 by 64
 * outputs. */
static double estimate(const tiling *t, const nn_product *product, uint32_t multiprocessors) {
    const double unit_step = 75, line_into_block = 0.78, line_out_of_l2 = 1.56;
    const double split = 550, split_unit = 700, no_room_for_next = 150;
    bool has_long_activation = product->out.activation > NN_RELU6;
    double chunk = has_long_activation ? 1300 : 550, unit_out = has_long_activation ? 800 : 100;
    const weir__wgmma_shape *shape = t->shape;
    uint32_t blocks = t->clusters << t->log_splits;
    double units = shape->rows * shape->columns / 4096.0, lines = shape->rows + shape->columns;
    double in_multiprocessor = blocks > multiprocessors ? 2 : 1;

    /* A block with half of the memory has half as many loads in flight. */
    double multiplying = in_multiprocessor * units * unit_step,
           loading = t->sharing * lines * line_into_block;
    double reading = lines * line_out_of_l2 * blocks / multiprocessors;
    double step = WEIR__MAX(multiplying, WEIR__MAX(loading, reading));
    uint64_t steps = (uint64_t)product->down.window * product->across.window *
                     weir__divide_up(product->channels, NN_STEP << t->log_splits);
    double epilogue = chunk * shape->columns / 64 + unit_out * in_multiprocessor * units;

    double total = (double)weir__divide_up(t->tiles, t->clusters) * ((double)steps * step + epilogue);
    if (t->log_splits) total += split + split_unit * units;
    /* The next kernel cannot start early on a multiprocessor whose memory is all taken. */
    if (t->sharing == 1 && 2 * blocks > multiprocessors) total += no_room_for_next;
    return total;
}

static void cut_into_tiles(tiling *t, const nn_product *product) {
    t->cover = cover_pixels(product, t->shape->rows);
    uint64_t across = weir__divide_up(product->n, t->shape->columns);
    t->tiles = weir__times(weir__times(t->cover.count, across), product->batch);
}

/* Keeps the fastest way to run this shape in `best`, if it is faster than what is there. */
static void try_shape(const weir__wgmma_shape *shape, const nn_product *product, uint32_t multiprocessors,
                      tiling *best) {
    bool has_whole_panels = shape->columns >= WEIR__PANEL_COLUMNS;
    if (!has_whole_panels && (product->a.transposed || !product->b.transposed)) return;
    tiling t = {.shape = shape};
    cut_into_tiles(&t, product);
    if (t.tiles > INT32_MAX) return;

    uint32_t max_log_splits = shape->rows == 64 ? MAX_LOG_SPLITS : 0;
    for (t.log_splits = 0; t.log_splits <= max_log_splits; t.log_splits++) {
        for (t.sharing = 1; t.sharing <= shape->max_sharing; t.sharing++) {
            uint32_t resident = multiprocessors * t.sharing >> t.log_splits;
            /* A split takes the ring's memory at its end, so there can be no next tile. */
            bool can_split =
                t.tiles <= resident && weir__divide_up(product->channels, NN_STEP) >> t.log_splits;
            if (t.log_splits && !can_split) continue;
            t.clusters = (uint32_t)WEIR__MIN(t.tiles, resident);
            t.nanoseconds = estimate(&t, product, multiprocessors);
            if (!best->shape || t.nanoseconds < best->nanoseconds) *best = t;
        }
    }
}

static void share_out_memory(nn_wgmma_product *plan, const weir__wgmma_shape *shape, uint32_t shared_bytes) {
    uint32_t chunk_columns = WEIR__MIN(shape->columns, WEIR__PANEL_COLUMNS);
    uint32_t buffers = NN_STAGING_BUFFERS(shape->columns / chunk_columns);
    plan->staging_bytes = buffers * shape->rows * chunk_columns * WEIR__HALF_BYTES;
    uint32_t stages = (shared_bytes - plan->staging_bytes - NN_BARRIER_BYTES) / weir__stage_bytes(shape);
    plan->stages = WEIR__MIN(stages, NN_MAX_STAGES);
}

const weir__wgmma_shape *weir__choose_wgmma_tiling(nn_wgmma_product *plan, const nn_product *largest,
                                                   const weir_nn *nn) {
    tiling best = {0};
    for (size_t i = 0; i < WEIR__LENGTH(shapes); i++)
        try_shape(&shapes[i], largest, (uint32_t)nn->device.multiprocessors, &best);
    if (!best.shape) return NULL;

    cut_into_tiles(&best, &plan->product);
    plan->order = weir__tile_order_of(best.cover.count, weir__divide_up(plan->product.n, best.shape->columns),
                                      BAND_ROWS / best.shape->rows);
    plan->box = best.cover.box;
    plan->boxes_across = weir__divisor_of(best.cover.across);
    plan->boxes_down = weir__divisor_of(best.cover.down);
    plan->tiles = (uint32_t)best.tiles;
    plan->clusters = WEIR__MIN(best.clusters, plan->tiles);
    plan->log_splits = best.log_splits;
    share_out_memory(plan, best.shape, weir__shared_bytes_for_each(nn, best.sharing));
    return best.shape;
}
