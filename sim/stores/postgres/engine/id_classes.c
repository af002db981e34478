#include "sim/stores/postgres/engine/id_classes.h"

#include "sim/base/pool.h"

/* A column whose rows of the setup have not been read. */
typedef struct Unread {
  Oid table;
  size_t slot;
  struct Unread *next;
} Unread;

/* All but `merged` mean something only where that is NULL. */
struct IdClass {
  IdClass *merged;
  Oid sequence;
  int64_t highest; /* of its real values */
  Unread *unread, *last_unread;
  bool exposed, handed_over;
  bool in_use; /* it has given placeholders, and not taken them back */
};

struct IdClasses {
  riffle_pool *pool;
  Arena *arena;
  Database start;
  bool knows_schema;
  GHashTable *named;  /* to an IdClass, from [table, slot], a sequence's oid, or null for uuids */
  GHashTable *ranges; /* from a sequence's oid to its IdRange */
  GHashTable *draws;  /* to its placeholder, from each draw */
  GPtrArray *given;   /* the IdRange of each placeholder, by number */
  bool all_exposed, withdrawn, drew_uuid;
};

IdClasses *id_classes_new(riffle_pool *pool) {
  IdClasses *classes = g_new(IdClasses, 1);
  *classes = (IdClasses){.pool = pool,
                         .arena = arena_new(),
                         .named = g_hash_table_new(NULL, NULL),
                         .ranges = g_hash_table_new(NULL, NULL),
                         .draws = g_hash_table_new(NULL, NULL),
                         .given = g_ptr_array_new()};
  return classes;
}

void id_classes_free(IdClasses *classes) {
  if (!classes) return;
  arena_free(classes->arena);
  g_hash_table_unref(classes->named);
  g_hash_table_unref(classes->ranges);
  g_hash_table_unref(classes->draws);
  g_ptr_array_unref(classes->given);
  g_free(classes);
}

void id_classes_start_from(IdClasses *classes, const Database *database) {
  g_assert(!classes->knows_schema);
  classes->start = *database;
}

/* Judging a class ---------------------------------------------------------------------------- */

static IdClass *whole(IdClass *part) {
  while (part->merged) {
    if (part->merged->merged) part->merged = part->merged->merged;
    part = part->merged;
  }
  return part;
}

static void note_real(IdClass *id_class, Datum value) {
  if (riffle_is(value, RIFFLE_INTEGER)) id_class->highest = MAX(id_class->highest, value->integer);
  id_class->exposed |= value_is_placeholder(value);
}

static bool read_cell(void *context, G_GNUC_UNUSED const riffle_value *id, const void *row) {
  IdClass *id_class = context;
  note_real(id_class, datum_item(((const Row *)row)->cells, id_class->unread->slot));
  return true;
}

static bool is_opaque(const IdClasses *classes, IdClass *id_class) {
  if (id_class->exposed || classes->all_exposed) return false;
  for (; id_class->unread; id_class->unread = id_class->unread->next)
    tree_each(tree_get(classes->start.tables, id_class->unread->table), NULL, read_cell, id_class);
  const IdRange *range = g_hash_table_lookup(classes->ranges, id_class->sequence);
  return !id_class->exposed && id_class->highest < range->first;
}

static void review(IdClasses *classes, IdClass *id_class) {
  if (!id_class->in_use || is_opaque(classes, id_class)) return;
  id_class->in_use = false;
  id_class->exposed = classes->withdrawn = true;
}

/* Finding classes ---------------------------------------------------------------------------- */

IdClass *id_class_new(IdClasses *classes) {
  IdClass *id_class = ARENA_NEW(classes->arena, IdClass, 1);
  id_class->highest = INT64_MIN;
  return id_class;
}

/* Constraints copy and compare too. Triggers, partitions and exclusion read rows outside SQL. */
static void learn_table(IdClasses *classes, const Table *table) {
  const Oid oid = table->object.oid;
  bool reads_rows = table->trigger_count || table->partition_key || table->partition_bound;
  for (size_t i = 0; i < table->index_count; i++) reads_rows |= index_excludes(&table->indexes[i]);
  for (size_t i = 0; i < table->column_count; i++) {
    if (reads_rows || table->columns[i].generated)
      id_classes_expose(classes, id_class_of_column(classes, oid, i));
  }
  for (size_t i = 0; i < table->foreign_key_count; i++) {
    const ForeignKey *key = &table->foreign_keys[i];
    const Table *parent = catalog_get(classes->start.catalog, key->parent);
    const Index *index = &parent->indexes[table_find_index(parent, key->parent_index)];
    for (size_t j = 0; j < key->columns.count; j++) {
      const int slot = key->columns.slots[j];
      const int parent_slot = index->columns.slots[j];
      IdClass *id_class = id_class_of_column(classes, oid, (size_t)slot);
      id_classes_merge(classes, id_class,
                       id_class_of_column(classes, key->parent, (size_t)parent_slot));
      const PgType *type = table->columns[slot].type;
      const PgType *parent_type = parent->columns[parent_slot].type;
      const bool widens = (type == pgtype(PG_INT4) && parent_type == pgtype(PG_INT8)) ||
                          (type == pgtype(PG_INT8) && parent_type == pgtype(PG_INT4));
      if (type != parent_type && !widens) id_classes_expose(classes, id_class);
    }
  }
}

static void learn_schema(IdClasses *classes) {
  if (classes->knows_schema || !classes->start.catalog) return;
  classes->knows_schema = true;
  g_autoptr(GPtrArray) tables = catalog_list_new(classes->start.catalog, OBJECT_TABLE);
  for (guint i = 0; i < tables->len; i++) learn_table(classes, tables->pdata[i]);
}

static IdClass *find_named(IdClasses *classes, const riffle_value *name, bool *is_new) {
  learn_schema(classes);
  IdClass *id_class = g_hash_table_lookup(classes->named, name);
  *is_new = !id_class;
  if (*is_new) g_hash_table_insert(classes->named, (void *)name, id_class = id_class_new(classes));
  return id_class;
}

IdClass *id_class_of_column(IdClasses *classes, Oid table, size_t slot) {
  riffle_pool *pool = classes->pool;
  bool is_new = false;
  IdClass *id_class = find_named(
      classes, RIFFLE_LIST_OF(pool, table, riffle_integer(pool, (int64_t)slot)), &is_new);
  if (!is_new) return id_class;
  id_class->unread = id_class->last_unread = ARENA_NEW(classes->arena, Unread, 1);
  *id_class->unread = (Unread){table, slot, NULL};
  id_class->exposed = !classes->start.catalog || !catalog_get(classes->start.catalog, table);
  return id_class;
}

IdClass *id_class_of_sequence(IdClasses *classes, Oid sequence) {
  bool is_new = false;
  IdClass *id_class = find_named(classes, sequence, &is_new);
  if (is_new) id_class->sequence = sequence;
  return id_class;
}

IdClass *id_class_of_uuids(IdClasses *classes) {
  return find_named(classes, riffle_null(), &(bool){false});
}

/* Learning ----------------------------------------------------------------------------------- */

void id_classes_merge(IdClasses *classes, IdClass *a, IdClass *b) {
  a = whole(a);
  b = whole(b);
  if (a == b) return;
  b->merged = a;
  a->exposed |= b->exposed || (a->sequence && b->sequence);
  a->handed_over |= b->handed_over;
  a->in_use |= b->in_use;
  a->highest = MAX(a->highest, b->highest);
  if (!a->sequence) a->sequence = b->sequence;
  if (b->unread) {
    *(a->unread ? &a->last_unread->next : &a->unread) = b->unread;
    a->last_unread = b->last_unread;
  }
  review(classes, a);
}

void id_classes_admit(IdClasses *classes, IdClass *id_class, Datum value) {
  IdRange range;
  if (id_classes_range(classes, value, &range)) {
    id_classes_merge(classes, id_class, id_class_of_sequence(classes, range.sequence));
    return;
  }
  note_real(whole(id_class), value);
  review(classes, whole(id_class));
}

void id_classes_expose(IdClasses *classes, IdClass *id_class) {
  whole(id_class)->exposed = true;
  review(classes, whole(id_class));
}

void id_classes_expose_sequences(IdClasses *classes) {
  classes->withdrawn |= !classes->all_exposed && classes->given->len;
  classes->all_exposed = true;
}

void id_classes_expose_within(IdClasses *classes, const riffle_value *value) {
  if (classes->given->len == 0) return;
  IdRange range;
  if (id_classes_range(classes, value, &range))
    id_classes_expose(classes, id_class_of_sequence(classes, range.sequence));
  for (size_t i = 0; riffle_is(value, RIFFLE_LIST) && i < value->length; i++)
    id_classes_expose_within(classes, value->items[i]);
  for (size_t i = 0; riffle_is(value, RIFFLE_MAP) && i < value->length; i++)
    id_classes_expose_within(classes, value->fields[i].value);
}

void id_classes_expose_order(IdClasses *classes, const Table *table) {
  const Index *identity = table_identity(table);
  for (size_t i = 0; i < table->column_count; i++) {
    if (!identity || slots_hold(&identity->columns, (int)i))
      id_classes_expose(classes, id_class_of_column(classes, table->object.oid, i));
  }
}

void id_classes_hand_over(IdClass *id_class) {
  whole(id_class)->handed_over = true;
}

/* Drawing ------------------------------------------------------------------------------------ */

/* NULL if the sequence falls, or could run out. */
static IdRange *range_of(IdClasses *classes, const Sequence *sequence) {
  const Oid oid = sequence->object.oid;
  IdRange *range = g_hash_table_lookup(classes->ranges, oid);
  const riffle_value *state = tree_get(classes->start.counters, oid);
  if (range || !state) return range;
  const int64_t last = state->items[0]->integer;
  const int64_t increment = sequence->increment;
  if (increment < 0 || increment > INT32_MAX || last < 0 ||
      last > MIN(sequence->max, INT32_MAX) - increment * (MAX_PLACEHOLDERS + 1))
    return NULL;
  range = ARENA_NEW(classes->arena, IdRange, 1);
  *range = (IdRange){oid, state->items[1]->boolean ? last + increment : last, increment, 0};
  g_hash_table_insert(classes->ranges, (void *)oid, range);
  return range;
}

const riffle_value *id_classes_draw(IdClasses *classes, const Sequence *sequence,
                                    const riffle_value *draw) {
  const bool is_followed = g_hash_table_contains(classes->named, sequence->object.oid);
  IdClass *id_class = whole(id_class_of_sequence(classes, sequence->object.oid));
  IdRange *range = range_of(classes, sequence);
  if (classes->given->len == MAX_PLACEHOLDERS) id_classes_expose_sequences(classes);
  if (!is_followed || !range || !is_opaque(classes, id_class)) {
    id_classes_expose(classes, id_class);
    return NULL;
  }
  id_class->in_use = true;
  const riffle_value *placeholder = g_hash_table_lookup(classes->draws, draw);
  if (placeholder) return placeholder;
  placeholder = riffle_integer(classes->pool, FIRST_PLACEHOLDER + (int64_t)classes->given->len);
  g_hash_table_insert(classes->draws, (void *)draw, (void *)placeholder);
  g_ptr_array_add(classes->given, range);
  range->count++;
  return placeholder;
}

void id_classes_note_uuid(IdClasses *classes) {
  classes->drew_uuid = true;
}

bool id_classes_take_withdrawal(IdClasses *classes) {
  const bool withdrawn = classes->withdrawn;
  classes->withdrawn = false;
  return withdrawn;
}

bool id_classes_show_uuids(IdClasses *classes) {
  if (!classes->drew_uuid) return false;
  const IdClass *uuids = whole(id_class_of_uuids(classes));
  return uuids->exposed || uuids->handed_over;
}

bool id_classes_range(const IdClasses *classes, const riffle_value *value, IdRange *range) {
  if (!value_is_placeholder(value) || value->integer - FIRST_PLACEHOLDER >= classes->given->len)
    return false;
  *range = *(const IdRange *)classes->given->pdata[value->integer - FIRST_PLACEHOLDER];
  return true;
}
