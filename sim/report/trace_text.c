#include "sim/report/trace_text.h"

#include <string.h>

static const char *source_of(const json_t *step, const char *file) {
  const char *source = json_text(step, "source");
  const char *slash = strrchr(file, '/');
  size_t folder = slash ? (size_t)(slash - file) + 1 : 0;
  return strncmp(source, file, folder) == 0 ? source + folder : source;
}

char *trace_text_new_answer(const json_t *step) {
  const json_t *error = json_object_get(step, "error");
  if (!error) return layout_new_value(json_object_get(step, "result"));
  return g_strdup_printf("error %s: %s", json_text(error, "code"), json_text(error, "message"));
}

static void add_call(Lanes *lanes, const json_t *step, const char *margin, const char *file) {
  const char *actor = json_text(step, "actor");
  bool resumed = json_is_true(json_object_get(step, "resumed"));
  lanes_add(lanes, actor, margin, source_of(step, file), TINT_NONE, "%s%s",
            resumed ? "(goes on) " : "", json_text(step, "call"));
  const json_t *parameters = json_object_get(step, "parameters");
  g_autoptr(GString) text = g_string_new(NULL);
  for (size_t i = 0; !resumed && i < json_array_size(parameters); i++) {
    g_autofree char *value = layout_new_value(json_array_get(parameters, i));
    g_string_append_printf(text, "%s$%zu = %s", i ? ", " : "", i + 1, value);
  }
  if (text->len) lanes_add(lanes, actor, "", "", TINT_FAINT, "with %s", text->str);
}

static void add_wait(Lanes *lanes, const json_t *step, const char *otherwise) {
  const json_t *blockers = json_object_get(step, "waits_for");
  g_autoptr(GString) text = g_string_new(json_array_size(blockers) ? "waits for " : otherwise);
  for (size_t i = 0; i < json_array_size(blockers); i++)
    g_string_append_printf(text, "%s%s", i ? " and " : "",
                           json_string_value(json_array_get(blockers, i)));
  lanes_add(lanes, json_text(step, "actor"), "", "", TINT_YELLOW, "%s", text->str);
}

/* A write's silence says nothing, but a read that finds nothing does. */
static bool has_answer_to_show(const json_t *step) {
  static const char *const COUNTLESS[] = {"BEGIN",     "COMMIT",  "ROLLBACK",
                                          "SAVEPOINT", "RELEASE", "SET "};
  const char *call = json_text(step, "call");
  if (json_object_get(step, "error")) return true;
  if (json_is_null(json_object_get(step, "result"))) return g_str_has_prefix(call, "get ");
  for (size_t i = 0; i < G_N_ELEMENTS(COUNTLESS); i++) {
    if (g_ascii_strncasecmp(call, COUNTLESS[i], strlen(COUNTLESS[i])) == 0)
      return strchr(call, ';');
  }
  return true;
}

static void add_consequences(Lanes *lanes, const json_t *step) {
  const char *actor = json_text(step, "actor");
  if (json_object_get(step, "fault"))
    lanes_add(lanes, actor, "", "", TINT_YELLOW, "(injected %s)", json_text(step, "fault"));
  if (json_object_get(step, "waits_for")) {
    add_wait(lanes, step, "is part of the way through");
  } else if (has_answer_to_show(step)) {
    g_autofree char *answer = trace_text_new_answer(step);
    lanes_add(lanes, actor, "", "", json_object_get(step, "error") ? TINT_RED : TINT_CYAN, "-> %s",
              answer);
  }
  if (json_object_get(step, "raised"))
    lanes_add(lanes, actor, "", "", TINT_RED, "raises %s", json_text(step, "raised"));
  const json_t *returned = json_object_get(step, "returned");
  g_autofree char *result = layout_new_value(returned);
  if (returned)
    lanes_add(lanes, actor, "", "", TINT_BOLD, "returns%s%s", json_is_null(returned) ? "" : " ",
              json_is_null(returned) ? "" : result);
}

void trace_text_append(GString *out, const json_t *trace, const char *file, TextStyle style) {
  g_autoptr(Lanes) lanes = lanes_new();
  size_t index = 0;
  json_t *step = NULL;
  json_array_foreach(json_object_get(trace, "steps"), index, step) {
    g_autofree char *number = g_strdup_printf("%zu", index + 1);
    add_call(lanes, step, number, file);
    add_consequences(lanes, step);
  }
  bool stuck = strcmp(json_text(trace, "name"), "stuck") == 0;
  json_array_foreach(json_object_get(trace, stuck ? "unfinished" : ""), index, step) {
    add_call(lanes, step, "...", file);
    add_wait(lanes, step, "goes round for ever");
  }
  lanes_append(out, lanes, style);
}
