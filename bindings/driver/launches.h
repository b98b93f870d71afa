/* The part of the driver's table for launch attributes, occupancy and tensor maps. See driver.h. */
#pragma once

#include "bindings/driver/types.h"

#define WEIR__LAUNCHES_CONSTANTS(X)                         \
    X(LAUNCH_ATTRIBUTE_COOPERATIVE, 2)                      \
    X(LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, 4)                \
    X(FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET, 10)          \
    X(FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, 11)            \
    X(FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT, 12)           \
    X(FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH, 13)            \
    X(FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 14) \
    X(TENSOR_MAP_DATA_TYPE_UINT8, 0)                        \
    X(TENSOR_MAP_DATA_TYPE_UINT16, 1)                       \
    X(TENSOR_MAP_DATA_TYPE_UINT32, 2)                       \
    X(TENSOR_MAP_DATA_TYPE_INT32, 3)                        \
    X(TENSOR_MAP_DATA_TYPE_UINT64, 4)                       \
    X(TENSOR_MAP_DATA_TYPE_INT64, 5)                        \
    X(TENSOR_MAP_DATA_TYPE_FLOAT16, 6)                      \
    X(TENSOR_MAP_DATA_TYPE_FLOAT32, 7)                      \
    X(TENSOR_MAP_DATA_TYPE_FLOAT64, 8)                      \
    X(TENSOR_MAP_DATA_TYPE_BFLOAT16, 9)                     \
    X(TENSOR_MAP_INTERLEAVE_NONE, 0)

enum { WEIR__LAUNCHES_CONSTANTS(WEIR__DECLARE_CONSTANT) };

typedef union { /* CUlaunchAttributeValue */
    uint64_t pad[8];
    int cooperative;
    struct {
        unsigned x, y, z;
    } clusterDim;
    struct {
        int deviceUpdatable;
        void *devNode;
    } deviceUpdatableKernelNode;
} cu_attribute_value;

typedef struct { /* CUlaunchAttribute */
    unsigned id;
    cu_attribute_value value;
} cu_launch_attribute;

typedef struct { /* CUlaunchConfig */
    unsigned gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ, sharedMemBytes;
    cu_stream hStream;
    cu_launch_attribute *attrs;
    unsigned numAttrs;
} cu_launch_config;

typedef struct { /* CUtensorMap */
    _Alignas(128) uint64_t opaque[16];
} cu_tensor_map;

/* clang-format off */
#define WEIR__LAUNCHES_FUNCTIONS(X) \
    X(LaunchKernelEx, 11060, (const cu_launch_config *config, cu_function function, void **params, \
                              void **extra), \
      (config, function, params, extra)) \
    X(GraphKernelNodeSetAttribute, 11000, (cu_node node, unsigned id, const cu_attribute_value *value), \
      (node, id, value)) \
    X(OccupancyMaxActiveBlocksPerMultiprocessor, 6050, (int *blocks, cu_function function, int block, \
                                                        size_t shared_bytes), \
      (blocks, function, block, shared_bytes)) \
    X(OccupancyMaxPotentialBlockSize, 6050, (int *grid, int *block, cu_function function, \
                                             size_t (*shared_bytes_for)(int), size_t shared_bytes, \
                                             int limit), \
      (grid, block, function, shared_bytes_for, shared_bytes, limit)) \
    X(OccupancyMaxPotentialClusterSize, 11070, (int *size, cu_function function, \
                                                const cu_launch_config *config), \
      (size, function, config)) \
    X(OccupancyMaxActiveClusters, 11070, (int *count, cu_function function, const cu_launch_config *config), \
      (count, function, config)) \
    X(TensorMapEncodeTiled, 12000, (cu_tensor_map *map, unsigned type, uint32_t rank, void *address, \
                                    const uint64_t *shape, const uint64_t *strides, const uint32_t *box, \
                                    const uint32_t *steps, unsigned interleave, unsigned swizzle, \
                                    unsigned promotion, unsigned fill), \
      (map, type, rank, address, shape, strides, box, steps, interleave, swizzle, promotion, fill))
/* clang-format on */
