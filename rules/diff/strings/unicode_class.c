#include "rules/diff/strings/unicode_class.h"

#include "rules/diff/strings/automaton.h"
#include "rules/syntax/pattern.h"

#include <string.h>

/* A block fits the matcher's limit on a subject, and is all surrogates or has none. */
enum { BLOCK = 0x800, SURROGATES = 0xD800 };

typedef struct Scan {
  const char *block;
  GArray *ranges;
} Scan;

static void add_run(void *context, const size_t *groups) {
  Scan *scan = context;
  CharacterRange range = {g_utf8_get_char(scan->block + groups[0]),
                          g_utf8_get_char(g_utf8_prev_char(scan->block + groups[1]))};
  g_array_append_val(scan->ranges, range);
}

bool unicode_class_append(GArray *ranges, const char *name, size_t length) {
  g_autofree char *runs = g_strdup_printf("%.*s+", (int)length, name);
  g_auto(Problem) unknown = {0};
  g_autoptr(Pattern) pattern = pattern_compile(runs, strlen(runs), &unknown);
  bool complete = pattern != NULL;
  for (gunichar first = 0; complete && first <= CODE_POINT_MAX; first += BLOCK) {
    if (first == SURROGATES) continue;
    char block[4 * BLOCK + 1];
    size_t size = 0;
    for (gunichar character = first; character < first + BLOCK; character++)
      size += (size_t)g_unichar_to_utf8(character, block + size);
    block[size] = '\0';
    complete = pattern_each_match(pattern, block, size, add_run, &(Scan){block, ranges});
  }
  return complete;
}
