#include "rules/lint/diagnostics.h"

#include "rules/lint/lint.h"
#include "rules/syntax/source.h"
#include "sim/base/file.h"

Ruleset *diagnostics_load(const char *file, Problem *problem, GString *excerpt) {
  g_autoptr(GString) source = file_read_new(file, RULES_MAX_SOURCE_BYTES, problem);
  if (!source) return NULL;
  Ruleset *ruleset = ruleset_compile(file, source->str, source->len, problem);
  if (!ruleset) {
    size_t offset = source_offset(source->str, (Position){problem->line, problem->column});
    source_append_excerpt(excerpt, source->str, offset, problem->line);
  }
  return ruleset;
}

bool diagnostics_require_firestore(const Ruleset *ruleset, Problem *problem) {
  return ruleset->has_firestore_service ||
         problem_set_at(
             problem, ruleset->file, 0, 0,
             "there is no 'service cloud.firestore', and riffle judges only Firestore rules");
}

size_t diagnostics_append_warnings(GString *text, const Ruleset *ruleset) {
  g_autoptr(GArray) warnings = lint_new_warnings(ruleset);
  for (size_t i = 0; i < warnings->len; i++) {
    const Warning *warning = &g_array_index(warnings, Warning, i);
    Span span = warning->span;
    g_string_append_printf(text, "%s:%d:%d: warning: %s\n", ruleset->file, span.line,
                           source_column(ruleset->source, span.start), warning->message);
    source_append_excerpt(text, ruleset->source, span.start, span.line);
  }
  if (warnings->len == LINT_MAX_WARNINGS)
    g_string_append_printf(text, "%s: note: riffle stops at %d warnings\n", ruleset->file,
                           LINT_MAX_WARNINGS);
  return warnings->len;
}
