#include "async/sched/reservations.h"

static weir__reservation *reservation_of(const weir__tree_node *node) {
    return WEIR__CONTAINER(node, weir__reservation, node);
}

static size_t max_bytes(const weir__tree_node *subtree) {
    return subtree ? reservation_of(subtree)->max_bytes : 0;
}

static size_t min_wanted(const weir__tree_node *subtree) {
    return subtree ? reservation_of(subtree)->min_wanted : WEIR__NOT_WAITING;
}

static void summarize(weir__tree_node *node) {
    weir__reservation *own = reservation_of(node);
    own->max_bytes = WEIR__MAX(own->bytes, WEIR__MAX(max_bytes(node->left), max_bytes(node->right)));
    own->min_wanted = WEIR__MIN(own->wanted, WEIR__MIN(min_wanted(node->left), min_wanted(node->right)));
}

void weir__reservations_init(weir__tree *reservations) {
    *reservations = (weir__tree){.summarize = summarize};
}

static bool precedes(const weir__reservation *a, const weir__reservation *b) {
    if (a->submission != b->submission) return a->submission < b->submission;
    return a->depth != b->depth ? a->depth > b->depth : a->serial < b->serial;
}

void weir__reservations_add(weir__tree *reservations, weir__reservation *reservation) {
    weir__tree_node *next = NULL;
    for (weir__tree_node *node = reservations->root; node;) {
        bool is_later = precedes(reservation, reservation_of(node));
        if (is_later) next = node;
        node = is_later ? node->left : node->right;
    }
    weir__tree_insert(reservations, next, &reservation->node);
}

size_t weir__largest_reservation(const weir__tree *reservations) {
    return max_bytes(reservations->root);
}

/* Of the node and what lies to its left. */
static size_t largest_up_to(const weir__tree_node *node) {
    return WEIR__MAX(reservation_of(node)->bytes, max_bytes(node->left));
}

size_t weir__largest_reservation_before(const weir__reservation *reservation) {
    size_t largest = max_bytes(reservation->node.left);
    for (const weir__tree_node *node = &reservation->node; node->parent; node = node->parent)
        if (node->parent->right == node) largest = WEIR__MAX(largest, largest_up_to(node->parent));
    return largest;
}

bool weir__any_reservation_waits(const weir__tree *reservations) {
    return min_wanted(reservations->root) != WEIR__NOT_WAITING;
}

static bool may_be_served(size_t wanted, size_t earlier, size_t room) {
    return wanted != WEIR__NOT_WAITING && (!earlier || wanted + earlier <= room);
}

/* `earlier` is the largest reservation before the subtree. It recurses as deep as the tree is. */
static weir__reservation *search(const weir__tree_node *subtree, size_t earlier,
                                 const weir__reservation *previous, size_t room) {
    if (!may_be_served(min_wanted(subtree), earlier, room)) return NULL;
    weir__reservation *own = reservation_of(subtree);
    if (!previous || precedes(previous, own)) {
        weir__reservation *found = search(subtree->left, earlier, previous, room);
        if (found) return found;
        if (may_be_served(own->wanted, WEIR__MAX(earlier, max_bytes(subtree->left)), room)) return own;
    }
    return search(subtree->right, WEIR__MAX(earlier, largest_up_to(subtree)), previous, room);
}

weir__reservation *weir__next_to_serve(const weir__tree *reservations, const weir__reservation *previous,
                                       size_t room) {
    return search(reservations->root, 0, previous, room);
}
