#include "cases.h"

#include <weir/device.h>

WEIR_KERNEL void greet(int32_t number, float fraction) {
    weir_printf("%d %.2f %s %c %llx\n", number, fraction, "text", 'c', 1ull << 40);
    weir_printf("100%%\n");
}

WEIR_KERNEL void insist(uint32_t culprit) {
    weir_assert(weir_index_1d() != culprit);
}

WEIR_KERNEL void sum_block(uint32_t *sum WEIR_OUT) {
    *sum = weir_block_sum(1u);
}

WEIR_KERNEL void load_at(uint32_t first, uint32_t *x) {
    weir_u32x4 all = weir_load_readonly((const weir_u32x4 *)(x + first));
    *x = all[0] ^ all[1] ^ all[2] ^ all[3]; /* the assembler narrows a load to the elements that are used */
}

/* One lane of the second warp does not do what the others wait for. */
WEIR_KERNEL void diverge(uint32_t how) {
    bool odd_one = weir_thread_rank() == 40;
    switch (how) {
    case AT_A_BARRIER:
        if (!odd_one) weir_warp_barrier(WEIR_ALL_LANES);
        weir_barrier();
        break;
    case OTHER_OPERATION: odd_one ? weir_ballot(WEIR_ALL_LANES, true) : weir_match(WEIR_ALL_LANES, 0); break;
    case OTHER_MASK: weir_warp_barrier(odd_one ? 0xffff : WEIR_ALL_LANES); break;
    case NOT_IN_MASK: weir_warp_barrier(odd_one ? 1 : 1u << weir_lane()); break;
    case OTHER_REDUCTION: odd_one ? weir_warp_min(1) : weir_warp_max(1); break;
    case SHORT_SUM:
        if (!odd_one) weir_warp_sum(1);
        break;
    default:
        if (!odd_one) weir_warp_scan(1);
    }
}
