/* An intrusive balanced search tree: a treap. It knows no keys, so its user descends from the root to search,
 * and says where a node goes. Changes take logarithmic time and allocate nothing. One thread at a time. */
#pragma once

#include "core/base/util.h"

typedef struct weir__tree_node {
    struct weir__tree_node *parent, *left, *right;
} weir__tree_node;

/* Starts as {0}, and may be moved. */
typedef struct {
    weir__tree_node *root;
    /* May be NULL. Works out what a node keeps about its whole subtree, from the node and its children. */
    void (*summarize)(weir__tree_node *node);
} weir__tree;

/* Puts the node just before `position`, or last if that is NULL. */
void weir__tree_insert(weir__tree *tree, weir__tree_node *position, weir__tree_node *node);
void weir__tree_remove(weir__tree *tree, weir__tree_node *node);

/* Call it after changing something that `summarize` reads in the node. */
void weir__tree_update(const weir__tree *tree, weir__tree_node *node);

/* These return NULL if there is no such node. */
weir__tree_node *weir__tree_first(const weir__tree *tree);
weir__tree_node *weir__tree_next(const weir__tree_node *node);
