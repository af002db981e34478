#include "sim/stores/postgres/catalog/system.h"

#include "sim/stores/postgres/catalog/definitions.h"
#include "sim/stores/postgres/catalog/function.h"
#include "sim/stores/postgres/catalog/privileges.h"
#include "sim/stores/postgres/catalog/system_types.h"
#include "sim/stores/postgres/types/type_oid.h"

#include <string.h>

/* Numbers ----------------------------------------------------------------------------------------
 */

enum { FIRST_USER_OID = 16384, ARRAY_OID_OFFSET = 1 << 30 };

Datum system_oid(riffle_pool *pool, Oid oid) {
  return riffle_integer(pool, oid ? oid->integer + FIRST_USER_OID : 0);
}

const Object *system_object(riffle_pool *pool, const Catalog *catalog, Datum number) {
  return number->integer < FIRST_USER_OID
             ? NULL
             : catalog_get(catalog, riffle_integer(pool, number->integer - FIRST_USER_OID));
}

Datum system_type_oid(riffle_pool *pool, const PgType *type) {
  if (type->oid) return system_oid(pool, type->oid);
  if (type->element && type->element->oid)
    return riffle_integer(pool, system_oid(pool, type->element->oid)->integer + ARRAY_OID_OFFSET);
  return riffle_integer(pool, pgtype_builtin_oid(type));
}

const PgType *system_type(riffle_pool *pool, const Catalog *catalog, Datum number) {
  bool is_array = number->integer >= ARRAY_OID_OFFSET;
  const Object *object = system_object(
      pool, catalog, is_array ? riffle_integer(pool, number->integer - ARRAY_OID_OFFSET) : number);
  const PgType *type =
      object ? object_type(pool, object) : pgtype_of_builtin_oid(pool, number->integer);
  return type && is_array ? pgtype_array(pool, type) : type;
}

/* Rows -------------------------------------------------------------------------------------------
 */

typedef struct Listing {
  riffle_pool *pool;
  const Catalog *catalog;
  const SystemTable *table;
  const char *name; /* of the only objects that are wanted, or NULL */
  GPtrArray *rows;
} Listing;

#define ROW(...) datum_append(list->rows, RIFFLE_LIST_OF(list->pool, __VA_ARGS__))
#define TEXT(text) riffle_string(list->pool, text)
#define NUMBER(number) riffle_integer(list->pool, (int64_t)(number))
#define FLAG(flag) riffle_boolean(flag)
#define YES_OR_NO(flag) TEXT((flag) ? "YES" : "NO")
#define OID(oid) system_oid(list->pool, oid)
#define NAMESPACE(object)                                                                          \
  OID(names_find(list->pool, (Names){.catalog = list->catalog}, OBJECT_SCHEMA,                     \
                 (QualifiedName){NULL, (object)->schema})                                          \
          ->oid)

static const Table *as_table(const Object *object) {
  static const Table NONE = {0};
  return object_has_columns(object) ? (const Table *)object : &NONE;
}

static const Index *index_of(const Listing *list, const Object *object) {
  const Table *table = catalog_get(list->catalog, object->owner);
  return &table->indexes[table_find_index(table, object->oid)];
}

static void list_namespace(const Listing *list, const Object *object) {
  ROW(object ? OID(object->oid) : NUMBER(PG_CATALOG_OID),
      TEXT(object ? object->name : "pg_catalog"));
}

static void list_schema(const Listing *list, const Object *object) {
  ROW(TEXT(object ? object->name : "pg_catalog"));
}

static void list_class(const Listing *list, const Object *object) {
  static const char *const KINDS[] = {[OBJECT_TABLE] = "r",
                                      [OBJECT_VIEW] = "v",
                                      [OBJECT_SEQUENCE] = "S",
                                      [OBJECT_INDEX] = "i",
                                      [OBJECT_COMPOSITE] = "c"};
  g_assert(object->kind < G_N_ELEMENTS(KINDS));
  const Table *table = as_table(object);
  const Table *indexed =
      object->kind == OBJECT_INDEX ? catalog_get(list->catalog, object->owner) : table;
  ROW(OID(object->oid), TEXT(object->name), NAMESPACE(object),
      TEXT(table->partition_key     ? "p"
           : indexed->partition_key ? "I"
                                    : KINDS[object->kind]),
      FLAG(object->kind == OBJECT_INDEX ? index_of(list, object)->inherited != NULL
                                        : table->partition_bound != NULL),
      FLAG(table->has_row_security), FLAG(table->forces_row_security),
      OID(object_has_columns(object) ? object->oid : NULL));
}

static void list_table(const Listing *list, const Object *object) {
  ROW(TEXT(object->name), TEXT(object->schema), FLAG(as_table(object)->has_row_security));
}

static void list_name(const Listing *list, const Object *object) {
  ROW(TEXT(object->name), TEXT(object->schema));
}

static void list_relation(const Listing *list, const Object *object) {
  ROW(TEXT(object->name), TEXT(object->schema),
      TEXT(object->kind == OBJECT_VIEW ? "VIEW" : "BASE TABLE"));
}

static void list_attributes(const Listing *list, const Object *object) {
  static const char *const IDENTITIES[] = {
      [IDENTITY_NONE] = "", [IDENTITY_BY_DEFAULT] = "d", [IDENTITY_ALWAYS] = "a"};
  const Table *table = as_table(object);
  for (size_t i = 0; i < table->column_count; i++) {
    const Column *column = &table->columns[i];
    if (column->name)
      ROW(OID(object->oid), TEXT(column->name), NUMBER(i + 1),
          system_type_oid(list->pool, column->type), FLAG(column->not_null),
          FLAG(column->fallback || (column->sequence && !column->identity)), FLAG(false),
          NUMBER(pgtype_modifier(column->type)), NUMBER(0), TEXT(IDENTITIES[column->identity]),
          TEXT(column->generated ? "s" : ""));
  }
}

static const char *data_type_of(const Listing *list, const PgType *type) {
  if (type->kind == PG_ARRAY) return "ARRAY";
  return type->oid || type->kind == PG_CITEXT ? "USER-DEFINED" : pgtype_name(list->pool, type);
}

/* The name that pg_type has for a type. */
static Datum type_name_of(const Listing *list, const PgType *type) {
  if (type->oid) return TEXT(((const Object *)catalog_get(list->catalog, type->oid))->name);
  if (type->kind == PG_ARRAY)
    return riffle_format(list->pool, "_%s", type_name_of(list, type->element)->text);
  return type->name ? type->name : TEXT(pgtype_catalog_name(type->kind));
}

static void list_columns(const Listing *list, const Object *object) {
  const Table *table = as_table(object);
  for (size_t i = 0; i < table->column_count; i++) {
    const Column *column = &table->columns[i];
    const PgType *type = pgtype_underlying(column->type);
    bool has_length =
        type->limit != PGTYPE_NO_LIMIT && (pgtype_is_string(type) || pgtype_is_bits(type));
    if (column->name)
      ROW(TEXT(object->name), TEXT(object->schema), TEXT(column->name), NUMBER(i + 1),
          YES_OR_NO(!column->not_null), TEXT(data_type_of(list, type)), type_name_of(list, type),
          has_length ? NUMBER(type->limit) : NULL, YES_OR_NO(column->identity),
          column->generated ? NULL : definition_of_default(list->pool, list->catalog, column));
  }
}

static void list_type(const Listing *list, const Object *object) {
  system_types_list(list->pool, list->catalog, object, object ? NAMESPACE(object) : NULL,
                    list->rows);
}

static void list_range(const Listing *list, const Object *object) {
  system_ranges_list(list->pool, object, list->rows);
}

static void list_defaults(const Listing *list, const Object *object) {
  const Table *table = as_table(object);
  for (size_t i = 0; i < table->column_count; i++) {
    Datum text = table->columns[i].name
                     ? definition_of_default(list->pool, list->catalog, &table->columns[i])
                     : NULL;
    if (text) ROW(OID(object->oid), NUMBER(i + 1), text);
  }
}

static void list_nothing(G_GNUC_UNUSED const Listing *list, G_GNUC_UNUSED const Object *object) {}

/* The numbers of the columns, with 0 for an expression. */
static Datum numbers_of(const Listing *list, const Slots *columns) {
  Datum numbers[MAX_KEY_COLUMNS];
  for (size_t i = 0; columns && i < columns->count; i++) numbers[i] = NUMBER(columns->slots[i] + 1);
  return columns ? riffle_list(list->pool, numbers, columns->count) : NULL;
}

static void list_labels(const Listing *list, const Object *object) {
  const riffle_value *labels = ((const Enum *)object)->type->labels;
  for (size_t i = 0; i < labels->length; i++)
    ROW(OID(object->oid), labels->items[i], NUMBER(i + 1));
}

static void list_index(const Listing *list, const Object *object) {
  const Index *index = index_of(list, object);
  ROW(OID(object->oid), OID(object->owner), FLAG(index->unique), FLAG(index->primary), FLAG(true),
      numbers_of(list, &index->columns), NUMBER(index->columns.count),
      definition_of_expression(list->pool, index->predicate), FLAG(index->nulls_equal));
}

static void list_index_name(const Listing *list, const Object *object) {
  ROW(TEXT(object->name), TEXT(object->schema),
      TEXT(((const Object *)catalog_get(list->catalog, object->owner))->name));
}

typedef struct ConstraintKind {
  const char *letter, *words;
} ConstraintKind;

static void add_constraint(const Listing *list, const Object *table, const Constraint *constraint,
                           ConstraintKind kind, Oid parent);

static void list_constraints(const Listing *list, const Object *object) {
  const Table *table = as_table(object);
  for (size_t i = 0; i < table->check_count; i++)
    add_constraint(list, object, &table->checks[i].constraint, (ConstraintKind){"c", "CHECK"},
                   NULL);
  for (size_t i = 0; i < table->foreign_key_count; i++)
    add_constraint(list, object, &table->foreign_keys[i].constraint,
                   (ConstraintKind){"f", "FOREIGN KEY"}, table->foreign_keys[i].parent);
  for (size_t i = 0; i < table->index_count; i++) {
    const Index *index = &table->indexes[i];
    if (index->is_constraint)
      add_constraint(list, object, &index->constraint,
                     index->primary  ? (ConstraintKind){"p", "PRIMARY KEY"}
                     : index->unique ? (ConstraintKind){"u", "UNIQUE"}
                                     : (ConstraintKind){"x", NULL},
                     NULL);
  }
}

static void list_triggers(const Listing *list, const Object *object) {
  static const char *const MODES[] = {[TRIGGER_DISABLED] = "D",
                                      [TRIGGER_ON_ORIGIN] = "O",
                                      [TRIGGER_ON_REPLICA] = "R",
                                      [TRIGGER_ALWAYS] = "A"};
  const Table *table = as_table(object);
  for (size_t i = 0; i < table->trigger_count; i++) {
    const PgTrigger *trigger = &table->triggers[i];
    ROW(OID(object->oid), TEXT(trigger->constraint.name), OID(trigger->constraint.oid),
        OID(trigger->function), TEXT(MODES[trigger->mode]), FLAG(false));
  }
}

static void list_trigger_events(const Listing *list, const Object *object) {
  static const char *const EVENTS[] = {"INSERT", "UPDATE", "DELETE"};
  const Table *table = as_table(object);
  for (size_t i = 0; i < table->trigger_count; i++) {
    for (size_t bit = 0; bit < G_N_ELEMENTS(EVENTS); bit++) {
      if (table->triggers[i].events & 1U << bit)
        ROW(TEXT(object->name), TEXT(object->schema), TEXT(object->schema),
            TEXT(table->triggers[i].constraint.name), TEXT(EVENTS[bit]));
    }
  }
}

static void list_policy_names(const Listing *list, const Object *object) {
  for (size_t i = 0; i < as_table(object)->policy_count; i++)
    ROW(TEXT(object->name), TEXT(object->schema), TEXT(as_table(object)->policies[i].name));
}

static void list_policies(const Listing *list, const Object *object) {
  for (size_t i = 0; i < as_table(object)->policy_count; i++)
    ROW(OID(object->oid), TEXT(as_table(object)->policies[i].name));
}

static void list_function(const Listing *list, const Object *object) {
  const PgFunction *function = (const PgFunction *)object;
  size_t inputs = 0;
  for (size_t i = 0; i < function->parameter_count; i++) inputs += function->parameters[i].is_input;
  ROW(OID(object->oid), TEXT(object->name), NAMESPACE(object),
      TEXT(function->is_procedure ? "p" : "f"), NUMBER(inputs), FLAG(function->is_definer));
}

static bool add_role(void *context, const riffle_value *name, G_GNUC_UNUSED const void *entry) {
  const Listing *list = context;
  unsigned flags = role_flags(list->catalog, role_named(list->pool, name->text));
  if (flags & ROLE_CREATED)
    ROW(name, FLAG(flags & ROLE_SUPERUSER), FLAG(flags & ROLE_LOGS_IN),
        FLAG(flags & ROLE_BYPASSES_POLICIES));
  return true;
}

static void list_roles(const Listing *list, G_GNUC_UNUSED const Object *object) {
  tree_each(
      tree_put(list->pool, list->catalog->privileges.roles, TEXT(SUPERUSER_NAME), riffle_null()),
      NULL, add_role, (void *)list);
}

static void list_database(const Listing *list, G_GNUC_UNUSED const Object *object) {
  ROW(TEXT(DATABASE_NAME));
}

static void list_sequence(const Listing *list, const Object *object) {
  const Sequence *sequence = (const Sequence *)object;
  const int64_t numbers[] = {sequence->start, sequence->min, sequence->max, sequence->increment};
  Datum texts[G_N_ELEMENTS(numbers)];
  for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
    texts[i] = riffle_format(list->pool, "%" G_GINT64_FORMAT, numbers[i]);
  ROW(TEXT(object->name), TEXT(object->schema), TEXT(DATABASE_NAME), texts[0], texts[1], texts[2],
      texts[3]);
}

static bool add_extension(void *context, const riffle_value *name,
                          G_GNUC_UNUSED const void *schema) {
  const Listing *list = context;
  ROW(name);
  return true;
}

static void list_extensions(const Listing *list, G_GNUC_UNUSED const Object *object) {
  tree_each(tree_put(list->pool, list->catalog->extensions, TEXT("plpgsql"), riffle_null()), NULL,
            add_extension, (void *)list);
}

/* Tables -----------------------------------------------------------------------------------------
 */

#define KIND(kind) (1U << OBJECT_##kind)
/* Stands for the rows that belong to no object. */
#define BUILT_IN (1U << 31)
#define RELATIONS (KIND(TABLE) | KIND(VIEW) | KIND(SEQUENCE) | KIND(INDEX) | KIND(COMPOSITE))
#define TYPES                                                                                      \
  (KIND(TABLE) | KIND(VIEW) | KIND(ENUM) | KIND(COMPOSITE) | KIND(DOMAIN) | KIND(BASE_TYPE))

static const char STANDARD[] = "information_schema";
static const char NATIVE[] = "pg_catalog";

struct SystemTable {
  const char *schema, *name;
  /* Each is text unless it has a type. A leading # marks the object's oid, and @ its name. */
  const char *columns;
  void (*list)(const Listing *list, const Object *object);
  unsigned kinds; /* of the objects that have rows in it */
};

static const SystemTable TABLES[] = {
    {NATIVE, "pg_namespace", "#oid:oid @nspname", list_namespace, KIND(SCHEMA) | BUILT_IN},
    {NATIVE, "pg_class",
     "#oid:oid @relname relnamespace:oid relkind relispartition:bool relrowsecurity:bool "
     "relforcerowsecurity:bool reltype:oid",
     list_class, RELATIONS},
    {NATIVE, "pg_attribute",
     "#attrelid:oid attname attnum:int2 atttypid:oid attnotnull:bool atthasdef:bool "
     "attisdropped:bool atttypmod:int4 attcollation:oid attidentity:char attgenerated:char",
     list_attributes, KIND(TABLE) | KIND(COMPOSITE)},
    {NATIVE, "pg_attrdef", "#adrelid:oid adnum:int2 adbin", list_defaults, KIND(TABLE)},
    {NATIVE, "pg_type", PG_TYPE_COLUMNS, list_type, TYPES | BUILT_IN},
    {NATIVE, "pg_range", PG_RANGE_COLUMNS, list_range, KIND(BASE_TYPE) | BUILT_IN},
    /* Every column has the default collation, and comments are not kept. */
    {NATIVE, "pg_collation", "oid:oid collname", list_nothing, 0},
    {NATIVE, "pg_description", "objoid:oid classoid:oid objsubid:int4 description", list_nothing,
     0},
    {NATIVE, "pg_enum", "#enumtypid:oid enumlabel enumsortorder:int4", list_labels, KIND(ENUM)},
    {NATIVE, "pg_index",
     "#indexrelid:oid indrelid:oid indisunique:bool indisprimary:bool indisvalid:bool "
     "indkey:int2vector "
     "indnkeyatts:int2 indpred indnullsnotdistinct:bool",
     list_index, KIND(INDEX)},
    {NATIVE, "pg_constraint",
     "conrelid:oid conname oid:oid connamespace:oid contype confrelid:oid convalidated:bool "
     "condeferrable:bool condeferred:bool conkey:int2[] confkey:int2[] confupdtype:char "
     "confdeltype:char conindid:oid",
     list_constraints, KIND(TABLE) | KIND(DOMAIN)},
    {NATIVE, "pg_trigger", "#tgrelid:oid tgname oid:oid tgfoid:oid tgenabled tgisinternal:bool",
     list_triggers, KIND(TABLE)},
    {NATIVE, "pg_policy", "#polrelid:oid polname", list_policies, KIND(TABLE)},
    {NATIVE, "pg_proc", "#oid:oid @proname pronamespace:oid prokind pronargs:int2 prosecdef:bool",
     list_function, KIND(FUNCTION)},
    {NATIVE, "pg_roles", "rolname rolsuper:bool rolcanlogin:bool rolbypassrls:bool", list_roles,
     BUILT_IN},
    {NATIVE, "pg_database", "datname", list_database, BUILT_IN},
    {NATIVE, "pg_extension", "extname", list_extensions, BUILT_IN},
    {NATIVE, "pg_tables", "@tablename schemaname rowsecurity:bool", list_table, KIND(TABLE)},
    {NATIVE, "pg_views", "@viewname schemaname", list_name, KIND(VIEW)},
    {NATIVE, "pg_sequences", "@sequencename schemaname", list_name, KIND(SEQUENCE)},
    {NATIVE, "pg_indexes", "@indexname schemaname tablename", list_index_name, KIND(INDEX)},
    {NATIVE, "pg_policies", "@tablename schemaname policyname", list_policy_names, KIND(TABLE)},
    {STANDARD, "schemata", "@schema_name", list_schema, KIND(SCHEMA) | BUILT_IN},
    {STANDARD, "tables", "@table_name table_schema table_type", list_relation,
     KIND(TABLE) | KIND(VIEW)},
    {STANDARD, "views", "@table_name table_schema", list_name, KIND(VIEW)},
    {STANDARD, "sequences",
     "@sequence_name sequence_schema sequence_catalog start_value minimum_value maximum_value "
     "increment",
     list_sequence, KIND(SEQUENCE)},
    {STANDARD, "routines", "@routine_name routine_schema", list_name, KIND(FUNCTION)},
    {STANDARD, "columns",
     "@table_name table_schema column_name ordinal_position:int4 is_nullable data_type udt_name "
     "character_maximum_length:int4 is_identity column_default",
     list_columns, KIND(TABLE)},
    {STANDARD, "table_constraints",
     "@table_name table_schema constraint_schema constraint_name constraint_type", list_constraints,
     KIND(TABLE)},
    {STANDARD, "triggers",
     "@event_object_table event_object_schema trigger_schema trigger_name event_manipulation",
     list_trigger_events, KIND(TABLE)},
};

static void add_constraint(const Listing *list, const Object *table, const Constraint *constraint,
                           ConstraintKind kind, Oid parent) {
  const ForeignKey *key = parent ? (const ForeignKey *)constraint : NULL;
  const Index *index = strchr("pux", *kind.letter) ? (const Index *)constraint : NULL;
  if (key) index = index_of(list, catalog_get(list->catalog, key->parent_index));
  if (list->table->schema == NATIVE)
    ROW(OID(table->kind == OBJECT_TABLE ? table->oid : NULL), TEXT(constraint->name),
        OID(constraint->oid), NAMESPACE(table), TEXT(kind.letter), OID(parent),
        FLAG(!constraint->unvalidated), FLAG(constraint->deferrable), FLAG(constraint->deferred),
        numbers_of(list, key     ? &key->columns
                         : index ? &index->columns
                                 : NULL),
        numbers_of(list, key ? &index->columns : NULL),
        riffle_format(list->pool, "%c", key ? (char)key->on_update : ' '),
        riffle_format(list->pool, "%c", key ? (char)key->on_delete : ' '),
        OID(index ? index->constraint.oid : NULL));
  else if (kind.words)
    ROW(TEXT(table->name), TEXT(table->schema), TEXT(table->schema), TEXT(constraint->name),
        TEXT(kind.words));
}

const SystemTable *system_table_find(QualifiedName name) {
  for (size_t i = 0; i < G_N_ELEMENTS(TABLES); i++) {
    if (g_str_equal(TABLES[i].name, name.name) &&
        g_str_equal(TABLES[i].schema, name.schema ? name.schema : NATIVE))
      return &TABLES[i];
  }
  return NULL;
}

const PgType *system_table_type(riffle_pool *pool, const SystemTable *table) {
  g_auto(GStrv) columns = g_strsplit(table->columns, " ", -1);
  size_t count = g_strv_length(columns);
  const riffle_value **names = g_newa(const riffle_value *, count);
  const PgType **types = g_newa(const PgType *, count);
  for (size_t i = 0; i < count; i++) {
    g_auto(GStrv) parts = g_strsplit(columns[i] + strspn(columns[i], "#@"), ":", 2);
    names[i] = riffle_string(pool, parts[0]);
    types[i] = pgtype_find(parts[1] ? parts[1] : "text");
    if (!types[i])
      types[i] = g_strcmp0(parts[1], "int2vector") == 0 ? &PGTYPE_VECTOR
                                                        : pgtype_array(pool, pgtype(PG_INT2));
  }
  return pgtype_record(pool, riffle_list(pool, names, count), types);
}

static char mark_of(const SystemTable *table, size_t column) {
  const char *at = table->columns;
  for (size_t i = 0; i < column; i++) at = strchr(at, ' ') + 1;
  return *at;
}

bool system_table_has_key(const SystemTable *table, size_t column) {
  return !g_ascii_isalpha(mark_of(table, column));
}

static bool list_object(void *context, G_GNUC_UNUSED Oid oid, const void *entry) {
  const Listing *list = context;
  const Object *object = entry;
  if (list->table->kinds & 1U << object->kind &&
      (!list->name || g_str_equal(object->name, list->name)))
    list->table->list(list, object);
  return true;
}

void system_table_read(riffle_pool *pool, const Catalog *catalog, const SystemTable *table,
                       size_t column, Datum key, GPtrArray *rows) {
  const int mark = key ? mark_of(table, column) : '\0';
  Listing list = {pool, catalog, table, mark == '@' ? key->text : NULL, rows};
  if (table->kinds & BUILT_IN) table->list(&list, NULL);
  const Object *numbered = mark == '#' ? system_object(pool, catalog, key) : NULL;
  if (numbered) list_object(&list, NULL, numbered);
  if (mark != '#') tree_each(catalog->objects, NULL, list_object, &list);
}
