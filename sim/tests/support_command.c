#include "sim/tests/support_command.h"

#include <ftw.h>
#include <sys/wait.h>

static GPtrArray *kept;
static char *scratch_folder;

static void *keep(void *memory) {
  if (!kept) kept = g_ptr_array_new();
  g_ptr_array_add(kept, memory);
  return memory;
}

const char *text_of(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  return keep(text);
}

const char *content_of(const char *path) {
  char *content = NULL;
  if (!g_file_get_contents(path, &content, NULL, NULL)) fail_msg("cannot read %s", path);
  return keep(content);
}

const char *built(const char *name) {
  const char *folder = g_getenv("RIFFLE_BUILD");
  return text_of("%s/%s", folder ? folder : "build", name);
}

Finished run_program(const char *const *argv) {
  char *out = NULL;
  char *err = NULL;
  int status = 0;
  GError *error = NULL;
  if (!g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &out, &err, &status,
                    &error))
    fail_msg("%s", error->message);
  return (Finished){WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), keep(out),
                    keep(err), keep(json_loads(out, JSON_ALLOW_NUL, NULL))};
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *position) {
  return remove(path);
}

static void remove_scratch_folder(void) {
  nftw(scratch_folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *name) {
  if (!scratch_folder) {
    scratch_folder = g_dir_make_tmp("riffle-test-XXXXXX", NULL);
    atexit(remove_scratch_folder);
  }
  return text_of("%s/%s", scratch_folder, name);
}

const char *scratch_file(const char *name, const char *content) {
  const char *path = scratch_path(name);
  g_mkdir_with_parents(keep(g_path_get_dirname(path)), 0700);
  remove(path);
  assert_true(g_file_set_contents_full(path, content, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
  return path;
}

json_t *json_at(json_t *json, const char *path) {
  g_auto(GStrv) parts = g_strsplit(path, ".", -1);
  for (char **part = parts; *part; part++)
    json = json_is_array(json) ? json_array_get(json, strtoul(*part, NULL, 10))
                               : json_object_get(json, *part);
  return json;
}

const char *json_text_at(json_t *json, const char *path) {
  json_t *member = json_at(json, path);
  if (!member) return "(missing)";
  if (json_is_string(member)) return json_string_value(member);
  return keep(json_dumps(member, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY));
}

int number_from(const char *variable, int otherwise) {
  const char *text = g_getenv(variable);
  return text ? (int)g_ascii_strtoll(text, NULL, 10) : otherwise;
}
