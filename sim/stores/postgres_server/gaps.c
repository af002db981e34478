#include "sim/stores/postgres_server/gaps.h"

#include "sim/stores/postgres_server/hazards.h"

#include <string.h>

#define OR_ATOMIC "; run it on the model, or ask for granularity = \"statement\""
#define OR_KEY_ORDER "; order by a key, or ask for assume = { \"key order\" }"

typedef enum Cause {
  CAUSE_GATES,
  CAUSE_COMMIT,
  CAUSE_BEGINNING,
  CAUSE_HIDDEN,
  CAUSE_OPEN,
  CAUSE_OPEN_TOGETHER, /* it takes two connections to tell */
  CAUSE_COUNT
} Cause;

struct Gaps {
  riffle_pool *pool;
  PostgresOptions options;
  const StatementCache *cache;
  const Facts *facts;
  GHashTable *hazards; /* by ServerStatement */
  StoreGap first[CAUSE_COUNT];
  bool saw_kept_snapshot;
};

Gaps *gaps_new(riffle_pool *pool, const PostgresOptions *options, const StatementCache *cache) {
  Gaps *gaps = g_new(Gaps, 1);
  *gaps = (Gaps){.pool = pool,
                 .options = *options,
                 .cache = cache,
                 .hazards = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)hazards_free)};
  return gaps;
}

void gaps_free(Gaps *gaps) {
  g_hash_table_unref(gaps->hazards);
  g_free(gaps);
}

void gaps_use_facts(Gaps *gaps, const Facts *facts) {
  g_hash_table_remove_all(gaps->hazards);
  gaps->facts = facts;
}

static const Hazards *hazards_of(Gaps *gaps, const ServerStatement *statement) {
  Hazards *hazards = g_hash_table_lookup(gaps->hazards, statement);
  if (hazards) return hazards;
  hazards = hazards_new(gaps->facts, statement->sql);
  g_hash_table_insert(gaps->hazards, (void *)statement, hazards);
  return hazards;
}

G_GNUC_PRINTF(4, 5)
static void note(Gaps *gaps, Cause cause, const StoreStep *step, const char *format, ...) {
  if (gaps->first[cause].reason) return;
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *reason = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  gaps->first[cause] =
      (StoreGap){riffle_string(gaps->pool, reason)->text, step->request->file, step->request->line};
}

bool gaps_assume(const Gaps *gaps, Narrowing narrowing) {
  return gaps->options.assume & narrowing;
}

static void note_open_choices(Gaps *gaps, const StoreStep *step, const ServerStatement *statement,
                              const Hazards *hazards) {
  const char *sql = statement->excerpt;
  if (hazards->picks_rows && !gaps_assume(gaps, ASSUME_KEY_ORDER))
    note(gaps, CAUSE_OPEN, step,
         "the server chose the order in which `%s` reads its rows" OR_KEY_ORDER, sql);
  if (hazards->is_random && !gaps_assume(gaps, ASSUME_ONE_DRAW))
    note(gaps, CAUSE_OPEN, step,
         "the server chose the random numbers of `%s`; ask for assume = { \"one draw\" }", sql);
  const bool serializable =
      gaps->options.isolation == ISOLATION_SERIALIZABLE ||
      (statement->raises_isolation && strcasestr(statement->sql, "serializable"));
  if ((serializable || hazards->may_rerun) && !gaps_assume(gaps, ASSUME_SIMPLE_PLANS))
    note(gaps, serializable ? CAUSE_OPEN_TOGETHER : CAUSE_OPEN, step,
         "the server chose plans, and from `%s` on another plan could change the outcome; ask for "
         "assume = { \"simple plans\" }",
         sql);
}

bool gaps_note_statement(Gaps *gaps, const StoreStep *step, const ServerStatement *statement,
                         bool keeps_snapshot) {
  const Hazards *hazards = hazards_of(gaps, statement);
  note_open_choices(gaps, step, statement, hazards);
  gaps->saw_kept_snapshot |= keeps_snapshot;
  if (statement->kind == STATEMENT_BEGIN)
    note(gaps, CAUSE_BEGINNING, step,
         "the order in which actors send `%s` decides what now() gives", statement->excerpt);
  if (!gaps->options.row_granularity) return false;
  const bool ticks = hazards->reads_clock && !gaps_assume(gaps, ASSUME_FROZEN_CLOCK);
  if (!hazards->needs_stops && !(hazards->locks && (keeps_snapshot || ticks))) return false;
  if (hazards->hidden)
    note(gaps, CAUSE_HIDDEN, step,
         "the server cannot be stopped at every point inside `%s`, which %s" OR_ATOMIC,
         statement->excerpt, hazards->hidden);
  note(gaps, CAUSE_GATES, step, "other actors may move in the middle of `%s`", statement->excerpt);
  return true;
}

static bool cells_are_equal(const PGresult *result, int row, int column) {
  return g_str_equal(PQgetvalue(result, row - 1, column), PQgetvalue(result, row, column));
}

/* Whether a row differs from the one before it, but not in the columns that it is known to sort by.
 */
static bool ties_with_previous(const PGresult *result, int row, char *const *sort_keys) {
  for (; *sort_keys; sort_keys++) {
    int column = 0;
    while (column < PQnfields(result) && !g_str_equal(PQfname(result, column), *sort_keys))
      column++;
    if (column == PQnfields(result)) break;
    if (!cells_are_equal(result, row, column)) return false;
  }
  for (int column = 0; column < PQnfields(result); column++) {
    if (!cells_are_equal(result, row, column)) return true;
  }
  return false;
}

void gaps_note_result(Gaps *gaps, const StoreStep *step, const ServerStatement *statement,
                      PGresult *result) {
  const Hazards *hazards = hazards_of(gaps, statement);
  if (hazards->is_sorted || gaps_assume(gaps, ASSUME_KEY_ORDER)) return;
  bool differ = false;
  for (int row = 1; row < PQntuples(result); row++)
    differ |= ties_with_previous(result, row, hazards->sort_keys);
  if (differ && step->request->op != RIFFLE_OP_EXEC)
    note(gaps, CAUSE_OPEN, step, "the server chose the order of the rows of `%s`" OR_KEY_ORDER,
         statement->excerpt);
  if (hazards->locks && g_ascii_strtoll(PQcmdTuples(result), NULL, 10) > 1)
    note(gaps, CAUSE_OPEN_TOGETHER, step,
         "the server chose the order in which `%s` locks its rows" OR_KEY_ORDER,
         statement->excerpt);
}

void gaps_note_long_statement(Gaps *gaps, const StoreStep *step, const ServerStatement *statement) {
  note(gaps, CAUSE_HIDDEN, step,
       "`%s` has too many rows for the server to be stopped at each" OR_ATOMIC, statement->excerpt);
}

void gaps_note_pause_before_commit(Gaps *gaps, const StoreStep *step,
                                   const ServerStatement *statement) {
  note(gaps, CAUSE_COMMIT, step, "other actors may move between `%s` and its commit",
       statement->excerpt);
}

bool gaps_note_handler(Gaps *gaps, const StoreStep *step, const ServerStatement *statement) {
  if (!statement_cache_mentions(gaps->cache, MENTIONS_HANDLERS) ||
      !hazards_of(gaps, statement)->runs_code)
    return false;
  note(gaps, CAUSE_HIDDEN, step,
       "a function may catch a deadlock or a lock timeout inside `%s`, and the server cannot be "
       "made to raise "
       "one there; run it on the model",
       statement->excerpt);
  return true;
}

bool gaps_commits_matter(const Gaps *gaps) {
  return gaps->saw_kept_snapshot || statement_cache_mentions(gaps->cache, MENTIONS_IMPATIENCE);
}

bool gaps_beginnings_matter(const Gaps *gaps) {
  return !gaps_assume(gaps, ASSUME_FROZEN_CLOCK) &&
         statement_cache_mentions(gaps->cache, MENTIONS_CLOCK);
}

StoreGap gaps_first(const Gaps *gaps, StoreGapKind kind, bool several) {
  const bool counts[CAUSE_COUNT] = {
      [CAUSE_GATES] = kind == STORE_GAP_HURRIED && several,
      [CAUSE_COMMIT] = kind == STORE_GAP_HURRIED && several && gaps_commits_matter(gaps),
      [CAUSE_BEGINNING] = kind == STORE_GAP_HURRIED && several && gaps_beginnings_matter(gaps),
      [CAUSE_HIDDEN] = kind == STORE_GAP_HIDDEN && several,
      [CAUSE_OPEN] = kind == STORE_GAP_OPEN,
      [CAUSE_OPEN_TOGETHER] = kind == STORE_GAP_OPEN && several};
  for (Cause cause = 0; cause < CAUSE_COUNT; cause++) {
    if (counts[cause] && gaps->first[cause].reason) return gaps->first[cause];
  }
  return (StoreGap){0};
}
