#include "sim/report/abridged.h"

#include <string.h>

enum { LONGEST_TEXT = 2000 };

static json_t *abridged_text_new(json_t *string) {
  const char *text = json_string_value(string);
  const size_t length = json_string_length(string);
  if (length <= LONGEST_TEXT) return json_incref(string);
  g_autoptr(GString) cut = g_string_new_len(text, g_utf8_prev_char(text + LONGEST_TEXT) - text);
  g_string_append_printf(cut, " ... (cut from %zu bytes)", length);
  return json_stringn(cut->str, cut->len);
}

/* A typed value such as $bytes would no longer decode. It is cut when it is spelt out. */
static bool stays_whole(const char *key, const json_t *member) {
  static const char *const PASTED[] = {"schedule", "command", "file", "source", NULL};
  return json_is_string(member) && (*key == '$' || g_strv_contains(PASTED, key));
}

json_t *abridged_report_new(json_t *report) {
  if (json_is_string(report)) return abridged_text_new(report);
  json_t *copy = json_copy(report);
  for (size_t i = 0; i < json_array_size(copy); i++)
    json_array_set_new(copy, i, abridged_report_new(json_array_get(copy, i)));
  for (void *each = json_object_iter(copy); each; each = json_object_iter_next(copy, each)) {
    json_t *member = json_object_iter_value(each);
    if (!stays_whole(json_object_iter_key(each), member))
      json_object_iter_set_new(copy, each, abridged_report_new(member));
  }
  return copy;
}
