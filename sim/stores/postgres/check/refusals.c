#include "sim/stores/postgres/check/refusals.h"

#include "sim/stores/postgres/catalog/function.h"
#include "sim/stores/postgres/catalog/grid.h"
#include "sim/stores/postgres/catalog/privileges.h"

typedef struct Finder {
  riffle_pool *pool;
  GArray *refusals;
} Finder;

/* Does nothing without a cause. */
static void add(const Finder *finder, const char *part, const char *name, const char *cause) {
  if (!cause) return;
  Refusal refusal = {riffle_format(finder->pool, "%s%s", part, name)->text, cause, 0};
  g_array_append_val(finder->refusals, refusal);
}

static void add_stored(const Finder *finder, const char *part, const char *name,
                       const Stored *stored) {
  if (stored) add(finder, part, name, stored->opaque);
}

static void add_column(const Finder *finder, const Column *column) {
  if (!column->name) return;
  add_stored(finder, column->generated ? "generated column " : "default of ", column->name,
             column->fallback);
  if (pgtype_is_opaque(column->type))
    add(finder, "column ", column->name,
        riffle_format(finder->pool, "a value of the type %s is not supported",
                      pgtype_name(finder->pool, column->type))
            ->text);
}

static void add_table(const Finder *finder, const Table *table) {
  for (size_t i = 0; i < table->column_count; i++) add_column(finder, &table->columns[i]);
  for (size_t i = 0; i < table->check_count; i++)
    add_stored(finder, "constraint ", table->checks[i].constraint.name, table->checks[i].condition);
  for (const Index *index = table->indexes; index && index < table->indexes + table->index_count;
       index++) {
    if (index->opaque) continue;
    add_stored(finder, "index ", index->constraint.name, index->predicate);
    for (size_t i = 0; i < index->columns.count; i++)
      add_stored(finder, "index ", index->constraint.name, index->expressions[i]);
  }
  for (size_t i = 0; i < table->write_refusal_count; i++)
    add(finder, "writes", "", table->write_refusals[i].message);
  for (size_t i = 0; i < table->trigger_count; i++) {
    const PgTrigger *trigger = &table->triggers[i];
    add_stored(finder, "trigger ", trigger->constraint.name, trigger->condition);
    if (!trigger->function && !g_str_equal(trigger->function_name, "moddatetime") &&
        !g_str_equal(trigger->function_name, "suppress_redundant_updates_trigger"))
      add(finder, "trigger ", trigger->constraint.name,
          riffle_format(finder->pool, "the trigger function %s is not supported",
                        trigger->function_name)
              ->text);
  }
  for (size_t i = 0; i < table->policy_count; i++) {
    add_stored(finder, "policy ", table->policies[i].name, table->policies[i].visible);
    add_stored(finder, "policy ", table->policies[i].name, table->policies[i].allowed);
  }
}

void refusals_of_object(riffle_pool *pool, const Object *object, GArray *refusals) {
  const Finder finder = {pool, refusals};
  if (object->refusal)
    add(&finder, "", "", object->refusal);
  else if (object_has_columns(object))
    add_table(&finder, (const Table *)object);
  else if (object->kind == OBJECT_VIEW)
    add_stored(&finder, "", "", &((const PgView *)object)->query);
}

static bool add_omission(void *context, G_GNUC_UNUSED const riffle_value *key,
                         const riffle_value *feature, G_GNUC_UNUSED const void *entry) {
  const Finder *finder = context;
  add(finder, "", "", riffle_format(finder->pool, "%s is not supported", feature->text)->text);
  return true;
}

void refusals_of_omissions(riffle_pool *pool, const Catalog *catalog, GArray *refusals) {
  grid_each(catalog->omissions, add_omission, &(Finder){pool, refusals});
}
