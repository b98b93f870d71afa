/* Inline PTX with no counterpart for the host. */
#include <weir/device.h>

WEIR_KERNEL void lanes(uint32_t *out WEIR_COUNT(32) WEIR_OUT) {
    uint32_t lane;
    __asm__("mov.u32 %0, %%laneid;" : "=r"(lane));
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    if (weir_block_size().x == 128) __asm__ volatile("wgmma.fence.sync.aligned;"); /* it needs four warps */
#endif
    out[lane] = lane;
}
