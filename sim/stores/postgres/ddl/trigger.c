/* CREATE TRIGGER. */
#include "sim/stores/postgres/ddl/code.h"

#include <stdlib.h>

/* The bits of the parse tree. */
enum {
  TIMING_BEFORE = 1 << 1,
  EVENT_INSERT = 1 << 2,
  EVENT_DELETE = 1 << 3,
  EVENT_UPDATE = 1 << 4,
  EVENT_TRUNCATE = 1 << 5,
  TIMING_INSTEAD = 1 << 6
};

int trigger_position(const Table *table, const char *name) {
  for (size_t i = 0; i < table->trigger_count; i++) {
    if (g_str_equal(table->triggers[i].constraint.name, name)) return (int)i;
  }
  return NO_SLOT;
}

static int order_triggers(const void *a, const void *b) {
  return strcmp(((const PgTrigger *)a)->constraint.name, ((const PgTrigger *)b)->constraint.name);
}

void triggers_sort(Table *table) {
  qsort(table->triggers, table->trigger_count, sizeof *table->triggers, order_triggers);
}

/* One of PostgreSQL's own or of an extension has no oid, and is looked for by name as it fires. */
static void find_function(Ddl *ddl, PgTrigger *trigger, const PgQuery__CreateTrigStmt *create) {
  static const char *const PROVIDED[] = {"moddatetime",
                                         "suppress_redundant_updates_trigger",
                                         "tsvector_update_trigger",
                                         "tsvector_update_trigger_column",
                                         "autoinc",
                                         "insert_username",
                                         "lo_manage",
                                         NULL};
  PgQuery__ObjectWithArgs written = {.objname = create->funcname, .n_objname = create->n_funcname};
  const char *name = name_of_parts(create->funcname, create->n_funcname).name;
  const PgFunction *function = function_find(ddl, &written, g_strv_contains(PROVIDED, name));
  if (function && function->result.pseudo != PSEUDO_TRIGGER)
    DDL_RAISE(ddl, "42P17", "function %s must return type trigger", name);
  trigger->function = function ? function->object.oid : NULL;
  trigger->function_name = ddl_keep(ddl, name);
}

static void name_transitions(Ddl *ddl, PgTrigger *trigger, const PgQuery__CreateTrigStmt *create) {
  for (size_t i = 0; i < create->n_transition_rels; i++) {
    const PgQuery__TriggerTransition *node = create->transition_rels[i]->trigger_transition;
    unsigned lacking = TRIGGER_TRUNCATE | (node->is_new ? TRIGGER_DELETE : TRIGGER_INSERT);
    if (!node->is_table || trigger->columns || trigger->events & (trigger->events - 1))
      DDL_RAISE(ddl, "0A000", "transition tables need a trigger of one event and no column list");
    if (trigger->is_before || trigger->events & lacking)
      DDL_RAISE(ddl, "42P17", "this trigger cannot have the transition table \"%s\"", node->name);
    *(node->is_new ? &trigger->new_table : &trigger->old_table) = ddl_keep(ddl, node->name);
  }
}

static const Stored *condition_of(Ddl *ddl, const Table *table, const PgTrigger *trigger,
                                  const Node *node) {
  Stored *stored = stored_new(ddl, table, node);
  g_autoptr(GPtrArray) subqueries = nodes_within_new(node, NODE_KIND(SUB_LINK));
  if (subqueries->len) DDL_RAISE(ddl, "0A000", "cannot use subquery in trigger WHEN condition");
  g_autoptr(GPtrArray) references = nodes_within_new(node, NODE_KIND(COLUMN_REF));
  for (guint i = 0; i < references->len; i++) {
    const PgQuery__ColumnRef *reference = ((const Node *)references->pdata[i])->column_ref;
    const char *row = node_text(reference->fields[0]);
    unsigned lacking = g_strcmp0(row, "old") == 0 ? TRIGGER_INSERT : TRIGGER_DELETE;
    if (!trigger->for_each_row || trigger->events & lacking)
      DDL_RAISE(ddl, "42P17", "this trigger's WHEN condition cannot reference such values");
    const char *column = reference->n_fields == 2 ? node_text(reference->fields[1]) : NULL;
    int slot = column ? table_require_column(table, column, &ddl->exec->error) : NO_SLOT;
    if (slot != NO_SLOT)
      stored->uses = grid_put(ddl->pool, stored->uses, table->object.oid,
                              riffle_integer(ddl->pool, slot), MEMBER);
  }
  return stored;
}

static PgTrigger define(Ddl *ddl, const Table *table, const PgQuery__CreateTrigStmt *create) {
  const riffle_value **arguments = ARENA_NEW(ddl->scratch, const riffle_value *, create->n_args);
  for (size_t i = 0; i < create->n_args; i++)
    arguments[i] = riffle_string(ddl->pool, node_text(create->args[i]));
  PgTrigger trigger = {.constraint = {ddl_next_oid(ddl), ddl_keep(ddl, create->trigname),
                                      create->deferrable, create->initdeferred},
                       .arguments = riffle_list(ddl->pool, arguments, create->n_args),
                       .events = (create->events & EVENT_INSERT ? TRIGGER_INSERT : 0U) |
                                 (create->events & EVENT_UPDATE ? TRIGGER_UPDATE : 0U) |
                                 (create->events & EVENT_DELETE ? TRIGGER_DELETE : 0U) |
                                 (create->events & EVENT_TRUNCATE ? TRIGGER_TRUNCATE : 0U),
                       .mode = TRIGGER_ON_ORIGIN,
                       .is_before = create->timing == TIMING_BEFORE,
                       .for_each_row = create->row,
                       .is_constraint = create->isconstraint};
  if (create->timing == TIMING_INSTEAD)
    DDL_RAISE(ddl, "42809", "\"%s\" is a table, and cannot have INSTEAD OF triggers",
              table->object.name);
  if (trigger.for_each_row && trigger.events & TRIGGER_TRUNCATE)
    DDL_RAISE(ddl, "0A000", "TRUNCATE FOR EACH ROW triggers are not supported");
  for (size_t i = 0; i < create->n_columns; i++) {
    int slot = table_require_column(table, node_text(create->columns[i]), &ddl->exec->error);
    trigger.columns = tree_put(ddl->pool, trigger.columns, riffle_integer(ddl->pool, slot), MEMBER);
  }
  name_transitions(ddl, &trigger, create);
  if (create->when_clause)
    trigger.condition = condition_of(ddl, table, &trigger, create->when_clause);
  find_function(ddl, &trigger, create);
  return trigger;
}

void trigger_create(Ddl *ddl, const Node *statement) {
  const PgQuery__CreateTrigStmt *create = statement->create_trig_stmt;
  QualifiedName name = name_of_range(create->relation);
  const Object *relation = relation_find(ddl, name, false);
  /* Only a write fires a trigger, and one through a view is refused. */
  if (!relation || relation->kind == OBJECT_VIEW || !object_find(ddl, OBJECT_TABLE, name, false))
    return;
  PgTrigger trigger = define(ddl, (const Table *)relation, create);
  int position = trigger_position((const Table *)relation, create->trigname);
  if (position != NO_SLOT && !create->replace)
    DDL_RAISE(ddl, "42710", "trigger \"%s\" for relation \"%s\" already exists", create->trigname,
              name.name);
  if (ddl_failed(ddl)) return;
  Table *table = draft_open(ddl, relation->oid)->table;
  if (position == NO_SLOT)
    DRAFT_APPEND(ddl, table->triggers, table->trigger_count, trigger);
  else
    table->triggers[position] = trigger;
  triggers_sort(table);
}
