#include "sim/stores/postgres_server/hazards.h"

#include "sim/stores/postgres_server/reach.h"
#include "sim/stores/postgres_server/selection.h"
#include "sim/stores/postgres_server/tokens.h"

#define ORDERED_AGGREGATES                                                                         \
  "array_agg string_agg json_agg jsonb_agg json_object_agg jsonb_object_agg json_arrayagg array "  \
  "over"

typedef struct Study {
  const Facts *facts;
  const GArray *tokens;
  const RowSelection *selection;
  Reach reach;
  Hazards *hazards;
} Study;

/* The index of the first such pair of words from `first` on, or the count. "" is any word. */
static guint find(const GArray *tokens, guint first, const char *words, const char *next) {
  while (first < tokens->len &&
         !(tokens_see(tokens, first, words) && (!*next || tokens_see(tokens, first + 1, next))))
    first++;
  return first;
}

static bool has(const Study *study, const char *words, const char *next) {
  return find(study->tokens, 0, words, next) < study->tokens->len;
}

static void hide(const Study *study, const char *clause) {
  study->hazards->needs_stops = true;
  if (!study->hazards->hidden) study->hazards->hidden = g_strdup(clause);
}

static void study_select(const Study *study) {
  const Reach *reach = &study->reach;
  const size_t effects = reach->draws + reach->acts;
  if (effects > 1 || (effects && (reach->tables || has(study, "from", "") ||
                                  has(study, "unnest generate_series", "("))))
    hide(study, "may take several locks or sequence values, or take one after its snapshot");
  if (!reach->locks) return;
  study->hazards->locks = true;
  study->hazards->needs_stops |= !study->selection->is_by_key;
  const guint clause = find(study->tokens, 0, "for", "update share no key");
  if (reach->tables > 1 || clause == study->tokens->len ||
      tokens_at(study->tokens, clause)->depth > 0)
    hide(study, "locks rows in a join or a subquery");
  if (!study->selection->is_by_key && has(study, "skip", "locked"))
    hide(study, "passes over locked rows one by one");
}

/* Writes ------------------------------------------------------------------------------------- */

static void add_facts(Study *study, FactKind kind) {
  guint cursor = 0;
  for (const Fact *fact; (fact = facts_next(study->facts, study->selection->table, kind, &cursor));)
    reach_add(&study->reach, study->facts, fact->tokens);
}

static bool share_a_name(const GArray *tokens, const GPtrArray *names) {
  for (guint i = 0; i < tokens->len; i++) {
    if (g_ptr_array_find_with_equal_func((GPtrArray *)names, tokens_word(tokens, i), g_str_equal,
                                         NULL))
      return true;
  }
  return false;
}

static size_t count_naming(const Study *study, FactKind kind, const GPtrArray *columns) {
  size_t count = 0;
  guint cursor = 0;
  for (const Fact *fact; (fact = facts_next(study->facts, study->selection->table, kind, &cursor));)
    count += share_a_name(fact->tokens, columns);
  return count;
}

/* The names in a SET clause that are not plainly on the right of an assignment. */
static GPtrArray *assigned_columns_new(const GArray *tokens) {
  GPtrArray *columns = g_ptr_array_new();
  for (guint i = find(tokens, 0, "set", "") + 1; i < tokens->len; i++) {
    if (tokens_at(tokens, i)->depth == 0 && tokens_see(tokens, i, "where returning")) break;
    if (tokens_at(tokens, i)->kind <= SQL_QUOTED_NAME && tokens_see(tokens, i - 1, "set , ("))
      g_ptr_array_add(columns, tokens_at(tokens, i)->word);
  }
  return columns;
}

/* Whether an INSERT has a list of columns that leaves this one out, or has no values at all. */
static bool leaves_out(const Study *study, const char *column) {
  const GArray *tokens = study->tokens;
  const guint source = find(tokens, 0, "values select", "");
  guint at = find(tokens, 0, "(", "");
  if (at + 1 >= source) return has(study, "default", "values");
  while (at < source && !g_str_equal(tokens_word(tokens, at), column)) at++;
  return at == source;
}

/* Adds the defaults that may be used. Returns the columns that surely get a value nobody has. */
static GPtrArray *add_defaults(Study *study) {
  GPtrArray *fresh = g_ptr_array_new();
  const guint source = find(study->tokens, 0, "values select", "");
  const bool any_may = has(study, "default", "") || find(study->tokens, 0, "(", "") + 1 >= source;
  guint cursor = 0;
  for (const Fact *fact;
       (fact = facts_next(study->facts, study->selection->table, FACT_DEFAULT, &cursor));) {
    const char *column = tokens_word(fact->tokens, 0);
    const bool surely = leaves_out(study, column);
    if (surely || any_may) reach_add(&study->reach, study->facts, fact->tokens);
    if (surely && find(fact->tokens, 1, "nextval gen_random_uuid uuid_generate_v4 uuidv4 uuidv7",
                       "(") < fact->tokens->len)
      g_ptr_array_add(fresh, (void *)column);
  }
  return fresh;
}

/* What one row's write waits for, beyond its own row. */
typedef struct Waits {
  size_t claims;
  size_t foreign_keys;
} Waits;

static void add_insert(Study *study, Waits *waits) {
  const char *table = study->selection->table;
  g_autoptr(GPtrArray) fresh = add_defaults(study);
  add_facts(study, FACT_ON_INSERT);
  waits->claims +=
      facts_count(study->facts, table, FACT_CLAIM) - count_naming(study, FACT_CLAIM, fresh);
  waits->foreign_keys += facts_count(study->facts, table, FACT_REFERS);
}

/* No gate stands between a row's lock and a key that the new row claims, so both count. */
static void add_update(Study *study, Waits *waits) {
  g_autoptr(GPtrArray) columns = assigned_columns_new(study->tokens);
  add_facts(study, FACT_ON_UPDATE);
  waits->claims += 2 * count_naming(study, FACT_CLAIM, columns);
  waits->foreign_keys +=
      count_naming(study, FACT_REFERS, columns) + count_naming(study, FACT_REFERRED, columns);
}

static bool inserts_one_row(const Study *study) {
  const GArray *tokens = study->tokens;
  if (has(study, "select", "")) return false;
  for (guint i = find(tokens, 0, "values", "");
       i < tokens->len && !tokens_see(tokens, i, "conflict returning"); i++) {
    if (tokens_at(tokens, i)->depth == 0 && tokens_see(tokens, i, ",")) return false;
  }
  return true;
}

static void study_write(Study *study) {
  const char *table = study->selection->table;
  const Reach *reach = &study->reach;
  const bool inserts = tokens_see(study->tokens, 0, "insert");
  Waits waits = {0};
  if (inserts) add_insert(study, &waits);
  if (tokens_see(study->tokens, 0, "update") || has(study, "do", "update"))
    add_update(study, &waits);
  if (tokens_see(study->tokens, 0, "delete")) {
    add_facts(study, FACT_ON_DELETE);
    waits.foreign_keys = facts_count(study->facts, table, FACT_REFERRED);
  }
  const bool one_row = inserts ? inserts_one_row(study) : study->selection->is_by_key;
  study->hazards->locks = true;
  study->hazards->needs_stops |=
      !one_row || reach->tables > 1 || reach->draws || waits.foreign_keys;
  if (facts_count(study->facts, table, FACT_RELATION) != 1 ||
      facts_count(study->facts, table, FACT_INTRICATE))
    hide(study, "writes through a view, a rule or a partitioned table, or to a table that the "
                "setup did not make");
  if (reach->locks) hide(study, "locks rows in a subquery");
  if (reach->acts || reach->draws > 1)
    hide(study, "takes several locks or sequence values for one row");
  if (waits.claims > 1) hide(study, "may wait for several keys for one row");
  if (waits.foreign_keys > 1) hide(study, "checks several foreign keys for one row");
}

/* Open orders -------------------------------------------------------------------------------- */

/* Whether the brackets that follow `index` hold an ORDER BY. */
static bool orders_its_input(const GArray *tokens, guint index) {
  for (guint i = index + 2;
       i < tokens->len && tokens_at(tokens, i)->depth > tokens_at(tokens, index)->depth; i++) {
    if (tokens_see(tokens, i, "order")) return true;
  }
  return false;
}

static void study_order(const Study *study) {
  const GArray *tokens = study->tokens;
  for (guint i = 0; study->reach.tables && i < tokens->len; i++) {
    const bool limits = tokens_see(tokens, i, "limit offset fetch") ||
                        (tokens_see(tokens, i, "distinct") && tokens_see(tokens, i + 1, "on"));
    const bool gathers = tokens_see(tokens, i, ORDERED_AGGREGATES) &&
                         tokens_see(tokens, i + 1, "(") && !orders_its_input(tokens, i);
    if (tokens_at(tokens, i)->kind != SQL_WORD || (!limits && !gathers)) continue;
    g_auto(RowSelection) selection = row_selection_read(study->facts, tokens, i);
    study->hazards->picks_rows |= limits ? !selection.is_sorted : !selection.is_by_key;
    study->hazards->may_rerun |=
        limits && study->reach.locks && tokens_at(tokens, i)->depth > 0 && has(study, "in", "(");
  }
}

static void study_statement(Study *study) {
  const GArray *tokens = study->tokens;
  const bool changes_inside =
      tokens_see(tokens, 0, "with") && has(study, "( )", "insert update delete merge");
  if (tokens_see(tokens, 0, "select values table with ( declare") && !changes_inside)
    study_select(study);
  else if (tokens_see(tokens, 0, "insert update delete"))
    study_write(study);
  else if (!tokens_see(tokens, 0, "lock truncate") || study->reach.tables > 1 ||
           has(study, "cascade", ""))
    hide(study, "may do several things in turn");
  if (tokens_see(tokens, 0, "declare") && study->reach.locks)
    hide(study, "locks rows as they are fetched");
  if (!study->reach.routine) return;
  g_free(study->hazards->hidden);
  study->hazards->hidden =
      g_strdup_printf("runs the statements of the function %s", study->reach.routine);
  study->hazards->needs_stops = true;
}

Hazards *hazards_new(const Facts *facts, const char *sql) {
  Hazards *hazards = g_new0(Hazards, 1);
  g_autoptr(GArray) tokens = tokens_new(sql);
  if (tokens->len == 0 ||
      tokens_see(tokens, 0,
                 "begin start commit end rollback abort savepoint release set reset show "
                 "discard listen unlisten notify prepare deallocate fetch move close")) {
    hazards->is_sorted = true;
    return hazards;
  }
  g_auto(RowSelection) selection = row_selection_read(facts, tokens, 0);
  Study study = {facts, tokens, &selection, {0}, hazards};
  reach_add(&study.reach, facts, tokens);
  study_statement(&study);
  study_order(&study);
  hazards->runs_code = study.reach.routine || tokens_see(tokens, 0, "do call execute");
  hazards->reads_clock = study.reach.reads_clock;
  hazards->is_random = study.reach.is_random;
  hazards->is_sorted = selection.is_sorted || study.reach.tables == 0 ||
                       (tokens_see(tokens, 0, "insert") && study.reach.tables == 1);
  g_ptr_array_add(selection.sort_keys, NULL);
  hazards->sort_keys = g_strdupv((GStrv)selection.sort_keys->pdata);
  return hazards;
}

void hazards_free(Hazards *hazards) {
  g_free(hazards->hidden);
  g_strfreev(hazards->sort_keys);
  g_free(hazards);
}
