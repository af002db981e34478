#include "sim/stores/postgres/catalog/catalog.h"

#include "sim/base/pool.h"
#include "sim/stores/postgres/catalog/function.h"
#include "sim/stores/postgres/catalog/grid.h"
#include "sim/stores/postgres/catalog/privileges.h"

#include <inttypes.h>
#include <string.h>

static const char DEFAULT_SCHEMA[] = "public";
/* Where relations are named by their oids. No real schema may begin with "pg_". */
static const char OID_SCHEMA[] = "pg_oid";

static const riffle_value *name_key(riffle_pool *pool, ObjectKind kind, const char *schema,
                                    const char *name) {
  ObjectKind space = object_kind_is_type(kind) ? OBJECT_ENUM
                     : kind >= OBJECT_FUNCTION ? kind
                                               : OBJECT_TABLE;
  return RIFFLE_LIST_OF(pool, riffle_integer(pool, space), riffle_string(pool, schema),
                        riffle_string(pool, name));
}

const Catalog *catalog_new(riffle_pool *pool) {
  Object *schema = ARENA_NEW(pool_arena(pool), Object, 1);
  *schema = (Object){OBJECT_SCHEMA, riffle_integer(pool, 0), "", DEFAULT_SCHEMA, .owner = NULL};
  const riffle_value *everyone = grant_key(pool, riffle_string(pool, PUBLIC_ROLE), NO_SLOT);
  const Tree *grants =
      grid_put(pool, NULL, schema->oid, everyone, riffle_integer(pool, PRIVILEGE_USAGE));
  return catalog_put(pool, &(Catalog){.privileges.grants = grants}, schema);
}

const void *catalog_get(const Catalog *catalog, Oid oid) {
  return tree_get(catalog->objects, oid);
}

const Catalog *catalog_remove(riffle_pool *pool, const Catalog *catalog, const Object *object) {
  Catalog next = *catalog;
  const riffle_value *key = name_key(pool, object->kind, object->schema, object->name);
  next.names = tree_put(pool, next.names, key, NULL);
  next.objects = tree_put(pool, next.objects, object->oid, NULL);
  return pool_blob(pool, &next, sizeof next);
}

const Catalog *catalog_put(riffle_pool *pool, const Catalog *catalog, const Object *object) {
  const Object *old = catalog_get(catalog, object->oid);
  Catalog next = old ? *catalog_remove(pool, catalog, old) : *catalog;
  const riffle_value *key = name_key(pool, object->kind, object->schema, object->name);
  if (object->kind == OBJECT_FUNCTION)
    next.links =
        grid_put(pool, next.links, function_link_key(pool, object->name), object->oid, MEMBER);
  else
    next.names = tree_put(pool, next.names, key, object->oid);
  next.objects = tree_put(pool, next.objects, object->oid, object);
  return pool_blob(pool, &next, sizeof next);
}

typedef struct Listing {
  ObjectKind kind;
  GPtrArray *objects;
} Listing;

static bool list_object(void *context, G_GNUC_UNUSED const riffle_value *oid, const void *item) {
  Listing *listing = context;
  if (((const Object *)item)->kind == listing->kind)
    g_ptr_array_add(listing->objects, (void *)item);
  return true;
}

GPtrArray *catalog_list_new(const Catalog *catalog, ObjectKind kind) {
  Listing listing = {kind, g_ptr_array_new()};
  tree_each(catalog->objects, NULL, list_object, &listing);
  return listing.objects;
}

const Catalog *catalog_link(riffle_pool *pool, const Catalog *catalog, const riffle_value *key,
                            Oid oid) {
  Catalog next = *catalog;
  next.links = grid_put(pool, next.links, key, oid, MEMBER);
  return pool_blob(pool, &next, sizeof next);
}

typedef struct LinkedObjects {
  const Catalog *catalog;
  GPtrArray *objects;
} LinkedObjects;

static bool list_linked(void *context, Oid oid, G_GNUC_UNUSED const void *entry) {
  const LinkedObjects *linked = context;
  const void *object = catalog_get(linked->catalog, oid);
  if (object) g_ptr_array_add(linked->objects, (void *)object);
  return true;
}

GPtrArray *catalog_linked_new(const Catalog *catalog, const riffle_value *key) {
  LinkedObjects linked = {catalog, g_ptr_array_new()};
  tree_each(tree_get(catalog->links, key), NULL, list_linked, &linked);
  return linked.objects;
}

GPtrArray *catalog_dependents_new(const Catalog *catalog, Oid oid, ObjectKind kind) {
  g_autoptr(GPtrArray) linked = catalog_linked_new(catalog, oid);
  Listing listing = {kind, g_ptr_array_new()};
  for (guint i = 0; i < linked->len; i++) list_object(&listing, NULL, linked->pdata[i]);
  return listing.objects;
}

const Object *catalog_owned_sequence(const Catalog *catalog, Oid table, int slot) {
  g_autoptr(GPtrArray) sequences = catalog_dependents_new(catalog, table, OBJECT_SEQUENCE);
  for (guint i = 0; i < sequences->len; i++) {
    const Object *sequence = sequences->pdata[i];
    if (sequence->owner == table && sequence->owner_slot == slot) return sequence;
  }
  return NULL;
}

static const Object *find_in(riffle_pool *pool, const Catalog *catalog, ObjectKind kind,
                             const char *schema, const char *name) {
  Oid oid = tree_get(catalog->names, name_key(pool, kind, schema, name));
  return oid ? catalog_get(catalog, oid) : NULL;
}

const Object *names_find(riffle_pool *pool, Names names, ObjectKind kind, QualifiedName name) {
  if (kind == OBJECT_SCHEMA) name.schema = "";
  if (g_strcmp0(name.schema, OID_SCHEMA) == 0 && !object_kind_is_type(kind))
    return catalog_get(names.catalog, riffle_integer(pool, g_ascii_strtoll(name.name, NULL, 10)));
  if (!name.schema && !names.path) name.schema = DEFAULT_SCHEMA;
  if (name.schema) return find_in(pool, names.catalog, kind, name.schema, name.name);
  const Object *found = NULL;
  for (size_t i = 0; !found && i < names.path->length; i++)
    found = find_in(pool, names.catalog, kind, names.path->items[i]->text, name.name);
  return found;
}

const void *names_require(riffle_pool *pool, Names names, ObjectKind kind, QualifiedName name,
                          PgError *error) {
  static const struct {
    const char *code, *missing, *noun;
  } KINDS[] = {[OBJECT_TABLE] = {"42P01", "relation", "a table"},
               [OBJECT_VIEW] = {"42P01", "relation", "a view"},
               [OBJECT_SEQUENCE] = {"42P01", "relation", "a sequence"},
               [OBJECT_INDEX] = {"42704", "index", "an index"},
               [OBJECT_ENUM] = {"42704", "type", "an enum"},
               [OBJECT_COMPOSITE] = {"42704", "type", "a composite type"},
               [OBJECT_DOMAIN] = {"42704", "type", "a domain"},
               [OBJECT_BASE_TYPE] = {"42704", "type", "a base type"},
               [OBJECT_SCHEMA] = {"3F000", "schema", "a schema"}};
  const Object *found = names_find(pool, names, kind, name);
  if (found && found->kind == kind) return found;
  if (found) return pgerror_raise(error, "42809", "\"%s\" is not %s", name.name, KINDS[kind].noun);
  const char *schema = name.schema ? name.schema : "";
  if (g_str_equal(schema, "information_schema") || g_str_equal(schema, "pg_catalog") ||
      g_str_has_prefix(name.name, "pg_"))
    return pgerror_refuse(error, "the system catalog %s", name.name);
  const Object *holder = find_in(pool, names.catalog, OBJECT_SCHEMA, "", schema);
  if (holder && !object_is_supported(holder, error)) return NULL;
  return pgerror_raise(error, KINDS[kind].code, "%s \"%s%s%s\" does not exist", KINDS[kind].missing,
                       schema, *schema ? "." : "", name.name);
}

const riffle_value *path_with_first(riffle_pool *pool, const riffle_value *path,
                                    const char *schema) {
  if (!path)
    return RIFFLE_LIST_OF(pool, riffle_string(pool, schema), riffle_string(pool, DEFAULT_SCHEMA));
  g_autofree const riffle_value **schemas = g_new(const riffle_value *, path->length + 1);
  schemas[0] = riffle_string(pool, schema);
  for (size_t i = 0; i < path->length; i++) schemas[i + 1] = path->items[i];
  return riffle_list(pool, schemas, path->length + 1);
}

const char *names_current_schema(riffle_pool *pool, Names names) {
  for (size_t i = 0; i < (names.path ? names.path->length : 1); i++) {
    const char *name = names.path ? names.path->items[i]->text : DEFAULT_SCHEMA;
    if (!g_str_has_prefix(name, TEMPORARY_SCHEMA) &&
        find_in(pool, names.catalog, OBJECT_SCHEMA, "", name))
      return name;
  }
  return NULL;
}

const riffle_value *identifiers_split(riffle_pool *pool, const char *text, char separator) {
  g_autoptr(GPtrArray) parts = g_ptr_array_new();
  g_autoptr(GString) part = g_string_new(NULL);
  for (bool quoted = false;; text++) {
    if (!*text || (*text == separator && !quoted)) {
      g_ptr_array_add(parts, (void *)riffle_string(pool, part->str));
      g_string_truncate(part, 0);
      if (!*text) return riffle_list(pool, (const riffle_value **)parts->pdata, parts->len);
    } else if (*text == '"' && quoted && text[1] == '"') {
      g_string_append_c(part, *text++);
    } else if (*text == '"') {
      quoted = !quoted;
    } else if (quoted) {
      g_string_append_c(part, *text);
    } else if (!g_ascii_isspace(*text)) {
      g_string_append_c(part, g_ascii_tolower(*text));
    }
  }
}

void identifier_append(GString *text, const char *name) {
  if (*name && name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")] == '\0') {
    g_string_append(text, name);
    return;
  }
  g_autoptr(GString) escaped = g_string_new(name);
  g_string_replace(escaped, "\"", "\"\"", 0);
  g_string_append_printf(text, "\"%s\"", escaped->str);
}

QualifiedName name_of_text(riffle_pool *pool, const char *text) {
  const riffle_value *parts = identifiers_split(pool, text, '.');
  return (QualifiedName){parts->length > 1 ? parts->items[parts->length - 2]->text : NULL,
                         parts->items[parts->length - 1]->text};
}

const riffle_value *object_lasting_name(riffle_pool *pool, const Object *object) {
  return riffle_format(pool, "%s.%" PRId64, OID_SCHEMA, object->oid->integer);
}

const riffle_value *object_full_name(riffle_pool *pool, const Object *object) {
  g_autoptr(GString) text = g_string_new(NULL);
  identifier_append(text, object->schema);
  g_string_append_c(text, '.');
  identifier_append(text, object->name);
  return riffle_string(pool, text->str);
}

bool column_is_system(const char *name) {
  static const char *const NAMES[] = {"ctid", "xmin", "xmax", "cmin", "cmax", "tableoid", NULL};
  return g_strv_contains(NAMES, name);
}

int table_find_column(const Table *table, const char *name) {
  for (size_t i = 0; i < table->column_count; i++) {
    if (g_strcmp0(table->columns[i].name, name) == 0) return (int)i;
  }
  return NO_SLOT;
}

int table_require_column(const Table *table, const char *name, PgError *error) {
  int slot = table_find_column(table, name);
  if (slot == NO_SLOT)
    pgerror_raise(error, "42703", "column \"%s\" of relation \"%s\" does not exist", name,
                  table->object.name);
  return slot;
}

int table_find_index(const Table *table, Oid oid) {
  for (size_t i = 0; i < table->index_count; i++) {
    if (table->indexes[i].constraint.oid == oid) return (int)i;
  }
  return NO_SLOT;
}

static const Constraint *find_named(const void *items, size_t count, size_t size,
                                    const char *name) {
  for (size_t i = 0; i < count; i++) {
    const Constraint *constraint = (const void *)((const char *)items + i * size);
    if (g_str_equal(constraint->name, name)) return constraint;
  }
  return NULL;
}

const Constraint *table_find_constraint(const Table *table, const char *name) {
  const Constraint *found = find_named(table->checks, table->check_count, sizeof(Check), name);
  if (!found)
    found = find_named(table->foreign_keys, table->foreign_key_count, sizeof(ForeignKey), name);
  return found ? found : find_named(table->indexes, table->index_count, sizeof(Index), name);
}

const Index *table_identity(const Table *table) {
  const Index *best = NULL;
  for (size_t i = 0; i < table->index_count; i++) {
    const Index *index = &table->indexes[i];
    if ((!best || index->primary) && index_finds_one(index)) best = index;
  }
  return best;
}

bool table_is_key_column(const Table *table, int slot) {
  for (size_t i = 0; i < table->index_count; i++) {
    const Index *index = &table->indexes[i];
    if (index_is_plain_key(index) && slots_hold(&index->columns, slot)) return true;
  }
  return false;
}

bool index_is_plain_key(const Index *index) {
  return index->unique && !index->predicate && !slots_hold(&index->columns, NO_SLOT);
}

bool index_finds_one(const Index *index) {
  return index_is_plain_key(index) && !index->constraint.deferrable;
}

bool slots_hold(const Slots *slots, int slot) {
  for (size_t i = 0; i < slots->count; i++) {
    if (slots->slots[i] == slot) return true;
  }
  return false;
}
