#include "async/plan/segments.h"

/* Brings the segment that holds `at`, or else a neighbour of `at`, to the root. */
static weir__segment *splay(weir__segment *root, uint64_t at) {
    weir__segment *smaller = NULL, *larger = NULL, **next_smaller = &smaller, **next_larger = &larger;
    for (;;) {
        if (at < root->range.begin && root->left) {
            weir__segment *child = root->left;
            if (at < child->range.begin && child->left) {
                root->left = child->right;
                child->right = root;
                root = child;
            }
            *next_larger = root;
            next_larger = &root->left;
            root = root->left;
        } else if (at >= root->range.end && root->right) {
            weir__segment *child = root->right;
            if (at >= child->range.end && child->right) {
                root->right = child->left;
                child->left = root;
                root = child;
            }
            *next_smaller = root;
            next_smaller = &root->right;
            root = root->right;
        } else {
            break;
        }
    }
    *next_smaller = root->left;
    *next_larger = root->right;
    root->left = smaller;
    root->right = larger;
    return root;
}

weir__segment *weir__segment_from(weir__tracker *tracker, uint64_t at) {
    if (!tracker->root) return NULL;
    tracker->root = splay(tracker->root, at);
    weir__segment *root = tracker->root;
    return root->range.end > at ? root : root->next;
}

weir__segment *weir__segment_new(weir__tracker *tracker, weir__range range) {
    weir__segment *segment = tracker->spare ? tracker->spare : WEIR__TAKE(&tracker->arena, weir__segment, 1);
    if (!segment) return NULL;
    if (tracker->spare) tracker->spare = segment->next;
    *segment = (weir__segment){.range = range, .readers = &segment->first_reader, .reader_capacity = 1};
    return segment;
}

void weir__segment_free(weir__tracker *tracker, weir__segment *segment) {
    if (segment->readers != &segment->first_reader) free(segment->readers);
    segment->next = tracker->spare;
    tracker->spare = segment;
}

void weir__segment_insert(weir__tracker *tracker, weir__segment *segment) {
    WEIR__ASSERT(segment->range.begin < segment->range.end);
    weir__segment *near = tracker->root ? splay(tracker->root, segment->range.begin) : NULL;
    if (near && near->range.begin < segment->range.begin) {
        segment->left = near;
        segment->previous = near;
        segment->right = near->right;
        segment->next = near->next;
        near->right = NULL;
    } else if (near) {
        segment->right = near;
        segment->next = near;
        segment->left = near->left;
        segment->previous = near->previous;
        near->left = NULL;
    }
    if (segment->previous) segment->previous->next = segment;
    if (segment->next) segment->next->previous = segment;
    WEIR__ASSERT(!segment->previous || segment->previous->range.end <= segment->range.begin);
    WEIR__ASSERT(!segment->next || segment->range.end <= segment->next->range.begin);
    tracker->root = segment;
    tracker->count++;
}

weir__segment *weir__segment_delete(weir__tracker *tracker, weir__segment *segment) {
    splay(tracker->root, segment->range.begin);
    tracker->root = segment->left ? splay(segment->left, segment->range.begin) : segment->right;
    if (segment->left) tracker->root->right = segment->right;
    weir__segment *next = segment->next;
    if (segment->previous) segment->previous->next = next;
    if (next) next->previous = segment->previous;
    tracker->count--;
    weir__segment_free(tracker, segment);
    return next;
}

void weir__tracker_clear(weir__tracker *tracker) {
    for (weir__segment *segment = weir__segment_from(tracker, 0), *next; segment; segment = next) {
        next = segment->next;
        weir__segment_free(tracker, segment);
    }
    weir__arena_free(&tracker->arena);
    *tracker = (weir__tracker){0};
}
