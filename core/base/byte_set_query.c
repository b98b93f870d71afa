/* Reading a byte set. These recurse once, from a band to its columns. */
#include "core/base/band.h"

typedef struct {
    bool present; /* which bytes it is after */
    weir__region_visitor *visit;
    void *data;
} query;

static bool run_query(const weir__byte_set *set, weir__region region, const query *asked);

/* Rows that all meet a pattern at the same columns. */
typedef struct {
    const query *asked;
    uint64_t origin; /* where the period starts that is being looked at in the first row */
    uint64_t pitch, rows;
} aligned_rows;

static bool visit_columns(void *data, weir__region columns) {
    const aligned_rows *aligned = data;
    weir__region part = {aligned->origin + columns.begin, columns.width, aligned->pitch, aligned->rows};
    return aligned->asked->visit(aligned->asked->data, part);
}

/* The region has one row, or a pitch that is a multiple of the period. */
static bool query_aligned(const weir__band *band, weir__region region, const query *asked) {
    aligned_rows aligned = {asked, region.begin - region.begin % band->period, region.pitch, region.rows};
    const query in_columns = {asked->present, visit_columns, &aligned};
    for (weir__range row = weir__region_row(region, 0); row.begin < row.end; row.begin = aligned.origin) {
        weir__range columns = {row.begin - aligned.origin, WEIR__MIN(row.end - aligned.origin, band->period)};
        if (!run_query(&band->columns, weir__region_of(columns), &in_columns)) return false;
        aligned.origin += band->period;
    }
    return true;
}

/* The region lies within the band. */
static bool query_pattern(const weir__band *band, weir__region region, const query *asked) {
    uint64_t period = band->period;
    if (region.rows == 1) {
        weir__region periods = {region.begin, period, period, region.width / period};
        weir__range rest = {region.begin + periods.rows * period, region.begin + region.width};
        if (periods.rows && !query_aligned(band, periods, asked)) return false;
        return query_aligned(band, weir__region_of(rest), asked);
    }
    /* Every `cycle` rows, the region meets the pattern in the same way again. */
    uint64_t cycle = WEIR__MIN(period / weir__greatest_common_divisor(period, region.pitch), region.rows);
    for (uint64_t row = 0; row < cycle; row++) {
        weir__region alike = {weir__region_row(region, row).begin, region.width, region.pitch * cycle,
                              (region.rows - row - 1) / cycle + 1};
        if (!query_aligned(band, alike, asked)) return false;
    }
    return true;
}

/* `range` lies within the band, or within a gap if that is NULL. */
static bool query_range(const weir__band *band, weir__range range, weir__region region, const query *asked) {
    bool has_pattern = band && band->period;
    if (!has_pattern && asked->present != (band != NULL)) return true;
    weir__region parts[WEIR__MAX_CLIPPED];
    size_t count = weir__region_clip(region, range, parts);
    for (size_t i = 0; i < count; i++) {
        bool goes_on =
            has_pattern ? query_pattern(band, parts[i], asked) : asked->visit(asked->data, parts[i]);
        if (!goes_on) return false;
    }
    return true;
}

/* `at`, or the start of the next row if it lies between two. */
static uint64_t skip_gap(weir__region region, uint64_t at) {
    uint64_t column = region.rows > 1 ? (at - region.begin) % region.pitch : 0;
    return column < region.width ? at : at - column + region.pitch;
}

static bool run_query(const weir__byte_set *set, weir__region region, const query *asked) {
    if (weir__region_is_empty(region)) return true;
    weir__range span = weir__region_span(region);
    for (uint64_t at = span.begin; at < span.end;) {
        const weir__band *band = weir__band_from(set, at);
        bool in_band = band && band->range.begin <= at;
        weir__range range = {at, span.end};
        if (band) range.end = WEIR__MIN(span.end, in_band ? band->range.end : band->range.begin);
        if (!query_range(in_band ? band : NULL, range, region, asked)) return false;
        at = skip_gap(region, range.end);
    }
    return true;
}

bool weir__byte_set_visit_present(const weir__byte_set *set, weir__region region, weir__region_visitor *visit,
                                  void *data) {
    return run_query(set, region, &(query){true, visit, data});
}

bool weir__byte_set_visit_absent(const weir__byte_set *set, weir__region region, weir__region_visitor *visit,
                                 void *data) {
    return run_query(set, region, &(query){false, visit, data});
}

static bool stop(void *data, weir__region part) {
    (void)data, (void)part;
    return false;
}

bool weir__byte_set_contains(const weir__byte_set *set, weir__region region) {
    return weir__byte_set_visit_absent(set, region, stop, NULL);
}

bool weir__byte_set_overlaps(const weir__byte_set *set, weir__region region) {
    return !weir__byte_set_visit_present(set, region, stop, NULL);
}
