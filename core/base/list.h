/* An intrusive, circular, doubly linked list. A link that is in no list points to itself. */
#pragma once

#include "core/base/heap.h"

typedef struct weir__link {
    struct weir__link *previous, *next;
} weir__link;

static inline void weir__list_init(weir__link *link) {
    link->previous = link->next = link;
}

static inline bool weir__list_empty(const weir__link *list) {
    return list->next == list;
}

static inline void weir__list_append(weir__link *list, weir__link *link) {
    link->next = list;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a circular list has no NULL links. */
    link->previous = list->previous;
    list->previous->next = link;
    list->previous = link;
}

static inline void weir__list_prepend(weir__link *list, weir__link *link) {
    weir__list_append(list->next, link);
}

static inline void weir__list_remove(weir__link *link) {
    link->previous->next = link->next;
    link->next->previous = link->previous;
    weir__list_init(link);
}

static inline void *weir__list_item(const weir__link *list, weir__link *link, size_t offset) {
    return link == list ? NULL : (char *)link - offset;
}

/* These yield NULL at the end. */
#define WEIR__FIRST(list, type, member) ((type *)weir__list_item(list, (list)->next, offsetof(type, member)))
#define WEIR__NEXT(list, item, type, member) \
    ((type *)weir__list_item(list, (item)->member.next, offsetof(type, member)))
