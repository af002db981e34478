#include "sim/stores/postgres/exec/domain.h"

#include "sim/stores/postgres/exec/stream.h"

static bool obeys(PgExec *exec, const PgType *type, Datum datum) {
  const Table *domain = catalog_get(exec->names.catalog, type->oid);
  if (!domain)
    return pgerror_raise(&exec->error, "42704", "type \"%s\" does not exist", type->name->text);
  if (!datum && domain->columns[0].not_null)
    return pgerror_raise(&exec->error, "23502", "domain %s does not allow null values",
                         type->name->text);
  const TableRules *rules = exec_rules(exec, domain);
  const Row row = {.cells = RIFFLE_LIST_OF(exec->pool, datum)};
  for (size_t i = 0; rules && i < domain->check_count; i++) {
    if (riffle_item(query_evaluate(exec, rules->checks[i], NULL, (const void *[]){&row}), 0) ==
        riffle_boolean(false))
      return pgerror_raise(&exec->error, "23514",
                           "value for domain %s violates check constraint \"%s\"", type->name->text,
                           domain->checks[i].constraint.name);
  }
  return !exec_failed(exec);
}

bool domain_check(PgExec *exec, const PgType *type, Datum datum) {
  if (type->over) return domain_check(exec, type->over, datum) && obeys(exec, type, datum);
  for (size_t i = 0; datum && type->kind >= PG_ARRAY && i < datum->length; i++) {
    if (!domain_check(exec, pgtype_member(type, i), datum_item(datum, i))) return false;
  }
  return true;
}
