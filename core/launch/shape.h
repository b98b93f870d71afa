/* A launch's grid, block and cluster. Any thread. */
#pragma once

#include "core/context/context.h"

#include <weir/launch.h>

static inline uint32_t weir__blocks_for(size_t threads, size_t block) {
    size_t blocks = threads / block + (threads % block != 0);
    return (uint32_t)WEIR__MIN(blocks, UINT32_MAX);
}

static inline uint64_t weir__volume(const uint32_t size[3]) {
    return (uint64_t)size[0] * size[1] * size[2];
}

enum { WEIR__MAX_ATTRIBUTES = 2 };

/* A checked shape as the driver takes it, with no stream. It points at `attributes`, which it fills. */
cu_launch_config weir__launch_config(const weir_launch *shape, cu_launch_attribute *attributes);

/* A grid for one of weir's own grid-stride kernels. */
weir_launch weir__strided_shape(const weir_context *context, size_t threads);
