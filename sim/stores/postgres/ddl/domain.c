/* Domains. Each is kept as a table with one column, whose constraints and default are its own. */
#include "sim/stores/postgres/ddl/private.h"

#include "sim/stores/postgres/exec/domain.h"

static void add_check(Ddl *ddl, Table *domain, const ConstraintNode *node) {
  const char *name = *node->conname ? ddl_keep(ddl, node->conname)
                                    : name_choose(ddl, domain, NULL, "check", AMONG_CONSTRAINTS);
  check_install(ddl, domain,
                (Check){{.name = name, .unvalidated = node->skip_validation},
                        stored_expression(ddl, domain, node->raw_expr, PURPOSE_CHECK, NULL)});
}

static void set_default(Ddl *ddl, Table *domain, const Node *value) {
  domain->columns->fallback =
      value ? stored_expression(ddl, domain, value, PURPOSE_DEFAULT, domain->columns) : NULL;
}

static void add_constraint(Ddl *ddl, Table *domain, const ConstraintNode *node) {
  switch (node->contype) {
  case CONSTRAINT_KIND(CHECK): add_check(ddl, domain, node); break;
  case CONSTRAINT_KIND(DEFAULT): set_default(ddl, domain, node->raw_expr); break;
  case CONSTRAINT_KIND(NOTNULL): domain->columns->not_null = true; break;
  case CONSTRAINT_KIND(NULL): break;
  default: DDL_RAISE(ddl, "42601", "this kind of constraint is not possible for domains");
  }
}

void domain_create(Ddl *ddl, const Node *statement) {
  const PgQuery__CreateDomainStmt *create = statement->create_domain_stmt;
  const PgType *over = column_type(ddl, &(PgQuery__ColumnDef){.type_name = create->type_name,
                                                              .coll_clause = create->coll_clause});
  Object object;
  if (!over || !object_begin(ddl, &object, OBJECT_DOMAIN,
                             name_of_parts(create->domainname, create->n_domainname), false))
    return;
  Table *domain = draft_create(ddl, &object)->table;
  if (column_append(ddl, domain, "value", over) == NO_SLOT) return;
  if (over->over)
    domain->columns->fallback =
        ((const Table *)catalog_get(ddl_catalog(ddl), over->oid))->columns->fallback;
  for (size_t i = 0; i < create->n_constraints && !ddl_failed(ddl); i++)
    add_constraint(ddl, domain, create->constraints[i]->constraint);
}

/* Holds the stored values of a domain to its constraints. */
static void validate(Ddl *ddl, Oid domain) {
  pg_executor_forget_tables(ddl->exec->executor, ddl->exec->step);
  g_autoptr(GPtrArray) tables = catalog_list_new(ddl_catalog(ddl), OBJECT_TABLE);
  for (guint i = 0; i < tables->len; i++) {
    Table *table = tables->pdata[i];
    for (size_t slot = 0; slot < table->column_count; slot++) {
      if (!pgtype_contains(table->columns[slot].type, domain)) continue;
      g_autoptr(GPtrArray) rows = draft_first_cells_new(ddl, &(Draft){.table = table});
      for (guint row = 0; row < rows->len && !ddl_failed(ddl); row++)
        domain_check(ddl->exec, table->columns[slot].type, datum_item(rows->pdata[row], slot));
    }
  }
}

/* The parse tree gives the subcommand as a letter. */
typedef enum DomainCommand {
  SET_DEFAULT = 'T',
  DROP_NOT_NULL = 'N',
  SET_NOT_NULL = 'O',
  ADD = 'C',
  DROP = 'X',
  VALIDATE = 'V'
} DomainCommand;

void domain_alter(Ddl *ddl, const Node *statement) {
  const PgQuery__AlterDomainStmt *alter = statement->alter_domain_stmt;
  const Object *found =
      object_find(ddl, OBJECT_DOMAIN, name_of_parts(alter->type_name, alter->n_type_name), false);
  if (!found) return;
  Draft *draft = draft_open(ddl, found->oid);
  Table *domain = draft->table;
  DomainCommand command = (DomainCommand)*alter->subtype;
  if (command == SET_DEFAULT) set_default(ddl, domain, alter->def);
  if (command == SET_NOT_NULL || command == DROP_NOT_NULL)
    domain->columns->not_null = command == SET_NOT_NULL;
  if (command == ADD) add_constraint(ddl, domain, alter->def->constraint);
  if (command == VALIDATE ||
      (command == DROP && (!alter->missing_ok || constraint_find(domain, alter->name)))) {
    const Constraint *constraint = constraint_require(ddl, domain, alter->name);
    if (constraint && command == DROP) drop_constraint(ddl, draft, constraint->oid);
  }
  if (command == SET_NOT_NULL || command == VALIDATE ||
      (command == ADD && !alter->def->constraint->skip_validation))
    validate(ddl, found->oid);
}
