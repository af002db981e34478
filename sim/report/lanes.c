#include "sim/report/lanes.h"

#include <string.h>

enum { NARROWEST_LANE = 22, ROOMY_LANE = 40, MARGIN = 5, HANG = 2, BAR = 3, LAST_BAR = 2 };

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
  g_autofree char *printable = layout_new_printable(text, "");
  return g_string_chunk_insert_const(lanes->texts, printable);
}

void lanes_add(Lanes *lanes, const char *lane, const char *margin, const char *note, Tint tint,
               const char *text) {
  Line line = {lanes->headings->len, keep(lanes, margin), keep(lanes, note), keep(lanes, text),
               tint};
  if (!g_ptr_array_find(lanes->headings, keep(lanes, lane), &line.lane))
    g_ptr_array_add(lanes->headings, keep(lanes, lane));
  g_array_append_val(lanes->lines, line);
}

typedef struct Grid {
  TextStyle style;
  guint columns;
  int *widths;
  bool notes_beside; /* else each stands under its line */
} Grid;

static int total_width(const Grid *grid, int widest) {
  int total = MARGIN + LAST_BAR;
  for (guint i = 0; i < grid->columns; i++) total += BAR + MIN(grid->widths[i], widest);
  return total;
}

/* Narrows the widest columns until all fit in `room`, unless that takes them below `least`. */
static bool fit(const Grid *grid, int room, int least) {
  int widest = room;
  while (widest >= least && total_width(grid, widest) > room) widest--;
  if (widest < least) return false;
  for (guint i = 0; i < grid->columns; i++) grid->widths[i] = MIN(grid->widths[i], widest);
  return true;
}

/* Appends what fits of a text to one column of a row, and returns the rest. */
static const char *append_cell(GString *out, const Grid *grid, guint column, Tint tint, int hang,
                               const char *text) {
  const char *end = layout_line_end(text, grid->widths[column] - hang);
  layout_append(out, grid->style, TINT_FAINT, " | ");
  if (*text) layout_append(out, grid->style, tint, "%*s%.*s", hang, "", (int)(end - text), text);
  int used = *text ? hang + layout_width(text, end) : 0;
  g_string_append_printf(out, "%*s", MAX(grid->widths[column] - used, 0), "");
  return end + strspn(end, " ");
}

static void append_rows(GString *out, const Grid *grid, Line line) {
  for (int hang = 0; *line.text; hang = HANG) {
    layout_append(out, grid->style, TINT_FAINT, "%*s", MARGIN, hang ? "" : line.margin);
    for (guint i = 0; i < grid->columns; i++) {
      const char *rest =
          append_cell(out, grid, i, line.tint, hang, i == line.lane ? line.text : "");
      if (i == line.lane) line.text = rest;
    }
    bool noted = !hang && *line.note && grid->notes_beside;
    layout_append(out, grid->style, TINT_FAINT, " |%s%s", noted ? " " : "", noted ? line.note : "");
    g_string_append_c(out, '\n');
  }
}

static void append_as_grid(GString *out, const Lanes *lanes, const Grid *grid) {
  g_autofree const char **headings =
      g_memdup2(lanes->headings->pdata, grid->columns * sizeof(char *));
  for (bool more = true; more;) {
    more = false;
    g_string_append_printf(out, "%*s", MARGIN, "");
    for (guint i = 0; i < grid->columns; i++) {
      headings[i] = append_cell(out, grid, i, TINT_BOLD, 0, headings[i]);
      more |= *headings[i] != '\0';
    }
    layout_append(out, grid->style, TINT_FAINT, " |");
    g_string_append_c(out, '\n');
  }
  for (guint i = 0; i < lanes->lines->len; i++) {
    Line line = g_array_index(lanes->lines, Line, i);
    append_rows(out, grid, line);
    if (grid->notes_beside || !*line.note) continue;
    g_autofree char *note = g_strconcat("at ", line.note, NULL);
    append_rows(out, grid, (Line){line.lane, "", "", note, TINT_FAINT});
  }
}

/* A heading starts each run of lines in one lane. */
static void append_as_list(GString *out, const Lanes *lanes, TextStyle style) {
  for (guint i = 0; i < lanes->lines->len; i++) {
    const Line *line = &g_array_index(lanes->lines, Line, i);
    if (i == 0 || line[-1].lane != line->lane)
      layout_append(out, style, TINT_BOLD, "  %s:\n", (char *)lanes->headings->pdata[line->lane]);
    layout_append(out, style, TINT_FAINT, "%*s | ", MARGIN, line->margin);
    int indent = MARGIN + BAR;
    int spare = style.width - indent - layout_width(line->text, NULL);
    bool beside = *line->note && spare >= HANG + layout_width(line->note, NULL);
    if (beside) {
      layout_append(out, style, line->tint, "%s", line->text);
      layout_append(out, style, TINT_FAINT, "%*s\n",
                    spare - layout_width(line->note, NULL) + (int)strlen(line->note), line->note);
      continue;
    }
    layout_append_wrapped(out, style, line->tint, indent + HANG, line->text);
    if (*line->note) layout_append(out, style, TINT_FAINT, "%*s | at %s\n", MARGIN, "", line->note);
  }
}

void lanes_append(GString *out, const Lanes *lanes, TextStyle style) {
  const guint columns = lanes->headings->len;
  if (columns == 0) return;
  g_autofree int *widths = g_new(int, columns);
  for (guint i = 0; i < columns; i++) widths[i] = layout_width(lanes->headings->pdata[i], NULL);
  int note_width = 0;
  for (guint i = 0; i < lanes->lines->len; i++) {
    const Line *line = &g_array_index(lanes->lines, Line, i);
    widths[line->lane] = MAX(widths[line->lane], layout_width(line->text, NULL));
    note_width = MAX(note_width, layout_width(line->note, NULL));
  }
  Grid grid = {style, columns, widths, false};
  grid.notes_beside = fit(&grid, style.width - 1 - note_width, ROOMY_LANE);
  if (grid.notes_beside || fit(&grid, style.width, NARROWEST_LANE))
    append_as_grid(out, lanes, &grid);
  else
    append_as_list(out, lanes, style);
}
