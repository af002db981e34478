#include "sim/base/layout.h"

#include "sim/base/pool.h"
#include "sim/base/value_text.h"

#include <string.h>

enum { LONGEST_VALUE = 600, NARROWEST_TEXT = 20 };

/* Line separators, overrides of the writing direction, and the two characters that XML lacks. */
static bool is_disruptive(gunichar character) {
  return (character >= 0x2028 && character <= 0x202E) ||
         (character >= 0x2066 && character <= 0x2069) || character == 0xFFFE || character == 0xFFFF;
}

char *layout_new_printable(const char *text, const char *kept) {
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  GString *out = g_string_new(NULL);
  for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
    gunichar character = g_utf8_get_char(at);
    if (is_disruptive(character))
      g_string_append_printf(out, "\\u{%x}", character);
    else if (!g_unichar_iscntrl(character) || strchr(kept, *at))
      g_string_append_unichar(out, character);
    else if (character == '\t' || character == '\n')
      g_string_append(out, character == '\t' ? " " : "\\n");
    else
      g_string_append_printf(out, "\\x%02x", character);
  }
  return g_string_free(out, FALSE);
}

static bool ends_in_blank_line(const GString *out) {
  for (const char *at = out->str + out->len; at > out->str;) {
    at = g_utf8_prev_char(at);
    if (!g_unichar_isspace(g_utf8_get_char(at))) return false;
    if (*at == '\n') break;
  }
  return true;
}

/* GitHub's runner obeys a line that starts with "::", or that has "##[" anywhere. */
static void append_inert(GString *out, const char *text) {
  for (const char *at = text; *at; at++) {
    if ((g_str_has_prefix(at, "::") && ends_in_blank_line(out)) ||
        (*at == '[' && out->len >= 2 && strcmp(out->str + out->len - 2, "##") == 0))
      g_string_append_c(out, '\\');
    g_string_append_c(out, *at);
  }
}

void layout_append(GString *out, TextStyle style, Tint tint, const char *format, ...) {
  static const int CODES[] = {[TINT_BOLD] = 1,   [TINT_FAINT] = 2,   [TINT_RED] = 31,
                              [TINT_GREEN] = 32, [TINT_YELLOW] = 33, [TINT_CYAN] = 36};
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  g_autofree char *printable = layout_new_printable(text, "\n");
  bool tinted = style.colour && tint != TINT_NONE;
  if (tinted) g_string_append_printf(out, "\033[%dm", CODES[tint]);
  append_inert(out, printable);
  if (tinted) g_string_append(out, "\033[0m");
}

int layout_width(const char *text, const char *end) {
  int width = 0;
  for (; *text && text != end; text = g_utf8_next_char(text)) {
    gunichar character = g_utf8_get_char(text);
    width += g_unichar_iswide(character) ? 2 : !g_unichar_iszerowidth(character);
  }
  return width;
}

const char *layout_line_end(const char *text, int width) {
  const char *end = text;
  const char *space = NULL;
  for (int used = 0; *end && *end != '\n'; end = g_utf8_next_char(end)) {
    if (*end == ' ' && used > width / 3) space = end;
    used += layout_width(end, g_utf8_next_char(end));
    if (used > width && end > text) return space ? space : end;
  }
  return end;
}

static int last_line_width(const GString *out) {
  const char *newline = memrchr(out->str, '\n', out->len);
  const char *line = newline ? newline + 1 : out->str;
  int width = layout_width(line, NULL);
  for (const char *colour = strchr(line, '\033'); colour; colour = strchr(colour + 1, '\033'))
    width -= layout_width(colour, strchr(colour, 'm') + 1);
  return width;
}

void layout_append_wrapped(GString *out, TextStyle style, Tint tint, int indent, const char *text) {
  g_autofree char *printable = layout_new_printable(text, "\n");
  for (const char *at = printable;;) {
    const char *end = layout_line_end(at, MAX(style.width - last_line_width(out), NARROWEST_TEXT));
    layout_append(out, style, tint, "%.*s", (int)(end - at), at);
    g_string_append_c(out, '\n');
    at = *end == '\n' ? end + 1 : end + strspn(end, " ");
    if (!*at) return;
    g_string_append_printf(out, "%*s", indent, "");
  }
}

char *layout_new_value(const json_t *json) {
  g_autoptr(riffle_pool) pool = riffle_pool_new();
  g_auto(Problem) ignored = {0};
  GString *text = g_string_new(NULL);
  value_append_text(text,
                    json && !json_is_null(json) ? value_from_json(pool, json, &ignored) : NULL);
  if (g_utf8_strlen(text->str, -1) > LONGEST_VALUE) {
    g_string_truncate(text,
                      (gsize)(g_utf8_offset_to_pointer(text->str, LONGEST_VALUE) - text->str));
    g_string_append(text, " ... (all of it is in --json)");
  }
  return g_string_free(text, FALSE);
}
