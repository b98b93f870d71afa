#include "cases.h"

#include <weir/device.h>

static size_t place(void) {
    return (size_t)weir_block_index().x * weir_block_threads() + weir_thread_rank();
}

/* Each thread offers its rank: in both halves of a u64, and as a float. */
WEIR_KERNEL void shuffles(uint32_t operand, uint64_t *wide WEIR_OUT, float *narrow WEIR_OUT) {
    uint64_t both = weir_thread_rank() * 0x100000001u;
    float rank = (float)weir_thread_rank();
    wide += place() * SHUFFLES;
    narrow += place() * SHUFFLES;
    wide[FROM_LANE] = weir_shuffle(WEIR_ALL_LANES, both, weir_lane() * 3 + operand);
    wide[FROM_BELOW] = weir_shuffle_up(WEIR_ALL_LANES, both, operand);
    wide[FROM_ABOVE] = weir_shuffle_down(WEIR_ALL_LANES, both, operand);
    wide[FROM_XOR] = weir_shuffle_xor(WEIR_ALL_LANES, both, operand);
    narrow[FROM_LANE] = weir_shuffle(WEIR_ALL_LANES, rank, weir_lane() * 3 + operand);
    narrow[FROM_BELOW] = weir_shuffle_up(WEIR_ALL_LANES, rank, operand);
    narrow[FROM_ABOVE] = weir_shuffle_down(WEIR_ALL_LANES, rank, operand);
    narrow[FROM_XOR] = weir_shuffle_xor(WEIR_ALL_LANES, rank, operand);
}

/* For one warp, of which only the lanes in `staying` get past the start. */
WEIR_KERNEL void votes(uint32_t staying, uint32_t *out) {
    WEIR_SHARED(uint32_t, notes, WEIR_WARP_SIZE);
    uint32_t lane = weir_lane();
    if (!(staying >> lane & 1)) return;
    out += lane * VOTES;
    out[BALLOT] = weir_ballot(WEIR_ALL_LANES, lane % 2);
    out[ANY] = weir_vote_any(WEIR_ALL_LANES, lane == 31);
    out[ALL] = weir_vote_all(WEIR_ALL_LANES, lane != 0);
    uint32_t group = weir_match(WEIR_ALL_LANES, (uint64_t)(lane % 3) << 40);
    out[MATCH] = group;
    out[GROUP_LEADER] = weir_shuffle(group, lane, (uint32_t)__builtin_ctz(group));
    notes[lane] = lane + 100;
    weir_warp_barrier(group);
    out[AFTER_BARRIER] = notes[31 - __builtin_clz(group)];
}

/* For one warp: its upper half is still in an operation of its own when the lower half waits for it. */
WEIR_KERNEL void rejoin(uint32_t *out WEIR_OUT) {
    uint32_t value = weir_lane();
    if (value == 20) weir_sleep(1000);
    if (value >= 16) value = weir_shuffle(0xffff0000u, value, 31);
    out[weir_lane()] = weir_warp_sum(value);
}

#define COLLECT(value, out)                 \
    out += place() * COLLECTIVES;           \
    out[WARP_SUM] = weir_warp_sum(value);   \
    out[WARP_MIN] = weir_warp_min(value);   \
    out[WARP_MAX] = weir_warp_max(value);   \
    out[WARP_SCAN] = weir_warp_scan(value); \
    out[BLOCK_SUM] = weir_block_sum(value); \
    out[BLOCK_MIN] = weir_block_min(value); \
    out[BLOCK_MAX] = weir_block_max(value); \
    out[BLOCK_SCAN] = weir_block_scan(value)

/* The product is there to tempt the compiler to fuse it with the first addition. */
#define COLLECTING_KERNEL(name, T)                                \
    WEIR_KERNEL void name(T scale, const T *x, T *out WEIR_OUT) { \
        COLLECT(x[place()] * scale, out);                         \
    }

COLLECTING_KERNEL(collect_u32, uint32_t)
COLLECTING_KERNEL(collect_i32, int32_t)
COLLECTING_KERNEL(collect_u64, uint64_t)
COLLECTING_KERNEL(collect_i64, int64_t)
COLLECTING_KERNEL(collect_f32, float)
COLLECTING_KERNEL(collect_f64, double)
