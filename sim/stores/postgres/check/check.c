#include "sim/stores/postgres/check/check.h"

#include "sim/base/pool.h"
#include "sim/stores/postgres/check/refusals.h"
#include "sim/stores/postgres/function/interpreter.h"
#include "sim/stores/postgres/postgres.h"
#include "sim/stores/postgres/sql/script.h"

#include <stdio.h>
#include <string.h>

/* The start of 2026. No definition depends on it. */
#define SCHEMA_CHECK_TIME (INT64_C(1767225600) * RIFFLE_SECOND)

typedef struct Place {
  const char *file;
  int line;
  guint order; /* of the statement among all */
} Place;

typedef struct Entry {
  SchemaFinding finding;
  guint order;
} Entry;

struct SchemaCheck {
  riffle_pool *pool;
  Store *store;
  const Database *database;
  const void *session;
  riffle_answer answer;
  Place place; /* of the statement in hand */
  const char *sql;
  GHashTable *places; /* [oid, subject, cause] to the Place that brought it about, and a function's
                         oid to that of its body */
  GArray *entries, *findings;
};

SchemaCheck *schema_check_new(void) {
  SchemaCheck *check = g_new0(SchemaCheck, 1);
  check->pool = riffle_pool_new();
  check->store = postgres_new(check->pool, &(PostgresOptions){0});
  check->store->methods->start(check->store, (const void **)&check->database, NULL);
  check->places = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  check->entries = g_array_new(false, false, sizeof(Entry));
  check->findings = g_array_new(false, false, sizeof(SchemaFinding));
  return check;
}

void schema_check_free(SchemaCheck *check) {
  check->store->methods->free(check->store);
  riffle_pool_free(check->pool);
  g_hash_table_unref(check->places);
  g_array_unref(check->entries);
  g_array_unref(check->findings);
  g_free(check);
}

static void add_entry(SchemaCheck *check, Place place, bool is_error, const char *message) {
  Entry entry = {{place.file, place.line, is_error, riffle_string(check->pool, message)->text},
                 place.order};
  g_array_append_val(check->entries, entry);
}

/* Places --------------------------------------------------------------------------------------- */

static const riffle_value *place_key(SchemaCheck *check, const Object *object,
                                     const Refusal *refusal) {
  return RIFFLE_LIST_OF(check->pool, object ? object->oid : NULL,
                        riffle_string(check->pool, refusal->subject),
                        riffle_string(check->pool, refusal->cause));
}

/* Those of an object or, for NULL, of the catalog's omissions. */
static GArray *refusals_new(SchemaCheck *check, const Object *object) {
  GArray *refusals = g_array_new(false, false, sizeof(Refusal));
  if (object)
    refusals_of_object(check->pool, object, refusals);
  else
    refusals_of_omissions(check->pool, check->database->catalog, refusals);
  return refusals;
}

static void note_places(SchemaCheck *check, const Object *object) {
  g_autoptr(GArray) refusals = refusals_new(check, object);
  for (guint i = 0; i < refusals->len; i++) {
    const riffle_value *key = place_key(check, object, &g_array_index(refusals, Refusal, i));
    if (!g_hash_table_contains(check->places, key))
      g_hash_table_insert(check->places, (void *)key, g_memdup2(&check->place, sizeof(Place)));
  }
}

static void note_body(SchemaCheck *check, const PgFunction *function) {
  Place place = check->place;
  const char *body = function->source ? strstr(check->sql, function->source) : NULL;
  for (const char *at = check->sql; body && at < body; at++) place.line += *at == '\n';
  g_hash_table_insert(check->places, (void *)function->object.oid, g_memdup2(&place, sizeof place));
}

static void note_change(void *check, G_GNUC_UNUSED Oid oid, const void *before, const void *after) {
  const PgFunction *old = before;
  const PgFunction *now = after;
  if (after) note_places(check, after);
  if (after && ((const Object *)after)->kind == OBJECT_FUNCTION &&
      (!old || old->source != now->source || old->body != now->body))
    note_body(check, now);
}

/* Loading -------------------------------------------------------------------------------------- */

static void take_successor(StoreStep *step, const StoreSuccessor *successor) {
  SchemaCheck *check = step->context;
  check->answer = successor->answer;
  if (successor->answer.code) return;
  check->database = successor->state.shared;
  check->session = successor->state.sessions[0];
}

/* A statement that fails leaves no trace, not even an aborted transaction. */
static void execute(SchemaCheck *check, const riffle_value *sql) {
  g_auto(Problem) problem = {0};
  const Catalog *before = check->database->catalog;
  const void *session = check->session;
  StoreStep step = {{check->database, &session, 1},
                    .request = &(riffle_request){.op = RIFFLE_OP_EXEC, .target = sql},
                    .now = SCHEMA_CHECK_TIME,
                    .role = STORE_SETUP,
                    .problem = &problem,
                    .yield = take_successor,
                    .context = check};
  check->answer = (riffle_answer){0};
  check->sql = sql->text;
  check->store->methods->step(check->store, &step);
  g_autofree char *message = problem.message ? g_strdup(problem.message)
                             : check->answer.code
                                 ? g_strdup_printf("%s (SQLSTATE %s)", check->answer.message->text,
                                                   check->answer.code->text)
                                 : NULL;
  char *advice = message ? strstr(message, POSTGRES_REFUSAL_ADVICE) : NULL;
  if (advice) *advice = '\0';
  int line = 0;
  int prefix = 0;
  /* The place of the statement says it already. */
  if (message)
    (void)sscanf(message, STORE_LINE_PREFIX "%n", &line, &prefix); // NOLINT(cert-err34-c)
  if (message) add_entry(check, check->place, !advice, message + prefix);
  tree_diff(before->objects, check->database->catalog->objects, note_change, check);
  if (before->omissions != check->database->catalog->omissions) note_places(check, NULL);
}

void schema_check_load(SchemaCheck *check, const char *file, const char *text) {
  g_autoptr(Arena) arena = arena_new();
  Script script;
  PgError error = {0};
  Place *place = &check->place;
  *place = (Place){riffle_string(check->pool, file)->text, 1, place->order + 1};
  if (!script_parse(arena, text, strlen(text), &script, &place->line, &error)) {
    add_entry(check, *place, true, error.message);
    return;
  }
  /* The statements of one call share a transaction. */
  if (script.count > 1) execute(check, riffle_string(check->pool, "BEGIN"));
  const char *counted = script.text;
  place->line = 1;
  for (size_t i = 0; i < script.count; i++) {
    size_t length = 0;
    const char *start = script_statement_text(&script, i, &length);
    for (; counted < start; counted++) place->line += *counted == '\n';
    place->order++;
    execute(check, riffle_text(check->pool, RIFFLE_STRING, start, length));
  }
  execute(check, riffle_string(check->pool, "COMMIT"));
}

/* Findings ------------------------------------------------------------------------------------- */

static void add_refusals(SchemaCheck *check, const Object *object) {
  static const char *const NOUNS[] = {
      [OBJECT_TABLE] = "table",   [OBJECT_VIEW] = "view",      [OBJECT_SEQUENCE] = "sequence",
      [OBJECT_INDEX] = "index",   [OBJECT_ENUM] = "type",      [OBJECT_COMPOSITE] = "type",
      [OBJECT_DOMAIN] = "domain", [OBJECT_BASE_TYPE] = "type", [OBJECT_FUNCTION] = "function",
      [OBJECT_SCHEMA] = "schema"};
  g_autoptr(GArray) refusals = refusals_new(check, object);
  for (guint i = 0; i < refusals->len; i++) {
    const Refusal *refusal = &g_array_index(refusals, Refusal, i);
    g_autoptr(GString) message = g_string_new(NULL);
    if (object)
      g_string_printf(message, "%s %s%s%s: ", NOUNS[object->kind],
                      *object->schema ? object_type_name(check->pool, object)->text : object->name,
                      *refusal->subject ? ", " : "", refusal->subject);
    add_entry(check,
              *(const Place *)g_hash_table_lookup(check->places, place_key(check, object, refusal)),
              false, g_string_append(message, refusal->cause)->str);
  }
}

static bool add_object(void *check, G_GNUC_UNUSED Oid oid, const void *object) {
  add_refusals(check, object);
  return true;
}

static size_t add_bodies(SchemaCheck *check) {
  Engine engine = {.pool = check->pool, .lookups = lookups_new(check->pool)};
  PgExecutor *executor = pg_executor_new(check->pool);
  Interpreter *interpreter = interpreter_new(executor);
  PgStep step;
  step_open(&step, &engine,
            &(StoreStep){{check->database, &check->session, 1}, .role = STORE_SETUP});
  PgExec exec;
  exec_open(&exec, executor, &step);
  size_t unchecked = 0;
  g_autoptr(GPtrArray) functions = catalog_list_new(check->database->catalog, OBJECT_FUNCTION);
  for (guint i = 0; i < functions->len; i++) {
    const Object *function = functions->pdata[i];
    g_autoptr(GArray) refusals = g_array_new(false, false, sizeof(Refusal));
    if (!function->refusal) unchecked += refusals_of_body(&exec, functions->pdata[i], refusals);
    for (guint j = 0; j < refusals->len; j++) {
      const Refusal *refusal = &g_array_index(refusals, Refusal, j);
      Place place = *(const Place *)g_hash_table_lookup(check->places, function->oid);
      place.line += MAX(refusal->line, 1) - 1;
      add_entry(check, place, false,
                riffle_format(check->pool, "function %s: %s",
                              object_type_name(check->pool, function)->text, refusal->cause)
                    ->text);
    }
  }
  exec_close(&exec);
  interpreter_free(interpreter);
  pg_executor_free(executor);
  lookups_free(engine.lookups);
  return unchecked;
}

static int order_entries(const void *a, const void *b) {
  const Entry *left = a;
  const Entry *right = b;
  return left->order == right->order ? left->finding.line - right->finding.line
                                     : DATUM_ORDER(left->order, right->order);
}

const GArray *schema_check_finish(SchemaCheck *check, size_t *unchecked) {
  *unchecked = add_bodies(check);
  tree_each(check->database->catalog->objects, NULL, add_object, check);
  add_refusals(check, NULL);
  g_array_sort(check->entries, order_entries);
  for (guint i = 0; i < check->entries->len; i++)
    g_array_append_val(check->findings, g_array_index(check->entries, Entry, i).finding);
  return check->findings;
}
