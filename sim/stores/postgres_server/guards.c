#include "sim/stores/postgres_server/guards.h"

#include <string.h>

static const char BEYOND_A_DATABASE[] = OUTLINE_START
    "((create|alter|drop|comment on) (database|tablespace|system|subscription)|comment on role|"
    "(reassign|drop) owned|copy|prepare transaction|(commit|rollback) prepared|"
    "(grant|revoke)(?= [^;]*\\bon (database|tablespace|parameter) ))(?= )";
static const char BEYOND_A_SCHEMA[] = OUTLINE_START
    "(create|alter|drop) (extension|event|publication|cast|server|foreign|language|"
    "default(?! privileges (for \\S+ \\S+ )?in schema public (grant|revoke) ))(?= )|"
    "\\b((?<!on |in )schema|schema(?! public (to|from|grant|revoke|is) )|search_path)(?= )";

/* A statement changes a role of the server if each of its two groups names one. */
static const char *const ROLE_CHANGES[] = {
    OUTLINE_START "alter (?:role|user(?! mapping)|group)(( \\S+ ))",
    OUTLINE_START "drop (?:role|user(?! mapping)|group)(( [^;]*))",
    OUTLINE_START "(?:grant|revoke)(?![^;]*\\bon )( [^;]*? )(?:to|from)( [^;]*)"};

/* The first match in upper case, or NULL. */
static char *match_new(const char *pattern, const char *outline) {
  g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  g_autofree char *words =
      g_regex_match(regex, outline, 0, &match) ? g_match_info_fetch(match, 0) : NULL;
  return words ? g_ascii_strup(words, -1) : NULL;
}

/* An outline does not show where a name with a space ends, so its first word stands for it. */
static const char *name_in(const char *words, const char *const *names) {
  for (; *names; names++) {
    g_autofree char *spaced = g_strdup_printf(" %.*s ", (int)strcspn(*names, " "), *names);
    if (strstr(words, spaced)) return *names;
  }
  return NULL;
}

static const char *servers_role_in(const Scratch *scratch, const GMatchInfo *match, int group) {
  static const char *const STANDING[] = {"current_user", "current_role", "session_user", "all",
                                         NULL};
  g_autofree char *words = g_match_info_fetch(match, group);
  const char *name = name_in(words, server_roles_existing(scratch->roles));
  return name ? name : name_in(words, STANDING);
}

static bool spares_roles(const Scratch *scratch, const char *outline, Problem *problem) {
  for (size_t i = 0; i < G_N_ELEMENTS(ROLE_CHANGES); i++) {
    g_autoptr(GRegex) regex = g_regex_new(ROLE_CHANGES[i], G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, outline, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
      const char *name = servers_role_in(scratch, match, 2);
      if (name && servers_role_in(scratch, match, 1))
        return problem_set(
            problem,
            "this statement would change the server's own role \"%s\", and --on changes no role "
            "that it did not create",
            name);
    }
  }
  return true;
}

bool guards_admit(const Scratch *scratch, const Rewritten *statement, Problem *problem) {
  g_autofree char *words = match_new(BEYOND_A_DATABASE, statement->outline->str);
  if (words)
    return problem_set(problem,
                       "%s is not supported with --on, which touches nothing outside its "
                       "scratch database",
                       words);
  if (!spares_roles(scratch, statement->outline->str, problem)) return false;
  if (scratch->is_database) return true;
  words = statement->foreign_schema ? g_strconcat("the schema ", statement->foreign_schema, NULL)
                                    : match_new(BEYOND_A_SCHEMA, statement->outline->str);
  return !words || problem_set(problem,
                               "%s lies outside the scratch schema of --on; with a role that has "
                               "CREATEDB, it uses a whole database",
                               words);
}
