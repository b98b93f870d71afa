// Kernels whose blocks work together, and a TMA load. Each reports a wrong launch instead of faulting.
#include <cooperative_groups.h>
#include <cuda.h>

namespace cg = cooperative_groups;

constexpr unsigned WRONG_LAUNCH = 0xdead, TILE_WIDTH = 16, TILE_HEIGHT = 8;
constexpr long long MAX_CYCLES = 2000000000;

__device__ static void overlap_launches() {
    asm volatile("griddepcontrol.launch_dependents;\ngriddepcontrol.wait;" ::: "memory");
}

// Each block takes the value of the next in its cluster from that block's shared memory, and adds one.
__device__ static void rotate(unsigned size, unsigned *x) {
    __shared__ unsigned own;
    overlap_launches();
    cg::cluster_group cluster = cg::this_cluster();
    if (threadIdx.x == 0) own = x[blockIdx.x];
    cluster.sync();
    if (threadIdx.x == 0)
        x[blockIdx.x] = cluster.num_blocks() == size
                            ? *cluster.map_shared_rank(&own, (cluster.block_rank() + 1) % size) + 1
                            : WRONG_LAUNCH;
    cluster.sync();
}

extern "C" __global__ void rotate_cluster(unsigned size, unsigned *x) {
    rotate(size, x);
}

extern "C" __global__ void __cluster_dims__(4) rotate_four(unsigned size, unsigned *x) {
    rotate(size, x);
}

// Reverses one element for each block, in place, and adds one.
extern "C" __global__ void reverse_grid(unsigned *x) {
    overlap_launches();
    cg::grid_group grid = cg::this_grid();
    unsigned value = WRONG_LAUNCH;
    if (grid.is_valid()) {
        value = x[gridDim.x - 1 - blockIdx.x] + 1;
        grid.sync();
    }
    if (threadIdx.x == 0) x[blockIdx.x] = value;
}

// For one thread.
extern "C" __global__ void load_tile(const __grid_constant__ CUtensorMap map, int x, int y, unsigned *out) {
    __shared__ __align__(128) unsigned tile[TILE_HEIGHT * TILE_WIDTH];
    __shared__ __align__(8) unsigned long long arrival;
    unsigned to = __cvta_generic_to_shared(tile), barrier = __cvta_generic_to_shared(&arrival), done = 0;
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;\n"
                 "fence.proxy.async.shared::cta;\n"
                 "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier),
                 "r"(unsigned(sizeof tile))
                 : "memory");
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.tile.mbarrier::complete_tx::bytes"
                 " [%0], [%1, {%2, %3}], [%4];" ::"r"(to),
                 "l"(&map), "r"(x), "r"(y), "r"(barrier)
                 : "memory");
    for (long long start = clock64(); !done && clock64() - start < MAX_CYCLES;)
        asm volatile(
            "{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
            : "=r"(done)
            : "r"(barrier)
            : "memory");
    for (unsigned i = 0; i < TILE_HEIGHT * TILE_WIDTH; i++) out[i] = done ? tile[i] : WRONG_LAUNCH;
}
