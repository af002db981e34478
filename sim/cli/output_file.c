#include "sim/cli/output_file.h"

#include "sim/base/file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_EXAMINED_BYTES = 16 * 1024 * 1024, MAX_LINKS = 40 };

static bool cannot_write(const char *path, Problem *problem) {
  return problem_set_at(problem, path, 0, 0, "cannot write the file: %s", g_strerror(errno));
}

static bool is_stream(const char *path) {
  struct stat status;
  if (stat(path, &status) != 0) return false;
  return S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode) ||
         g_regex_match_simple("^/(dev/std(out|err)|(dev|proc/self)/fd/\\d+)$", path, G_REGEX_RAW,
                              0);
}

/* The real path of the file that a write reaches, which need not exist; or NULL, with errno. */
static char *target_new(const char *path) {
  g_autofree char *target = g_strdup(path);
  for (int links = 0; links < MAX_LINKS; links++) {
    g_autofree char *folder = g_path_get_dirname(target);
    g_autofree char *name = g_path_get_basename(target);
    g_autofree char *link = g_file_read_link(target, NULL);
    g_autofree char *real = realpath(folder, NULL);
    if (!real) return NULL;
    if (!link) return g_build_filename(real, name, NULL);
    g_free(target);
    target = g_path_is_absolute(link) ? g_strdup(link) : g_build_filename(real, link, NULL);
  }
  errno = ELOOP;
  return NULL;
}

static bool holds_format(const char *path, const OutputFormat *format) {
  FILE *file = fopen(path, "rbe");
  if (!file) return false;
  g_autoptr(GString) text = g_string_new(NULL);
  for (int byte; text->len < MAX_EXAMINED_BYTES && (byte = getc(file)) != EOF;) {
    if (byte != '\r') g_string_append_c(text, (char)byte);
  }
  fclose(file);
  return strlen(text->str) == text->len && format->recognises(text->str);
}

static bool is_open_as(const struct stat *file, int descriptor) {
  struct stat open;
  return fstat(descriptor, &open) == 0 && open.st_dev == file->st_dev &&
         open.st_ino == file->st_ino;
}

/* Why a file that exists must stay, or NULL. */
static const char *reason_to_keep(const char *path, const struct stat *status,
                                  const OutputFormat *format) {
  if (file_was_read(path)) return "which the run reads";
  if (is_open_as(status, STDOUT_FILENO) || is_open_as(status, STDERR_FILENO))
    return "which also receives what riffle prints";
  if (S_ISREG(status->st_mode) && (status->st_size == 0 || holds_format(path, format))) return NULL;
  return "which is not its own earlier output";
}

static bool may_write(const char *path, const OutputFormat *format, Problem *problem) {
  if (is_stream(path)) return access(path, W_OK) == 0 || cannot_write(path, problem);
  g_autofree char *target = *path ? target_new(path) : NULL;
  if (!*path) return problem_set(problem, "%s needs the name of a file", format->option);
  g_autofree char *folder = target ? g_path_get_dirname(target) : NULL;
  if (!folder || access(folder, W_OK | X_OK) != 0) return cannot_write(path, problem);
  struct stat status;
  if (stat(target, &status) != 0) return errno == ENOENT || cannot_write(path, problem);
  if (S_ISDIR(status.st_mode)) {
    errno = EISDIR;
    return cannot_write(path, problem);
  }
  const char *reason = reason_to_keep(target, &status, format);
  if (reason)
    return problem_set_at(problem, path, 0, 0,
                          "%s would overwrite this file, %s; put another name after the option",
                          format->option, reason);
  return access(target, W_OK) == 0 || cannot_write(path, problem);
}

bool output_file_reserve(const char *path, const OutputFormat *format, Problem *problem) {
  if (!is_stream(path)) file_watch(path);
  return may_write(path, format, problem);
}

static bool append(const char *path, const char *text, Problem *problem) {
  fflush(NULL);
  FILE *stream = fopen(path, "abe");
  bool written = stream && fputs(text, stream) >= 0;
  if (stream && fclose(stream) != 0) written = false;
  return written || cannot_write(path, problem);
}

bool output_file_write(const char *path, const OutputFormat *format, const char *text,
                       Problem *problem) {
  if (!may_write(path, format, problem)) return false;
  if (is_stream(path)) return append(path, text, problem);
  g_autofree char *target = target_new(path);
  return target ? file_write(target, text, strlen(text), problem) : cannot_write(path, problem);
}

bool output_files_clash(const char *first, const char *second) {
  if (is_stream(first) || is_stream(second)) return false;
  g_autofree char *one = target_new(first);
  g_autofree char *other = target_new(second);
  return one && g_strcmp0(one, other) == 0;
}
