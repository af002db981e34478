#include "sim/base/file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* A watched file. It is in shared memory, where the parent sees what a child has marked. */
typedef struct Watch {
  dev_t device;
  ino_t inode;
  bool read;
  struct Watch *next;
} Watch;

/* The files belong to the process, and so does this list: no reader can be left out of it. */
static Watch *watches;

static Watch *watch_of(const char *path) {
  struct stat status;
  if (!watches || stat(path, &status) != 0) return NULL;
  Watch *watch = watches;
  while (watch && (watch->device != status.st_dev || watch->inode != status.st_ino))
    watch = watch->next;
  return watch;
}

void file_watch(const char *path) {
  struct stat status;
  if (watch_of(path) || stat(path, &status) != 0) return;
  Watch *watch =
      mmap(NULL, sizeof *watch, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (watch == MAP_FAILED) g_error("out of memory");
  *watch = (Watch){status.st_dev, status.st_ino, false, watches};
  watches = watch;
}

bool file_was_read(const char *path) {
  const Watch *watch = watch_of(path);
  return watch && watch->read;
}

GString *file_read_new(const char *path, size_t limit, Problem *problem) {
  Watch *watch = watch_of(path);
  if (watch) watch->read = true;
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
  struct stat status;
  int mode = stat(path, &status) == 0 ? (int)(status.st_mode & ACCESSPERMS) : DEFFILEMODE;
  g_autoptr(GError) error = NULL;
  return g_file_set_contents_full(path, bytes, (gssize)length, G_FILE_SET_CONTENTS_CONSISTENT, mode,
                                  &error) ||
         problem_set_at(problem, path, 0, 0, "cannot write the file: %s", error->message);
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
