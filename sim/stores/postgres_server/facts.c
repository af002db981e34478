#include "sim/stores/postgres_server/facts.h"

#include "sim/stores/postgres_server/tokens.h"

#define COLUMNS(numbers)                                                                           \
  "(SELECT string_agg(quote_ident(attname), ' ' ORDER BY array_position(" numbers                  \
  ", attnum)) FROM pg_attribute WHERE attrelid = c.oid AND attnum = ANY (" numbers "))"

static const char CATALOGS[] =
    "SELECT relname, kind, text FROM pg_class c, LATERAL ("
    " SELECT 'r', concat_ws(' ', CASE relkind WHEN 'v' THEN pg_get_viewdef(c.oid) END,"
    "  (SELECT string_agg(concat_ws(' ', pg_get_expr(polqual, c.oid), pg_get_expr(polwithcheck, "
    "c.oid)), ' ')"
    "   FROM pg_policy WHERE polrelid = c.oid))"
    " UNION ALL SELECT 'x', '' WHERE relkind <> 'r' OR relhasrules OR relhassubclass"
    " UNION ALL SELECT event, tgfoid::regproc || '()' FROM pg_trigger,"
    "  (VALUES ('i', 4), ('d', 8), ('u', 16)) e (event, mask)"
    "  WHERE tgrelid = c.oid AND NOT tgisinternal AND tgenabled <> 'D' AND tgtype & mask > 0"
    " UNION ALL SELECT event, pg_get_constraintdef(oid) FROM pg_constraint, unnest('{i, "
    "u}'::text[]) event"
    "  WHERE conrelid = c.oid AND contype = 'c'"
    " UNION ALL SELECT 'f', format('%I %s', attname, coalesce(pg_get_expr(adbin, c.oid), "
    "'nextval()'))"
    "  FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)"
    "  WHERE attrelid = c.oid AND (atthasdef OR attidentity <> '')"
    " UNION ALL SELECT 'k', " COLUMNS(
        "indkey::int2[]") " FROM pg_index WHERE indrelid = c.oid AND indisunique"
                          "  AND indimmediate AND indpred IS NULL AND indexprs IS NULL AND "
                          "(relkind = 'p' "
                          "OR NOT relhassubclass)"
                          " UNION ALL SELECT 'c', substring(pg_get_indexdef(indexrelid) FROM ' "
                          "USING \\w+ "
                          "(.*)')"
                          "  FROM pg_index WHERE indrelid = c.oid AND (indisunique OR "
                          "indisexclusion)"
                          " UNION ALL SELECT 'p', " COLUMNS(
                              "conkey") " FROM pg_constraint WHERE conrelid = c.oid AND contype = "
                                        "'p'"
                                        " UNION ALL SELECT 'o', " COLUMNS(
                                            "conkey") " FROM pg_constraint WHERE conrelid = c.oid "
                                                      "AND contype = 'f'"
                                                      " UNION ALL SELECT 'n', " COLUMNS(
                                                          "confkey") " FROM pg_constraint WHERE "
                                                                     "confrelid = c.oid"
                                                                     ") facts (kind, text) WHERE "
                                                                     "relkind IN ('r', 'p', "
                                                                     "'v', 'm', 'f') AND "
                                                                     "relnamespace IN (#)"
                                                                     " UNION ALL SELECT DISTINCT "
                                                                     "proname, 'a', '' FROM "
                                                                     "pg_proc WHERE prokind = 'a'"
                                                                     " UNION ALL SELECT proname, "
                                                                     "CASE WHEN NOT readable "
                                                                     "THEN 'b' WHEN provolatile = "
                                                                     "'v' THEN 'v' ELSE 's' "
                                                                     "END,"
                                                                     "  CASE WHEN NOT readable "
                                                                     "THEN '' WHEN prosrc = '' "
                                                                     "THEN "
                                                                     "pg_get_functiondef(p.oid) "
                                                                     "ELSE prosrc END"
                                                                     " FROM pg_proc p, LATERAL "
                                                                     "(SELECT lanname IN "
                                                                     "('sql', 'plpgsql') AND "
                                                                     "pronamespace IN (#)"
                                                                     "  FROM pg_language WHERE oid "
                                                                     "= prolang) l "
                                                                     "(readable) WHERE readable OR "
                                                                     "provolatile = 'v'";

struct Facts {
  PGresult *rows;      /* which hold the names and the texts */
  GHashTable *by_name; /* of arrays of Fact */
};

static void clear_fact(void *fact) {
  g_array_unref(((Fact *)fact)->tokens);
}

Facts *facts_new(const Scratch *scratch, Problem *problem) {
  Facts *facts = g_new(Facts, 1);
  *facts =
      (Facts){scratch_ask_new(scratch, CATALOGS, problem),
              g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref)};
  for (int row = 0; row < PQntuples(facts->rows); row++) {
    char *name = PQgetvalue(facts->rows, row, 0);
    GArray *list = g_hash_table_lookup(facts->by_name, name);
    if (!list) {
      list = g_array_new(FALSE, FALSE, sizeof(Fact));
      g_array_set_clear_func(list, clear_fact);
      g_hash_table_insert(facts->by_name, name, list);
    }
    Fact fact = {(FactKind)*PQgetvalue(facts->rows, row, 1),
                 tokens_new(PQgetvalue(facts->rows, row, 2))};
    g_array_append_val(list, fact);
  }
  return facts;
}

void facts_free(Facts *facts) {
  if (!facts) return;
  g_hash_table_unref(facts->by_name);
  PQclear(facts->rows);
  g_free(facts);
}

const Fact *facts_next(const Facts *facts, const char *name, FactKind kind, guint *cursor) {
  const GArray *list = g_hash_table_lookup(facts->by_name, name);
  while (list && *cursor < list->len) {
    const Fact *fact = &g_array_index(list, Fact, (*cursor)++);
    if (fact->kind == kind) return fact;
  }
  return NULL;
}

size_t facts_count(const Facts *facts, const char *name, FactKind kind) {
  size_t count = 0;
  for (guint cursor = 0; facts_next(facts, name, kind, &cursor);) count++;
  return count;
}
