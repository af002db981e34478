/*
 * The one kind of DO block that needs no PL/pgSQL, which Drizzle and others write to make a
 * statement repeatable:
 *
 *   DO $$ BEGIN statements; EXCEPTION WHEN duplicate_object THEN null; END $$
 */
#include "sim/stores/postgres/ddl/private.h"

#include "sim/stores/postgres/sql/script.h"

#include <string.h>

#define GAP "(?:\\s|--[^\\n]*+)*+"
#define HANDLER                                                                                    \
  "WHEN\\s+\\w+(?:\\s+OR\\s+\\w+)*\\s+THEN" GAP "(?:NULL|RAISE\\s+NOTICE\\s*'[^'%]*')\\s*;" GAP
static const char BLOCK[] =
    "\\A" GAP "BEGIN\\b(.*?;)" GAP "(?:EXCEPTION\\b" GAP "((?:" HANDLER ")+))?END\\s*;?" GAP "\\z";

static const char *body_of(const PgQuery__DoStmt *block) {
  const char *body = "";
  for (size_t i = 0; i < block->n_args; i++) {
    const PgQuery__DefElem *part = block->args[i]->def_elem;
    if (g_str_equal(part->defname, "as"))
      body = node_text(part->arg);
    else if (!g_str_equal(node_text(part->arg), "plpgsql"))
      return "";
  }
  return body;
}

/* Whether the handlers catch the run's error. It is refused if that cannot be told. */
static bool is_caught(Ddl *ddl, const char *handlers) {
  static const char *const CONDITIONS[][2] = {
      {"duplicate_object", "42710"}, {"duplicate_table", "42P07"},
      {"duplicate_column", "42701"}, {"duplicate_schema", "42P06"},
      {"undefined_object", "42704"}, {"undefined_table", "42P01"},
      {"undefined_column", "42703"}, {"others", NULL}};
  PgError *error = &ddl->exec->error;
  g_autoptr(GRegex) pattern =
      g_regex_new("--.*|'[^']*'|\\b(?:WHEN|OR)\\s+(\\w+)", G_REGEX_CASELESS, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  for (g_regex_match(pattern, handlers, 0, &match); !error->refused && g_match_info_matches(match);
       g_match_info_next(match, NULL)) {
    g_autofree char *name = g_match_info_fetch(match, 1);
    if (!name || !*name) continue;
    size_t i = 0;
    while (i < G_N_ELEMENTS(CONDITIONS) && g_ascii_strcasecmp(CONDITIONS[i][0], name) != 0) i++;
    if (i == G_N_ELEMENTS(CONDITIONS)) {
      *error = (PgError){0};
      return DDL_REFUSE(ddl, "the PL/pgSQL condition %s", name);
    }
    if (!CONDITIONS[i][1] || g_str_equal(CONDITIONS[i][1], error->code)) return true;
  }
  return false;
}

static bool parse_statements(Ddl *ddl, const char *text, Script *script) {
  PgError error = {0};
  int line = 0;
  if (!script_parse(ddl->scratch, text, strlen(text), script, &line, &error)) return false;
  for (size_t i = 0; i < script->count; i++) {
    const Node *statement = script->statements[i]->stmt;
    /* SELECT INTO sets a variable there. */
    if (!ddl_handles(statement) || NODE_IS(statement, SELECT_STMT) || NODE_IS(statement, DO_STMT))
      return false;
  }
  return true;
}

void block_exec(Ddl *ddl, const Node *statement) {
  g_autoptr(GRegex) pattern = g_regex_new(BLOCK, G_REGEX_CASELESS | G_REGEX_DOTALL, 0, NULL);
  g_auto(GStrv) parts = g_regex_split(pattern, body_of(statement->do_stmt), 0);
  Script script;
  if (g_strv_length(parts) < 3 || !parse_statements(ddl, parts[1], &script)) {
    DDL_REFUSE(ddl, "PL/pgSQL (a DO block that holds more than schema statements)");
    return;
  }
  PgExec *exec = ddl->exec;
  PgStep *step = exec->step;
  Database before = step->database;
  for (size_t i = 0; i < script.count && !ddl_failed(ddl); i++)
    ddl_execute(exec, script.statements[i]->stmt);
  if (!ddl_failed(ddl) || !is_caught(ddl, parts[2])) return;
  exec->error = step->error = (PgError){0};
  step->halt = HALT_NONE;
  step->database = before;
  ddl_set_catalog(ddl, before.catalog);
}
