#include "sim/report/markup.h"

#include "sim/base/layout.h"

static void append_escaped(GString *out, const char *text) {
  g_autofree char *printable = layout_new_printable(text, "\n\t");
  g_autofree char *escaped = g_markup_escape_text(printable, -1);
  g_string_append(out, escaped);
}

void markup_append(GString *out, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  for (const char *at = format; *at; at++) {
    if (*at != '%') {
      g_string_append_c(out, *at);
    } else if (*++at == 's') {
      append_escaped(out, va_arg(arguments, const char *));
    } else if (*at == 'd') {
      g_string_append_printf(out, "%d", va_arg(arguments, int));
    } else {
      g_string_append_printf(out, "%zu", va_arg(arguments, size_t));
      at++;
    }
  }
  va_end(arguments);
}
