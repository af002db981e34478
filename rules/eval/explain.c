#include "rules/eval/explain.h"

#include "rules/eval/rule_text.h"

enum { LONGEST_SOURCE_BYTES = 160, MOST_VALUES_SHOWN = 8 };

typedef struct Explainer {
  GString *text;
  const Operation *operation;
  const Step *root;
  Arena *arena;
  GHashTable *followed; /* the steps of lets and arguments whose reasons have been shown */
} Explainer;

/* A call that a step is in. */
typedef struct Frame {
  const Step *call;
  const struct Frame *outer;
} Frame;

static const char *source_of(const Explainer *explainer, const Expr *expr) {
  g_autoptr(GString) source = g_string_new(NULL);
  ruleset_append_source(source, explainer->operation->lookups->request->ruleset, expr->span);
  if (source->len > LONGEST_SOURCE_BYTES) {
    const char *cut = g_utf8_find_prev_char(source->str, source->str + LONGEST_SOURCE_BYTES);
    g_string_append(g_string_truncate(source, (gsize)(cut - source->str)), "...");
  }
  return arena_copy(explainer->arena, source->str, source->len);
}

static bool is_constant(const Expr *expr) {
  if (expr->kind == EXPR_LITERAL || expr->kind == EXPR_SEGMENT) return true;
  if (expr->count == 0 || expr->kind == EXPR_CALL || lookup_is_called(expr)) return false;
  for (size_t i = 0; i < expr->count; i++) {
    if (expr->operands[i] && !is_constant(expr->operands[i])) return false;
  }
  return true;
}

/* Shows the operands of a step, and looks into those that are only a yes or a no. */
static void show_values(const Explainer *explainer, const Step *step, int *room) {
  size_t left = step->expr->count;
  for (const Step *inner = step->first; inner && left-- > 0 && *room > 0; inner = inner->next) {
    if (is_constant(inner->expr) || inner->value->type == RULE_ERROR) continue;
    bool is_name = inner->expr->kind >= EXPR_REQUEST && inner->expr->kind <= EXPR_INDEX;
    if (inner->value->type == RULE_BOOL && !is_name && inner->expr->count > 0) {
      show_values(explainer, inner, room);
      continue;
    }
    --*room;
    g_string_append_printf(explainer->text, "      %s = %s\n", source_of(explainer, inner->expr),
                           rule_describe(explainer->arena, inner->value));
  }
}

/* The first step to end with this error, which is the one that made it. */
static const Step *origin_of(const Step *step, const RuleValue *error) {
  for (const Step *inner = step->first; inner; inner = inner->next) {
    const Step *origin = origin_of(inner, error);
    if (origin) return origin;
  }
  return step->value == error ? step : NULL;
}

/* `frame` is the innermost call that the step is in, or NULL. */
static void show_step(const Explainer *explainer, const Step *step, const Frame *frame) {
  GString *text = explainer->text;
  const Expr *call = frame ? frame->call->expr : NULL;
  g_string_append_printf(text, "    line %d: %s is %s", step->expr->span.line,
                         source_of(explainer, step->expr),
                         rule_describe(explainer->arena, step->value));
  if (step->value->type != RULE_BOOL && step->value->type != RULE_ERROR)
    g_string_append(text, ", not a bool");
  if (call)
    g_string_append_printf(text, ", in %s() called on line %d", call->name, call->span.line);
  g_string_append_c(text, '\n');
  if (step->value->type == RULE_ERROR) {
    step = origin_of(explainer->root, step->value);
    g_string_append_printf(text, "      %s: %s\n", source_of(explainer, step->expr),
                           step->value->text);
  }
  int room = MOST_VALUES_SHOWN;
  show_values(explainer, step, &room);
}

/* The step of the argument or let that gave a local its value. `*frame` becomes that step's. */
static const Step *binding_of(const Step *local, const Frame **frame) {
  // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): only a call has locals
  const Step *call = (*frame)->call;
  const Step *binding = call->first;
  for (size_t i = 0; i < local->expr->slot; i++) binding = binding->next;
  if (local->expr->slot < call->expr->count) *frame = (*frame)->outer;
  return binding;
}

static bool has_parts(const Step *step) {
  ExprKind kind = step->expr->kind;
  if (kind == EXPR_CALL) return step->last && step->last->expr == step->expr->function->result;
  if (kind == EXPR_LOCAL) return step->value->type == RULE_BOOL;
  return kind == EXPR_AND || kind == EXPR_OR || kind == EXPR_CONDITIONAL ||
         (kind == EXPR_NOT && has_parts(step->first));
}

/* Shows the smallest parts that decided the step. */
static void show_reasons(const Explainer *explainer, const Step *step, const Frame *frame) {
  ExprKind kind = step->expr->kind;
  if (!has_parts(step)) {
    if (kind != EXPR_LITERAL || frame) show_step(explainer, step, frame);
  } else if (kind == EXPR_LOCAL) {
    show_step(explainer, step, frame);
    const Step *binding = binding_of(step, &frame);
    if (g_hash_table_add(explainer->followed, (void *)binding))
      show_reasons(explainer, binding, frame);
  } else if (kind == EXPR_CALL) {
    show_reasons(explainer, step->last, &(Frame){step, frame});
  } else if (kind == EXPR_NOT || step->value == rule_bool(kind == EXPR_OR)) {
    if (kind == EXPR_CONDITIONAL) show_reasons(explainer, step->first, frame);
    show_reasons(explainer, step->last, frame);
  } else {
    /* An `&&` in error has nothing to say of a side that held. */
    bool skips_true = kind == EXPR_AND && step->value->type == RULE_ERROR;
    for (const Step *inner = step->first; inner; inner = inner->next) {
      if (!skips_true || !rule_is_true(inner->value)) show_reasons(explainer, inner, frame);
    }
  }
}

/* The step that was under way when the operation halted. */
static const Step *last_step(const Step *step) {
  while (step->last && step->last->value == step->value) step = step->last;
  return step;
}

void explain_allow(GString *text, const Operation *operation, const Allow *allow,
                   const Step *condition) {
  g_autoptr(GHashTable) followed = g_hash_table_new(NULL, NULL);
  const Explainer explainer = {text, operation, condition, operation->lookups->arena, followed};
  g_string_append_printf(text, "  %s:%d: allow %s in match %s ",
                         operation->lookups->request->ruleset->file, allow->span.line,
                         method_name(operation->method), allow->match->path);
  if (operation->halt == HALT_TOO_MANY_EXPRESSIONS) {
    g_string_append_printf(text, "goes over Firestore's limit of %d expressions for an operation\n",
                           RULES_MAX_EXPRESSIONS);
  } else if (operation->halt) {
    const Expr *expr = last_step(condition)->expr;
    g_string_append_printf(text,
                           "has no verdict\n    line %d: %s reaches riffle's own limit on the work "
                           "of a pattern or the size of values\n",
                           expr->span.line, source_of(&explainer, expr));
  } else if (!condition) {
    g_string_append(text, "has no condition\n");
  } else {
    g_string_append_printf(text, "is %s\n", rule_describe(explainer.arena, condition->value));
    show_reasons(&explainer, condition, NULL);
  }
}

void explain_operation(GString *text, size_t start, const Operation *operation,
                       RulesVerdict verdict) {
  static const char *const WORDS[] = {"denied", "allowed", "inconclusive"};
  Arena *arena = operation->lookups->arena;
  const RuleValue *path =
      rule_items(arena, RULE_PATH, operation->path->items + RULE_DOCUMENTS_ROOT_SEGMENTS,
                 operation->path->length - RULE_DOCUMENTS_ROOT_SEGMENTS);
  const char *method = method_name(operation->method);
  if (text->len == start)
    g_string_append_printf(text, "  no match for this path has an allow for %s\n", method);
  else if (verdict == RULES_DENY && !operation->stored)
    g_string_append(text, "  rules are not filters: resource.data holds only what the query's "
                          "filters say, whatever is stored\n");
  g_string_insert(
      text, (gssize)start,
      arena_format(arena, "%s %s: %s\n", method, rule_describe(arena, path), WORDS[verdict]));
}
