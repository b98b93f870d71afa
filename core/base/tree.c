#include "core/base/tree.h"

/* A parent outranks its children. Ranks must look random, and a hash of the address does. */
static uint64_t rank_of(const weir__tree_node *node) {
    uint64_t hash = (uintptr_t)node * 0x9e3779b97f4a7c15;
    return (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
}

static weir__tree_node **link_to(weir__tree *tree, const weir__tree_node *node) {
    if (!node->parent) return &tree->root;
    return node->parent->left == node ? &node->parent->left : &node->parent->right;
}

/* Makes the node its parent's parent. */
static void rotate_up(weir__tree *tree, weir__tree_node *node) {
    weir__tree_node *parent = node->parent;
    bool is_left = parent->left == node;
    weir__tree_node **inner = is_left ? &node->right : &node->left;
    *link_to(tree, parent) = node;
    node->parent = parent->parent;
    if (is_left)
        parent->left = *inner;
    else
        parent->right = *inner;
    if (*inner) (*inner)->parent = parent;
    *inner = parent;
    parent->parent = node;
    if (tree->summarize) tree->summarize(parent);
}

void weir__tree_update(const weir__tree *tree, weir__tree_node *node) {
    for (; node && tree->summarize; node = node->parent) tree->summarize(node);
}

void weir__tree_insert(weir__tree *tree, weir__tree_node *position, weir__tree_node *node) {
    weir__tree_node *parent = position, **link = position ? &position->left : &tree->root;
    while (*link) {
        parent = *link;
        link = &parent->right;
    }
    *node = (weir__tree_node){.parent = parent};
    *link = node;
    while (node->parent && rank_of(node) > rank_of(node->parent)) rotate_up(tree, node);
    weir__tree_update(tree, node);
}

void weir__tree_remove(weir__tree *tree, weir__tree_node *node) {
    while (node->left && node->right)
        rotate_up(tree, rank_of(node->left) > rank_of(node->right) ? node->left : node->right);
    weir__tree_node *child = node->left ? node->left : node->right;
    *link_to(tree, node) = child;
    if (child) child->parent = node->parent;
    weir__tree_update(tree, node->parent);
}

static weir__tree_node *leftmost(weir__tree_node *node) {
    while (node && node->left) node = node->left;
    return node;
}

weir__tree_node *weir__tree_first(const weir__tree *tree) {
    return leftmost(tree->root);
}

weir__tree_node *weir__tree_next(const weir__tree_node *node) {
    if (node->right) return leftmost(node->right);
    while (node->parent && node->parent->right == node) node = node->parent;
    return node->parent;
}
