#include "async/sched/temp_share.h"

#include <uv.h>

#define WAIT_EXPIRY_NS UINT64_C(100000000)

static size_t returning_bytes(const weir__temp_share *share) {
    return share->growing_bytes + (share->is_stuck ? 0 : share->held_bytes);
}

void weir__share_set_growing(weir__temp_share *share, size_t bytes) {
    atomic_fetch_add(&share->context->returning_bytes, bytes - share->growing_bytes);
    share->growing_bytes = bytes;
}

void weir__share_set_stuck(weir__temp_share *share, bool is_stuck) {
    if (is_stuck == share->is_stuck) return;
    size_t before = returning_bytes(share);
    share->is_stuck = is_stuck;
    atomic_fetch_add(&share->context->returning_bytes, returning_bytes(share) - before);
}

void weir__share_change_held(weir__temp_share *share, size_t change) {
    weir__share_set_stuck(share, false);
    share->held_bytes += change;
    atomic_fetch_add(&share->context->returning_bytes, change);
}

void weir__share_set_reserved(weir__temp_share *share, size_t bytes) {
    if (bytes == share->reserved_bytes) return;
    atomic_fetch_add(&share->context->reserved_for_temps, bytes - share->reserved_bytes);
    share->reserved_bytes = bytes;
}

size_t weir__returning_elsewhere(const weir__temp_share *share) {
    return atomic_load(&share->context->returning_bytes) - returning_bytes(share);
}

size_t weir__reserved_elsewhere(const weir__temp_share *share) {
    return atomic_load(&share->context->reserved_for_temps) - share->reserved_bytes;
}

bool weir__another_waited_longer(const weir__temp_share *share) {
    uint64_t oldest = atomic_load(&share->context->oldest_wait);
    if (!oldest || (share->waiting_since && share->waiting_since <= oldest)) return false;
    return uv_hrtime() < atomic_load(&share->context->oldest_wait_seen) + WAIT_EXPIRY_NS;
}

/* Two may write at once. The one that has waited longer then wins at its next attempt. */
void weir__share_wait(weir__temp_share *share) {
    uint64_t now = uv_hrtime();
    if (!share->waiting_since) share->waiting_since = now;
    if (weir__another_waited_longer(share)) return;
    atomic_store(&share->context->oldest_wait_seen, now);
    atomic_store(&share->context->oldest_wait, share->waiting_since);
}

void weir__share_end_wait(weir__temp_share *share) {
    uint64_t own = share->waiting_since;
    if (own) atomic_compare_exchange_strong(&share->context->oldest_wait, &own, 0);
    share->waiting_since = 0;
}
