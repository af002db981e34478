/*
 * Each lane has a rail down its left side: thin from the actor's first step to its last, and thick
 * while it holds a lock. A waiting actor's lane is hatched, and a wire leads to those it waits for.
 *
 *     step   alice          bob
 *       1    o SELECT ...
 *       2    #<- - - - - - -o SELECT ...
 *       3    # COMMIT       |////////////
 *       4                   o (goes on)
 *
 * With many actors the lanes shrink to their rails, and the steps share one column.
 */
#include "sim/report/html/trace_page.h"

#include "sim/report/html/data_page.h"
#include "sim/report/html/source_page.h"
#include "sim/report/markup.h"
#include "sim/report/story.h"

#include <string.h>

enum { MAX_STEPS = 500, MAX_WIDE_LANES = 3, MAX_LOCKS_NAMED = 3 };

typedef struct Lane {
  size_t first, last; /* steps, from 1 */
  size_t locks;
  bool waiting;
  bool blocking; /* in the step at hand */
} Lane;

typedef struct Board {
  const char *file;
  json_t *steps; /* with the calls that are stuck */
  size_t taken;  /* without them */
  json_t *cast;  /* from each actor to the number of its lane */
  Lane *lanes;
  size_t lane_count;
  json_t *locks_taken, *locks_freed; /* lists of spans, by step */
} Board;

static size_t lane_of(const Board *board, const char *actor) {
  return (size_t)json_int(board->cast, actor);
}

static void list_locks(const Board *board, const json_t *timeline) {
  for (size_t i = 0; i <= json_array_size(board->steps); i++) {
    json_array_append_new(board->locks_taken, json_array());
    json_array_append_new(board->locks_freed, json_array());
  }
  size_t index = 0;
  json_t *span = NULL;
  json_array_foreach(timeline, index, span) {
    if (strcmp(json_text(span, "kind"), "lock") != 0) continue;
    json_array_append(json_array_get(board->locks_taken, (size_t)json_int(span, "from")), span);
    json_array_append(json_array_get(board->locks_freed, (size_t)json_int(span, "to")), span);
  }
}

static Board board_make(const json_t *trace, const char *file) {
  Board board = {.file = file,
                 .steps = json_copy(json_object_get(trace, "steps")),
                 .cast = json_object(),
                 .locks_taken = json_array(),
                 .locks_freed = json_array()};
  board.taken = json_array_size(board.steps);
  json_array_extend(board.steps, (json_t *)story_stuck_calls(trace));
  board.lanes = g_new0(Lane, json_array_size(board.steps));
  size_t index = 0;
  json_t *step = NULL;
  json_array_foreach(board.steps, index, step) {
    const char *actor = json_text(step, "actor");
    if (!json_object_get(board.cast, actor)) {
      board.lanes[board.lane_count].first = index + 1;
      json_object_set_new(board.cast, actor, json_integer((json_int_t)board.lane_count++));
    }
    board.lanes[lane_of(&board, actor)].last = index + 1;
  }
  list_locks(&board, json_object_get(trace, "timeline"));
  return board;
}

static void board_clear(Board *board) {
  json_decref(board->steps);
  json_decref(board->cast);
  json_decref(board->locks_taken);
  json_decref(board->locks_freed);
  g_free(board->lanes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Board, board_clear)

/* Brings the lanes to how they stand after this step. */
static void take_step(const Board *board, size_t number) {
  const json_t *step = json_array_get(board->steps, number - 1);
  size_t index = 0;
  json_t *item = NULL;
  json_array_foreach(json_array_get(board->locks_taken, number), index, item) {
    board->lanes[lane_of(board, json_text(item, "actor"))].locks++;
  }
  json_array_foreach(json_array_get(board->locks_freed, number), index, item) {
    board->lanes[lane_of(board, json_text(item, "actor"))].locks--;
  }
  for (size_t i = 0; i < board->lane_count; i++) board->lanes[i].blocking = false;
  const json_t *blockers = json_object_get(step, "waits_for");
  json_array_foreach(blockers, index, item) {
    board->lanes[lane_of(board, json_string_value(item))].blocking = true;
  }
  board->lanes[lane_of(board, json_text(step, "actor"))].waiting = json_array_size(blockers) > 0;
}

static void append_locks(GString *out, const Board *board, size_t number, const Lane *lane) {
  const json_t *taken = json_array_get(board->locks_taken, number);
  for (size_t i = 0; i < MIN(json_array_size(taken), MAX_LOCKS_NAMED); i++) {
    g_autofree char *lock = story_new_lock(json_array_get(taken, i));
    markup_append(out, "<span class=\"lock\">locks %s</span> ", lock);
  }
  if (json_array_size(taken) > MAX_LOCKS_NAMED)
    markup_append(out, "<span class=\"lock\">and %zu more</span>",
                  json_array_size(taken) - MAX_LOCKS_NAMED);
  if (!lane->locks && json_array_size(json_array_get(board->locks_freed, number)))
    g_string_append(out, "<span class=\"lock freed\">frees its locks</span>");
}

static void append_card(GString *out, const Board *board, size_t number) {
  static const char *const CLASSES[] = {
      [TELLING_CALL] = "call",    [TELLING_PARAMETERS] = "faint", [TELLING_EVENT] = "event",
      [TELLING_WAIT] = "wait",    [TELLING_ANSWER] = "answer",    [TELLING_ERROR] = "raised",
      [TELLING_RETURN] = "result"};
  const json_t *step = json_array_get(board->steps, number - 1);
  const char *actor = json_text(step, "actor");
  markup_append(out, "<div class=\"card\"><span class=\"source faint\">%s</span>",
                story_source(step, board->file));
  if (board->lane_count > MAX_WIDE_LANES) markup_append(out, "<b class=\"actor\">%s</b>", actor);
  g_autoptr(GArray) story = story_new_step(step);
  for (guint i = 0; i < story->len; i++) {
    const Sentence *sentence = &g_array_index(story, Sentence, i);
    markup_append(out, "<p class=\"%s\">%s</p>", CLASSES[sentence->kind], sentence->text);
  }
  append_locks(out, board, number, &board->lanes[lane_of(board, actor)]);
  g_string_append(out, "</div>");
}

/* The class for the stretch of rail between this step and the next. */
static const char *rail_after(const Lane *lane, size_t number) {
  if (lane->locks) return "held";
  return lane->waiting || (number >= lane->first && number < lane->last) ? "live" : "idle";
}

static void append_row(GString *out, const Board *board, size_t number) {
  g_autofree Lane *before = g_memdup2(board->lanes, board->lane_count * sizeof(Lane));
  take_step(board, number);
  const json_t *step = json_array_get(board->steps, number - 1);
  size_t mover = lane_of(board, json_text(step, "actor"));
  size_t left = mover;
  size_t right = mover;
  for (size_t i = 0; i < board->lane_count; i++) {
    if (board->lanes[i].blocking) left = MIN(left, i), right = MAX(right, i);
  }
  if (number <= board->taken)
    markup_append(out, "<tr data-step=\"%zu\" data-source=\"%s\"><th scope=\"row\">%zu</th>",
                  number, json_text(step, "source"), number);
  else
    g_string_append(out, "<tr class=\"stuck\"><th scope=\"row\">…</th>");
  for (size_t i = 0; i < board->lane_count; i++) {
    const Lane *lane = &board->lanes[i];
    markup_append(out, "<td class=\"lane hue%zu was-%s is-%s%s\">", i % DATA_PAGE_HUES,
                  rail_after(&before[i], number - 1), rail_after(lane, number),
                  lane->waiting ? " waiting" : "");
    if (i >= left && i < right) g_string_append(out, "<i class=\"wire\"></i>");
    if (lane->blocking && i != mover)
      markup_append(out, "<i class=\"arrow %s\"></i>", i < mover ? "left" : "right");
    if (i == mover) g_string_append(out, "<i class=\"dot\"></i>");
    if (i == mover && board->lane_count <= MAX_WIDE_LANES) append_card(out, board, number);
    g_string_append(out, "</td>");
  }
  if (board->lane_count > MAX_WIDE_LANES) {
    markup_append(out, "<td class=\"hue%zu\">", mover % DATA_PAGE_HUES);
    append_card(out, board, number);
    g_string_append(out, "</td>");
  }
  g_string_append(out, "</tr>\n");
}

static void append_lanes(GString *out, const Board *board, size_t skipped) {
  bool narrow = board->lane_count > MAX_WIDE_LANES;
  markup_append(out, "<div class=\"scroll\"><table class=\"lanes %s\">\n<tr><td></td>",
                narrow ? "narrow" : "wide");
  const char *actor = NULL;
  json_t *lane = NULL;
  json_object_foreach(board->cast, actor, lane) {
    markup_append(out, "<th scope=\"col\" class=\"hue%zu\"><span class=\"actor\">%s</span></th>",
                  lane_of(board, actor) % DATA_PAGE_HUES, actor);
  }
  g_string_append(out, narrow ? "<td></td></tr>\n" : "</tr>\n");
  for (size_t number = 1; number <= skipped; number++) take_step(board, number);
  for (size_t number = skipped + 1; number <= json_array_size(board->steps); number++)
    append_row(out, board, number);
  g_string_append(out, "</table></div>\n");
}

static void append_controls(GString *out, const Board *board, size_t skipped) {
  markup_append(out,
                "<div class=\"controls\" hidden=\"\">"
                "<button data-move=\"Home\" title=\"Home\">Start</button>"
                "<button data-move=\"ArrowLeft\" title=\"Left arrow\">← Back</button>"
                "<button data-move=\"ArrowRight\" title=\"Right arrow\">Next →</button>"
                "<button data-move=\"End\" title=\"End\">End</button>"
                "<input type=\"range\" aria-label=\"Step\" min=\"%zu\" max=\"%zu\" value=\"%zu\" "
                "autocomplete=\"off\"/><output></output></div>\n",
                skipped, board->taken, board->taken);
}

void trace_page_append(GString *out, const json_t *trace, const char *file, const char *caption) {
  g_auto(Board) board = board_make(trace, file);
  size_t skipped = board.taken > MAX_STEPS ? board.taken - MAX_STEPS : 0;
  markup_append(out, "<div class=\"trace\" tabindex=\"0\"><h3>%s</h3>\n", caption);
  if (skipped)
    markup_append(out,
                  "<p class=\"faint\">The first %zu steps are only in the text and JSON "
                  "reports.</p>\n",
                  skipped);
  append_controls(out, &board, skipped);
  g_string_append(out, "<div class=\"board\">\n");
  append_lanes(out, &board, skipped);
  g_string_append(out, "<aside>\n");
  data_page_append(out, json_object_get(trace, "timeline"), board.cast, (int)skipped,
                   (int)board.taken);
  source_page_append(out, board.steps);
  g_string_append(out, "</aside></div></div>\n");
}
