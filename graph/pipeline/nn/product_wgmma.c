/* Launches kernels/product_wgmma.c, which says what the axes of the maps are. */
#include "graph/pipeline/nn/families.h"
#include "graph/pipeline/nn/tiling.h"
#include "graph/pipeline/nn/wgmma_tiling.h"
#include "weir_nn_product_wgmma.h"

/* Each tap of a window takes whole steps, so few channels would leave them mostly empty. */
enum { MIN_CHANNELS = 24, MAX_MAP_STEP = 8 };

/* Without padding, the taps along a row of the window lie side by side. They can be taken for one tap of
 * wider pixels, which overlap. */
static bool joins_taps(const nn_product *p) {
    return p->channels < MIN_CHANNELS && p->a.stride == p->channels && p->across.stride == 1 &&
           p->across.dilation == 1 && p->across.output + p->across.window - 1 == p->across.input;
}

/* A plain product is a convolution of one line of pixels with a window of 1. */
static nn_wgmma_product plan_of(const nn_product *args) {
    nn_wgmma_product plan = {.product = *args};
    nn_product *product = &plan.product;
    if (!product->is_convolution) {
        product->down = (nn_axis){.input = 1, .output = 1, .window = 1, .stride = 1};
        product->across = (nn_axis){.input = args->m, .output = args->m, .window = 1, .stride = 1};
        product->channels = args->k;
    } else if (joins_taps(product)) {
        product->channels *= product->across.window;
        product->across.window = 1;
    }
    return plan;
}

static weir_tensor_map map_of_a(const nn_wgmma_product *plan, weir_buffer *a) {
    const nn_product *product = &plan->product;
    size_t stride = product->a.stride, line = stride * product->across.input;
    weir_tensor_map map = weir__panel_map(a, 5);
    map.shape[0] = product->a.transposed ? product->m : product->channels;
    bool pixels_overlap = product->is_convolution && product->channels > stride;
    uint32_t width = pixels_overlap ? product->across.output : product->across.input;
    weir__set_map_axis(&map, 1, product->a.transposed ? product->k : width, stride);
    weir__set_map_axis(&map, 2, product->down.input, line);
    weir__set_map_axis(&map, 3, weir__count_images(product), line * product->down.input);
    weir__set_map_axis(&map, 4, product->a.batch_stride ? product->batch : 1, product->a.batch_stride);
    map.steps[1] = product->across.stride;
    map.steps[2] = product->down.stride;
    return map;
}

static weir_tensor_map map_of_b(const nn_product *product, weir_buffer *b) {
    weir_tensor_map map = weir__panel_map(b, 4);
    map.shape[0] = product->b.transposed ? product->channels : product->n;
    weir__set_map_axis(&map, 1, product->b.transposed ? product->n : product->k, product->b.stride);
    weir__set_map_axis(&map, 2, (uint64_t)product->down.window * product->across.window, product->channels);
    weir__set_map_axis(&map, 3, product->b.batch_stride ? product->batch : 1, product->b.batch_stride);
    return map;
}

/* Also that of the residual. */
static weir_tensor_map map_of_y(const nn_product *product, weir_buffer *y, weir_mode mode) {
    size_t stride = product->out.stride, line = stride * product->across.output;
    weir_tensor_map map = weir__panel_map(y, 5);
    map.mode = mode;
    map.shape[0] = product->n;
    weir__set_map_axis(&map, 1, product->across.output, stride);
    weir__set_map_axis(&map, 2, product->down.output, line);
    weir__set_map_axis(&map, 3, weir__count_images(product), line * product->down.output);
    weir__set_map_axis(&map, 4, product->batch, product->out.batch_stride);
    return map;
}

/* TMA stores 16 bytes at a time, even at the end of a row. */
static bool output_suits_tma(const weir__product *product, const nn_product *args) {
    const weir_tensor_map y = map_of_y(args, product->y, WEIR_MODE_OUT);
    const weir_tensor_map residual = map_of_y(args, product->residual, WEIR_MODE_IN);
    return args->n * WEIR__HALF_BYTES % 16 == 0 && weir__suits_tma(&y) &&
           (!product->residual || weir__suits_tma(&residual));
}

/* Without TMA, these kernels can store only the rows of a plain product, and add no residual. */
bool weir__product_suits_tma(const weir__product *product) {
    if (!weir__nn_is_hopper(product->builder.nn)) return false;
    const nn_wgmma_product plan = plan_of(&product->args);
    if ((product->residual || plan.product.is_convolution) && !output_suits_tma(product, &plan.product))
        return false;
    const weir_tensor_map a = map_of_a(&plan, product->a), b = map_of_b(&plan.product, product->b);
    bool fills_steps = plan.product.channels >= MIN_CHANNELS || b.shape[2] == 1;
    return fills_steps && a.steps[1] <= MAX_MAP_STEP && a.steps[2] <= MAX_MAP_STEP && weir__suits_tma(&a) &&
           weir__suits_tma(&b);
}

/* A box of this many pixels, or as much of the plan's as has them. */
static void set_pixel_box(weir_tensor_map *map, nn_pixel_box box, uint32_t pixels) {
    uint32_t width = WEIR__MIN(1u << box.log_width, pixels),
             height = WEIR__MIN(1u << box.log_height, pixels / width);
    map->box[1] = width * WEIR__MAX(map->steps[1], 1);
    map->box[2] = height * WEIR__MAX(map->steps[2], 1);
    map->box[3] = pixels / width / height;
}

static void set_chunk_box(weir_tensor_map *map, nn_pixel_box box, const weir__wgmma_shape *shape) {
    set_pixel_box(map, box, NN_WARP_ROWS);
    if (shape->columns >= WEIR__PANEL_COLUMNS) return;
    map->box[0] = shape->columns;
    map->swizzle_bytes = 0;
}

enum { MAP_A, MAP_B, MAP_Y, MAP_RESIDUAL, MAP_COUNT };

/* The map of a stands in for those that the kernel will not use. */
static void make_maps(weir_tensor_map maps[MAP_COUNT], const weir__product *product,
                      const nn_wgmma_product *plan, const weir__wgmma_shape *shape) {
    const nn_product *args = &plan->product;
    maps[MAP_A] = map_of_a(plan, product->a);
    if (args->a.transposed)
        maps[MAP_A].box[1] = NN_STEP;
    else
        set_pixel_box(&maps[MAP_A], plan->box, shape->rows);
    maps[MAP_B] = map_of_b(args, product->b);
    maps[MAP_B].box[1] = args->b.transposed ? shape->columns : NN_STEP;
    maps[MAP_Y] = maps[MAP_RESIDUAL] = maps[MAP_A];
    if (plan->stores_by_tma) {
        maps[MAP_Y] = map_of_y(args, product->y, weir__builder_mode_of(&product->builder, product->y));
        set_chunk_box(&maps[MAP_Y], plan->box, shape);
    }
    if (product->residual) {
        maps[MAP_RESIDUAL] = map_of_y(args, product->residual, WEIR_MODE_IN);
        set_chunk_box(&maps[MAP_RESIDUAL], plan->box, shape);
    }
}

weir_device_op *weir__product_by_wgmma(weir__product *product) {
    nn_wgmma_product plan = plan_of(&product->args);
    plan.stores_by_tma = output_suits_tma(product, &plan.product);
    const nn_product largest = weir__largest_product(product);
    const nn_wgmma_product largest_plan = plan_of(&largest);
    const weir__wgmma_shape *shape =
        weir__choose_wgmma_tiling(&plan, &largest_plan.product, product->builder.nn);
    if (!shape) {
        weir__builder_fail(&product->builder, WEIR_ERR_LIMIT, "y has too many tiles for one launch");
        return weir__builder_end(&product->builder);
    }
    weir_tensor_map maps[MAP_COUNT];
    make_maps(maps, product, &plan, shape);

    uint32_t cluster = 1u << plan.log_splits;
    weir_launch launch = weir__launch_of((uint64_t)plan.clusters * cluster, shape->threads);
    launch.shared_bytes = plan.stages * weir__stage_bytes(shape) + plan.staging_bytes + NN_BARRIER_BYTES;
    if (cluster > 1) launch.cluster[0] = cluster;
    return weir__builder_launch(&product->builder, (weir__kernel_call){.image = &weir_nn_product_wgmma_image,
                                                                       .stem = shape->stem,
                                                                       .launch = launch,
                                                                       .args = &plan,
                                                                       .args_bytes = sizeof plan,
                                                                       .maps = maps,
                                                                       .map_count = MAP_COUNT});
}
