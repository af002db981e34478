#include "sim/stores/firestore/database.h"

#include "rules/documents/mask.h"
#include "sim/base/pool.h"
#include "sim/base/value_order.h"

#include <string.h>

const riffle_value *database_get(const FirestoreDatabase *database, const WriteTarget *target) {
  return tree_get(tree_get(database->collections, target->collection), target->path);
}

void database_put(riffle_pool *pool, FirestoreDatabase *database, const WriteTarget *target,
                  const riffle_value *fields) {
  const Tree *documents = tree_get(database->collections, target->collection);
  documents = tree_put(pool, documents, target->path, fields);
  database->collections = tree_put(pool, database->collections, target->collection, documents);
}

void database_stamp(riffle_pool *pool, FirestoreDatabase *database, const riffle_value *path,
                    bool creates, riffle_time now) {
  const Stamps *last = tree_get(database->stamps, path);
  const riffle_time time = (last ? MAX(last->updated, now) : now) + 1;
  const Stamps next = {last && !creates ? last->created : time, time};
  database->stamps = tree_put(pool, database->stamps, path, pool_blob(pool, &next, sizeof next));
}

const riffle_value *database_update_time(riffle_pool *pool, const FirestoreDatabase *database,
                                         const riffle_value *path) {
  const Stamps *stamps = tree_get(database->stamps, path);
  return stamps ? riffle_timestamp(pool, stamps->updated) : NULL;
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

typedef struct Finder {
  riffle_pool *pool;
  const FirestoreDatabase *database;
  Listing listing;
  GTree *found; /* references, to their entries */
} Finder;

static bool find_document(void *context, const riffle_value *path,
                          G_GNUC_UNUSED const void *fields) {
  const Finder *finder = context;
  riffle_pool *pool = finder->pool;
  const riffle_value *parent = finder->listing.parent;
  const size_t start = parent->length > 0 ? parent->length + 1 : 0;
  if (path->length <= start || memcmp(path->text, parent->text, parent->length) != 0 ||
      (start > 0 && path->text[parent->length] != '/'))
    return true;
  if (!finder->listing.deep)
    path = riffle_text(pool, RIFFLE_STRING, path->text, start + strcspn(path->text + start, "/"));
  Document document = {path, NULL};
  if (strchr(path->text, '/'))
    document.fields = database_get(
        finder->database, &(WriteTarget){.path = path, .collection = path_parent(pool, path)});
  g_tree_insert(finder->found,
                (void *)riffle_text(pool, RIFFLE_REFERENCE, path->text, path->length),
                (void *)document_entry(pool, document));
  return true;
}

static bool find_in_collection(void *finder, G_GNUC_UNUSED const riffle_value *path,
                               const void *documents) {
  return tree_each(documents, NULL, find_document, finder);
}

static int compare_references(const void *a, const void *b) {
  return value_compare(a, b);
}

const riffle_value *database_list(riffle_pool *pool, const FirestoreDatabase *database,
                                  Listing listing) {
  g_autoptr(GTree) found = g_tree_new(compare_references);
  tree_each(database->collections, NULL, find_in_collection,
            &(Finder){pool, database, listing, found});
  g_autoptr(GPtrArray) entries = g_ptr_array_new();
  GTreeNode *node =
      listing.after ? g_tree_upper_bound(found, listing.after) : g_tree_node_first(found);
  for (; node && entries->len < listing.limit; node = g_tree_node_next(node))
    g_ptr_array_add(entries, g_tree_node_value(node));
  return riffle_list(pool, (const riffle_value *const *)entries->pdata, entries->len);
}

static const riffle_value *shape_entry(riffle_pool *pool, const FirestoreDatabase *database,
                                       const ReadShape *shape, const riffle_value *entry) {
  const riffle_value *fields = riffle_find(entry, "data");
  if (!fields) return entry;
  const Stamps *stamps =
      shape->times ? tree_get(database->stamps, riffle_find(entry, "path")) : NULL;
  const riffle_entry parts[] = {
      {"data", shape->select ? mask_apply(pool, shape->select, fields) : fields},
      {"create_time", stamps ? riffle_timestamp(pool, stamps->created) : NULL},
      {"update_time", stamps ? riffle_timestamp(pool, stamps->updated) : NULL}};
  return riffle_with(pool, entry, parts, G_N_ELEMENTS(parts));
}

const riffle_value *database_shape(riffle_pool *pool, const FirestoreDatabase *database,
                                   const ReadShape *shape, const riffle_value *documents) {
  if (shape->aggregations.count > 0)
    return aggregations_apply(pool, shape->aggregations, documents);
  if (!shape->select && !shape->times) return documents;
  g_autofree const riffle_value **entries = g_new(const riffle_value *, documents->length);
  for (size_t i = 0; i < documents->length; i++)
    entries[i] = shape_entry(pool, database, shape, documents->items[i]);
  return riffle_list(pool, entries, documents->length);
}

const riffle_value *database_report(riffle_pool *pool, const FirestoreDatabase *database,
                                    const FirestoreCall *call) {
  if (call->report_count == 0) return NULL;
  g_autofree const riffle_value **results = g_new(const riffle_value *, call->report_count);
  for (size_t i = 0; i < call->report_count; i++) {
    const Report *report = &call->reports[i];
    const WriteTarget target = {.path = report->path,
                                .collection = path_parent(pool, report->path)};
    const riffle_value *data = mask_apply(pool, report->mask, database_get(database, &target));
    results[i] = RIFFLE_MAP_OF(pool, {"data", data->length > 0 ? data : NULL},
                               {"update_time", database_update_time(pool, database, report->path)});
  }
  return riffle_list(pool, results, call->report_count);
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
