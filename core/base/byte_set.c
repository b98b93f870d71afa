/* Changing a byte set. These recurse once, from a band to its columns, which have only solid bands. */
#include "core/base/band.h"
#include "core/base/heap.h"

static bool change_range(weir__byte_set *set, weir__range range, bool add);

/* A new solid band just before `position`, or last if that is NULL. Returns NULL with no memory. */
static weir__band *insert_band(weir__byte_set *set, weir__band *position, weir__range range) {
    weir__band *band = weir__malloc(sizeof *band);
    if (!band) return NULL;
    *band = (weir__band){.range = range};
    weir__tree_insert(&set->bands, position ? &position->node : NULL, &band->node);
    set->recent = &band->node;
    set->band_count++;
    return band;
}

/* Returns the band after it. */
static weir__band *delete_band(weir__byte_set *set, weir__band *band) {
    weir__band *next = weir__next_band(band);
    weir__tree_remove(&set->bands, &band->node);
    set->recent = next ? &next->node : NULL;
    set->band_count--;
    weir__byte_set_free(&band->columns);
    free(band);
    return next;
}

void weir__byte_set_free(weir__byte_set *set) {
    for (weir__band *band = weir__band_from(set, 0); band;) band = delete_band(set, band);
}

/* Fills an empty set with the band's columns, repeated up to a multiple of its period. A failure leaves it
 * empty. */
static bool copy_columns(weir__byte_set *copy, const weir__band *band, uint64_t period) {
    for (uint64_t origin = 0; band->columns.band_count && origin < period; origin += band->period) {
        for (const weir__band *column = weir__band_from(&band->columns, 0); column;
             column = weir__next_band(column)) {
            weir__range range = {origin + column->range.begin, origin + column->range.end};
            if (change_range(copy, range, true)) continue;
            weir__byte_set_free(copy);
            return false;
        }
    }
    return true;
}

/* Leaves no band across `at`. */
static bool split_at(weir__byte_set *set, uint64_t at) {
    weir__band *upper = weir__band_from(set, at);
    if (!upper || upper->range.begin >= at) return true;
    weir__band *lower = insert_band(set, upper, (weir__range){upper->range.begin, at});
    if (!lower) return false;
    if (!copy_columns(&lower->columns, upper, upper->period)) {
        delete_band(set, lower);
        return false;
    }
    lower->period = upper->period;
    upper->range.begin = at;
    return true;
}

/* Deletes a band that has no bytes, and makes one solid that has them all. Returns whether it remains. */
static bool simplify(weir__byte_set *set, weir__band *band) {
    if (!band->period) return true;
    if (!weir__byte_set_overlaps(set, weir__region_of(band->range))) {
        delete_band(set, band);
        return false;
    }
    if (weir__byte_set_contains(set, weir__region_of(band->range))) {
        band->period = 0;
        weir__byte_set_free(&band->columns);
    }
    return true;
}

/* Simplifies the bands in the range and next to it, and merges the solid ones that touch. */
static void tidy(weir__byte_set *set, weir__range range) {
    weir__band *previous = NULL, *band = weir__band_from(set, range.begin ? range.begin - 1 : 0);
    for (weir__band *next; band && band->range.begin <= range.end; band = next) {
        next = weir__next_band(band);
        if (!simplify(set, band)) continue;
        if (previous && !previous->period && !band->period && previous->range.end == band->range.begin) {
            previous->range.end = band->range.end;
            delete_band(set, band);
        } else {
            previous = band;
        }
    }
}

/* Whether one solid band has all of the range, or none has any of it, as `add` would leave it. */
static bool is_settled(const weir__byte_set *set, weir__range range, bool add) {
    const weir__band *band = weir__band_from(set, range.begin);
    if (!add) return !band || band->range.begin >= range.end;
    return band && !band->period && band->range.begin <= range.begin && range.end <= band->range.end;
}

static bool change_range(weir__byte_set *set, weir__range range, bool add) {
    if (range.begin >= range.end || is_settled(set, range, add)) return true;
    bool done = split_at(set, range.begin) && split_at(set, range.end);
    weir__band *band = weir__band_from(set, range.begin);
    if (done && add) done = insert_band(set, band, range) != NULL;
    while (done && band && band->range.begin < range.end) band = delete_band(set, band);
    tidy(set, range);
    return done;
}

/* The same columns of each row, in a span that starts and ends at multiples of the pitch. */
typedef struct {
    weir__range span, columns;
    uint64_t pitch;
} rectangle;

static bool change_each_row(weir__byte_set *set, weir__range within, rectangle area, bool add) {
    for (uint64_t row = within.begin - within.begin % area.pitch; row < within.end; row += area.pitch) {
        weir__range range = {WEIR__MAX(row + area.columns.begin, within.begin),
                             WEIR__MIN(row + area.columns.end, within.end)};
        if (!change_range(set, range, add)) return false;
    }
    return true;
}

/* A period that suits both the band's pattern and the pitch; or 0 if taking the rows one by one is cheaper.
 */
static uint64_t common_period(const weir__band *band, uint64_t pitch) {
    uint64_t repeats = pitch / weir__greatest_common_divisor(band->period, pitch), period;
    uint64_t rows = (band->range.end - band->range.begin) / pitch + 1;
    if (__builtin_mul_overflow(band->period, repeats, &period)) return 0;
    return repeats <= rows && period / pitch <= rows ? period : 0;
}

static bool set_period(weir__band *band, uint64_t period) {
    weir__byte_set columns = {0};
    bool done = band->period ? copy_columns(&columns, band, period)
                             : change_range(&columns, (weir__range){0, period}, true);
    if (!done) return false;
    weir__byte_set_free(&band->columns);
    band->columns = columns;
    band->period = period;
    return true;
}

static bool change_band(weir__byte_set *set, weir__band *band, rectangle area, bool add) {
    if (!band->period && add) return true;
    uint64_t period = band->period ? common_period(band, area.pitch) : area.pitch;
    if (!period) return change_each_row(set, band->range, area, add);
    if (period != band->period && !set_period(band, period)) return false;
    return change_each_row(&band->columns, (weir__range){0, period}, area, add);
}

/* Changes the band or the gap that starts at `*at`, and moves `*at` past it. */
static bool change_next_part(weir__byte_set *set, uint64_t *at, rectangle area, bool add) {
    if (!split_at(set, *at) || !split_at(set, area.span.end)) return false;
    weir__band *band = weir__band_from(set, *at);
    if (!band || band->range.begin > *at) {
        weir__range gap = {*at, band ? WEIR__MIN(band->range.begin, area.span.end) : area.span.end};
        *at = gap.end;
        if (!add) return true;
        band = insert_band(set, band, gap);
        if (!band) return false;
        band->period = area.pitch;
    }
    *at = band->range.end;
    set->recent = &band->node;
    return change_band(set, band, area, add);
}

static bool change_rectangle(weir__byte_set *set, rectangle area, bool add) {
    bool done = true;
    for (uint64_t at = area.span.begin; done && at < area.span.end;)
        done = change_next_part(set, &at, area, add);
    tidy(set, area.span);
    return done;
}

static bool change(weir__byte_set *set, weir__region region, bool add) {
    if (weir__region_is_empty(region)) return true;
    uint64_t pitch = region.pitch;
    if (region.rows == 1 || region.width == pitch) return change_range(set, weir__region_span(region), add);

    uint64_t column = region.begin % pitch, origin = region.begin - column, end = column + region.width;
    rectangle area = {{origin, origin + region.rows * pitch}, {column, WEIR__MIN(end, pitch)}, pitch};
    if (!change_rectangle(set, area, add)) return false;
    if (end <= pitch) return true;
    /* Each row runs over a multiple of the pitch, into the first columns of the next. */
    area = (rectangle){{area.span.begin + pitch, area.span.end + pitch}, {0, end - pitch}, pitch};
    return change_rectangle(set, area, add);
}

bool weir__byte_set_add(weir__byte_set *set, weir__region region) {
    return change(set, region, true);
}

bool weir__byte_set_remove(weir__byte_set *set, weir__region region) {
    return change(set, region, false);
}

bool weir__add_to_byte_set(void *data, weir__region part) {
    return change(data, part, true);
}

static bool have_same_pattern(const weir__band *a, const weir__band *b) {
    if (a->period != b->period || a->columns.band_count != b->columns.band_count) return false;
    const weir__band *x = weir__band_from(&a->columns, 0), *y = weir__band_from(&b->columns, 0);
    for (; x && y; x = weir__next_band(x), y = weir__next_band(y))
        if (x->range.begin != y->range.begin || x->range.end != y->range.end) return false;
    return true;
}

void weir__byte_set_compact(weir__byte_set *set) {
    for (weir__band *band = weir__band_from(set, 0), *next; band; band = next) {
        next = weir__next_band(band);
        while (next && next->range.begin == band->range.end && have_same_pattern(band, next)) {
            band->range.end = next->range.end;
            next = delete_band(set, next);
        }
    }
}
