#include "graph/batcher/warm_up.h"

#include "graph/batcher/builder.h"
#include "graph/batcher/queue.h"

#include <string.h>

/* A maximum may be far above real use. */
enum { MAX_LENGTH = 1024, MAX_ARENA_BYTES = 256 << 20 };

/* Until its own bucket is built, a batch has at most this many times its rows. */
enum { BUCKET_STEP = 4 };

/* What another batcher has of a shape. */
typedef struct {
    size_t rows, graph_count, arena_bytes;
    size_t *sizes; /* its queue's */
} used_shape;

static bool has_same_dimensions(const weir_batcher *batcher, const weir_batcher *other) {
    if (batcher->dimension_count != other->dimension_count ||
        batcher->batch_dimension != other->batch_dimension)
        return false;
    for (size_t i = 0; i < batcher->dimension_count; i++)
        if (strcmp(batcher->dimensions[i].name, other->dimensions[i].name) != 0) return false;
    return true;
}

static bool is_within_maximums(const weir_batcher *batcher, const used_shape *used) {
    for (size_t i = 0; i < batcher->dimension_count; i++)
        if (used->sizes[i] > batcher->dimensions[i].max) return false;
    return used->rows <= batcher->max_rows;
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
        if (!shape->has_run || shape->queue->own_rows) continue;
        memcpy(sizes, shape->queue->sizes, size_bytes);
        list[(*count)++] = (used_shape){shape->rows, shape->graph_count, shape->arena_bytes, sizes};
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
    for (const used_shape *used = list; used < list + count; used++)
        if (is_within_maximums(batcher, used))
            weir__prepare_shape(batcher, used->sizes, used->rows, used->graph_count);
    free(list);
}

static void build_some_buckets(weir_batcher *batcher, const size_t *sizes) {
    size_t last_rows = 0;
    for (size_t i = 0; i < batcher->bucket_count; i++) {
        if (batcher->buckets[i] < BUCKET_STEP * last_rows) continue;
        last_rows = batcher->buckets[i];
        weir__prepare_shape(batcher, sizes, last_rows, 0);
    }
}

static bool has_room_for_all(const weir_batcher *batcher, const weir__batch_shape *largest) {
    size_t graph_count = batcher->bucket_count * batcher->batch_count;
    return largest->arena_bytes <= MAX_ARENA_BYTES &&
           graph_count * weir__graph_bytes(largest) <= batcher->max_graph_bytes;
}

void weir__warm_up(weir_batcher *batcher, const weir__batch_shape *largest) {
    size_t sizes[WEIR__MAX_BATCH_DIMENSIONS] = {0};
    size_t others = weir__other_dimension_count(batcher), padded = batcher->padded_dimension;
    if (others == 0 && has_room_for_all(batcher, largest)) {
        for (size_t i = batcher->bucket_count; i-- > 0;)
            weir__prepare_shape(batcher, sizes, batcher->buckets[i], batcher->batch_count);
    } else if (others == 0) {
        build_some_buckets(batcher, sizes);
    } else if (others == 1 && padded != WEIR__NO_DIMENSION) {
        size_t max = batcher->dimensions[padded].max;
        while (sizes[padded] < WEIR__MIN(max, MAX_LENGTH)) {
            sizes[padded] = weir__pad_length(sizes[padded] + 1, max);
            build_some_buckets(batcher, sizes);
        }
    }
}
