#include "sim/base/tree.h"

#include "sim/base/pool.h"
#include "sim/base/value_order.h"

enum { LARGE_TREE = 16 };

struct Tree {
  const riffle_value *key;
  const void *item;
  const Tree *left;
  const Tree *right;
  size_t size;
};

size_t tree_size(const Tree *tree) {
  return tree ? tree->size : 0;
}

const void *tree_get(const Tree *tree, const riffle_value *key) {
  while (tree && tree->key != key)
    tree = value_order(key, tree->key) < 0 ? tree->left : tree->right;
  return tree ? tree->item : NULL;
}

/* Whether key `a` stands nearer the root than key `b`. */
static bool outranks(const riffle_value *a, const riffle_value *b) {
  return a->hash != b->hash ? a->hash > b->hash : value_order(a, b) < 0;
}

static const Tree *node(riffle_pool *pool, const Tree *entry, const Tree *left, const Tree *right) {
  Tree made = {entry->key, entry->item, left, right, tree_size(left) + tree_size(right) + 1};
  return pool_blob(pool, &made, sizeof made);
}

/* Every key of `left` comes before every key of `right`. */
static const Tree *join(riffle_pool *pool, const Tree *left, const Tree *right) {
  if (!left || !right) return left ? left : right;
  if (outranks(left->key, right->key))
    return node(pool, left, left->left, join(pool, left->right, right));
  return node(pool, right, join(pool, left, right->left), right->right);
}

/* The entries before `key` (side < 0) or after it (side > 0). The tree does not hold `key`. */
static const Tree *part(riffle_pool *pool, const Tree *tree, const riffle_value *key, int side) {
  if (!tree) return NULL;
  if (value_order(tree->key, key) < 0) {
    const Tree *right = part(pool, tree->right, key, side);
    return side < 0 ? node(pool, tree, tree->left, right) : right;
  }
  const Tree *left = part(pool, tree->left, key, side);
  return side < 0 ? left : node(pool, tree, left, tree->right);
}

static const Tree *put(riffle_pool *pool, const Tree *tree, const riffle_value *key,
                       const void *item) {
  const Tree entry = {.key = key, .item = item};
  if (tree && tree->key == key)
    return item ? node(pool, &entry, tree->left, tree->right) : join(pool, tree->left, tree->right);
  if (!tree || outranks(key, tree->key))
    return item ? node(pool, &entry, part(pool, tree, key, -1), part(pool, tree, key, 1)) : tree;
  if (value_order(key, tree->key) < 0)
    return node(pool, tree, put(pool, tree->left, key, item), tree->right);
  return node(pool, tree, tree->left, put(pool, tree->right, key, item));
}

/* The latest change to a large tree. A search makes the same change again and again. */
typedef struct Put {
  const riffle_value *key;
  const void *item;
  const Tree *result;
} Put;

const Tree *tree_put(riffle_pool *pool, const Tree *tree, const riffle_value *key,
                     const void *item) {
  if (tree_size(tree) < LARGE_TREE) return put(pool, tree, key, item);
  Put **memo = (Put **)blob_memo(tree);
  if (*memo && (*memo)->key == key && (*memo)->item == item) return (*memo)->result;
  if (!*memo) *memo = ARENA_NEW(pool_arena(pool), Put, 1);
  **memo = (Put){key, item, put(pool, tree, key, item)};
  return (*memo)->result;
}

bool tree_each(const Tree *tree, const riffle_value *first, TreeVisitor *visit, void *context) {
  for (; tree; tree = tree->right) {
    if (first && value_order(tree->key, first) < 0) continue;
    if (!tree_each(tree->left, first, visit, context)) return false;
    if (!visit(context, tree->key, tree->item)) return false;
    first = NULL;
  }
  return true;
}

/* The keys strictly between two bounds, either of which may be NULL. */
typedef struct Range {
  const riffle_value *low;
  const riffle_value *high;
} Range;

/* The highest node whose key is in the range. */
static const Tree *narrow(const Tree *tree, Range range) {
  while (tree) {
    if (range.low && value_order(tree->key, range.low) <= 0)
      tree = tree->right;
    else if (range.high && value_order(tree->key, range.high) >= 0)
      tree = tree->left;
    else
      break;
  }
  return tree;
}

static void diff_range(const Tree *before, const Tree *after, Range range, TreeDiffer *report,
                       void *context) {
  if (before == after) return;
  before = narrow(before, range);
  after = narrow(after, range);
  if (before == after) return;
  /* The higher of the two keys is the root of any tree that holds it. */
  bool from_before = before && (!after || outranks(before->key, after->key));
  const riffle_value *key = from_before ? before->key : after->key;
  const void *old_item = before && before->key == key ? before->item : NULL;
  const void *new_item = after && after->key == key ? after->item : NULL;
  diff_range(old_item ? before->left : before, new_item ? after->left : after,
             (Range){range.low, key}, report, context);
  if (old_item != new_item) report(context, key, old_item, new_item);
  diff_range(old_item ? before->right : before, new_item ? after->right : after,
             (Range){key, range.high}, report, context);
}

void tree_diff(const Tree *before, const Tree *after, TreeDiffer *report, void *context) {
  diff_range(before, after, (Range){NULL, NULL}, report, context);
}
