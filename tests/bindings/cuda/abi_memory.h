/* Compares driver/memory.h with the toolkit, as a part of abi_test.c. */
WEIR__MEMORY_CONSTANTS(SAME_CONSTANT)
SAME_VALUE(CU__HOST_MEMORY_ALREADY_REGISTERED, CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED)

#define OURS cu_allocation
#define THEIRS CUmemAllocationProp_v1
SAME_SIZE();
SAME_FIELD(type);
SAME_FIELD(requestedHandleTypes);
SAME_FIELD(location.type);
SAME_FIELD(location.id);
SAME_FIELD(win32HandleMetaData);
SAME_FIELD(allocFlags);
#undef OURS
#undef THEIRS

#define OURS cu_access
#define THEIRS CUmemAccessDesc_v1
SAME_SIZE();
SAME_FIELD(location);
SAME_FIELD(flags);
#undef OURS
#undef THEIRS

#define cu_allocation CUmemAllocationProp_v1
#define cu_access CUmemAccessDesc_v1
