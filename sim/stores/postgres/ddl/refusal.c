/* Putting off refusals, so that no definition stops a schema from loading. */
#include "sim/stores/postgres/catalog/function.h"
#include "sim/stores/postgres/ddl/ddl.h"
#include "sim/stores/postgres/ddl/private.h"

const char *ddl_take_refusal(Ddl *ddl) {
  PgExec *exec = ddl->exec;
  if (!exec->error.refused) return NULL;
  const char *message = ddl_keep(ddl, exec->error.message);
  exec->error = exec->step->error = (PgError){0};
  exec->step->halt = HALT_NONE;
  return message;
}

void object_take_refusal(Ddl *ddl, Object *object) {
  const char *message = ddl_take_refusal(ddl);
  if (!object->refusal) object->refusal = message;
}

/* Writes --------------------------------------------------------------------------------------- */

void table_refuse_writes(Ddl *ddl, Oid table, WriteRefusal refusal) {
  Table *draft = draft_open(ddl, table)->table;
  refusal.name = ddl_keep(ddl, refusal.name);
  DRAFT_APPEND(ddl, draft->write_refusals, draft->write_refusal_count, refusal);
}

bool table_forget_refusal(Ddl *ddl, Oid table, const char *name, bool is_rule) {
  Table *draft = draft_open(ddl, table)->table;
  size_t count = draft->write_refusal_count;
  for (size_t i = count; i-- > 0;) {
    const WriteRefusal *refusal = &draft->write_refusals[i];
    if (refusal->is_rule == is_rule && g_str_equal(refusal->name, name))
      DRAFT_REMOVE(draft->write_refusals, draft->write_refusal_count, i);
  }
  return draft->write_refusal_count < count;
}

static const Object *find_relation(Ddl *ddl, const PgQuery__RangeVar *range) {
  return range ? names_find(ddl->pool, ddl->exec->names, OBJECT_TABLE, name_of_range(range)) : NULL;
}

/* The name that PostgreSQL would give a foreign key, by which a later migration may drop it. */
static const char *likely_name(Ddl *ddl, const Table *table, const ConstraintNode *node) {
  if (*node->conname || node->contype != CONSTRAINT_KIND(FOREIGN)) return node->conname;
  Slots columns;
  return slots_find(ddl, table, node->fk_attrs, node->n_fk_attrs, &columns)
             ? name_for_foreign_key(ddl, table, &columns)
             : "";
}

void constraint_set_aside(Ddl *ddl, const Table *table, const ConstraintNode *node,
                          const char *message) {
  const char *name = table->object.refusal ? node->conname : likely_name(ddl, table, node);
  table_refuse_writes(ddl, table->object.oid,
                      (WriteRefusal){name, false, WRITE_INSERT | WRITE_UPDATE, message});
  const Object *parent = find_relation(ddl, node->pktable);
  /* A table that has no rows, and can get none, holds no parent back. */
  if (parent && parent->kind == OBJECT_TABLE &&
      tree_get(ddl->exec->step->database.tables, table->object.oid))
    table_refuse_writes(ddl, parent->oid,
                        (WriteRefusal){"", false, WRITE_UPDATE | WRITE_DELETE, message});
}

void rule_create(Ddl *ddl, const Node *statement) {
  const PgQuery__RuleStmt *rule = statement->rule_stmt;
  const Object *relation = relation_find(ddl, name_of_range(rule->relation), false);
  if (!relation) return;
  DDL_REFUSE(ddl, "the rule %s", rule->rulename);
  unsigned command = rule->event == PG_QUERY__CMD_TYPE__CMD_INSERT   ? WRITE_INSERT
                     : rule->event == PG_QUERY__CMD_TYPE__CMD_UPDATE ? WRITE_UPDATE
                     : rule->event == PG_QUERY__CMD_TYPE__CMD_DELETE ? WRITE_DELETE
                                                                     : 0;
  if (!command) return;
  const char *message = ddl_take_refusal(ddl);
  /* Writing through a view is refused with or without a rule. */
  if (relation->kind != OBJECT_TABLE) return;
  table_forget_refusal(ddl, relation->oid, rule->rulename, true);
  table_refuse_writes(ddl, relation->oid, (WriteRefusal){rule->rulename, true, command, message});
}

/* Whole statements ----------------------------------------------------------------------------- */

/* The relation that a statement makes, or NULL. */
static const PgQuery__RangeVar *created_by(const Node *statement) {
  switch (statement->node_case) {
  case NODE_KIND(CREATE_STMT): return statement->create_stmt->relation;
  case NODE_KIND(CREATE_FOREIGN_TABLE_STMT):
    return statement->create_foreign_table_stmt->base_stmt->relation;
  case NODE_KIND(CREATE_TABLE_AS_STMT): return statement->create_table_as_stmt->into->rel;
  case NODE_KIND(SELECT_STMT): return statement->select_stmt->into_clause->rel;
  default: return NULL;
  }
}

/* The relation that a statement changes, or NULL. */
static const PgQuery__RangeVar *changed_by(const Node *statement) {
  switch (statement->node_case) {
  case NODE_KIND(ALTER_TABLE_STMT): return statement->alter_table_stmt->relation;
  case NODE_KIND(INDEX_STMT): return statement->index_stmt->relation;
  case NODE_KIND(RULE_STMT): return statement->rule_stmt->relation;

  case NODE_KIND(CREATE_TRIG_STMT): return statement->create_trig_stmt->relation;
  case NODE_KIND(CREATE_POLICY_STMT): return statement->create_policy_stmt->table;
  case NODE_KIND(ALTER_POLICY_STMT): return statement->alter_policy_stmt->table;
  case NODE_KIND(RENAME_STMT):
    return *statement->rename_stmt->subname ? statement->rename_stmt->relation : NULL;
  default: return NULL;
  }
}

const char *statement_earlier_refusal(Ddl *ddl, const Node *statement) {
  const Object *relation = find_relation(ddl, changed_by(statement));
  return relation ? relation->refusal : NULL;
}

/* Whether running it might have changed rows elsewhere, which undoing it would lose. */
static bool may_write(const PgExec *exec, const Node *statement) {
  static const PgQuery__Node__NodeCase WRITES[] = {NODE_KIND(INSERT_STMT), NODE_KIND(UPDATE_STMT),
                                                   NODE_KIND(DELETE_STMT)};
  bool found = false;
  for (size_t i = 0; i < G_N_ELEMENTS(WRITES); i++) {
    g_autoptr(GPtrArray) writes = nodes_within_new(statement, WRITES[i]);
    found |= writes->len > (statement->node_case == WRITES[i]);
  }
  g_autoptr(GPtrArray) calls = nodes_within_new(statement, NODE_KIND(FUNC_CALL));
  for (guint i = 0; i < calls->len; i++) {
    const PgQuery__FuncCall *call = ((const Node *)calls->pdata[i])->func_call;
    g_autoptr(GPtrArray) functions = functions_named_new(
        exec->pool, exec->names, name_of_parts(call->funcname, call->n_funcname));
    for (guint j = 0; j < functions->len; j++)
      found |= ((const PgFunction *)functions->pdata[j])->volatility == VOLATILITY_VOLATILE;
  }
  return found;
}

bool ddl_backfills_nothing(const PgExec *exec, const Node *statement) {
  bool updates = NODE_IS(statement, UPDATE_STMT);
  if (exec->step->store_step->role != STORE_SETUP || !(updates || NODE_IS(statement, DELETE_STMT)))
    return false;
  const PgQuery__RangeVar *range =
      updates ? statement->update_stmt->relation : statement->delete_stmt->relation;
  const Object *target = names_find(exec->pool, exec->names, OBJECT_TABLE, name_of_range(range));
  if (!target || target->kind != OBJECT_TABLE || target->refusal) return false;
  const Table *table = (const Table *)target;
  for (size_t i = 0; i < table->trigger_count; i++) {
    if (!table->triggers[i].for_each_row) return false;
  }
  return !table->partition_key && !table->write_refusal_count &&
         !tree_get(exec->step->database.tables, target->oid) && !may_write(exec, statement);
}

static void refuse_object(Ddl *ddl, const Object *object, const char *message) {
  if (!object || object->refusal) return;
  object = catalog_get(ddl_catalog(ddl), object->oid);
  Object *copy = object_has_columns(object) ? &draft_open(ddl, object->oid)->table->object
                                            : object_edit(ddl, object);
  copy->refusal = message;
}

/* The index is kept, with no columns, so that later statements find its name. */
static void set_index_aside(Ddl *ddl, const Table *table, const PgQuery__IndexStmt *create,
                            const char *message) {
  Draft *draft = draft_open(ddl, table->object.oid);
  draft_cells(ddl, draft);
  if (*create->idxname)
    index_install(
        ddl, draft->table,
        &(Index){.constraint.name = create->idxname, .opaque = true, .columns.slots = {NO_SLOT}});
  if (create->unique)
    table_refuse_writes(
        ddl, table->object.oid,
        (WriteRefusal){create->idxname, false, WRITE_INSERT | WRITE_UPDATE, message});
}

static void set_alteration_aside(Ddl *ddl, const Object *relation, const Node *statement,
                                 const char *message) {
  const PgQuery__AlterTableStmt *alter = statement->alter_table_stmt;
  g_autoptr(GPtrArray) constraints = nodes_within_new(statement, NODE_KIND(CONSTRAINT));
  for (size_t i = 0; i < alter->n_cmds; i++) {
    const PgQuery__AlterTableCmd *command = alter->cmds[i]->alter_table_cmd;
    if (command->subtype != ALTERATION(AddConstraint)) refuse_object(ddl, relation, message);
    if (command->subtype == ALTERATION(AddInherit))
      refuse_object(ddl, find_relation(ddl, command->def->range_var), message);
    if (command->subtype == ALTERATION(AttachPartition))
      refuse_object(ddl, find_relation(ddl, command->def->partition_cmd->name), message);
  }
  for (guint i = 0; relation->kind == OBJECT_TABLE && i < constraints->len; i++)
    constraint_set_aside(ddl, catalog_get(ddl_catalog(ddl), relation->oid),
                         ((const Node *)constraints->pdata[i])->constraint, message);
}

static bool set_relation_aside(Ddl *ddl, const Object *relation, const Node *statement,
                               const char *message) {
  if (NODE_IS(statement, INDEX_STMT) && relation->kind == OBJECT_TABLE)
    set_index_aside(ddl, (const Table *)relation, statement->index_stmt, message);
  else if (!NODE_IS(statement, ALTER_TABLE_STMT))
    refuse_object(ddl, relation, message);
  else if (tree_get(ddl->exec->step->database.tables, relation->oid) &&
           may_write(ddl->exec, statement))
    return false;
  else
    set_alteration_aside(ddl, relation, statement, message);
  return true;
}

static bool add_refused_type(Ddl *ddl, QualifiedName name, const char *message) {
  Object object;
  if (!object_begin(ddl, &object, OBJECT_BASE_TYPE, name, false)) return false;
  object.refusal = message;
  base_type_install(ddl, &object, NULL);
  return true;
}

bool statement_set_aside(Ddl *ddl, const Node *statement, const char *message) {
  const PgQuery__RangeVar *created = created_by(statement);
  const Object *changed = find_relation(ddl, changed_by(statement));
  Object object;
  if (NODE_IS(statement, VIEW_STMT) && statement->view_stmt->replace &&
      *statement->view_stmt->view->relpersistence != 't')
    changed = find_relation(ddl, statement->view_stmt->view);
  if (changed) return set_relation_aside(ddl, changed, statement, message);
  if (created) {
    bool runs_query = NODE_IS(statement, CREATE_TABLE_AS_STMT) || NODE_IS(statement, SELECT_STMT);
    if ((runs_query && may_write(ddl->exec, statement)) ||
        !relation_begin(ddl, &object, OBJECT_TABLE, created, false))
      return false;
    object.refusal = message;
    draft_create(ddl, &object);
    const PgQuery__CreateStmt *create = NODE_IS(statement, CREATE_FOREIGN_TABLE_STMT)
                                            ? statement->create_foreign_table_stmt->base_stmt
                                        : NODE_IS(statement, CREATE_STMT) ? statement->create_stmt
                                                                          : NULL;
    /* Its parent would route rows to it, or read those of a foreign table. */
    for (size_t i = 0; create && (create->partbound || !NODE_IS(statement, CREATE_STMT)) &&
                       i < create->n_inh_relations;
         i++)
      refuse_object(ddl, find_relation(ddl, create->inh_relations[i]->range_var), message);
    return true;
  }
  switch (statement->node_case) {
  case NODE_KIND(COMPOSITE_TYPE_STMT):
    return add_refused_type(ddl, name_of_range(statement->composite_type_stmt->typevar), message);
  case NODE_KIND(CREATE_DOMAIN_STMT):
    return add_refused_type(ddl,
                            name_of_parts(statement->create_domain_stmt->domainname,
                                          statement->create_domain_stmt->n_domainname),
                            message);
  case NODE_KIND(CREATE_RANGE_STMT):
    return add_refused_type(ddl,
                            name_of_parts(statement->create_range_stmt->type_name,
                                          statement->create_range_stmt->n_type_name),
                            message);
  case NODE_KIND(COMMENT_STMT):
  case NODE_KIND(ALTER_OWNER_STMT): return true;
  default: return false;
  }
}
