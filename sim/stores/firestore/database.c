#include "sim/stores/firestore/database.h"

const riffle_value *database_get(const FirestoreDatabase *database, const WriteTarget *target) {
  return tree_get(tree_get(database->collections, target->collection), target->path);
}

void database_put(riffle_pool *pool, FirestoreDatabase *database, const WriteTarget *target,
                  const riffle_value *fields) {
  const Tree *documents = tree_get(database->collections, target->collection);
  documents = tree_put(pool, documents, target->path, fields);
  database->collections = tree_put(pool, database->collections, target->collection, documents);
}

void database_wake(riffle_pool *pool, FirestoreDatabase *database, const Triggers *triggers,
                   DocumentChange change, GArray *events) {
  int64_t serial = riffle_as_integer(tree_get(database->serials, change.path), 0) + 1;
  if (triggers_fire(triggers, change, serial, events))
    database->serials =
        tree_put(pool, database->serials, change.path, riffle_integer(pool, serial));
}

typedef struct Scan {
  const Selection *selection;
  GArray *matches;
} Scan;

static bool scan_document(void *context, const riffle_value *path, const void *fields) {
  const Scan *scan = context;
  Document document = {path, fields};
  if (selection_matches(scan->selection, document)) g_array_append_val(scan->matches, document);
  return true;
}

static bool scan_collection(void *context, const riffle_value *path, const void *documents) {
  const Scan *scan = context;
  return !selection_looks_in(scan->selection, path->text, path->length) ||
         tree_each(documents, NULL, scan_document, context);
}

const riffle_value *database_select(riffle_pool *pool, const FirestoreDatabase *database,
                                    const Selection *selection) {
  g_autoptr(GArray) matches = g_array_new(FALSE, FALSE, sizeof(Document));
  tree_each(database->collections, NULL, scan_collection, &(Scan){selection, matches});
  return selection_answer(pool, selection, (Document *)matches->data, matches->len);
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

const riffle_value *database_contents(riffle_pool *pool, const FirestoreDatabase *database) {
  return map_of(pool, database->collections, list_collection);
}
