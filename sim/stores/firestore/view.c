#include "sim/stores/firestore/view.h"

struct QueryView {
  riffle_pool *pool;
  const Selection *selection;
  const Tree *collections;
  const Tree *matches; /* document path -> fields; equal sets of matches are one pointer */
  GTree *ordered;      /* the same, as Documents in the query's order */
  GHashTable *answers; /* by `matches` */
};

QueryView *view_new(riffle_pool *pool, const Selection *selection) {
  QueryView *view = g_new(QueryView, 1);
  *view = (QueryView){.pool = pool,
                      .selection = selection,
                      .ordered = g_tree_new_full(selection_order, (void *)selection, g_free, NULL),
                      .answers = g_hash_table_new(NULL, NULL)};
  return view;
}

void view_free(QueryView *view) {
  g_tree_unref(view->ordered);
  g_hash_table_unref(view->answers);
  g_free(view);
}

static void refresh_document(void *context, const riffle_value *path, const void *before,
                             const void *after) {
  QueryView *view = context;
  Document document = {path, after};
  bool matched = before && tree_get(view->matches, path);
  bool matches = selection_matches(view->selection, document);
  if (matched) g_tree_remove(view->ordered, &(Document){path, before});
  if (matches) g_tree_insert(view->ordered, g_memdup2(&document, sizeof document), NULL);
  if (matched || matches)
    view->matches = tree_put(view->pool, view->matches, path, matches ? after : NULL);
}

static void refresh_collection(void *context, const riffle_value *path, const void *before,
                               const void *after) {
  QueryView *view = context;
  if (selection_looks_in(view->selection, path->text, path->length))
    tree_diff(before, after, refresh_document, view);
}

static const riffle_value *first_entries(const QueryView *view) {
  const Window window = selection_window(view->selection, tree_size(view->matches));
  g_autofree const riffle_value **entries = g_new(const riffle_value *, window.count);
  GTreeNode *node = g_tree_node_first(view->ordered);
  for (size_t i = 0; i < window.first; i++) node = g_tree_node_next(node);
  for (size_t i = 0; i < window.count; i++, node = g_tree_node_next(node))
    entries[i] = document_entry(view->pool, *(const Document *)g_tree_node_key(node));
  return riffle_list(view->pool, entries, window.count);
}

const riffle_value *view_answer(QueryView *view, const FirestoreDatabase *database) {
  tree_diff(view->collections, database->collections, refresh_collection, view);
  view->collections = database->collections;
  const riffle_value *answer = g_hash_table_lookup(view->answers, view->matches);
  if (!answer) {
    answer = first_entries(view);
    g_hash_table_insert(view->answers, (void *)view->matches, (void *)answer);
  }
  return answer;
}
