#include "async/plan/segments.h"

#include <string.h>

enum { MIN_SEGMENTS_TO_SWEEP = 64 };

static weir__step_ref refer_to(weir__step *step) {
    return step ? (weir__step_ref){step, &step->plan->serial, step->plan->serial} : (weir__step_ref){0};
}

static weir__step *live(weir__step_ref ref) {
    return ref.step && *ref.plan_serial == ref.serial ? ref.step : NULL;
}

static void drop_dead_readers(weir__segment *segment) {
    size_t kept = 0;
    for (size_t i = 0; i < segment->reader_count; i++)
        if (live(segment->readers[i])) segment->readers[kept++] = segment->readers[i];
    segment->reader_count = kept;
}

/* It looks at the newest readers only, and drops the dead among them, so it costs constant time overall. */
static bool is_dead(weir__segment *segment) {
    while (segment->reader_count && !live(segment->readers[segment->reader_count - 1]))
        segment->reader_count--;
    return !segment->reader_count && !live(segment->writer);
}

static bool add_reader(weir__segment *segment, weir__step *step) {
    if (!step || (segment->reader_count && live(segment->readers[segment->reader_count - 1]) == step))
        return true;
    if (segment->reader_count == segment->reader_capacity) {
        drop_dead_readers(segment);
        if (segment->reader_count * 2 > segment->reader_capacity) {
            weir__step_ref *readers = weir__malloc(segment->reader_capacity * 2 * sizeof *readers);
            if (!readers) return false;
            memcpy(readers, segment->readers, segment->reader_count * sizeof *readers);
            if (segment->readers != &segment->first_reader) free(segment->readers);
            segment->readers = readers;
            segment->reader_capacity *= 2;
        }
    }
    segment->readers[segment->reader_count++] = refer_to(step);
    return true;
}

static bool add_edge(weir__tracking *tracking, weir__step_ref ref, weir__step *to, bool wrote) {
    weir__step *from = live(ref);
    if (!from || from == tracking->step) return true;
    return tracking->edge(tracking, from, to, wrote);
}

/* Orders `*join` after a step, making it when it is first needed. */
static bool add_to_join(weir__tracking *tracking, weir__step_ref ref, weir__step **join, bool wrote) {
    if (!live(ref) || ref.step == tracking->step) return true;
    if (!*join) *join = tracking->join(tracking);
    if (!*join) return false;
    return add_edge(tracking, ref, *join, wrote);
}

/* The tracked step may have to follow the join, so it is left out. `*self` is set if it is among the readers.
 */
static bool join_readers(weir__tracking *tracking, const weir__segment *segment, weir__step **join,
                         bool *self) {
    for (size_t i = 0; i < segment->reader_count; i++) {
        if (live(segment->readers[i]) == tracking->step) *self = true;
        if (!add_to_join(tracking, segment->readers[i], join, false)) return false;
    }
    return true;
}

/* Splits a segment at `at`, and returns the upper half; or NULL. */
static weir__segment *split(weir__tracker *tracker, weir__segment *segment, uint64_t at,
                            weir__tracking *tracking) {
    drop_dead_readers(segment);
    if (segment->reader_count > WEIR__MAX_EXACT) {
        weir__step *join = NULL;
        bool self = false;
        if (!join_readers(tracking, segment, &join, &self)) return NULL;
        segment->reader_count = 0;
        add_reader(segment, join);
        add_reader(segment, self ? tracking->step : NULL);
    }
    weir__segment *upper = weir__segment_new(tracker, (weir__range){at, segment->range.end});
    if (!upper) return NULL;
    upper->writer = segment->writer;
    for (size_t i = 0; i < segment->reader_count; i++) {
        if (add_reader(upper, segment->readers[i].step)) continue;
        weir__segment_free(tracker, upper);
        return NULL;
    }
    segment->range.end = at;
    weir__segment_insert(tracker, upper);
    return upper;
}

/* Leaves only live segments in the range, none of them across its ends. Returns how many, or -1. */
static ptrdiff_t isolate(weir__tracker *tracker, weir__range range, weir__tracking *tracking) {
    ptrdiff_t count = 0;
    weir__segment *segment = weir__segment_from(tracker, range.begin);
    while (segment && segment->range.begin < range.end) {
        if (is_dead(segment)) {
            segment = weir__segment_delete(tracker, segment);
            continue;
        }
        if (segment->range.begin < range.begin) {
            segment = split(tracker, segment, range.begin, tracking);
            if (!segment) return -1;
        }
        if (segment->range.end > range.end && !split(tracker, segment, range.end, tracking)) return -1;
        count++;
        segment = segment->next;
    }
    return count;
}

#define EACH_SEGMENT(segment, tracker, range)                                    \
    for (weir__segment * (segment) = weir__segment_from(tracker, (range).begin); \
         (segment) && (segment)->range.begin < (range).end; (segment) = (segment)->next)

static void replace_range(weir__tracker *tracker, weir__segment *whole) {
    weir__segment *segment = weir__segment_from(tracker, whole->range.begin);
    while (segment && segment->range.begin < whole->range.end)
        segment = weir__segment_delete(tracker, segment);
    weir__segment_insert(tracker, whole);
}

/* Replaces the segments in the range by one, with a join of their writers and a join of their readers. */
static bool coarsen(weir__tracker *tracker, weir__range range, weir__tracking *tracking) {
    weir__step *writers = NULL, *readers = NULL;
    bool self = false;
    EACH_SEGMENT(segment, tracker, range) {
        if (!add_to_join(tracking, segment->writer, &writers, true)) return false;
        if (!join_readers(tracking, segment, &readers, &self)) return false;
    }
    weir__segment *whole = weir__segment_new(tracker, range);
    if (!whole) return false;
    whole->writer = refer_to(writers);
    add_reader(whole, readers); /* the first needs no memory, and the caller adds the tracked step */
    replace_range(tracker, whole);
    return true;
}

static bool read_segment(weir__segment *segment, weir__tracking *tracking) {
    return add_edge(tracking, segment->writer, tracking->step, true) && add_reader(segment, tracking->step);
}

static bool track_read(weir__tracker *tracker, weir__range range, weir__tracking *tracking) {
    for (uint64_t at = range.begin; at < range.end;) {
        weir__segment *segment = weir__segment_from(tracker, at);
        if (!segment || segment->range.begin > at) {
            uint64_t gap_end = segment ? WEIR__MIN(segment->range.begin, range.end) : range.end;
            segment = weir__segment_new(tracker, (weir__range){at, gap_end});
            if (!segment) return false;
            weir__segment_insert(tracker, segment);
        }
        if (!read_segment(segment, tracking)) return false;
        at = segment->range.end;
    }
    return true;
}

static bool follow_all_users(const weir__segment *segment, weir__tracking *tracking) {
    for (size_t i = 0; i < segment->reader_count; i++)
        if (!add_edge(tracking, segment->readers[i], tracking->step, false)) return false;
    return add_edge(tracking, segment->writer, tracking->step, true);
}

static bool write_segment(weir__segment *segment, weir__tracking *tracking) {
    if (!follow_all_users(segment, tracking)) return false;
    segment->writer = refer_to(tracking->step);
    segment->reader_count = 0;
    return true;
}

static bool track_write(weir__tracker *tracker, weir__range range, weir__tracking *tracking) {
    EACH_SEGMENT(segment, tracker, range) {
        if (!follow_all_users(segment, tracking)) return false;
    }
    weir__segment *whole = weir__segment_new(tracker, range);
    if (!whole) return false;
    whole->writer = refer_to(tracking->step);
    replace_range(tracker, whole);
    return true;
}

bool weir__track(weir__tracker *tracker, weir__range range, bool writes, weir__tracking *tracking) {
    if (range.begin == range.end) return true;
    weir__segment *same = tracker->root;
    if (same && same->range.begin != range.begin) same = weir__segment_from(tracker, range.begin);
    if (same && same->range.begin == range.begin && same->range.end == range.end)
        return writes ? write_segment(same, tracking) : read_segment(same, tracking);

    ptrdiff_t count = isolate(tracker, range, tracking);
    if (count < 0) return false;
    if (writes) return track_write(tracker, range, tracking);
    if (count > WEIR__MAX_EXACT && !coarsen(tracker, range, tracking)) return false;
    return track_read(tracker, range, tracking);
}

void weir__tracker_sweep(weir__tracker *tracker) {
    if (tracker->count < 2 * tracker->count_after_sweep + MIN_SEGMENTS_TO_SWEEP) return;
    for (weir__segment *segment = weir__segment_from(tracker, 0); segment;)
        segment = is_dead(segment) ? weir__segment_delete(tracker, segment) : segment->next;
    tracker->count_after_sweep = tracker->count;
    if (!tracker->count) weir__tracker_clear(tracker); /* gives back what a burst has left */
}
