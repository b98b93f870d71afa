#include "core/base/range_set.h"

#include "core/base/heap.h"

#include <string.h>

size_t weir__range_set_find(const weir__range_set *set, uint64_t at) {
    size_t low = 0, high = set->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (set->ranges[middle].end > at)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static bool replace(weir__range_set *set, size_t first, size_t past, const weir__range *with, size_t count) {
    size_t total = set->count - (past - first) + count;
    if (!WEIR__RESERVE(set->ranges, set->capacity, total)) return false;
    memmove(set->ranges + first + count, set->ranges + past, (set->count - past) * sizeof *with);
    memcpy(set->ranges + first, with, count * sizeof *with);
    set->count = total;
    return true;
}

bool weir__range_set_add(weir__range_set *set, weir__range range) {
    if (range.begin >= range.end) return true;
    size_t first = range.begin ? weir__range_set_find(set, range.begin - 1) : 0, past = first;
    for (; past < set->count && set->ranges[past].begin <= range.end; past++) {
        range.begin = WEIR__MIN(range.begin, set->ranges[past].begin);
        range.end = WEIR__MAX(range.end, set->ranges[past].end);
    }
    return replace(set, first, past, &range, 1);
}

bool weir__range_set_remove(weir__range_set *set, weir__range range) {
    if (!weir__range_set_overlaps(set, range)) return true;
    size_t first = weir__range_set_find(set, range.begin), past = first;
    while (past < set->count && set->ranges[past].begin < range.end) past++;
    weir__range kept[2];
    size_t count = 0;
    if (set->ranges[first].begin < range.begin)
        kept[count++] = (weir__range){set->ranges[first].begin, range.begin};
    if (set->ranges[past - 1].end > range.end)
        kept[count++] = (weir__range){range.end, set->ranges[past - 1].end};
    return replace(set, first, past, kept, count);
}

static bool change(weir__range_set *set, weir__range range, bool add) {
    return add ? weir__range_set_add(set, range) : weir__range_set_remove(set, range);
}

/* Merges the set and the rows in order, so that `result` changes only at its end and nothing is moved. */
static bool merge_rows(weir__range_set *result, const weir__range_set *set, weir__range row, uint64_t pitch,
                       size_t count, bool add) {
    size_t next = 0;
    for (size_t i = 0; i < count; i++) {
        for (; next < set->count && set->ranges[next].begin < row.end; next++)
            if (!weir__range_set_add(result, set->ranges[next])) return false;
        if (!change(result, row, add)) return false;
        row.begin += pitch;
        row.end += pitch;
    }
    for (; next < set->count; next++)
        if (!weir__range_set_add(result, set->ranges[next])) return false;
    return true;
}

bool weir__range_set_change_rows(weir__range_set *set, weir__range first, uint64_t pitch, size_t count,
                                 bool add) {
    if (count == 1) return change(set, first, add);
    weir__range_set result = {0};
    if (!merge_rows(&result, set, first, pitch, count, add)) {
        weir__range_set_free(&result);
        return false;
    }
    weir__range_set_free(set);
    *set = result;
    return true;
}

bool weir__range_set_contains(const weir__range_set *set, weir__range range) {
    size_t at = weir__range_set_find(set, range.begin);
    return range.begin == range.end ||
           (at < set->count && set->ranges[at].begin <= range.begin && range.end <= set->ranges[at].end);
}

bool weir__range_set_overlaps(const weir__range_set *set, weir__range range) {
    size_t first = weir__range_set_find(set, range.begin);
    return first < set->count && weir__ranges_overlap(set->ranges[first], range);
}

void weir__range_set_free(weir__range_set *set) {
    free(set->ranges);
    *set = (weir__range_set){0};
}
