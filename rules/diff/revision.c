#include "rules/diff/revision.h"

#include "rules/lint/diagnostics.h"

#include <string.h>

static bool revision_is_named(const char *operand) {
  return strchr(operand, ':') && !g_file_test(operand, G_FILE_TEST_EXISTS);
}

/* The output of git, or NULL with a problem about `operand`. */
static char *git_new(const char *const *argv, const char *operand, Problem *problem) {
  g_autofree char *out = NULL;
  g_autofree char *err = NULL;
  g_autoptr(GError) error = NULL;
  int status = 0;
  if (!g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &out, &err, &status,
                    &error)) {
    problem_set_at(problem, operand, 0, 0, "there is no such file, and git cannot be run: %s",
                   error->message);
    return NULL;
  }
  if (g_spawn_check_wait_status(status, NULL)) return g_steal_pointer(&out);
  problem_set_at(problem, operand, 0, 0, "there is no such file, and git says: %.*s",
                 (int)strcspn(err, "\n"), err);
  return NULL;
}

static char *cat_file_new(const char *mode, const char *operand, Problem *problem) {
  return git_new((const char *[]){"git", "cat-file", mode, "--", operand, NULL}, operand, problem);
}

char *revision_working_path_new(const char *operand) {
  if (!revision_is_named(operand)) return g_strdup(operand);
  const char *path = strrchr(operand, ':') + 1;
  if (g_str_has_prefix(path, "./") || g_str_has_prefix(path, "../")) return g_strdup(path);
  g_auto(Problem) ignored = {0};
  g_autofree char *top =
      git_new((const char *[]){"git", "rev-parse", "--show-cdup", NULL}, operand, &ignored);
  return g_strconcat(top ? g_strchomp(top) : "", path, NULL);
}

static bool git_knows(const char *name) {
  g_auto(Problem) ignored = {0};
  g_autofree char *id =
      git_new((const char *[]){"git", "rev-parse", "--verify", "--end-of-options", name, NULL},
              name, &ignored);
  return id != NULL;
}

bool revision_lacks_file(const char *operand) {
  if (!revision_is_named(operand) || operand[0] == ':') return false;
  g_autofree char *tree = g_strndup(operand, (size_t)(strrchr(operand, ':') + 1 - operand));
  return git_knows(tree) && !git_knows(operand);
}

Ruleset *revision_empty_new(const char *name) {
  static const char SOURCE[] =
      "rules_version = '2'; service cloud.firestore { function none() { return false; } }";
  g_auto(Problem) never = {0};
  Ruleset *ruleset = ruleset_compile(name, SOURCE, strlen(SOURCE), &never);
  g_assert(ruleset);
  return ruleset;
}

Ruleset *revision_load(const char *operand, Problem *problem, GString *excerpt) {
  if (!revision_is_named(operand)) return diagnostics_load(operand, problem, excerpt);
  /* The size comes first: it spares reading a huge file, and shows up a NUL in the text. */
  g_autofree char *size = cat_file_new("-s", operand, problem);
  if (!size) return NULL;
  size_t length = g_ascii_strtoull(size, NULL, 10);
  if (length > RULES_MAX_SOURCE_BYTES) {
    problem_set_at(problem, operand, 0, 0, "the file is over the limit of %d KiB",
                   RULES_MAX_SOURCE_BYTES / 1024);
    return NULL;
  }
  g_autofree char *source = cat_file_new("blob", operand, problem);
  if (!source) return NULL;
  if (strlen(source) == length) return ruleset_compile(operand, source, length, problem);
  problem_set_at(problem, operand, 0, 0, "the file is not UTF-8 text; save it as UTF-8");
  return NULL;
}
