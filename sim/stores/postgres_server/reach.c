#include "sim/stores/postgres_server/reach.h"

#include "sim/stores/postgres_server/rewrite.h"
#include "sim/stores/postgres_server/tokens.h"

/* Volatile functions that no other connection can notice. */
#define HARMLESS                                                                                   \
  "gen_random_uuid uuid_generate_v4 uuidv4 uuidv7 currval lastval set_config pg_notify pg_sleep "  \
  "pg_sleep_for gen_salt gen_random_bytes setseed"

enum { MANY = 1000 };

typedef struct Walk {
  const Facts *facts;
  GHashTable *known; /* the Reach of each Fact that has been begun */
} Walk;

static void walk_tokens(const Walk *walk, Reach *reach, const GArray *tokens);

static void merge(Reach *reach, const Reach *more) {
  reach->tables = MIN(reach->tables + more->tables, MANY);
  reach->locks = MIN(reach->locks + more->locks, MANY);
  reach->draws = MIN(reach->draws + more->draws, MANY);
  reach->acts = MIN(reach->acts + more->acts, MANY);
  reach->reads_clock |= more->reads_clock;
  reach->is_random |= more->is_random;
  reach->runs_text |= more->runs_text;
  if (!reach->routine) reach->routine = more->routine;
}

static void walk_facts(const Walk *walk, Reach *reach, const char *name, FactKind kind) {
  guint cursor = 0;
  for (const Fact *fact; (fact = facts_next(walk->facts, name, kind, &cursor));) {
    Reach *own = g_hash_table_lookup(walk->known, fact);
    if (!own) {
      own = g_new0(Reach, 1);
      g_hash_table_insert(walk->known, (void *)fact, own);
      walk_tokens(walk, own, fact->tokens);
    }
    const bool has_effects = own->draws || own->acts || own->runs_text;
    if (kind != FACT_RELATION && (has_effects || (kind == FACT_VOLATILE && own->tables)))
      own->routine = name;
    merge(reach, own);
  }
}

static void walk_call(const Walk *walk, Reach *reach, const char *name) {
  walk_facts(walk, reach, name, FACT_STABLE);
  walk_facts(walk, reach, name, FACT_VOLATILE);
  if (word_is_among(name, CLOCK_FUNCTIONS))
    reach->reads_clock = true;
  else if (word_is_among(name, "random random_normal array_shuffle array_sample"))
    reach->is_random = true;
  else if (g_str_equal(name, "nextval"))
    reach->draws++;
  else if (!word_is_among(name, HARMLESS) && facts_count(walk->facts, name, FACT_NATIVE))
    reach->acts++;
}

static void walk_tokens(const Walk *walk, Reach *reach, const GArray *tokens) {
  for (guint i = 0; i < tokens->len; i++) {
    const SqlToken *token = tokens_at(tokens, i);
    if (token->kind > SQL_QUOTED_NAME) continue;
    reach->reads_clock |= tokens_see(tokens, i, CLOCK_KEYWORDS);
    reach->runs_text |= token->kind == SQL_WORD && tokens_see(tokens, i, "execute");
    reach->locks +=
        tokens_see(tokens, i, "for") && tokens_see(tokens, i + 1, "update share no key");
    if (tokens_see(tokens, i + 1, "(")) walk_call(walk, reach, token->word);
    const bool may_be_table =
        tokens_see(tokens, i - 1, "from join into update using table only truncate lock , ( .") &&
        !tokens_see(tokens, i + 1, ". =");
    if (!may_be_table || !facts_count(walk->facts, token->word, FACT_RELATION)) continue;
    reach->tables++;
    walk_facts(walk, reach, token->word, FACT_RELATION);
  }
}

void reach_add(Reach *reach, const Facts *facts, const GArray *tokens) {
  g_autoptr(GHashTable) known = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  walk_tokens(&(Walk){facts, known}, reach, tokens);
}
