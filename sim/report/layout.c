#include "sim/report/layout.h"

#include "sim/base/pool.h"
#include "sim/base/value_text.h"

#include <string.h>

enum {
  NARROWEST_LANE = 18,
  INDENT = 2,
  HANG = 2,
  MARGIN_WIDTH = 3,
  BAR_WIDTH = 3,
  LONGEST_VALUE = 600
};

static void append_harmless(GString *out, const char *text, bool newlines) {
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
    gunichar character = g_utf8_get_char(at);
    if (character == '\t' || (character == '\n' && !newlines))
      g_string_append_c(out, ' ');
    else if (g_unichar_iscntrl(character) && character != '\n')
      g_string_append_printf(out, "\\x%02x", character);
    else
      g_string_append_unichar(out, character);
  }
}

void layout_append(GString *out, TextStyle style, Tint tint, const char *format, ...) {
  static const int CODES[] = {[TINT_BOLD] = 1,   [TINT_FAINT] = 2,   [TINT_RED] = 31,
                              [TINT_GREEN] = 32, [TINT_YELLOW] = 33, [TINT_CYAN] = 36};
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  bool tinted = style.colour && tint != TINT_NONE;
  if (tinted) g_string_append_printf(out, "\033[%dm", CODES[tint]);
  append_harmless(out, text, true);
  if (tinted) g_string_append(out, "\033[0m");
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

typedef struct Line {
  guint lane;
  const char *margin;
  const char *note;
  const char *text;
  Tint tint;
} Line;

struct Lanes {
  GStringChunk *texts;
  GPtrArray *headings;
  GArray *lines;
};

Lanes *lanes_new(void) {
  Lanes *lanes = g_new(Lanes, 1);
  *lanes = (Lanes){g_string_chunk_new(BUFSIZ), g_ptr_array_new(),
                   g_array_new(FALSE, FALSE, sizeof(Line))};
  return lanes;
}

void lanes_free(Lanes *lanes) {
  g_string_chunk_free(lanes->texts);
  g_ptr_array_unref(lanes->headings);
  g_array_unref(lanes->lines);
  g_free(lanes);
}

static char *keep(Lanes *lanes, const char *text) {
  g_autoptr(GString) harmless = g_string_new(NULL);
  append_harmless(harmless, text, false);
  return g_string_chunk_insert_const(lanes->texts, harmless->str);
}

void lanes_add(Lanes *lanes, const char *lane, const char *margin, const char *note, Tint tint,
               const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *text = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  Line line = {lanes->headings->len, keep(lanes, margin), keep(lanes, note), keep(lanes, text),
               tint};
  if (!g_ptr_array_find(lanes->headings, keep(lanes, lane), &line.lane))
    g_ptr_array_add(lanes->headings, keep(lanes, lane));
  g_array_append_val(lanes->lines, line);
}

static int width_of(const char *text, const char *end) {
  int width = 0;
  for (; *text && text != end; text = g_utf8_next_char(text)) {
    gunichar character = g_utf8_get_char(text);
    width += g_unichar_iswide(character) ? 2 : !g_unichar_iszerowidth(character);
  }
  return width;
}

/* Where the first line of `text` ends: at a space, if there is one in its second half. */
static const char *line_end(const char *text, int width) {
  const char *end = text;
  const char *space = NULL;
  for (int used = 0; *end; end = g_utf8_next_char(end)) {
    if (*end == ' ' && used > width / 3) space = end;
    used += width_of(end, g_utf8_next_char(end));
    if (used > width && end > text) return space ? space : end;
  }
  return end;
}

typedef struct Grid {
  TextStyle style;
  guint columns;
  int *widths;
} Grid;

/* One text in one column, over as many rows as it needs. */
static void append_cell(GString *out, const Grid *grid, guint column, const Line *line) {
  const char *text = line->text;
  for (int hang = 0; *text; hang = HANG) {
    const char *end = line_end(text, grid->widths[column] - hang);
    layout_append(out, grid->style, TINT_FAINT, "%*s", INDENT + MARGIN_WIDTH,
                  hang ? "" : line->margin);
    for (guint i = 0; i < grid->columns; i++) {
      layout_append(out, grid->style, TINT_FAINT, " | ");
      if (i == column)
        layout_append(out, grid->style, line->tint, "%*s%.*s", hang, "", (int)(end - text), text);
      int used = i == column ? hang + width_of(text, end) : 0;
      g_string_append_printf(out, "%*s", MAX(grid->widths[i] - used, 0), "");
    }
    bool noted = !hang && *line->note;
    layout_append(out, grid->style, TINT_FAINT, " |%s%s", noted ? " " : "",
                  noted ? line->note : "");
    g_string_append_c(out, '\n');
    text = end + strspn(end, " ");
  }
}

static void append_as_list(GString *out, const Lanes *lanes, TextStyle style) {
  int widest = 0;
  for (guint i = 0; i < lanes->headings->len; i++)
    widest = MAX(widest, width_of(lanes->headings->pdata[i], NULL));
  for (guint i = 0; i < lanes->lines->len; i++) {
    const Line *line = &g_array_index(lanes->lines, Line, i);
    const char *heading = *line->margin ? lanes->headings->pdata[line->lane] : "";
    layout_append(out, style, TINT_FAINT, "%*s ", INDENT + MARGIN_WIDTH, line->margin);
    layout_append(out, style, TINT_BOLD, "%s%*s ", heading, widest - width_of(heading, NULL), "");
    layout_append(out, style, line->tint, "%s", line->text);
    layout_append(out, style, TINT_FAINT, "%s%s", *line->note ? "  " : "", line->note);
    g_string_append_c(out, '\n');
  }
}

void lanes_append(GString *out, const Lanes *lanes, TextStyle style) {
  const guint columns = lanes->headings->len;
  if (columns == 0) return;
  g_autofree int *widths = g_new0(int, columns);
  int note_width = 0;
  for (guint i = 0; i < lanes->lines->len; i++) {
    const Line *line = &g_array_index(lanes->lines, Line, i);
    widths[line->lane] = MAX(widths[line->lane], width_of(line->text, NULL));
    note_width = MAX(note_width, width_of(line->note, NULL));
  }
  int share =
      (style.width - INDENT - MARGIN_WIDTH - BAR_WIDTH - note_width) / (int)columns - BAR_WIDTH;
  if (share < NARROWEST_LANE) {
    append_as_list(out, lanes, style);
    return;
  }
  g_string_append_printf(out, "%*s", INDENT + MARGIN_WIDTH, "");
  for (guint i = 0; i < columns; i++) {
    const char *heading = lanes->headings->pdata[i];
    widths[i] = MAX(MIN(widths[i], share), width_of(heading, NULL));
    layout_append(out, style, TINT_FAINT, " | ");
    layout_append(out, style, TINT_BOLD, "%s%*s", heading, widths[i] - width_of(heading, NULL), "");
  }
  layout_append(out, style, TINT_FAINT, " |");
  g_string_append_c(out, '\n');
  Grid grid = {style, columns, widths};
  for (guint i = 0; i < lanes->lines->len; i++) {
    const Line *line = &g_array_index(lanes->lines, Line, i);
    append_cell(out, &grid, line->lane, line);
  }
}
