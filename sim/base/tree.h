/*
 * A persistent ordered map whose shape depends on its content alone: a treap with the keys' hashes
 * as priorities, and interned nodes. Two trees with the same entries are the same pointer, however
 * they were built, and NULL is the empty tree. A tree is a blob of its pool, whose memo is taken.
 *
 * Keys are in value_order. Items are interned pointers, never NULL. Lookups and changes cost
 * O(log n); a diff costs O(log n) for each difference.
 */
#ifndef SIM_BASE_TREE_H
#define SIM_BASE_TREE_H

#include "riffle.h"

typedef struct Tree Tree;

size_t tree_size(const Tree *tree);
const void *tree_get(const Tree *tree, const riffle_value *key);

/* The tree with `key` set to `item`, or without it if `item` is NULL. */
const Tree *tree_put(riffle_pool *pool, const Tree *tree, const riffle_value *key,
                     const void *item);

/* Returns false to end the walk. */
typedef bool TreeVisitor(void *context, const riffle_value *key, const void *item);

/* Visits in order the keys from `first` on, or all if it is NULL. False if the visitor stopped. */
bool tree_each(const Tree *tree, const riffle_value *first, TreeVisitor *visit, void *context);

/* `before` or `after` is NULL where that tree lacks the key. */
typedef void TreeDiffer(void *context, const riffle_value *key, const void *before,
                        const void *after);

/* Reports in order each key whose item differs. */
void tree_diff(const Tree *before, const Tree *after, TreeDiffer *report, void *context);

#endif
