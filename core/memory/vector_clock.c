#include "core/memory/vector_clock.h"

#include "core/base/util.h"

#include <string.h>

static size_t find_owner(const weir__vector_clock *clock, uint64_t owner) {
    size_t index = 0;
    while (index < clock->count && clock->entries[index].owner != owner) index++;
    return index;
}

static void remove_entry(weir__vector_clock *clock, size_t index) {
    clock->count--;
    memmove(&clock->entries[index], &clock->entries[index + 1],
            (clock->count - index) * sizeof *clock->entries);
}

void weir__clock_advance(weir__vector_clock *clock, weir__timestamp time) {
    size_t index = find_owner(clock, time.owner);
    if (index < clock->count) {
        time.sequence = WEIR__MAX(time.sequence, clock->entries[index].sequence);
        remove_entry(clock, index);
    } else if (clock->count == WEIR__CLOCK_ENTRIES) {
        remove_entry(clock, 0);
    }
    clock->entries[clock->count++] = time;
}

bool weir__clock_covers(const weir__vector_clock *clock, weir__timestamp time) {
    if (!clock) return false;
    size_t index = find_owner(clock, time.owner);
    return index < clock->count && clock->entries[index].sequence >= time.sequence;
}
