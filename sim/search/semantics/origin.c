#include "sim/search/semantics/origin.h"

#include "sim/base/pool.h"
#include "sim/search/actor/describe.h"
#include "sim/stores/store.h"

#include <stdlib.h>
#include <string.h>

static const char *file_of(const Program *program, const riffle_request *request) {
  const char *text = riffle_as_string(request->target, NULL);
  return program->files_read ? g_hash_table_lookup(program->files_read, text) : NULL;
}

/* What follows STORE_LINE_PREFIX, or the whole of a message that has none. */
static const char *split_line(const char *message, int *line) {
  *line = (int)strtol(message + strcspn(message, " "), NULL, 10);
  g_autofree char *prefix = g_strdup_printf(STORE_LINE_PREFIX, *line);
  if (g_str_has_prefix(message, prefix)) return message + strlen(prefix);
  *line = 1;
  return message;
}

void origin_place_problem(const Program *program, const riffle_request *request, Problem *problem) {
  const char *file = problem->message && !problem->file ? file_of(program, request) : NULL;
  if (!file) return;
  g_autofree char *message = g_steal_pointer(&problem->message);
  int line = 0;
  const char *cause = split_line(message, &line);
  problem_set_at(problem, file, line, 0, "%s (sent from %s:%d)", cause, request->file,
                 request->line);
}

const riffle_value *origin_place_message(const Program *program, const riffle_request *request,
                                         riffle_pool *pool, const riffle_value *message) {
  const char *file = message ? file_of(program, request) : NULL;
  if (!file) return message;
  int line = 0;
  const char *cause = split_line(message->text, &line);
  return riffle_format(pool, "%s:%d: %s", file, line, cause);
}

void origin_name_caller(const Routine *routine, const riffle_request *request, Problem *problem) {
  if (!problem->message || problem->file) return;
  g_autofree char *cause = g_steal_pointer(&problem->message);
  g_autofree char *call = describe_call_new(request);
  problem_set_at(problem, routine->file, routine->line, 0, "%s\n%s sent: %s", cause, routine->title,
                 call);
}
