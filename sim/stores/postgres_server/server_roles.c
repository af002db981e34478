#include "sim/stores/postgres_server/server_roles.h"

#include "sim/stores/postgres_server/tokens.h"

#define MARK "coalesce(shobj_description(oid, 'pg_authid'), '')"
#define NO_TIMERS "-c lock_timeout=0 -c statement_timeout=0"
/* Spells "riffle" and "R". */
#define TURN_KEY "32204040297538898"

struct ServerRoles {
  PGconn *lobby; /* in the database of the URL, which the runs share */
  char *run;
  GStrv of_server;
  GPtrArray *borrowed;
  bool has_turn;
};

ServerRoles *server_roles_new(const char *url, const char *run, Problem *problem) {
  PGconn *lobby = connect_new(url, NULL, "riffle", (ConnectSettings){.fixed = NO_TIMERS}, problem);
  if (!lobby) return NULL;
  ServerRoles *roles = g_new(ServerRoles, 1);
  *roles = (ServerRoles){
      .lobby = lobby,
      .run = g_strdup(run),
      .of_server = link_names_new(
          lobby, "SELECT rolname FROM pg_roles WHERE " MARK " !~ '^riffle_'", problem),
      .borrowed = g_ptr_array_new_with_free_func(g_free)};
  return roles;
}

void server_roles_free(ServerRoles *roles) {
  if (!roles) return;
  PQfinish(roles->lobby);
  g_free(roles->run);
  g_strfreev(roles->of_server);
  g_ptr_array_unref(roles->borrowed);
  g_free(roles);
}

const char *const *server_roles_existing(const ServerRoles *roles) {
  return (const char *const *)roles->of_server;
}

bool server_roles_take_turn(ServerRoles *roles, Problem *problem) {
  if (roles->has_turn) return true;
  roles->has_turn = true;
  if (!link_execute(roles->lobby, problem, "SELECT pg_advisory_lock(" TURN_KEY ")")) return false;
  g_strfreev(roles->of_server);
  roles->of_server = link_names_new(roles->lobby, "SELECT rolname FROM pg_roles", problem);
  return !problem->message;
}

static PGresult *ask_new(PGconn *link, const char *query, const char *first, const char *second) {
  const char *const values[] = {first, second};
  return PQexecParams(link, query, second ? 2 : 1, NULL, values, NULL, NULL, 0);
}

static bool asks_for(const GArray *tokens, const char *options) {
  for (guint i = 3; i < tokens->len; i++) {
    if (tokens_see(tokens, i, options)) return true;
  }
  return false;
}

bool server_roles_borrow(ServerRoles *roles, const GArray *tokens, bool *borrowed,
                         Problem *problem) {
  const char *name = tokens_word(tokens, 2);
  g_autoptr(PGresult) powers = ask_new(
      roles->lobby,
      "SELECT rolsuper, rolbypassrls, NOT rolinherit FROM pg_roles WHERE rolname = $1", name, NULL);
  *borrowed = g_strv_contains(server_roles_existing(roles), name) && PQntuples(powers) > 0;
  if (!*borrowed) return result_succeeded(powers, problem);
  static const char *const POWERS[] = {"superuser", "bypassrls", "noinherit"};
  bool alike = !asks_for(tokens, "role group admin user");
  for (int i = 0; i < (int)G_N_ELEMENTS(POWERS); i++)
    alike &= asks_for(tokens, POWERS[i]) == (*PQgetvalue(powers, 0, i) == 't');
  g_ptr_array_add(roles->borrowed, g_strdup(name));
  return alike || problem_set(problem,
                              "the server already has a role \"%s\" with other powers or "
                              "memberships, and --on changes no role that it did not create",
                              name);
}

/* Only a role that this transaction has made is seen on `link` and then not seen in the lobby. */
bool server_roles_adopt(const ServerRoles *roles, PGconn *link, Problem *problem) {
  if (!roles->has_turn) return true;
  g_autoptr(PGresult) seen = link_query_new(
      link, problem,
      "SELECT array_agg(rolname) FROM pg_catalog.pg_roles WHERE rolcanlogin OR " MARK " <> '%s'",
      roles->run);
  if (!seen) return false;
  g_autoptr(PGresult) marking = ask_new(
      roles->lobby,
      "SELECT string_agg(format('COMMENT ON ROLE %1$I IS %2$L; ALTER ROLE %1$I NOLOGIN;'"
      "  || CASE current_setting('is_superuser') WHEN 'on' THEN '' ELSE 'GRANT %1$I TO "
      "SESSION_USER;' END,"
      "  made, $2::text), '') FROM unnest($1::name[]) made"
      " WHERE NOT EXISTS (SELECT FROM pg_roles WHERE rolname = made AND " MARK " <> $2::text)",
      PQgetvalue(seen, 0, 0), roles->run);
  return result_succeeded(marking, problem) &&
         link_execute(link, problem, "%s", PQgetvalue(marking, 0, 0));
}

bool server_roles_drop(const ServerRoles *roles, PGconn *link, Problem *problem) {
  g_autoptr(PGresult) names = link_query_new(
      link, problem,
      "SELECT string_agg(quote_ident(rolname), ', ') FROM pg_roles WHERE " MARK " = '%s'",
      roles->run);
  if (!names || PQgetisnull(names, 0, 0)) return names != NULL;
  const char *list = PQgetvalue(names, 0, 0);
  return link_execute(link, problem, "DROP OWNED BY %s; DROP ROLE %s", list, list);
}

/* Statements that name roles ----------------------------------------------------------------- */

/* In an aborted transaction it is taken to be, so that the server gives its usual error. */
static bool is_scenarios(const ServerRoles *roles, PGconn *link, const char *name) {
  if (g_ptr_array_find_with_equal_func(roles->borrowed, name, g_str_equal, NULL)) return true;
  if (!roles->has_turn || g_strv_contains(server_roles_existing(roles), name)) return false;
  g_autoptr(PGresult) found =
      ask_new(link, "SELECT FROM pg_catalog.pg_roles WHERE rolname = $1", name, NULL);
  return result_error_code(found) || PQntuples(found) > 0;
}

static bool exists(const ServerRoles *roles, PGconn *link, const char *name) {
  return word_is_among(name, "public current_user current_role session_user") ||
         g_strv_contains(server_roles_existing(roles), name) || is_scenarios(roles, link, name);
}

static char *with_existing_grantees_new(const ServerRoles *roles, PGconn *link, const char *sql,
                                        const GArray *tokens) {
  guint at = 0;
  while (at < tokens->len &&
         !(tokens_at(tokens, at)->kind == SQL_WORD && tokens_see(tokens, at, "to from")))
    at++;
  if (at + 1 >= tokens->len) return g_strdup(sql);
  g_autoptr(GString) text = g_string_new_len(sql, tokens_at(tokens, at + 1)->start - sql);
  size_t kept = 0;
  const SqlToken *name = NULL;
  do {
    at += tokens_see(tokens, at + 1, "group") ? 2 : 1;
    name = tokens_at(tokens, MIN(at, tokens->len - 1));
    if (exists(roles, link, name->word))
      g_string_append_printf(text, "%s%.*s", kept++ ? ", " : "", (int)name->length, name->start);
  } while (tokens_see(tokens, ++at, ","));
  return kept ? g_strconcat(text->str, name->start + name->length, NULL) : g_strdup("");
}

char *server_roles_new_statement(const ServerRoles *roles, PGconn *link, const char *sql) {
  g_autoptr(GArray) tokens = tokens_new(sql);
  const bool sets_defaults = tokens_see(tokens, 1, "default");
  if (tokens_see(tokens, 0, "alter") && !sets_defaults)
    return g_strdup(is_scenarios(roles, link, tokens_word(tokens, tokens->len - 1)) ? sql : "");
  for (guint i = 0; sets_defaults && i < tokens->len; i++) {
    const char *creator = tokens_word(tokens, i + 2);
    if (tokens_see(tokens, i, "for") && tokens_see(tokens, i + 1, "role user") &&
        !g_str_equal(creator, PQuser(link)) && !is_scenarios(roles, link, creator))
      return g_strdup("");
  }
  return with_existing_grantees_new(roles, link, sql, tokens);
}
