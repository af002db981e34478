#include "rules/diff/strings/character_set.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { ASCII_MAX = 0x7F, KELVIN_SIGN = 0x212A, BMP_MAX = 0xFFFF };

static int compare_with_range(const void *code_point, const void *range) {
  uint32_t sought = *(const uint32_t *)code_point;
  return (sought > ((const CharacterRange *)range)->last) -
         (sought < ((const CharacterRange *)range)->first);
}

bool character_set_has(const CharacterSet *set, uint32_t code_point) {
  return set->count &&
         bsearch(&code_point, set->ranges, set->count, sizeof *set->ranges, compare_with_range);
}

/* A character that the item does not tell from any later one. */
static uint32_t horizon_of(const char *item) {
  long highest = 0;
  for (const char *at = item; (at = strchr(at, '\\')); at += 2) {
    if (g_ascii_tolower(at[1]) == 'p') return CODE_POINT_MAX;
    if (at[2] == '{') highest = MAX(highest, strtol(at + 3, NULL, 16));
  }
  /* A letter's other cases lie in its own plane, and those of ASCII end with the Kelvin sign. */
  if (highest > ASCII_MAX) return highest > BMP_MAX ? CODE_POINT_MAX : BMP_MAX + 1;
  return strstr(item, "(?i") ? KELVIN_SIGN + 1 : ASCII_MAX + 1;
}

static CharacterSet *scan_new(const pcre2_code *runs, uint32_t horizon) {
  g_autofree char *all = g_malloc(4 * ((size_t)horizon + 1));
  size_t size = 0;
  for (uint32_t character = 0; character <= horizon; character++) {
    if (character < SURROGATE_FIRST || character > SURROGATE_LAST)
      size += (size_t)g_unichar_to_utf8(character, all + size);
  }
  pcre2_match_data *data = pcre2_match_data_create(1, NULL);
  size_t *run = pcre2_get_ovector_pointer(data);
  GArray *ranges = g_array_new(false, false, sizeof(CharacterRange));
  for (size_t start = 0;
       pcre2_match(runs, (PCRE2_SPTR)all, size, start, PCRE2_NO_UTF_CHECK, data, NULL) > 0;
       start = run[1]) {
    CharacterRange range = {g_utf8_get_char(all + run[0]),
                            run[1] == size ? CODE_POINT_MAX
                                           : g_utf8_get_char(g_utf8_prev_char(all + run[1]))};
    g_array_append_val(ranges, range);
  }
  pcre2_match_data_free(data);
  CharacterSet *set = g_new(CharacterSet, 1);
  set->count = ranges->len;
  set->ranges = (CharacterRange *)g_array_free(ranges, false);
  return set;
}

const CharacterSet *character_set_of(const char *item) {
  static GMutex mutex;
  static GHashTable *known;
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&mutex);
  if (!known) known = g_hash_table_new(g_str_hash, g_str_equal);
  CharacterSet *set = g_hash_table_lookup(known, item);
  if (set) return set;
  g_autofree char *text = g_strconcat("(*LF)", item, "++", NULL);
  int error = 0;
  PCRE2_SIZE offset = 0;
  pcre2_code *runs =
      pcre2_compile((PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, PCRE2_UTF, &error, &offset, NULL);
  if (!runs) return NULL;
  set = scan_new(runs, horizon_of(item));
  pcre2_code_free(runs);
  g_hash_table_insert(known, g_strdup(item), set);
  return set;
}
