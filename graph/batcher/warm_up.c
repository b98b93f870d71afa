#include "graph/batcher/warm_up.h"

#include "graph/batcher/builder.h"
#include "graph/batcher/queue.h"

#include <string.h>

/* A maximum may be far above real use. */
enum { MAX_LENGTH = 1024, MAX_ARENA_BYTES = 256 << 20 };

/* Until its own bucket is built, a batch has at most this many times its rows. */
enum { BUCKET_STEP = 4 };

/* An inherited shape is handed on, though it has not run, until its batcher has run this many batches. So a
 * model stays warm through reloads that come close together, or while it is quiet. */
enum { BATCHES_TO_FORGET = 4096 };

/* What another batcher has of a shape. */
typedef struct {
    weir__wanted_shape wanted;
    size_t arena_bytes;
} used_shape;

static bool has_same_dimensions(const weir_batcher *batcher, const weir_batcher *other) {
    if (batcher->dimension_count != other->dimension_count ||
        batcher->batch_dimension != other->batch_dimension)
        return false;
    for (size_t i = 0; i < batcher->dimension_count; i++)
        if (strcmp(batcher->dimensions[i].name, other->dimensions[i].name) != 0) return false;
    return true;
}

/* Padding brings a length down to the maximum. */
static bool is_within_maximums(const weir_batcher *batcher, const weir__wanted_shape *wanted) {
    for (size_t i = 0; i < batcher->dimension_count; i++)
        if (i != batcher->padded_dimension && wanted->sizes[i] > batcher->dimensions[i].max) return false;
    return wanted->rows <= batcher->max_rows;
}

static bool is_worth_handing_on(const weir_batcher *batcher, const weir__batch_shape *shape) {
    if (shape->queue->own_rows) return false;
    return shape->has_run ||
           (shape->is_inherited && weir__batcher_counted(batcher, WEIR_BATCHER_BATCHES) < BATCHES_TO_FORGET);
}

/* One allocation, with the sizes at its end; or NULL. It needs the batcher's lock. */
static used_shape *list_used_shapes(const weir_batcher *batcher, size_t *count) {
    size_t room = 0, size_bytes = batcher->dimension_count * sizeof(size_t);
    WEIR__FOR_EACH(shape, &batcher->shapes, weir__batch_shape, by_use) {
        room++;
    }
    used_shape *list = weir__calloc(room, sizeof *list + size_bytes);
    if (!list) return NULL;
    size_t *sizes = (size_t *)(list + room);
    WEIR__FOR_EACH(shape, &batcher->shapes, weir__batch_shape, by_use) {
        if (!is_worth_handing_on(batcher, shape)) continue;
        memcpy(sizes, shape->queue->sizes, size_bytes);
        weir__wanted_shape wanted = {sizes, shape->rows, shape->graph_count, .is_inherited = true};
        list[(*count)++] = (used_shape){wanted, shape->arena_bytes};
        sizes += batcher->dimension_count;
    }
    return list;
}

static int by_falling_arena(const void *first, const void *second) {
    const used_shape *a = first, *b = second;
    return (a->arena_bytes < b->arena_bytes) - (a->arena_bytes > b->arena_bytes);
}

void weir__warm_up_like(weir_batcher *batcher, weir_batcher *other) {
    if (!has_same_dimensions(batcher, other)) return;
    size_t count = 0;
    pthread_mutex_lock(&other->shapes_lock);
    used_shape *list = list_used_shapes(other, &count);
    pthread_mutex_unlock(&other->shapes_lock);
    if (!list) return;
    qsort(list, count, sizeof *list, by_falling_arena); /* so that the rest fit the first one's arena */
    bool has_room = true;
    for (const used_shape *used = list; has_room && used < list + count; used++)
        if (is_within_maximums(batcher, &used->wanted))
            has_room = weir__prepare_shape(batcher, &used->wanted);
    free(list);
}

/* Whether the batcher has the pinned memory for a shape, whose slots scale as the largest shape's. */
static bool fits_pinned(const weir_batcher *batcher, const weir__batch_shape *largest, size_t rows,
                        size_t length) {
    for (size_t i = 0; i < batcher->slot_count; i++) {
        if (!largest->uses[i].type) continue;
        size_t bytes = rows * largest->uses[i].row_bytes;
        for (int axes = __builtin_popcount(batcher->slots[i].padded_axes); axes > 0; axes--)
            bytes = bytes / batcher->dimensions[batcher->padded_dimension].max * length;
        if (bytes > batcher->batches[0].pinned[i]->bytes) return false;
    }
    return true;
}

/* `length` is 0 if nothing is padded. Returns false once the batcher has no room for more. */
static bool build_some_buckets(weir_batcher *batcher, const weir__batch_shape *largest, size_t length) {
    size_t sizes[WEIR__MAX_BATCH_DIMENSIONS] = {0}, last_rows = 0;
    if (length) sizes[batcher->padded_dimension] = length;
    for (size_t i = 0; i < batcher->bucket_count; i++) {
        size_t rows = batcher->buckets[i];
        if (rows < BUCKET_STEP * last_rows || !fits_pinned(batcher, largest, rows, length)) continue;
        if (!weir__prepare_shape(batcher, &(weir__wanted_shape){.sizes = sizes, .rows = rows})) return false;
        last_rows = rows;
    }
    return true;
}

static void build_each_length(weir_batcher *batcher, const weir__batch_shape *largest) {
    size_t max = batcher->dimensions[batcher->padded_dimension].max;
    for (size_t length = 0; length < WEIR__MIN(max, MAX_LENGTH);) {
        length = weir__pad_length(length + 1, max);
        if (!build_some_buckets(batcher, largest, length)) return;
    }
}

static bool has_room_for_all(const weir_batcher *batcher, const weir__batch_shape *largest) {
    size_t graph_count = batcher->bucket_count * batcher->batch_count;
    return fits_pinned(batcher, largest, batcher->max_rows, 0) && largest->arena_bytes <= MAX_ARENA_BYTES &&
           graph_count * weir__graph_bytes(largest) <= batcher->max_graph_bytes;
}

/* The largest comes first, so that the others fit its arena. */
static void freeze_each_bucket(weir_batcher *batcher) {
    weir__wanted_shape wanted = {.sizes = (const size_t[]){0}, .graph_count = batcher->batch_count};
    for (size_t i = batcher->bucket_count; i-- > 0;) {
        wanted.rows = batcher->buckets[i];
        if (!weir__prepare_shape(batcher, &wanted)) return;
    }
}

void weir__warm_up(weir_batcher *batcher, const weir__batch_shape *largest) {
    size_t others = weir__other_dimension_count(batcher);
    if (others == 0 && has_room_for_all(batcher, largest))
        freeze_each_bucket(batcher);
    else if (others == 0)
        build_some_buckets(batcher, largest, 0);
    else if (others == 1 && batcher->padded_dimension != WEIR__NO_DIMENSION)
        build_each_length(batcher, largest);
}
