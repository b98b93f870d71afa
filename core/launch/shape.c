/* Choosing a launch's shape, and checking the shapes that ask the device to run blocks together. */
#include "core/launch/command.h"

enum { DEFAULT_BLOCK = 256, WARP = 32, PORTABLE_CLUSTER = 8 };

static uint32_t blocks_for(size_t threads, size_t block) {
    return (uint32_t)WEIR__MIN(threads / block + (threads % block != 0), UINT32_MAX);
}

static uint64_t volume(const uint32_t size[3]) {
    return (uint64_t)size[0] * size[1] * size[2];
}

weir_launch weir_launch_1d(size_t threads) {
    size_t block = threads >= DEFAULT_BLOCK ? DEFAULT_BLOCK : weir__round_up(WEIR__MAX(threads, 1), WARP);
    return (weir_launch){.grid = {blocks_for(threads, block), 1, 1}, .block = {(uint32_t)block, 1, 1}};
}

static weir_launch covering(weir_launch launch, size_t x, size_t y, size_t z) {
    launch.grid[0] = y && z ? blocks_for(x, launch.block[0]) : 0;
    if (!launch.grid[0]) return launch;
    launch.grid[1] = blocks_for(y, launch.block[1]);
    launch.grid[2] = blocks_for(z, launch.block[2]);
    return launch;
}

weir_launch weir_launch_2d(size_t x, size_t y) {
    return covering((weir_launch){.block = {32, 8, 1}}, x, y, 1);
}

weir_launch weir_launch_3d(size_t x, size_t y, size_t z) {
    return covering((weir_launch){.block = {32, 4, 2}}, x, y, z);
}

/* How many blocks of this launch the device can run at once. The context is current. */
static cu_result count_resident(const weir__function *function, const weir_launch *launch, uint64_t *blocks) {
    const weir_context *context = function->context;
    const uint32_t *cluster = launch->cluster[0] ? launch->cluster : function->cluster;
    int count = 0;
    cu_result result;
    if (cluster[0]) {
        weir_launch one_cluster = *launch;
        for (int axis = 0; axis < 3; axis++) one_cluster.grid[axis] = cluster[axis];
        one_cluster.flags = 0;
        cu_launch_attribute attributes[WEIR__MOST_ATTRIBUTES];
        cu_launch_config config = weir__launch_config(&one_cluster, attributes);
        result = context->driver->OccupancyMaxActiveClusters(&count, function->raw, &config);
        *blocks = (uint64_t)count * volume(cluster);
    } else {
        result = context->driver->OccupancyMaxActiveBlocksPerMultiprocessor(
            &count, function->raw, (int)volume(launch->block), launch->shared_bytes);
        *blocks = (uint64_t)count * (context->driver->is_cpu ? 1 : (uint64_t)context->limits.multiprocessors);
    }
    return result;
}

weir_status weir_launch_by_occupancy(const weir_kernel *kernel, size_t threads, uint32_t shared_bytes,
                                     weir_launch *launch, weir_error *error) {
    if (!kernel || !launch) return WEIR__INVALID(error, "occupancy: the kernel or the launch is NULL");
    const weir__function *function = kernel->function;
    weir_launch best = {.grid = {0, 1, 1}, .shared_bytes = shared_bytes};
    weir_status status = weir__context_check(function->context, error);
    if (status || (status = weir__check_shape(function, &best, error))) return status;

    WEIR__WITHIN(function->context);
    cu_result result = CU__SUCCESS;
    if (!best.block[0]) {
        int grid = 0, block = 0;
        result = function->context->driver->OccupancyMaxPotentialBlockSize(&grid, &block, function->raw, NULL,
                                                                           shared_bytes, 0);
        best.block[0] = (uint32_t)block;
    }
    uint64_t resident = 0;
    if (!result && best.block[0]) result = count_resident(function, &best, &resident);
    if (result) return weir__driver_status(function->context, result, "working out the occupancy", error);
    if (!resident)
        return WEIR__FAIL(error, WEIR_ERR_LIMIT, "%s: not one block fits on the device", function->name);

    size_t across = WEIR__MAX(function->cluster[0], 1);
    for (int axis = 1; axis < 3; axis++) best.grid[axis] = WEIR__MAX(function->cluster[axis], 1);
    size_t layers = (size_t)best.grid[1] * best.grid[2];
    size_t wanted = weir__round_up(blocks_for(threads, volume(best.block) * layers), across);
    best.grid[0] = (uint32_t)WEIR__MIN(wanted, resident / layers);
    *launch = best;
    return WEIR_OK;
}

static weir_status check_cluster(const weir__function *function, weir_launch *launch, weir_error *error) {
    const uint32_t *fixed = function->cluster, *cluster = fixed[0] ? fixed : launch->cluster;
    if (!cluster[0])
        return function->clustered
                   ? WEIR__INVALID(error, "%s: the kernel needs a cluster size", function->name)
                   : WEIR_OK;
    for (int axis = 0; axis < 3; axis++) {
        if (launch->cluster[0] && launch->cluster[axis] != cluster[axis])
            return WEIR__INVALID(error, "%s: cluster %c is %u, but the kernel requires %u", function->name,
                                 'x' + axis, launch->cluster[axis], cluster[axis]);
        if (launch->grid[axis] % cluster[axis])
            return WEIR__INVALID(error, "%s: grid %c is %u, expected a multiple of the cluster's %u",
                                 function->name, 'x' + axis, launch->grid[axis], cluster[axis]);
    }
    if (fixed[0]) launch->cluster[0] = 0; /* the driver knows it from the code */
    if (fixed[0] || volume(cluster) <= PORTABLE_CLUSTER) return WEIR_OK;

    weir_launch alone = *launch;
    alone.cluster[0] = 0;
    alone.flags = 0;
    cu_launch_attribute attributes[WEIR__MOST_ATTRIBUTES];
    cu_launch_config config = weir__launch_config(&alone, attributes);
    int most = 0;
    cu_result result =
        function->context->driver->OccupancyMaxPotentialClusterSize(&most, function->raw, &config);
    if (result) return weir__driver_status(function->context, result, "finding the largest cluster", error);
    if (volume(cluster) <= (uint64_t)most) return WEIR_OK;
    return WEIR__FAIL(error, WEIR_ERR_LIMIT, "%s: a cluster of %zu blocks is past the kernel's limit of %d",
                      function->name, (size_t)volume(cluster), most);
}

static weir_status check_cooperative(const weir__function *function, const weir_launch *launch,
                                     weir_error *error) {
    uint64_t resident = 0;
    cu_result result = count_resident(function, launch, &resident);
    if (result) return weir__driver_status(function->context, result, "working out the occupancy", error);
    if (volume(launch->grid) <= resident) return WEIR_OK;
    return WEIR__FAIL(
        error, WEIR_ERR_LIMIT,
        "%s: a cooperative grid of %zu blocks is past the limit of %zu that the device runs at once",
        function->name, (size_t)volume(launch->grid), (size_t)resident);
}

weir_status weir__check_together(const weir__function *function, weir_launch *launch, weir_error *error) {
    weir_context *context = function->context;
    if (launch->flags & ~(uint64_t)WEIR_LAUNCH_COOPERATIVE || launch->reserved)
        return WEIR__INVALID(error, "%s: the launch has an unknown flag, or `reserved` is set",
                             function->name);
    if (!launch->grid[0]) return WEIR_OK;
    if (launch->cluster[0] | launch->cluster[1] | launch->cluster[2])
        for (int axis = 0; axis < 3; axis++) launch->cluster[axis] = WEIR__MAX(launch->cluster[axis], 1);
    if (context->driver->is_cpu && volume(launch->grid) > 1)
        return WEIR__FAIL(
            error, WEIR_ERR_UNSUPPORTED,
            "%s: the CPU device runs one block at a time, so a %s launch has a limit of 1 block",
            function->name, launch->flags ? "cooperative" : "cluster");
    if (launch->cluster[0] && !context->driver->is_cpu && !weir__has_clusters(context))
        return WEIR__FAIL(error, WEIR_ERR_UNSUPPORTED,
                          "%s: clusters need compute capability 9.0, which %s lacks", function->name,
                          context->name);
    weir_status status = weir__context_check(context, error);
    if (status) return status;
    WEIR__WITHIN(context);
    status = check_cluster(function, launch, error);
    return status || !launch->flags ? status : check_cooperative(function, launch, error);
}
