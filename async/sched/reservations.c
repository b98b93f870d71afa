#include "async/sched/reservations.h"

static weir__reservation *reservation_of(const weir__tree_node *node) {
    return WEIR__CONTAINER(node, weir__reservation, node);
}

static weir__reserved total_of(const weir__tree_node *subtree) {
    return subtree ? reservation_of(subtree)->total : (weir__reserved){0};
}

static weir__reserved combine(weir__reserved earlier, weir__reserved later) {
    size_t across = later.largest_started ? earlier.largest + later.largest_started : 0;
    size_t second = WEIR__MAX(earlier.second_largest, later.second_largest);
    return (weir__reserved){.largest = WEIR__MAX(earlier.largest, later.largest),
                            .second_largest = WEIR__MAX(second, WEIR__MIN(earlier.largest, later.largest)),
                            .largest_started = WEIR__MAX(earlier.largest_started, later.largest_started),
                            .to_finish = WEIR__MAX(across, WEIR__MAX(earlier.to_finish, later.to_finish))};
}

/* Of the node and what lies to its left. */
static weir__reserved total_up_to(const weir__tree_node *node) {
    const weir__reservation *own = reservation_of(node);
    size_t started = own->started ? own->bytes : 0;
    return combine(total_of(node->left),
                   (weir__reserved){.largest = own->bytes, .largest_started = started, .to_finish = started});
}

static size_t smallest_waiting(const weir__tree_node *subtree) {
    return subtree ? reservation_of(subtree)->smallest_waiting : SIZE_MAX;
}

static size_t bytes_if_waiting(const weir__reservation *reservation) {
    return reservation->waiting ? reservation->bytes : SIZE_MAX;
}

static void summarize(weir__tree_node *node) {
    weir__reservation *own = reservation_of(node);
    own->total = combine(total_up_to(node), total_of(node->right));
    own->smallest_waiting = WEIR__MIN(bytes_if_waiting(own),
                                      WEIR__MIN(smallest_waiting(node->left), smallest_waiting(node->right)));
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
        bool goes_before = precedes(reservation, reservation_of(node));
        if (goes_before) next = node;
        node = goes_before ? node->left : node->right;
    }
    weir__tree_insert(reservations, next, &reservation->node);
}

weir__reserved weir__reserved_in_all(const weir__tree *reservations) {
    return total_of(reservations->root);
}

weir__reserved weir__reserved_before(const weir__reservation *reservation) {
    weir__reserved total = total_of(reservation->node.left);
    for (const weir__tree_node *node = &reservation->node; node->parent; node = node->parent)
        if (node->parent->right == node) total = combine(total_up_to(node->parent), total);
    return total;
}

bool weir__any_reservation_waits(const weir__tree *reservations) {
    return smallest_waiting(reservations->root) != SIZE_MAX;
}

static bool may_be_served(size_t bytes, size_t earlier, size_t room) {
    return bytes != SIZE_MAX && (!earlier || bytes + earlier <= room);
}

/* `earlier` is the largest reservation before the subtree. It recurses as deep as the tree is. */
static weir__reservation *search(const weir__tree_node *subtree, size_t earlier,
                                 const weir__reservation *previous, size_t room) {
    if (!may_be_served(smallest_waiting(subtree), earlier, room)) return NULL;
    weir__reservation *own = reservation_of(subtree);
    if (!previous || precedes(previous, own)) {
        weir__reservation *found = search(subtree->left, earlier, previous, room);
        if (found) return found;
        if (may_be_served(bytes_if_waiting(own), WEIR__MAX(earlier, total_of(subtree->left).largest), room))
            return own;
    }
    return search(subtree->right, WEIR__MAX(earlier, total_up_to(subtree).largest), previous, room);
}

weir__reservation *weir__next_to_serve(const weir__tree *reservations, const weir__reservation *previous,
                                       size_t room) {
    return search(reservations->root, 0, previous, room);
}
