#include "rules/syntax/utf16.h"

#include <stdbool.h>

enum {
  HIGH_FIRST = 0xD800,
  LOW_FIRST = 0xDC00,
  HALF_BITS = 10,
  HALF_COUNT = 1 << HALF_BITS,
  PAIRED_FIRST = 0x10000,
  SURROGATE_BYTES = 3,
  SURROGATE_LEAD = 0xED,
  PAIRED_LEAD = 0xF0
};

static bool is_half(gunichar character, gunichar first) {
  return character >= first && character < first + HALF_COUNT;
}

static bool starts_with_half(const char *text, gunichar first) {
  return (guchar)*text == SURROGATE_LEAD && is_half(g_utf8_get_char(text), first);
}

/* The first or second unit of a character. */
static gunichar unit_of(gunichar character, bool second) {
  if (character < PAIRED_FIRST) return character;
  return second ? LOW_FIRST + character % HALF_COUNT
                : HIGH_FIRST + ((character - PAIRED_FIRST) >> HALF_BITS);
}

void utf16_append_unit(GString *text, gunichar unit) {
  if (is_half(unit, LOW_FIRST) && text->len >= SURROGATE_BYTES) {
    const char *last = text->str + text->len - SURROGATE_BYTES;
    if (starts_with_half(last, HIGH_FIRST)) {
      unit = PAIRED_FIRST + ((g_utf8_get_char(last) - HIGH_FIRST) << HALF_BITS) + unit - LOW_FIRST;
      g_string_truncate(text, text->len - SURROGATE_BYTES);
    }
  }
  g_string_append_unichar(text, unit);
}

void utf16_append(GString *text, const char *more, size_t length) {
  size_t joined = length > 0 && starts_with_half(more, LOW_FIRST) ? SURROGATE_BYTES : 0;
  if (joined) utf16_append_unit(text, g_utf8_get_char(more));
  g_string_append_len(text, more + joined, (gssize)(length - joined));
}

size_t utf16_count(const char *text, size_t length) {
  size_t count = 0;
  for (const char *at = text; at < text + length; at = g_utf8_next_char(at))
    count += (guchar)*at >= PAIRED_LEAD ? 2 : 1;
  return count;
}

void utf16_append_slice(GString *slice, const char *text, size_t from, size_t to) {
  for (size_t index = 0; index < to; text = g_utf8_next_char(text)) {
    gunichar character = g_utf8_get_char(text);
    for (int half = 0; half <= (character >= PAIRED_FIRST); half++, index++) {
      if (index >= from && index < to) utf16_append_unit(slice, unit_of(character, half));
    }
  }
}

int utf16_compare(const char *a, size_t a_length, const char *b, size_t b_length) {
  for (size_t i = 0; i < a_length && i < b_length; i = (size_t)(g_utf8_next_char(a + i) - a)) {
    gunichar x = g_utf8_get_char(a + i);
    gunichar y = g_utf8_get_char(b + i);
    if (x == y) continue;
    if (unit_of(x, false) != unit_of(y, false))
      return unit_of(x, false) < unit_of(y, false) ? -1 : 1;
    return x < y ? -1 : 1;
  }
  return (a_length > b_length) - (a_length < b_length);
}

void utf16_append_whole(GString *whole, const char *text, size_t length, const char *substitute) {
  for (size_t i = 0; i < length; i++) {
    if (starts_with_half(text + i, HIGH_FIRST) || starts_with_half(text + i, LOW_FIRST)) {
      g_string_append(whole, substitute);
      i += SURROGATE_BYTES - 1;
    } else {
      g_string_append_c(whole, text[i]);
    }
  }
}
