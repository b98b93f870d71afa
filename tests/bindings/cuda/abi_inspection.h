/* Compares driver/inspection.h with the toolkit, as a part of abi_test.c. */
WEIR__INSPECTION_CONSTANTS(SAME_CONSTANT)
#if CUDA_VERSION >= 13000
WEIR__NEWER_INSPECTION_CONSTANTS(SAME_CONSTANT)
#endif

#define OURS cu_memset_params_v1
#define THEIRS CUDA_MEMSET_NODE_PARAMS_v1
SAME_SIZE();
SAME_FIELD(dst);
SAME_FIELD(pitch);
SAME_FIELD(value);
SAME_FIELD(elementSize);
SAME_FIELD(width);
SAME_FIELD(height);
#undef OURS
#undef THEIRS

#define OURS cu_kernel_params
#define THEIRS CUDA_KERNEL_NODE_PARAMS_v2
SAME_SIZE();
SAME_FIELD(func);
SAME_FIELD(gridDimX);
SAME_FIELD(blockDimX);
SAME_FIELD(sharedMemBytes);
SAME_FIELD(kernelParams);
SAME_FIELD(extra);
SAME_FIELD(kern);
SAME_FIELD(ctx);
#undef OURS
#undef THEIRS

#define cu_kernel_params CUDA_KERNEL_NODE_PARAMS_v2
#define cu_memset_params_v1 CUDA_MEMSET_NODE_PARAMS_v1
