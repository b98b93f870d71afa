/* Attention for one new position. A block has one query head and one stretch of the context. Its threads form
 * groups that each take a position at a time, and a thread has eight of a head's numbers. */
#include "packs.h"

enum { AT_ONCE = 4, MAX_JOINED = 8, PACKS_IN_A_LINE = 8 };
_Static_assert(+ATTENTION_WARPS <= MAX_JOINED && +STRETCHES <= MAX_JOINED, "join() takes either");
#define FAR_BELOW (-1e30f) /* finite, so that a group with no position needs no special case */

typedef struct {
    uint32_t begin, end, count; /* this block's positions, and how many stretches have any */
} stretch;

INLINE stretch stretch_of(uint32_t length) {
    uint32_t span = (length + STRETCHES - 1) / STRETCHES;
    if (span < SHORTEST_STRETCH) span = SHORTEST_STRETCH;
    uint32_t begin = weir_block_index().y * span;
    return (stretch){begin, begin + span < length ? begin + span : length, (length + span - 1) / span};
}

/* This thread's part of a query or a key, normalised if there are gains, and turned to its position. Number i
 * turns with number i + size / 2. */
INLINE pack turned(const float *head, const weir_bf16 *gains, const float *turns, uint32_t width,
                   float epsilon) {
    uint32_t part = weir_thread_index().x % width, other = part ^ width / 2, pair = part % (width / 2);
    pack own = load_floats(head, part), partner = load_floats(head, other);
    pack cosines = load_floats(turns, pair), sines = load_floats(turns, width / 2 + pair);
    float scale = 1;
    if (gains) {
        pack own_gains = unpack(*pack_at(gains, part)), partner_gains = unpack(*pack_at(gains, other));
        scale = weir_rsqrtf(sum_over_lanes(dot(own, own), 1, width) / (float)(width * PACK) + epsilon);
        own = times(own, own_gains), partner = times(partner, partner_gains);
    }
    return blend(scale, times(own, cosines), part < other ? -scale : scale, times(partner, sines));
}

/* A softmax so far. Its weights are relative to the highest score. */
typedef struct {
    float highest, weight;
    pack values;
} tally;

INLINE void add_positions(tally *sum, const float *scores, const weir_u32x4 *values) {
    float highest = sum->highest;
    UNROLLED for (int i = 0; i < AT_ONCE; i++) highest = weir_fmaxf(highest, scores[i]);
    float fade = weir_expf(sum->highest - highest);
    sum->highest = highest;
    UNROLLED for (int i = 0; i < AT_ONCE; i++) {
        float weight = scores[i] > FAR_BELOW ? weir_expf(scores[i] - highest) : 0;
        sum->weight = fade * sum->weight + weight;
        sum->values = blend(fade, sum->values, weight, unpack(values[i]));
        fade = 1;
    }
}

/* A tally in memory is `size` values, the highest score and the weight. This joins `count` of them, and gives
 * one of the values. */
typedef struct {
    float highest, weight, value;
} joined;

INLINE joined join(const volatile float *tallies, uint32_t count, uint32_t size, uint32_t index) {
    joined all = {FAR_BELOW, 0, 0};
    float highests[MAX_JOINED], weights[MAX_JOINED], values[MAX_JOINED];
    UNROLLED for (uint32_t i = 0; i < MAX_JOINED; i++) {
        const volatile float *one = tallies + (i < count ? i : 0) * (size + 2);
        highests[i] = one[size], weights[i] = one[size + 1], values[i] = one[index];
        all.highest = weir_fmaxf(all.highest, highests[i]);
    }
    UNROLLED for (uint32_t i = 0; i < MAX_JOINED; i++) {
        float fade = i < count ? weir_expf(highests[i] - all.highest) : 0;
        all.weight += fade * weights[i], all.value += fade * values[i];
    }
    return all;
}

INLINE joined join_block(tally sum, uint32_t size) {
    float *tallies = weir_dynamic_shared();
    uint32_t thread = weir_thread_index().x, width = size / PACK;
    float *own = tallies + thread / 32 * (size + 2);
    float highest = weir_warp_max(sum.highest), fade = weir_expf(sum.highest - highest);
    float weight = sum_over_lanes(fade * sum.weight, width, 32);
    UNROLLED for (int i = 0; i < PACK; i++) {
        float value = sum_over_lanes(fade * sum.values.at[i], width, 32);
        if (thread % 32 < width) own[thread % 32 * PACK + i] = value;
    }
    if (thread % 32 == 0) own[size] = highest, own[size + 1] = weight;
    weir_barrier();
    return join(tallies, ATTENTION_WARPS, size, thread % size);
}

/* The heads that share keys and values each fetch a part. Before the wait the position might be stale, which
 * does a prefetch no harm. */
INLINE void prefetch_stretch(const weir_u32x4 *rows, size_t row_packs, const uint32_t *position,
                             uint32_t room, uint32_t sharing) {
    uint32_t guess = weir_atomic_load(position, WEIR_RELAXED, WEIR_SCOPE_DEVICE);
    stretch likely = stretch_of(guess < room ? guess + 1 : room);
    size_t rank = weir_block_index().x % sharing * ATTENTION_THREADS + weir_thread_index().x;
    size_t stride = (size_t)sharing * ATTENTION_THREADS * PACKS_IN_A_LINE;
    for (size_t at = likely.begin * row_packs + rank * PACKS_IN_A_LINE; at < likely.end * row_packs;
         at += stride)
        weir_prefetch_l2(rows + at);
}

/* The grid is heads by STRETCHES. `cache` has a key and a value for each KV head and position. `turns` has
 * the position's cosines and then its sines. `arrivals` starts and ends as zeros. */
/* clang-format off */
WEIR_KERNEL WEIR_MANUAL_WAIT WEIR_BLOCK(ATTENTION_THREADS) WEIR_LAUNCH_BOUNDS(ATTENTION_THREADS, 2)
void attend(uint32_t heads, uint32_t kv_heads, uint32_t size, uint32_t room, float epsilon,
            const weir_bf16 *query_gains WEIR_COUNT(size) WEIR_OPTIONAL,
            const weir_bf16 *key_gains WEIR_COUNT(size) WEIR_OPTIONAL,
            const uint32_t *position WEIR_COUNT(1), const float *turns WEIR_COUNT(size),
            const float *qkv WEIR_COUNT((heads + 2 * kv_heads) * size),
            weir_bf16 *cache WEIR_COUNT(kv_heads * room * 2 * size),
            float *partials WEIR_COUNT(heads * STRETCHES * (size + 2)) WEIR_OUT,
            uint32_t *arrivals WEIR_COUNT(heads),
            weir_bf16 *out WEIR_COUNT(heads * size) WEIR_OUT) {
    /* clang-format on */
    uint32_t thread = weir_thread_index().x, head = weir_block_index().x, sharing = heads / kv_heads;
    uint32_t width = size / PACK, part = thread % width, groups = ATTENTION_THREADS / width;
    uint32_t kv = head / sharing;
    weir_u32x4 *rows = (weir_u32x4 *)cache + (size_t)kv * room * 2 * width;

    prefetch_stretch(rows, 2 * width, position, room, sharing);
    weir_wait_for_predecessors();

    uint32_t now = *position;
    pack query = turned(qkv + (size_t)head * size, query_gains, turns, width, epsilon);
    weir_u32x4 new_key = to_bf16(turned(qkv + (size_t)(heads + kv) * size, key_gains, turns, width, epsilon));
    weir_u32x4 new_value = to_bf16(load_floats(qkv + (size_t)(heads + kv_heads + kv) * size, part));
    stretch mine = stretch_of(now + 1);
    if (mine.begin >= mine.end) return;
    if (head % sharing == 0 && mine.begin == 0 && thread < width) {
        rows[(size_t)now * 2 * width + part] = new_key;
        rows[((size_t)now * 2 + 1) * width + part] = new_value;
    }

    float scale = weir_rsqrtf((float)size);
    tally sum = {.highest = FAR_BELOW};
    for (uint32_t start = mine.begin; start < mine.end; start += AT_ONCE * groups) {
        weir_u32x4 keys[AT_ONCE], values[AT_ONCE];
        float scores[AT_ONCE];
        UNROLLED for (uint32_t i = 0; i < AT_ONCE; i++) {
            size_t at = start + i * groups + thread / width;
            keys[i] = new_key, values[i] = new_value;
            if (at < now)
                keys[i] = rows[at * 2 * width + part], values[i] = rows[(at * 2 + 1) * width + part];
        }
        UNROLLED for (uint32_t i = 0; i < AT_ONCE; i++) scores[i] = scale * dot(query, unpack(keys[i]));
        for (uint32_t bit = 1; bit < width; bit *= 2) {
            UNROLLED for (uint32_t i = 0; i < AT_ONCE; i++) {
                scores[i] += weir_shuffle_xor(WEIR_ALL_LANES, scores[i], bit);
            }
        }
        UNROLLED for (uint32_t i = 0; i < AT_ONCE; i++) {
            if (start + i * groups + thread / width >= mine.end) scores[i] = FAR_BELOW;
        }
        add_positions(&sum, scores, values);
    }

    joined all = join_block(sum, size);
    if (mine.count > 1) { /* the head's last block to arrive joins the stretches, in their own order */
        float *tallies = partials + (size_t)head * STRETCHES * (size + 2);
        float *own = tallies + (size_t)weir_block_index().y * (size + 2);
        WEIR_SHARED(uint32_t, earlier, 1);
        if (thread < size) own[thread] = all.value;
        if (thread == 0) own[size] = all.highest, own[size + 1] = all.weight;
        weir_barrier();
        if (thread == 0) *earlier = weir_atomic_add(&arrivals[head], 1, WEIR_ACQ_REL, WEIR_SCOPE_DEVICE);
        weir_barrier();
        if (*earlier + 1 < mine.count) return;
        if (thread == 0) arrivals[head] = 0;
        all = join(tallies, mine.count, size, thread % size);
    }
    if (thread < size) out[head * size + thread] = weir_bf16_from_float(all.value / all.weight);
}
