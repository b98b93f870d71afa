/* Compares driver/launches.h with the toolkit, as a part of abi_test.c. */
WEIR__LAUNCHES_CONSTANTS(SAME_CONSTANT)

/* core/launch/tensor_map.c works these out. */
SAME_VALUE(1, CU_TENSOR_MAP_SWIZZLE_32B)
SAME_VALUE(2, CU_TENSOR_MAP_SWIZZLE_64B)
SAME_VALUE(3, CU_TENSOR_MAP_SWIZZLE_128B)
SAME_VALUE(1, CU_TENSOR_MAP_L2_PROMOTION_L2_64B)
SAME_VALUE(2, CU_TENSOR_MAP_L2_PROMOTION_L2_128B)
SAME_VALUE(3, CU_TENSOR_MAP_L2_PROMOTION_L2_256B)
SAME_VALUE(true, CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA)

/* Toolkits differ in how far they align it. */
static_assert(sizeof(cu_tensor_map) == sizeof(CUtensorMap), "a tensor map's size");
static_assert(alignof(cu_tensor_map) >= alignof(CUtensorMap), "a tensor map's alignment");

#define OURS cu_launch_attribute
#define THEIRS CUlaunchAttribute
SAME_SIZE();
SAME_FIELD(id);
SAME_FIELD(value);
SAME_FIELD(value.cooperative);
SAME_FIELD(value.clusterDim.x);
SAME_FIELD(value.clusterDim.y);
SAME_FIELD(value.clusterDim.z);
SAME_FIELD(value.deviceUpdatableKernelNode.deviceUpdatable);
SAME_FIELD(value.deviceUpdatableKernelNode.devNode);
#undef OURS
#undef THEIRS

#define OURS cu_launch_config
#define THEIRS CUlaunchConfig
SAME_SIZE();
SAME_FIELD(gridDimX);
SAME_FIELD(gridDimY);
SAME_FIELD(gridDimZ);
SAME_FIELD(blockDimX);
SAME_FIELD(blockDimY);
SAME_FIELD(blockDimZ);
SAME_FIELD(sharedMemBytes);
SAME_FIELD(hStream);
SAME_FIELD(attrs);
SAME_FIELD(numAttrs);
#undef OURS
#undef THEIRS

#define cu_attribute_value CUlaunchAttributeValue
#define cu_launch_config CUlaunchConfig
#define cu_tensor_map CUtensorMap
