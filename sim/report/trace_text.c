#include "sim/report/trace_text.h"

#include "sim/report/lanes.h"
#include "sim/report/story.h"

static void add_step(Lanes *lanes, const json_t *step, const char *margin, const char *file) {
  static const Tint TINTS[] = {[TELLING_PARAMETERS] = TINT_FAINT, [TELLING_EVENT] = TINT_YELLOW,
                               [TELLING_WAIT] = TINT_YELLOW,      [TELLING_ANSWER] = TINT_CYAN,
                               [TELLING_ERROR] = TINT_RED,        [TELLING_RETURN] = TINT_BOLD};
  g_autoptr(GArray) story = story_new_step(step);
  for (guint i = 0; i < story->len; i++) {
    const Sentence *sentence = &g_array_index(story, Sentence, i);
    lanes_add(lanes, json_text(step, "actor"), i ? "" : margin, i ? "" : story_source(step, file),
              TINTS[sentence->kind], sentence->text);
  }
}

void trace_text_append(GString *out, const json_t *trace, const char *file, TextStyle style) {
  g_autoptr(Lanes) lanes = lanes_new();
  size_t index = 0;
  json_t *step = NULL;
  json_array_foreach(json_object_get(trace, "steps"), index, step) {
    g_autofree char *number = g_strdup_printf("%zu", index + 1);
    add_step(lanes, step, number, file);
  }
  json_array_foreach(story_stuck_calls(trace), index, step) add_step(lanes, step, "...", file);
  lanes_append(out, lanes, style);
}
