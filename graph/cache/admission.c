#include "graph/cache/admission.h"

enum { MISSES_TO_EVICT = 16, MAX_STRICTNESS = 6, HITS_TO_REPAY = 32, RUNS_TO_RELAX = 1024 };

weir__misses *weir__note_miss(weir__admission *admission, uint64_t hash, uint64_t now) {
    if (admission->strictness && now - admission->changed_at > RUNS_TO_RELAX) {
        admission->strictness--;
        admission->changed_at = now;
    }
    weir__misses *set = admission->table[hash % WEIR__MISS_SETS], *found = set;
    for (weir__misses *each = set; each < set + WEIR__MISS_WAYS; each++) {
        if (each->hash == hash) {
            found = each;
            break;
        }
        if (each->last_at < found->last_at) found = each;
    }
    if (found->hash != hash || !found->count) *found = (weir__misses){.hash = hash, .first_at = now};
    found->last_at = now;
    found->count++;
    return found;
}

void weir__forget_misses(weir__misses *misses) {
    misses->count = 0;
}

bool weir__may_evict(const weir__admission *admission, const weir__misses *misses) {
    return misses->count >= (uint32_t)MISSES_TO_EVICT << admission->strictness;
}

void weir__note_eviction(weir__admission *admission, uint64_t hits, uint64_t now) {
    if (hits < HITS_TO_REPAY && admission->strictness < MAX_STRICTNESS) {
        admission->strictness++;
        admission->changed_at = now;
    }
    if (hits >= HITS_TO_REPAY && admission->strictness) admission->strictness--;
}
