#include "core/base/region.h"

static size_t clip_row(weir__range row, weir__range range, weir__region *part) {
    if (!weir__ranges_overlap(row, range)) return 0;
    *part = weir__region_of((weir__range){WEIR__MAX(row.begin, range.begin), WEIR__MIN(row.end, range.end)});
    return 1;
}

/* How many of the rows begin before `at`. */
static uint64_t rows_before(weir__region region, uint64_t at) {
    if (at <= region.begin) return 0;
    return WEIR__MIN((at - region.begin - 1) / region.pitch + 1, region.rows);
}

size_t weir__region_clip(weir__region region, weir__range range, weir__region parts[WEIR__MAX_CLIPPED]) {
    if (weir__region_is_empty(region) || !weir__ranges_overlap(weir__region_span(region), range)) return 0;
    if (region.rows == 1) return clip_row(weir__region_span(region), range, parts);

    uint64_t first = rows_before(region, range.begin), past = rows_before(region, range.end);
    size_t count = first ? clip_row(weir__region_row(region, first - 1), range, parts) : 0;
    if (first == past) return count;
    weir__range last = weir__region_row(region, past - 1);
    bool last_is_cut = last.end > range.end;
    region.begin += first * region.pitch;
    region.rows = past - first - last_is_cut;
    if (region.rows) parts[count++] = region;
    if (last_is_cut) count += clip_row(last, range, &parts[count]);
    return count;
}
