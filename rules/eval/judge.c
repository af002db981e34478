#include "rules/eval/judge.h"

#include "rules/eval/explain.h"
#include "rules/eval/match.h"
#include "rules/eval/view.h"
#include "sim/base/value_order.h"

const char *rules_verdict_name(RulesVerdict verdict) {
  static const char *const NAMES[] = {"deny", "allow", "inconclusive"};
  return NAMES[verdict];
}

/* True if no later allow matters: this one holds, or the operation has halted. */
static bool try_allow(Operation *operation, const Allow *allow) {
  GString *explanation = operation->lookups->request->explanation;
  Step steps = {0};
  operation->step = explanation ? &steps : NULL;
  const RuleValue *value = evaluate_allow(operation, allow);
  operation->step = NULL;
  if (explanation) explain_allow(explanation, operation, allow, steps.first);
  const RulesRequest *request = operation->lookups->request;
  if (request->held && rule_is_true(value))
    request->held[request->ruleset->expr_count + allow->id] = true;
  return operation->halt || rule_is_true(value);
}

static RulesVerdict judge(Operation *operation, size_t lookup_limit) {
  const RulesRequest *request = operation->lookups->request;
  lookups_start_operation(operation->lookups, operation->stored, lookup_limit);
  if (request->coverage)
    operation->tally = rules_coverage_include(request->coverage, request->ruleset);
  size_t start = request->explanation ? request->explanation->len : 0;
  bool ended = match_each_allow(operation, try_allow);
  RulesVerdict verdict = ended && !operation->halt ? RULES_ALLOW : RULES_DENY;
  if (operation->halt == HALT_OWN_LIMIT) verdict = RULES_INCONCLUSIVE;
  if (request->explanation) explain_operation(request->explanation, start, operation, verdict);
  return verdict;
}

/* The verdict of a request so far, and one more operation of it. A denial settles it. */
static RulesVerdict together(RulesVerdict so_far, RulesVerdict next) {
  return next == RULES_ALLOW ? so_far : next;
}

static RulesVerdict judge_read(const RulesRequest *request, Target target) {
  g_autoptr(Arena) arena = arena_new();
  Lookups lookups = {request, .arena = arena};
  Operation operation = {&lookups, .method = METHOD_GET};
  view_document(&operation, &target);
  return judge(&operation, RULES_MAX_LOOKUPS);
}

RulesVerdict rules_judge_get(const RulesRequest *request, const riffle_value *path) {
  return judge_read(request, (Target){.path = path});
}

RulesVerdict rules_judge_verify(const RulesRequest *request, const riffle_value *path) {
  const riffle_value *fields = request->fetch(request->context, path);
  return judge_read(request, (Target){path, fields, .verified = true});
}

RulesVerdict rules_judge_list(const RulesRequest *request, const Query *query) {
  g_autoptr(Arena) arena = arena_new();
  Lookups lookups = {request, .arena = arena};
  RulesVerdict verdict = RULES_ALLOW;
  for (size_t i = 0; i < view_query_alternatives(query) && verdict != RULES_DENY; i++) {
    Operation operation = {&lookups, .method = METHOD_LIST};
    view_query(&operation, query, i);
    verdict = together(verdict, judge(&operation, RULES_MAX_LOOKUPS_PER_REQUEST));
  }
  return verdict;
}

static int compare_writes(const void *a, const void *b, G_GNUC_UNUSED void *context) {
  return value_order(((const Write *)a)->path, ((const Write *)b)->path);
}

/* Folds the writes to each document into one target, and gives each its method. */
static size_t fold_writes(const RulesRequest *request, Write *writes, size_t count, Target *targets,
                          Method *methods) {
  g_qsort_with_data(writes, (int)count, sizeof *writes, compare_writes, NULL); /* stable */
  size_t found = 0;
  for (size_t first = 0, end = 0; first < count; first = end, found++) {
    Target *target = &targets[found];
    target->path = writes[first].path;
    const riffle_value *before = target->after = request->fetch(request->context, target->path);
    for (; end < count && writes[end].path == target->path; end++) {
      target->write = &writes[end];
      target->after = write_apply(request->pool, target->write, target->after, request->time);
    }
    /* A write that needs the document to exist, or not to, is judged as if that were so. */
    const riffle_value *required = write_precondition(&writes[first]);
    bool updates = required ? required != riffle_boolean(false) : before != NULL;
    methods[found] = !target->after ? METHOD_DELETE : updates ? METHOD_UPDATE : METHOD_CREATE;
  }
  return found;
}

RulesVerdict rules_judge_writes(const RulesRequest *request, const Write *writes, size_t count) {
  g_autoptr(Arena) arena = arena_new();
  Target *targets = ARENA_NEW(arena, Target, count);
  Method *methods = ARENA_NEW(arena, Method, count);
  Write *sorted = arena_copy(arena, writes, count * sizeof *writes);
  Lookups lookups = {request, arena, targets,
                     .target_count = fold_writes(request, sorted, count, targets, methods)};
  RulesVerdict verdict = RULES_ALLOW;
  for (size_t i = 0; i < lookups.target_count && verdict != RULES_DENY; i++) {
    Operation operation = {&lookups, .method = methods[i]};
    view_document(&operation, &targets[i]);
    verdict = together(verdict, judge(&operation, RULES_MAX_LOOKUPS));
  }
  return verdict;
}
