#include "sim/serve/rulebook.h"

#include "sim/base/file.h"

#include <string.h>
#include <sys/stat.h>

/* How far a file of rules is looked for, from the current folder. */
enum { LEVELS_DOWN = 4, LEVELS_UP = 3 };

struct Rulebook {
  ServedRules standing;
  GHashTable *compiled; /* source -> ServedRules */
  GHashTable *projects; /* id -> one of those */
};

static void free_rules(void *rules) {
  ruleset_free(((ServedRules *)rules)->ruleset);
  g_free(rules);
}

Rulebook *rulebook_new(const char *path, Problem *problem) {
  Ruleset *ruleset = path ? ruleset_load(path, problem) : NULL;
  if (path && !ruleset) return NULL;
  Rulebook *rulebook = g_new(Rulebook, 1);
  *rulebook = (Rulebook){{ruleset, true},
                         g_hash_table_new_full(NULL, NULL, NULL, free_rules),
                         g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
  return rulebook;
}

void rulebook_free(Rulebook *rulebook) {
  if (rulebook->standing.ruleset) ruleset_free(rulebook->standing.ruleset);
  g_hash_table_unref(rulebook->compiled);
  g_hash_table_unref(rulebook->projects);
  g_free(rulebook);
}

static bool file_holds(const char *path, const riffle_value *source) {
  struct stat status;
  if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
      (size_t)status.st_size != source->length)
    return false;
  g_auto(Problem) unreadable = {0};
  g_autoptr(GString) text = file_read_new(path, source->length, &unreadable);
  return text && text->len == source->length && memcmp(text->str, source->text, text->len) == 0;
}

static int compare_names(const void *a, const void *b) {
  return strcmp(*(char *const *)a, *(char *const *)b);
}

/* The first *.rules with this text in the folder, or else down to `levels` below it; or NULL. */
static char *find_file_new(const char *folder, int levels, const riffle_value *source) {
  g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
  g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
  for (const char *name = NULL; listing && (name = g_dir_read_name(listing));) {
    if (*name == '.' || g_str_equal(name, "node_modules")) continue;
    g_ptr_array_add(paths, g_str_equal(folder, ".") ? g_strdup(name)
                                                    : g_build_filename(folder, name, NULL));
  }
  g_ptr_array_sort(paths, compare_names);
  for (guint i = 0; i < paths->len; i++) {
    if (g_str_has_suffix(paths->pdata[i], ".rules") && file_holds(paths->pdata[i], source))
      return g_strdup(paths->pdata[i]);
  }
  char *found = NULL;
  for (guint i = 0; levels > 0 && !found && i < paths->len; i++) {
    if (!g_file_test(paths->pdata[i], G_FILE_TEST_IS_SYMLINK))
      found = find_file_new(paths->pdata[i], levels - 1, source);
  }
  return found;
}

static char *locate_new(const Rulebook *rulebook, const riffle_value *source) {
  const Ruleset *standing = rulebook->standing.ruleset;
  if (standing && file_holds(standing->file, source)) return g_strdup(standing->file);
  char *found = find_file_new(".", LEVELS_DOWN, source);
  g_autoptr(GString) parent = g_string_new(NULL);
  for (int level = 0; !found && level < LEVELS_UP; level++)
    found = find_file_new(g_string_append(parent, "../")->str, 0, source);
  return found;
}

const ServedRules *rulebook_load(Rulebook *rulebook, const char *project,
                                 const riffle_value *source, Problem *problem) {
  ServedRules *rules = g_hash_table_lookup(rulebook->compiled, source);
  if (!rules) {
    g_autofree char *path = locate_new(rulebook, source);
    Ruleset *ruleset =
        ruleset_compile(path ? path : "rules", source->text, source->length, problem);
    if (!ruleset) return NULL;
    rules = g_memdup2(&(ServedRules){ruleset, path != NULL}, sizeof *rules);
    g_hash_table_insert(rulebook->compiled, (void *)source, rules);
  }
  g_hash_table_insert(rulebook->projects, g_strdup(project), rules);
  return rules;
}

const ServedRules *rulebook_find(const Rulebook *rulebook, const char *project) {
  const ServedRules *rules = project ? g_hash_table_lookup(rulebook->projects, project) : NULL;
  if (rules) return rules;
  return rulebook->standing.ruleset ? &rulebook->standing : NULL;
}
