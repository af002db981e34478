#include "sim/actors/process/executable.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

static bool is_runnable(const char *path) {
  return g_file_test(path, G_FILE_TEST_IS_REGULAR) && access(path, X_OK) == 0;
}

static char *path_from_new(const char *folder, const char *path) {
  g_autofree char *base = g_canonicalize_filename(folder, NULL);
  return g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(base, path, NULL);
}

char *executable_find_new(const char *word, const char *folder, const char *search_path,
                          Problem *problem) {
  if (strchr(word, '/')) {
    g_autofree char *path = path_from_new(folder, word);
    if (is_runnable(path)) return g_steal_pointer(&path);
    problem_set(problem, "cannot run '%s': %s", word,
                access(path, F_OK) == 0 ? "it is not an executable file" : "no such file");
    return NULL;
  }
  g_auto(GStrv) places = g_strsplit(search_path, ":", -1);
  for (GStrv place = places; *place; place++) {
    g_autofree char *named = g_build_filename(**place ? *place : ".", word, NULL);
    g_autofree char *path = path_from_new(folder, named);
    if (is_runnable(path)) return g_steal_pointer(&path);
  }
  problem_set(problem, "cannot run '%s': it is not found on PATH%s", word,
              strchr(word, ' ') ? "; no shell reads the words, so give each one by itself" : "");
  return NULL;
}

static bool read_at(int file, void *bytes, size_t size, size_t offset) {
  return pread(file, bytes, size, (off_t)offset) == (ssize_t)size;
}

static bool has_interpreter(int file, const ElfW(Ehdr) * header) {
  ElfW(Phdr) segment;
  for (size_t i = 0; i < header->e_phnum; i++) {
    if (read_at(file, &segment, sizeof segment, header->e_phoff + i * sizeof segment) &&
        segment.p_type == PT_INTERP)
      return true;
  }
  return false;
}

static bool has_go_section(int file, const ElfW(Ehdr) * header) {
  static const char WANTED[] = ".go.buildinfo";
  ElfW(Shdr) names;
  ElfW(Shdr) section;
  char name[sizeof WANTED];
  if (!read_at(file, &names, sizeof names, header->e_shoff + header->e_shstrndx * sizeof names))
    return false;
  for (size_t i = 0; i < header->e_shnum; i++) {
    if (read_at(file, &section, sizeof section, header->e_shoff + i * sizeof section) &&
        read_at(file, name, sizeof name, names.sh_offset + section.sh_name) &&
        memcmp(name, WANTED, sizeof name) == 0)
      return true;
  }
  return false;
}

bool executable_check(const char *path, const char *name, Problem *problem) {
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return true;
  ElfW(Ehdr) header;
  const char *kind = NULL;
  if (read_at(file, &header, sizeof header, 0) && memcmp(header.e_ident, ELFMAG, SELFMAG) == 0) {
    if (!has_interpreter(file, &header)) kind = "static";
    if (has_go_section(file, &header)) kind = "Go";
  }
  close(file);
  return !kind || problem_set(problem,
                              "'%s' is a %s program, which bypasses the library that gives it "
                              "riffle's clock and random numbers; that is not supported",
                              name, kind);
}
