#include "sim/base/file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

GString *file_read_new(const char *path, size_t limit, Problem *problem) {
  g_autoptr(GString) content = g_string_new(NULL);
  FILE *file = fopen(path, "rbe");
  int error = file ? 0 : errno;
  while (!error && !feof(file) && content->len <= limit) {
    char chunk[BUFSIZ];
    g_string_append_len(content, chunk, (gssize)fread(chunk, 1, sizeof chunk, file));
    if (ferror(file)) error = errno;
  }
  if (file) fclose(file);
  if (error)
    problem_set_at(problem, path, 0, 0, "cannot read the file: %s", g_strerror(error));
  else if (content->len > limit)
    problem_set_at(problem, path, 0, 0, "the file is over the limit of %zu KiB", limit / 1024);
  else
    return g_steal_pointer(&content);
  return NULL;
}

bool file_write(const char *path, const char *bytes, size_t length, Problem *problem) {
  FILE *file = fopen(path, "wbe");
  bool written = file && fwrite(bytes, 1, length, file) == length;
  if (file && fclose(file) != 0) written = false;
  return written ||
         problem_set_at(problem, path, 0, 0, "cannot write the file: %s", g_strerror(errno));
}

static int compare_names(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

bool file_find(const char *path, const char *ending, GPtrArray *paths, Problem *problem) {
  if (!g_file_test(path, G_FILE_TEST_IS_DIR)) {
    g_ptr_array_add(paths, g_strdup(path));
    return true;
  }
  g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
  if (!folder)
    return problem_set_at(problem, path, 0, 0, "cannot read the folder: %s", g_strerror(errno));
  g_autoptr(GPtrArray) members = g_ptr_array_new_with_free_func(g_free);
  for (const char *name; (name = g_dir_read_name(folder));) {
    if (*name != '.') g_ptr_array_add(members, g_build_filename(path, name, NULL));
  }
  g_ptr_array_sort(members, compare_names);
  for (guint i = 0; i < members->len; i++) {
    const char *member = members->pdata[i];
    bool wanted = g_file_test(member, G_FILE_TEST_IS_DIR)
                      ? !g_file_test(member, G_FILE_TEST_IS_SYMLINK)
                      : g_str_has_suffix(member, ending);
    if (wanted && !file_find(member, ending, paths, problem)) return false;
  }
  return true;
}

char *file_identity_new(const char *path) {
  g_autofree char *whole = g_canonicalize_filename(path, NULL);
  return g_uri_escape_string(whole, NULL, FALSE);
}

char *file_beside_program_new(const char *name) {
  g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
  g_autofree char *folder = g_path_get_dirname(program ? program : ".");
  return g_build_filename(folder, name, NULL);
}
