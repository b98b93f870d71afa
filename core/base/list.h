/* An intrusive, circular, doubly linked list. The list's head is a link too. A link that is in no list points
 * to itself, so it must be initialised before its first use, and removing it twice is harmless. */
#pragma once

#include "core/base/assert.h"
#include "core/base/util.h"

typedef struct weir__link {
    struct weir__link *previous, *next;
} weir__link;

static inline void weir__list_init(weir__link *link) {
    link->previous = link;
    link->next = link;
}

static inline bool weir__list_empty(const weir__link *list) {
    return list->next == list;
}

static inline bool weir__is_linked(const weir__link *link) {
    return link->next != link;
}

static inline void weir__list_insert_before(weir__link *position, weir__link *link) {
    WEIR__ASSERT(!weir__is_linked(link));
    WEIR__ASSERT(position->previous->next == position);
    link->next = position;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a circular list has no NULL links. */
    link->previous = position->previous;
    position->previous->next = link;
    position->previous = link;
}

static inline void weir__list_insert_after(weir__link *position, weir__link *link) {
    weir__list_insert_before(position->next, link);
}

static inline void weir__list_append(weir__link *list, weir__link *link) {
    weir__list_insert_before(list, link);
}

static inline void weir__list_prepend(weir__link *list, weir__link *link) {
    weir__list_insert_after(list, link);
}

static inline void weir__list_remove(weir__link *link) {
    WEIR__ASSERT(link->previous->next == link && link->next->previous == link);
    link->previous->next = link->next;
    link->next->previous = link->previous;
    weir__list_init(link);
}

static inline void *weir__list_item(const weir__link *list, weir__link *link, size_t offset) {
    return link == list ? NULL : weir__container(link, offset);
}

/* These yield NULL at the end. */
#define WEIR__FIRST(list, type, member) ((type *)weir__list_item(list, (list)->next, offsetof(type, member)))
#define WEIR__NEXT(list, item, type, member) \
    ((type *)weir__list_item(list, (item)->member.next, offsetof(type, member)))

/* Declares `item`, and visits each one in order. The body must leave that item in the list. */
#define WEIR__FOR_EACH(item, list, type, member) \
    for (type *item = WEIR__FIRST(list, type, member); item; item = WEIR__NEXT(list, item, type, member))
