/* Sequences, those of serial and identity columns among them. */
#include "sim/stores/postgres/ddl/private.h"

#include "sim/stores/postgres/engine/counters.h"

#include <inttypes.h>

typedef struct Options {
  Node *const *items;
  size_t count;
} Options;

static const PgQuery__DefElem *option_find(Ddl *ddl, Options options, const char *name) {
  const PgQuery__DefElem *found = NULL;
  for (size_t i = 0; i < options.count; i++) {
    const PgQuery__DefElem *option = options.items[i]->def_elem;
    if (!g_str_equal(option->defname, name)) continue;
    if (found) DDL_RAISE(ddl, "42601", "conflicting or redundant options");
    found = option;
  }
  return found;
}

/* `absent` if the option is not given, and `bare` if it has no number, as in NO MAXVALUE. */
static int64_t option_number(Ddl *ddl, Options options, const char *name, int64_t absent,
                             int64_t bare) {
  const PgQuery__DefElem *option = option_find(ddl, options, name);
  if (!option || !option->arg) return option ? bare : absent;
  if (NODE_IS(option->arg, BOOLEAN)) return option->arg->boolean->boolval;
  if (NODE_IS(option->arg, INTEGER)) return option->arg->integer->ival;
  return riffle_as_integer(
      datum_parse(ddl->pool, pgtype(PG_INT8), option->arg->float_->fval, &ddl->exec->error), 0);
}

static int64_t highest_of(PgKind kind) {
  return kind == PG_INT2 ? INT16_MAX : kind == PG_INT4 ? INT32_MAX : INT64_MAX;
}

static int64_t lowest_of(PgKind kind) {
  return -highest_of(kind) - 1;
}

/* A bound that was that of the old type moves to that of the new one. */
static void set_type(Ddl *ddl, Sequence *sequence, const PgType *type) {
  if (!pgtype_is_integer(type))
    DDL_RAISE(ddl, "22023", "sequence type must be smallint, integer, or bigint");
  if (sequence->max == highest_of(sequence->kind)) sequence->max = highest_of(type->kind);
  if (sequence->min == lowest_of(sequence->kind)) sequence->min = lowest_of(type->kind);
  sequence->kind = type->kind;
}

static void require_within(Ddl *ddl, const Sequence *sequence, const char *what, int64_t value) {
  if (value < sequence->min || value > sequence->max)
    DDL_RAISE(ddl, "22023", "%s value (%" PRId64 ") must be between MINVALUE and MAXVALUE", what,
              value);
}

static void set_range(Ddl *ddl, Sequence *sequence, Options options, bool is_new) {
  sequence->increment = option_number(ddl, options, "increment", sequence->increment, 0);
  sequence->cycles = option_number(ddl, options, "cycle", sequence->cycles, 0);
  bool rising = sequence->increment > 0;
  int64_t min = rising ? 1 : lowest_of(sequence->kind);
  int64_t max = rising ? highest_of(sequence->kind) : -1;
  sequence->min = option_number(ddl, options, "minvalue", is_new ? min : sequence->min, min);
  sequence->max = option_number(ddl, options, "maxvalue", is_new ? max : sequence->max, max);
  int64_t first = rising ? sequence->min : sequence->max;
  sequence->start = option_number(ddl, options, "start", is_new ? first : sequence->start, 0);
  if (sequence->increment == 0) DDL_RAISE(ddl, "22023", "INCREMENT must not be zero");
  if (sequence->min < lowest_of(sequence->kind) || sequence->max > highest_of(sequence->kind))
    DDL_RAISE(ddl, "22023", "MINVALUE or MAXVALUE is out of range for the sequence's type");
  if (sequence->min >= sequence->max)
    DDL_RAISE(ddl, "22023", "MINVALUE must be less than MAXVALUE");
  require_within(ddl, sequence, "START", sequence->start);
}

static void set_owner(Ddl *ddl, Object *sequence, const PgQuery__List *name) {
  const Table *old = sequence->owner ? catalog_get(ddl_catalog(ddl), sequence->owner) : NULL;
  if (old && sequence_is_identity(old, sequence))
    DDL_RAISE(ddl, "0A000", "cannot change ownership of identity sequence");
  const char *column = node_text(name->items[name->n_items - 1]);
  sequence->owner = NULL;
  if (name->n_items == 1) {
    if (!g_str_equal(column, "none")) DDL_RAISE(ddl, "42601", "invalid OWNED BY option");
    return;
  }
  const Table *table =
      object_find(ddl, OBJECT_TABLE, name_of_parts(name->items, name->n_items - 1), false);
  if (!table) return;
  if (!g_str_equal(table->object.schema, sequence->schema))
    DDL_RAISE(ddl, "55000", "sequence must be in same schema as table it is linked to");
  sequence->owner = table->object.oid;
  sequence->owner_slot = table_require_column(table, column, &ddl->exec->error);
}

bool sequence_is_identity(const Table *owner, const Object *sequence) {
  const Column *column = &owner->columns[sequence->owner_slot];
  return column->identity && column->sequence == sequence->oid;
}

static void configure(Ddl *ddl, Sequence *sequence, Options options, const PgType *type,
                      bool is_new) {
  PgStep *step = ddl->exec->step;
  const PgQuery__DefElem *as = option_find(ddl, options, "as");
  if (as) type = type_resolve(ddl, as->arg->type_name);
  if (type) set_type(ddl, sequence, type);
  set_range(ddl, sequence, options, is_new);
  int64_t cache = option_number(ddl, options, "cache", 1, 1);
  if (cache < 1) DDL_RAISE(ddl, "22023", "CACHE (%" PRId64 ") must be greater than zero", cache);
  /* Each connection would draw from a block of its own. */
  if (option_find(ddl, options, "cache")) sequence->object.refusal = NULL;
  if (cache > 1) DDL_REFUSE(ddl, "a sequence with a CACHE above 1");
  object_take_refusal(ddl, &sequence->object);
  const PgQuery__DefElem *owner = option_find(ddl, options, "owned_by");
  if (owner) set_owner(ddl, &sequence->object, owner->arg->list);
  bool restarts = is_new || option_find(ddl, options, "restart");
  int64_t next = restarts ? option_number(ddl, options, "restart", sequence->start, sequence->start)
                          : counters_last(step, sequence);
  require_within(ddl, sequence, "RESTART", next);
  if (restarts && !ddl_failed(ddl)) counters_restart(step, sequence, next);
}

static Sequence *sequence_new(Ddl *ddl) {
  Sequence *sequence = DDL_NEW(ddl, Sequence, 1);
  *sequence = (Sequence){.increment = 1, .kind = PG_INT8};
  return sequence;
}

void sequence_create(Ddl *ddl, const Node *statement) {
  const PgQuery__CreateSeqStmt *create = statement->create_seq_stmt;
  Sequence *sequence = sequence_new(ddl);
  if (!relation_begin(ddl, &sequence->object, OBJECT_SEQUENCE, create->sequence,
                      create->if_not_exists))
    return;
  configure(ddl, sequence, (Options){create->options, create->n_options}, NULL, true);
  ddl_put(ddl, &sequence->object);
}

void sequence_create_for(Ddl *ddl, Table *table, int slot, Node *const *options, size_t count,
                         const Sequence *like) {
  Column *column = &table->columns[slot];
  const PgQuery__DefElem *named = option_find(ddl, (Options){options, count}, "sequence_name");
  QualifiedName name = {NULL, name_choose(ddl, table, column->name, "seq", AMONG_RELATIONS)};
  if (named) name = name_of_node(named->arg);
  if (!name.schema) name.schema = table->object.schema;
  Sequence *sequence = sequence_new(ddl);
  if (like) *sequence = *like;
  if (!object_begin(ddl, &sequence->object, OBJECT_SEQUENCE, name, false)) return;
  if (like) counters_restart(ddl->exec->step, sequence, like->start);
  configure(ddl, sequence, (Options){options, count}, column->type, !like);
  sequence->object.owner = table->object.oid;
  sequence->object.owner_slot = slot;
  ddl_put(ddl, &sequence->object);
  column->sequence = sequence->object.oid;
}

void sequence_change(Ddl *ddl, Oid oid, Node *const *options, size_t count, const PgType *type) {
  configure(ddl, object_edit(ddl, catalog_get(ddl_catalog(ddl), oid)), (Options){options, count},
            type, false);
}

void sequence_alter(Ddl *ddl, const Node *statement) {
  const PgQuery__AlterSeqStmt *alter = statement->alter_seq_stmt;
  const Object *sequence =
      object_find(ddl, OBJECT_SEQUENCE, name_of_range(alter->sequence), alter->missing_ok);
  if (sequence) sequence_change(ddl, sequence->oid, alter->options, alter->n_options, NULL);
}
