#include "sim/cli/skipped_files.h"

#include "sim/base/file.h"

enum { MAX_BYTES = 64 << 20 };

static const char SIGNS[] = "\\bactors\\s*=|\\bscenario\\s*[={(]";

SkipCause skip_cause_of_name(const char *path) {
  g_autofree char *name = g_ascii_strdown(path, -1);
  const char *ending = g_strrstr(name, ".lua");
  if (!ending || strchr(ending, '/')) return SKIP_OTHER_KIND;
  return g_str_equal(ending, ".lua") ? SKIP_CAPITALS : SKIP_SECOND_ENDING;
}

const char *skipped_file_message(const char *path, SkipCause cause) {
  if (cause == SKIP_OTHER_KIND || !g_file_test(path, G_FILE_TEST_IS_REGULAR)) return NULL;
  g_auto(Problem) unreadable = {0};
  g_autoptr(GString) text = file_read_new(path, MAX_BYTES, &unreadable);
  if (!text || !g_regex_match_simple(SIGNS, text->str, G_REGEX_CASELESS | G_REGEX_RAW, 0))
    return NULL;
  return cause == SKIP_DECLARES_NOTHING
             ? "skipped: this looks like a scenario, but never calls riffle.scenario, and no "
               "other file requires it"
             : "skipped: this looks like a scenario, but its name does not end in .lua";
}
