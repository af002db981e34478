#include "rules/eval/coverage.h"

#include "sim/base/arena.h"

#include <string.h>

enum { LINE_BLOCK = -1 };

/* A line, or one of its branches. The operands on a line are its blocks, numbered from 0. */
typedef struct Counter {
  int line, block, branch;
  uint64_t count;
} Counter;

struct RulesCoverage {
  Arena *arena;
  GTree *files;        /* from a path to a GTree of Counters */
  GHashTable *tallies; /* by Ruleset.fingerprint */
};

static int compare_paths(const void *a, const void *b, G_GNUC_UNUSED void *context) {
  return strcmp(a, b);
}

static int compare_counters(const void *first, const void *second) {
  const Counter *a = first;
  const Counter *b = second;
  if (a->line != b->line) return a->line - b->line;
  return a->block != b->block ? a->block - b->block : a->branch - b->branch;
}

RulesCoverage *rules_coverage_new(void) {
  RulesCoverage *coverage = g_new(RulesCoverage, 1);
  *coverage = (RulesCoverage){
      arena_new(), g_tree_new_full(compare_paths, NULL, g_free, (GDestroyNotify)g_tree_unref),
      g_hash_table_new(g_int64_hash, g_int64_equal)};
  return coverage;
}

void rules_coverage_free(RulesCoverage *coverage) {
  if (!coverage) return;
  g_tree_unref(coverage->files);
  g_hash_table_unref(coverage->tallies);
  arena_free(coverage->arena);
  g_free(coverage);
}

static GTree *file_named(RulesCoverage *coverage, const char *path) {
  GTree *file = g_tree_lookup(coverage->files, path);
  if (!file) g_tree_insert(coverage->files, g_strdup(path), file = g_tree_new(compare_counters));
  return file;
}

static uint64_t *counter_at(RulesCoverage *coverage, GTree *file, Counter place) {
  Counter *counter = g_tree_lookup(file, &place);
  if (!counter) {
    counter = arena_copy(coverage->arena, &place, sizeof place);
    g_tree_insert(file, counter, counter);
  }
  return &counter->count;
}

typedef struct Planner {
  RulesCoverage *coverage;
  GTree *file;
  RulesTally *tally;
  int *blocks;   /* by line: how many it has so far */
  bool *counted; /* by line: whether something counts its hits yet */
} Planner;

static uint64_t *line_counter(const Planner *planner, int line) {
  planner->counted[line] = true;
  return counter_at(planner->coverage, planner->file, (Counter){line, .block = LINE_BLOCK});
}

static void plan(const Planner *planner, const Expr *expr, bool is_condition) {
  if (!expr) return;
  bool logic = expr->kind == EXPR_AND || expr->kind == EXPR_OR;
  if (is_condition && !logic && expr->kind != EXPR_LITERAL) {
    ExprTally *tally = &planner->tally->exprs[expr->id];
    int line = expr->span.line;
    if (!planner->counted[line]) tally->line = line_counter(planner, line);
    int block = planner->blocks[line]++;
    for (int seen = 0; seen < 2; seen++)
      tally->seen[seen] =
          counter_at(planner->coverage, planner->file, (Counter){line, block, .branch = !seen});
  }
  for (size_t i = 0; i < expr->count; i++)
    plan(planner, expr->operands[i], logic || (expr->kind == EXPR_CONDITIONAL && i == 0));
}

const RulesTally *rules_coverage_include(RulesCoverage *coverage, const Ruleset *ruleset) {
  RulesTally *tally = g_hash_table_lookup(coverage->tallies, &ruleset->fingerprint);
  if (tally) return tally;
  Arena *arena = coverage->arena;
  tally = ARENA_NEW(arena, RulesTally, 1);
  tally->allows = ARENA_NEW(arena, uint64_t *, ruleset->allow_count);
  tally->exprs = ARENA_NEW(arena, ExprTally, ruleset->expr_count);
  g_hash_table_insert(coverage->tallies,
                      arena_copy(arena, &ruleset->fingerprint, sizeof ruleset->fingerprint), tally);
  g_autofree char *path = g_canonicalize_filename(ruleset->file, NULL);
  g_autofree int *blocks = g_new0(int, ruleset->source_length + 1);
  g_autofree bool *counted = g_new0(bool, ruleset->source_length + 1);
  const Planner planner = {coverage, file_named(coverage, path), tally, blocks, counted};
  for (size_t i = 0; i < ruleset->allow_count; i++)
    tally->allows[i] = line_counter(&planner, ruleset->allows[i]->span.line);
  for (size_t i = 0; i < ruleset->allow_count; i++)
    plan(&planner, ruleset->allows[i]->condition, true);
  for (size_t i = 0; i < ruleset->function_count; i++) {
    const Function *function = ruleset->functions[i];
    for (size_t j = 0; j < function->local_count; j++)
      plan(&planner, function->locals[j].value, false);
    plan(&planner, function->result, false);
  }
  return tally;
}

GStrv rules_coverage_files_new(const RulesCoverage *coverage) {
  g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
  for (GTreeNode *node = g_tree_node_first(coverage->files); node; node = g_tree_node_next(node))
    g_strv_builder_add(paths, g_tree_node_key(node));
  return g_strv_builder_end(paths);
}

static void append_counters(GString *lcov, GTree *file, bool lines) {
  int found = 0;
  int hit = 0;
  for (GTreeNode *node = g_tree_node_first(file); node; node = g_tree_node_next(node)) {
    const Counter *counter = g_tree_node_key(node);
    if ((counter->block == LINE_BLOCK) != lines) continue;
    if (lines)
      g_string_append_printf(lcov, "DA:%d", counter->line);
    else
      g_string_append_printf(lcov, "BRDA:%d,%d,%d", counter->line, counter->block, counter->branch);
    g_string_append_printf(lcov, ",%" G_GUINT64_FORMAT "\n", counter->count);
    found++;
    hit += counter->count > 0;
  }
  g_string_append_printf(lcov, lines ? "LF:%d\nLH:%d\n" : "BRF:%d\nBRH:%d\n", found, hit);
}

static gboolean append_file(void *path, void *file, void *lcov) {
  g_string_append_printf(lcov, "TN:\nSF:%s\n", (const char *)path);
  append_counters(lcov, file, false);
  append_counters(lcov, file, true);
  g_string_append(lcov, "end_of_record\n");
  return FALSE;
}

char *rules_coverage_to_new_lcov(const RulesCoverage *coverage) {
  GString *lcov = g_string_new(NULL);
  g_tree_foreach(coverage->files, append_file, lcov);
  return g_string_free(lcov, FALSE);
}

bool rules_coverage_recognises_lcov(const char *text) {
  return g_regex_match_simple("^(?:TN:\nSF:.*\n(?:BRDA:.*\n)*+BRF:.*\nBRH:.*\n"
                              "(?:DA:.*\n)*+LF:.*\nLH:.*\nend_of_record\n)++$",
                              text, G_REGEX_RAW, 0);
}

/* Reads the number after the colon or comma at `*at`. */
static uint64_t next_number(char **at) {
  return g_ascii_strtoull(*at + 1, at, 10);
}

void rules_coverage_merge_lcov(RulesCoverage *coverage, const char *lcov) {
  g_auto(GStrv) records = g_strsplit_set(lcov, "\n", -1);
  GTree *file = NULL;
  for (char **record = records; *record; record++) {
    if (g_str_has_prefix(*record, "SF:")) file = file_named(coverage, *record + strlen("SF:"));
    bool branch = g_str_has_prefix(*record, "BRDA:");
    if (!branch && !g_str_has_prefix(*record, "DA:")) continue;
    char *at = strchr(*record, ':');
    Counter place = {.line = (int)next_number(&at), .block = LINE_BLOCK};
    if (branch) place.block = (int)next_number(&at);
    if (branch) place.branch = (int)next_number(&at);
    *counter_at(coverage, file, place) += next_number(&at);
  }
}
