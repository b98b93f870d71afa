#include "async/thread/timeout_heap.h"

#include "core/base/assert.h"
#include "core/base/heap.h"

static void put(weir__timeout_heap *heap, size_t index, weir__timeout *timeout) {
    heap->items[index] = timeout;
    timeout->index = index;
}

/* Moves the hole up or down to where the timeout belongs, and puts it there. */
static void fill_hole(weir__timeout_heap *heap, size_t hole, weir__timeout *timeout) {
    weir__timeout **items = heap->items;
    while (hole > 0) {
        size_t parent = (hole - 1) / 2;
        if (items[parent]->deadline <= timeout->deadline) break;
        put(heap, hole, items[parent]);
        hole = parent;
    }
    while (2 * hole + 1 < heap->count) {
        size_t child = 2 * hole + 1;
        if (child + 1 < heap->count && items[child + 1]->deadline < items[child]->deadline) child++;
        if (items[child]->deadline >= timeout->deadline) break;
        put(heap, hole, items[child]);
        hole = child;
    }
    put(heap, hole, timeout);
}

bool weir__timeout_heap_reserve(weir__timeout_heap *heap) {
    return WEIR__RESERVE(heap->items, heap->capacity, heap->count + 1);
}

void weir__timeout_heap_add(weir__timeout_heap *heap, weir__timeout *timeout) {
    WEIR__ASSERT(timeout->index == WEIR__NOT_IN_HEAP && heap->count < heap->capacity);
    heap->count++;
    fill_hole(heap, heap->count - 1, timeout);
}

void weir__timeout_heap_remove(weir__timeout_heap *heap, weir__timeout *timeout) {
    if (timeout->index == WEIR__NOT_IN_HEAP) return;
    WEIR__ASSERT(heap->items[timeout->index] == timeout);
    heap->count--;
    weir__timeout *last = heap->items[heap->count];
    if (last != timeout) fill_hole(heap, timeout->index, last);
    timeout->index = WEIR__NOT_IN_HEAP;
}

void weir__timeout_heap_free(weir__timeout_heap *heap) {
    WEIR__ASSERT(!heap->count);
    free((void *)heap->items);
}
