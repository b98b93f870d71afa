#include "core/launch/shape.h"

#include <string.h>

enum { DEFAULT_BLOCK = 256, WARP = 32, BLOCKS_PER_MULTIPROCESSOR = 8 };

weir_launch weir_launch_1d(size_t threads) {
    size_t block = threads >= DEFAULT_BLOCK ? DEFAULT_BLOCK : weir__round_up(WEIR__MAX(threads, 1), WARP);
    return (weir_launch){.grid = {weir__blocks_for(threads, block), 1, 1}, .block = {(uint32_t)block, 1, 1}};
}

static weir_launch covering(weir_launch launch, size_t x, size_t y, size_t z) {
    launch.grid[0] = y && z ? weir__blocks_for(x, launch.block[0]) : 0;
    if (!launch.grid[0]) return launch;
    launch.grid[1] = weir__blocks_for(y, launch.block[1]);
    launch.grid[2] = weir__blocks_for(z, launch.block[2]);
    return launch;
}

weir_launch weir_launch_2d(size_t x, size_t y) {
    return covering((weir_launch){.block = {32, 8, 1}}, x, y, 1);
}

weir_launch weir_launch_3d(size_t x, size_t y, size_t z) {
    return covering((weir_launch){.block = {32, 4, 2}}, x, y, z);
}

weir_launch weir__strided_shape(const weir_context *context, size_t threads) {
    weir_launch shape = weir_launch_1d(WEIR__MAX(threads, 1));
    uint32_t enough = (uint32_t)context->limits.multiprocessors * BLOCKS_PER_MULTIPROCESSOR;
    shape.grid[0] = WEIR__MIN(shape.grid[0], enough);
    return shape;
}

cu_launch_config weir__launch_config(const weir_launch *shape, cu_launch_attribute *attributes) {
    unsigned count = 0;
    memset(attributes, 0, WEIR__MAX_ATTRIBUTES * sizeof *attributes);
    if (shape->cluster[0]) {
        attributes[count].id = CU__LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
        memcpy(&attributes[count++].value.clusterDim, shape->cluster, sizeof shape->cluster);
    }
    if (shape->flags & WEIR_LAUNCH_COOPERATIVE) {
        attributes[count].id = CU__LAUNCH_ATTRIBUTE_COOPERATIVE;
        attributes[count++].value.cooperative = 1;
    }
    return (cu_launch_config){.gridDimX = shape->grid[0],
                              .gridDimY = shape->grid[1],
                              .gridDimZ = shape->grid[2],
                              .blockDimX = shape->block[0],
                              .blockDimY = shape->block[1],
                              .blockDimZ = shape->block[2],
                              .sharedMemBytes = shape->shared_bytes,
                              .attrs = count ? attributes : NULL,
                              .numAttrs = count};
}
