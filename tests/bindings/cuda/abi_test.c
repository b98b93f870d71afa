/* Compares driver/types.h and driver.h with the toolkit's headers. The compiler does the checking: if this
 * file builds, they agree. */
#include "bindings/driver/driver.h"

#include <cuda.h>
#include <cudaTypedefs.h>

#include <assert.h>
#include <stdalign.h>

#define SAME_VALUE(ours, theirs) static_assert((long long)(ours) == (long long)(theirs), #theirs);
#define SAME_ERROR(name, value) SAME_VALUE(CU__ERROR_##name, CUDA_ERROR_##name)
#define SAME_CONSTANT(name, value) SAME_VALUE(CU__##name, CU_##name)

SAME_VALUE(CU__SUCCESS, CUDA_SUCCESS)
WEIR__DRIVER_ERRORS(SAME_ERROR)
#if CUDA_VERSION >= 13000
WEIR__NEWER_DRIVER_ERRORS(SAME_ERROR)
#endif
WEIR__DRIVER_CONSTANTS(SAME_CONSTANT)

#define FIELD_SIZE(type, field) sizeof(((type *)0)->field)
#define SAME_FIELD(field)                                                                     \
    static_assert(offsetof(OURS, field) == offsetof(THEIRS, field), "the offset of " #field); \
    static_assert(FIELD_SIZE(OURS, field) == FIELD_SIZE(THEIRS, field), "the size of " #field)
#define SAME_SIZE()                                                     \
    static_assert(sizeof(OURS) == sizeof(THEIRS), "the struct's size"); \
    static_assert(alignof(OURS) == alignof(THEIRS), "the struct's alignment")

#define OURS cu_kernel_params
#define THEIRS CUDA_KERNEL_NODE_PARAMS_v3
SAME_SIZE();
SAME_FIELD(func);
SAME_FIELD(gridDimX);
SAME_FIELD(gridDimY);
SAME_FIELD(gridDimZ);
SAME_FIELD(blockDimX);
SAME_FIELD(blockDimY);
SAME_FIELD(blockDimZ);
SAME_FIELD(sharedMemBytes);
SAME_FIELD(kernelParams);
SAME_FIELD(extra);
SAME_FIELD(kern);
SAME_FIELD(ctx);
#undef OURS
#undef THEIRS

#define OURS cu_copy_3d
#define THEIRS CUDA_MEMCPY3D_v2
SAME_SIZE();
SAME_FIELD(srcXInBytes);
SAME_FIELD(srcY);
SAME_FIELD(srcZ);
SAME_FIELD(srcLOD);
SAME_FIELD(srcMemoryType);
SAME_FIELD(srcHost);
SAME_FIELD(srcDevice);
SAME_FIELD(srcArray);
SAME_FIELD(reserved0);
SAME_FIELD(srcPitch);
SAME_FIELD(srcHeight);
SAME_FIELD(dstXInBytes);
SAME_FIELD(dstY);
SAME_FIELD(dstZ);
SAME_FIELD(dstLOD);
SAME_FIELD(dstMemoryType);
SAME_FIELD(dstHost);
SAME_FIELD(dstDevice);
SAME_FIELD(dstArray);
SAME_FIELD(reserved1);
SAME_FIELD(dstPitch);
SAME_FIELD(dstHeight);
SAME_FIELD(WidthInBytes);
SAME_FIELD(Height);
SAME_FIELD(Depth);
#undef OURS
#undef THEIRS

#define OURS cu_copy_params
#define THEIRS CUDA_MEMCPY_NODE_PARAMS
SAME_SIZE();
SAME_FIELD(flags);
SAME_FIELD(reserved);
SAME_FIELD(copyCtx);
SAME_FIELD(copyParams);
#undef OURS
#undef THEIRS

#define OURS cu_memset_params
#define THEIRS CUDA_MEMSET_NODE_PARAMS_v2
SAME_SIZE();
SAME_FIELD(dst);
SAME_FIELD(pitch);
SAME_FIELD(value);
SAME_FIELD(elementSize);
SAME_FIELD(width);
SAME_FIELD(height);
SAME_FIELD(ctx);
#undef OURS
#undef THEIRS

#define OURS cu_conditional_params
#define THEIRS CUDA_CONDITIONAL_NODE_PARAMS
SAME_SIZE();
SAME_FIELD(handle);
SAME_FIELD(type);
SAME_FIELD(size);
SAME_FIELD(phGraph_out);
SAME_FIELD(ctx);
#undef OURS
#undef THEIRS

/* Later toolkits append to a child graph's parameters, within the union's zeroed bytes. */
#define OURS cu_node_params
#define THEIRS CUgraphNodeParams
SAME_SIZE();
SAME_FIELD(type);
SAME_FIELD(reserved0);
SAME_FIELD(reserved1);
SAME_FIELD(kernel);
SAME_FIELD(memcpy);
SAME_FIELD(memset);
SAME_FIELD(graph.graph);
SAME_FIELD(conditional);
SAME_FIELD(host.fn);
SAME_FIELD(host.userData);
SAME_FIELD(eventWait.event);
SAME_FIELD(eventRecord.event);
SAME_FIELD(alloc.poolProps);
SAME_FIELD(alloc.poolProps.allocType);
SAME_FIELD(alloc.poolProps.location);
SAME_FIELD(alloc.bytesize);
SAME_FIELD(alloc.dptr);
SAME_FIELD(free.dptr);
SAME_FIELD(reserved2);
#undef OURS
#undef THEIRS

#define OURS cu_edge_data
#define THEIRS CUgraphEdgeData
SAME_SIZE();
SAME_FIELD(from_port);
SAME_FIELD(to_port);
SAME_FIELD(type);
SAME_FIELD(reserved);
#undef OURS
#undef THEIRS

#include "abi_inspection.h"
#include "abi_launches.h"
#include "abi_memory.h"
#include "abi_modules.h"
#include "abi_peers.h"

/* The structs agree, so the signatures are expanded with the toolkit's in place of ours. Handles are the same
 * types already, and an enum with no negative value is compatible with unsigned. */
#define cu_copy_3d CUDA_MEMCPY3D_v2
#define cu_node_params CUgraphNodeParams
#define cu_edge_data CUgraphEdgeData

/* NOLINTBEGIN(bugprone-macro-parentheses): `parameters` is a parameter list. */
#define SAME_SIGNATURE(name, version, parameters, arguments)                                        \
    static_assert(__builtin_types_compatible_p(cu_result(*) parameters, PFN_cu##name##_v##version), \
                  "cu" #name);
/* NOLINTEND(bugprone-macro-parentheses) */

WEIR__DRIVER_FUNCTIONS(SAME_SIGNATURE)

int main(void) {
    return 0;
}
