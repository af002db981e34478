#include "sim/stores/postgres/check/refusals.h"

#include "sim/stores/postgres/catalog/function.h"
#include "sim/stores/postgres/catalog/grid.h"
#include "sim/stores/postgres/catalog/privileges.h"
#include "sim/stores/postgres/function/survey.h"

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
  static const char *const MODELLED[] = {"moddatetime", "suppress_redundant_updates_trigger", NULL};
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
    if (!trigger->function && !g_strv_contains(MODELLED, trigger->function_name))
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

/* A function that serves several triggers is surveyed for each. */
static void add_once(void *context, int line, const char *message) {
  const Finder *finder = context;
  Refusal refusal = {"", riffle_string(finder->pool, message)->text, line};
  for (guint i = 0; i < finder->refusals->len; i++) {
    const Refusal *known = &g_array_index(finder->refusals, Refusal, i);
    if (known->line == line && known->cause == refusal.cause) return;
  }
  g_array_append_val(finder->refusals, refusal);
}

size_t refusals_of_body(PgExec *exec, const PgFunction *function, GArray *refusals) {
  Survey survey = {add_once, &(Finder){exec->pool, refusals}, 0};
  if (function->result.pseudo != PSEUDO_TRIGGER) survey_function(exec, function, NULL, &survey);
  size_t most = survey.unplanned;
  g_autoptr(GPtrArray) tables =
      catalog_dependents_new(exec->names.catalog, function->object.oid, OBJECT_TABLE);
  for (guint i = 0; i < tables->len; i++) {
    const Table *table = tables->pdata[i];
    for (size_t j = 0; j < table->trigger_count && !table->object.refusal; j++) {
      if (table->triggers[j].function != function->object.oid) continue;
      survey.unplanned = 0;
      survey_function(exec, function,
                      &(TriggerCall){table, &table->triggers[j], .event = TRIGGER_UPDATE}, &survey);
      most = MAX(most, survey.unplanned);
    }
  }
  return most;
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
