#include "sim/firestore/database.h"

#include "sim/base/pool.h"

const riffle_value *database_get(const Database *database, const Target *target) {
  return tree_get(tree_get(database->collections, target->collection), target->path);
}

void database_put(riffle_pool *pool, Database *database, const Target *target,
                  const riffle_value *fields) {
  const Tree *documents = tree_get(database->collections, target->collection);
  documents = tree_put(pool, documents, target->path, fields);
  database->collections = tree_put(pool, database->collections, target->collection, documents);
}

void database_wake(riffle_pool *pool, Database *database, const Triggers *triggers, Change change,
                   GArray *events) {
  int64_t serial = riffle_as_integer(tree_get(database->serials, change.path), 0) + 1;
  if (triggers_fire(triggers, change, serial, events))
    database->serials =
        tree_put(pool, database->serials, change.path, riffle_integer(pool, serial));
}

/* The documents that match a query, as of one version of the collections. */
typedef struct View {
  riffle_pool *pool;
  const Selection *selection;
  const Tree *collections;
  const Tree *matches; /* document path -> fields */
} View;

static void refresh_document(void *context, const riffle_value *path, const void *before,
                             const void *after) {
  View *view = context;
  bool matches = selection_matches(view->selection, (Document){path, after});
  if (matches || (before && tree_get(view->matches, path)))
    view->matches = tree_put(view->pool, view->matches, path, matches ? after : NULL);
}

static void refresh_collection(void *context, const riffle_value *path, const void *before,
                               const void *after) {
  View *view = context;
  if (selection_looks_in(view->selection, path->text, path->length))
    tree_diff(before, after, refresh_document, view);
}

static void refresh(View *view, const Database *database) {
  tree_diff(view->collections, database->collections, refresh_collection, view);
  view->collections = database->collections;
}

static bool add_document(void *documents, const riffle_value *path, const void *fields) {
  Document document = {path, fields};
  g_array_append_val(documents, document);
  return true;
}

static const riffle_value *answer_from(const View *view) {
  g_autoptr(GArray) documents = g_array_new(FALSE, FALSE, sizeof(Document));
  tree_each(view->matches, NULL, add_document, documents);
  return selection_answer(view->pool, view->selection, (Document *)documents->data, documents->len);
}

static void **memo_of(riffle_pool *pool, const char *kind, const void *a, const void *b) {
  const void *identity[] = {kind, a, b};
  return blob_memo(pool_blob(pool, identity, sizeof identity));
}

const riffle_value *database_select(riffle_pool *pool, const Database *database,
                                    const Selection *selection, bool cache) {
  static const char VIEW[] = "view";
  static const char ANSWER[] = "answer";
  View fresh = {.pool = pool, .selection = selection};
  if (!cache) {
    refresh(&fresh, database);
    return answer_from(&fresh);
  }
  void **kept = memo_of(pool, VIEW, selection, NULL);
  if (!*kept) *kept = arena_copy(pool_arena(pool), &fresh, sizeof fresh);
  View *view = *kept;
  refresh(view, database);
  void **answer = memo_of(pool, ANSWER, selection, view->matches);
  if (!*answer) *answer = (void *)answer_from(view);
  return *answer;
}

typedef struct Lister {
  riffle_pool *pool;
  GArray *fields;
} Lister;

static const riffle_value *map_of(riffle_pool *pool, const Tree *tree, TreeVisitor *add) {
  g_autoptr(GArray) fields = g_array_new(FALSE, FALSE, sizeof(riffle_field));
  tree_each(tree, NULL, add, &(Lister){pool, fields});
  return riffle_map(pool, (const riffle_field *)fields->data, fields->len);
}

static bool list_document(void *context, const riffle_value *path, const void *fields) {
  const Lister *lister = context;
  riffle_field field = {path_last(lister->pool, path), fields};
  g_array_append_val(lister->fields, field);
  return true;
}

static bool list_collection(void *context, const riffle_value *path, const void *documents) {
  const Lister *lister = context;
  riffle_field field = {path, map_of(lister->pool, documents, list_document)};
  g_array_append_val(lister->fields, field);
  return true;
}

const riffle_value *database_contents(riffle_pool *pool, const Database *database) {
  return map_of(pool, database->collections, list_collection);
}
