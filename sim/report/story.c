#include "sim/report/story.h"

#include "sim/base/layout.h"

#include <string.h>

const char *story_source(const json_t *step, const char *file) {
  const char *source = json_text(step, "source");
  const char *slash = strrchr(file, '/');
  size_t folder = slash ? (size_t)(slash - file) + 1 : 0;
  return strncmp(source, file, folder) == 0 ? source + folder : source;
}

const json_t *story_stuck_calls(const json_t *trace) {
  bool stuck = strcmp(json_text(trace, "name"), "stuck") == 0;
  return stuck ? json_object_get(trace, "unfinished") : NULL;
}

const json_t *story_replayed(const json_t *report) {
  const json_t *violations = json_object_get(report, "violations");
  const json_t *last = json_array_get(violations, json_array_size(violations) - 1);
  return story_stuck_calls(last) ? last : json_object_get(report, "replay");
}

bool story_repeats(const json_t *report, size_t violation) {
  const json_t *violations = json_object_get(report, "violations");
  const json_t *own = json_array_get(violations, violation);
  const json_t *earlier = json_array_get(violations, violation - 1);
  return json_equal(json_object_get(own, "schedule"), json_object_get(earlier, "schedule")) &&
         json_equal(json_object_get(own, "expected"), json_object_get(earlier, "expected")) &&
         !story_stuck_calls(own);
}

char *story_new_caption(const json_t *violation) {
  size_t steps = json_array_size(json_object_get(violation, "steps"));
  bool shortest = json_is_true(json_object_get(violation, "shortest"));
  if (steps == 0) return g_strdup("It breaks before any step");
  return g_strdup_printf("%s schedule that breaks it, in %zu step%s",
                         shortest ? "The shortest" : "A", steps, steps == 1 ? "" : "s");
}

Problem story_new_place(const json_t *sourced) {
  const char *source = json_text(sourced, "source");
  const char *colon = strrchr(source, ':');
  if (!colon) return (Problem){0};
  return (Problem){.file = g_strndup(source, (gsize)(colon - source)),
                   .line = (int)g_ascii_strtoll(colon + 1, NULL, 10)};
}

char *story_new_answer(const json_t *step) {
  const json_t *error = json_object_get(step, "error");
  const json_t *result = json_object_get(step, "result");
  const char *call = json_text(step, "call");
  if (error)
    return g_strdup_printf("error %s: %s", json_text(error, "code"), json_text(error, "message"));
  /* Only `choose` and `exec` answer with a bare number. */
  if (!json_is_integer(result) || !*call || g_str_has_prefix(call, "choose "))
    return layout_new_value(result);
  json_int_t rows = json_integer_value(result);
  return g_strdup_printf("%" JSON_INTEGER_FORMAT " row%s", rows, rows == 1 ? "" : "s");
}

char *story_new_lock(const json_t *lock) {
  const char *item = json_text(lock, "item");
  return g_strdup_printf("%s%s%s (%s)", json_text(lock, "in"), *item ? "/" : "", item,
                         json_text(lock, "value"));
}

static G_GNUC_PRINTF(3, 4) void tell(GArray *story, Telling kind, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  Sentence sentence = {kind, g_strdup_vprintf(format, arguments)};
  va_end(arguments);
  g_array_append_val(story, sentence);
}

static void tell_call(GArray *story, const json_t *step) {
  bool resumed = json_is_true(json_object_get(step, "resumed"));
  tell(story, TELLING_CALL, "%s%s", resumed ? "(goes on) " : "", json_text(step, "call"));
  const json_t *parameters = json_object_get(step, "parameters");
  g_autoptr(GString) text = g_string_new(NULL);
  for (size_t i = 0; !resumed && i < json_array_size(parameters); i++) {
    g_autofree char *value = layout_new_value(json_array_get(parameters, i));
    g_string_append_printf(text, "%s$%zu = %s", i ? ", " : "", i + 1, value);
  }
  if (text->len) tell(story, TELLING_PARAMETERS, "with %s", text->str);
}

static void tell_wait(GArray *story, const json_t *step, const char *otherwise) {
  const json_t *blockers = json_object_get(step, "waits_for");
  g_autoptr(GString) text = g_string_new(json_array_size(blockers) ? "waits for " : otherwise);
  for (size_t i = 0; i < json_array_size(blockers); i++)
    g_string_append_printf(text, "%s%s", i ? " and " : "",
                           json_string_value(json_array_get(blockers, i)));
  const json_t *awaited = json_object_get(step, "waits_on");
  g_autofree char *lock = awaited ? story_new_lock(awaited) : NULL;
  tell(story, TELLING_WAIT, "%s%s%s", text->str, lock ? ", to lock " : "", lock ? lock : "");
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

static void tell_consequences(GArray *story, const json_t *step) {
  const json_t *lines = json_object_get(step, "lines");
  for (size_t i = 0; i < json_array_size(lines); i++) {
    const json_t *line = json_array_get(lines, i);
    tell(story, TELLING_PARAMETERS, "%s, line %d: %s", json_text(line, "function"),
         (int)json_integer_value(json_object_get(line, "line")), json_text(line, "text"));
  }
  if (json_object_get(step, "fault"))
    tell(story, TELLING_EVENT, "(injected %s)", json_text(step, "fault"));
  if (json_object_get(step, "choice"))
    tell(story, TELLING_EVENT, "(%s)", json_text(step, "choice"));
  if (json_object_get(step, "waits_for")) {
    tell_wait(story, step, "is part of the way through");
  } else if (has_answer_to_show(step)) {
    g_autofree char *answer = story_new_answer(step);
    tell(story, json_object_get(step, "error") ? TELLING_ERROR : TELLING_ANSWER, "-> %s", answer);
  }
  if (json_object_get(step, "raised"))
    tell(story, TELLING_ERROR, "raises %s", json_text(step, "raised"));
  const json_t *returned = json_object_get(step, "returned");
  g_autofree char *result = layout_new_value(returned);
  if (returned)
    tell(story, TELLING_RETURN, "returns %s", json_is_null(returned) ? "nothing" : result);
}

static void sentence_clear(void *sentence) {
  g_free(((Sentence *)sentence)->text);
}

GArray *story_new_step(const json_t *step) {
  GArray *story = g_array_new(FALSE, FALSE, sizeof(Sentence));
  g_array_set_clear_func(story, sentence_clear);
  tell_call(story, step);
  if (json_object_get(step, "result"))
    tell_consequences(story, step);
  else
    tell_wait(story, step, "goes round for ever");
  return story;
}
