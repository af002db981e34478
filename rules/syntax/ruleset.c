#include "rules/syntax/ruleset.h"

#include "rules/syntax/parser.h"
#include "rules/syntax/source.h"
#include "sim/base/file.h"

#include <string.h>
#include <xxhash.h>

const char *method_name(Method method) {
  static const char *const NAMES[] = {"get", "list", "create", "update", "delete"};
  return NAMES[method];
}

static bool check_text(const Ruleset *ruleset, Problem *problem) {
  const char *source = ruleset->source;
  if (g_str_has_prefix(source, FILE_BOM))
    return problem_set_at(problem, ruleset->file, 1, 1,
                          "the file starts with a byte order mark (BOM), which Firebase rejects; "
                          "save it as UTF-8 without one");
  return source_check_utf8(ruleset->file, source, ruleset->source_length, problem);
}

static bool parse(Ruleset *ruleset, Problem *problem) {
  g_autoptr(GPtrArray) allows = g_ptr_array_new();
  g_autoptr(GPtrArray) functions = g_ptr_array_new();
  g_autoptr(GPtrArray) exprs = g_ptr_array_new();
  g_autoptr(GArray) call_sites = g_array_new(FALSE, FALSE, sizeof(CallSite));
  g_autoptr(GHashTable) definitions = g_hash_table_new(NULL, NULL);
  Parser parser = {.ruleset = ruleset,
                   .arena = pool_arena(ruleset->pool),
                   .problem = problem,
                   .token.span.line = 1,
                   .allows = allows,
                   .functions = functions,
                   .exprs = exprs,
                   .call_sites = call_sites,
                   .definitions = definitions};
  parser_advance(&parser);
  bool parsed = parse_file(&parser);
  ruleset->allows = parser_keep(&parser, allows);
  ruleset->allow_count = allows->len;
  ruleset->functions = parser_keep(&parser, functions);
  ruleset->function_count = functions->len;
  ruleset->exprs = parser_keep(&parser, exprs);
  ruleset->expr_count = exprs->len;
  return parsed && calls_resolve(&parser);
}

Ruleset *ruleset_compile(const char *file, const char *source, size_t length, Problem *problem) {
  if (length > RULES_MAX_SOURCE_BYTES) {
    problem_set_at(problem, file, 0, 0, "the file is over the limit of %d KiB",
                   RULES_MAX_SOURCE_BYTES / 1024);
    return NULL;
  }
  riffle_pool *pool = riffle_pool_new();
  Arena *arena = pool_arena(pool);
  g_autoptr(Ruleset) ruleset = ARENA_NEW(arena, Ruleset, 1);
  *ruleset = (Ruleset){.file = arena_copy(arena, file, strlen(file)),
                       .source = arena_copy(arena, source, length),
                       .source_length = length,
                       .fingerprint = XXH3_64bits_withSeed(source, length, g_str_hash(file)),
                       .pool = pool};
  if (!check_text(ruleset, problem) || !parse(ruleset, problem)) return NULL;
  return g_steal_pointer(&ruleset);
}

Ruleset *ruleset_load(const char *file, Problem *problem) {
  g_autoptr(GString) source = file_read_new(file, RULES_MAX_SOURCE_BYTES, problem);
  return source ? ruleset_compile(file, source->str, source->len, problem) : NULL;
}

void ruleset_free(Ruleset *ruleset) {
  if (!ruleset) return;
  for (size_t i = 0; i < ruleset->expr_count; i++)
    pattern_free((Pattern *)ruleset->exprs[i]->pattern);
  riffle_pool_free(ruleset->pool);
}

void ruleset_append_source(GString *text, const Ruleset *ruleset, Span span) {
  for (Span last = {.end = span.start}; last.end < span.end;) {
    Span next = token_after(ruleset->source, last).span;
    if (next.start > last.end) g_string_append_c(text, ' ');
    g_string_append_len(text, ruleset->source + next.start, next.end - next.start);
    last = next;
  }
}
