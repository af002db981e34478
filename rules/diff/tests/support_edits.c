#include "rules/diff/tests/support_edits.h"

#include "sim/base/value_json.h"

#include <string.h>

static Ruleset *splice(const Ruleset *ruleset, Span span, const char *text, GString *story) {
  g_autofree char *source = g_strdup_printf("%.*s%s%s", (int)span.start, ruleset->source, text,
                                            ruleset->source + span.end);
  g_auto(Problem) refusal = {0};
  Ruleset *edited = strcmp(source, ruleset->source)
                        ? ruleset_compile("mutant", source, strlen(source), &refusal)
                        : NULL;
  if (edited)
    g_string_append_printf(story, "  line %d: %.*s -> %s\n", span.line,
                           (int)(span.end - span.start), ruleset->source + span.start, text);
  return edited;
}

static char *source_new(const Ruleset *ruleset, const Expr *expr) {
  return g_strndup(ruleset->source + expr->span.start, expr->span.end - expr->span.start);
}

static char *edit_literal_new(GRand *random, const Ruleset *ruleset, const riffle_value *literal) {
  if (literal->type == RIFFLE_INTEGER) {
    static const char *const FORMS[] = {"%d", "%d", "%d.0", "%d.5", "%d0"};
    return g_strdup_printf(PICK(random, FORMS),
                           (int)(literal->integer % 100000) + g_rand_int_range(random, -1, 2));
  }
  const Expr *other = ruleset->exprs[below(random, ruleset->expr_count)];
  for (int tries = 0; tries < 20 && other->kind != EXPR_LITERAL; tries++)
    other = ruleset->exprs[below(random, ruleset->expr_count)];
  return other->kind == EXPR_LITERAL ? source_new(ruleset, other) : NULL;
}

static char *edit_binary_new(GRand *random, ExprKind kind, const char *a, const char *b) {
  static const char *const COMPARISONS[] = {"==", "!=", "<", "<=", ">", ">="};
  static const char *const ARITHMETIC[] = {"+", "-", "*"};
  if (kind == EXPR_IN) return g_strdup_printf("((%s).hasAny([%s]))", b, a);
  if (kind >= EXPR_ADD) return g_strdup_printf("(%s %s %s)", a, PICK(random, ARITHMETIC), b);
  if (kind > EXPR_IN) return g_strdup_printf("(%s %s %s)", a, PICK(random, COMPARISONS), b);
  const char *same = kind == EXPR_AND ? "&&" : "||";
  const char *dual = kind == EXPR_AND ? "||" : "&&";
  switch (below(random, 5)) {
  case 0: return g_strdup_printf("(%s)", a);
  case 1: return g_strdup_printf("(%s)", b);
  case 2: return g_strdup_printf("((%s) %s (%s))", b, same, a);
  case 3: return g_strdup_printf("(!(!(%s) %s !(%s)))", a, dual, b);
  default: return g_strdup_printf("((%s) %s (%s))", a, dual, b);
  }
}

static char *edit_method_new(GRand *random, const Expr *expr, const char *object,
                             const char *argument) {
  static const char *const CONTAINMENTS[] = {"hasAll", "hasAny", "hasOnly"};
  static const char *const KEYS[] = {"addedKeys", "removedKeys", "changedKeys", "unchangedKeys",
                                     "affectedKeys"};
  if (g_str_has_prefix(expr->name, "has") && argument)
    return g_strdup_printf("%s.%s(%s)", object, PICK(random, CONTAINMENTS), argument);
  if (g_str_has_suffix(expr->name, "Keys"))
    return g_strdup_printf("%s.%s()", object, PICK(random, KEYS));
  if (strcmp(expr->name, "get") == 0 && argument)
    return g_strdup_printf("%s[%s]", object, argument);
  return expr->count == 1 ? g_strdup(object) : NULL;
}

/* Text to stand for the expression, or NULL. */
static char *edit_expr_new(GRand *random, const Ruleset *ruleset, const Expr *expr) {
  static const char *const TYPES[] = {"int", "number", "float", "string", "map", "list", "bool"};
  static const char *const LOOKUPS[] = {"get", "getAfter", "exists", "existsAfter"};
  static const char *const WRAPPERS[] = {"true",
                                         "false",
                                         "(!(%s))",
                                         "(%s && request.auth != null)",
                                         "(%s || request.auth.token.admin == true)",
                                         "(%s ? true : false)"};
  g_autofree char *self = source_new(ruleset, expr);
  g_autofree char *a =
      expr->count > 0 && expr->operands[0] ? source_new(ruleset, expr->operands[0]) : NULL;
  g_autofree char *b =
      expr->count > 1 && expr->operands[1] ? source_new(ruleset, expr->operands[1]) : NULL;
  bool is_test = expr->kind == EXPR_CALL || (expr->kind >= EXPR_OR && expr->kind < EXPR_ADD);
  if (is_test && (expr->kind == EXPR_CALL || below(random, 4) == 0))
    return g_strdup_printf(PICK(random, WRAPPERS), self);
  switch (expr->kind) {
  case EXPR_LITERAL: return edit_literal_new(random, ruleset, expr->literal);
  case EXPR_LIST:
    return a && below(random, 2) ? g_strdup_printf("[%s]", a)
                                 : g_strdup_printf("['extra', %s", strchr(self, '[') + 1);
  case EXPR_RESOURCE: return g_strdup("request.resource");
  case EXPR_FIELD:
    if (strcmp(expr->name, "resource") == 0) return g_strdup("resource");
    return g_str_has_suffix(a, "data") ? g_strdup_printf("%s.get('%s', null)", a, expr->name)
                                       : NULL;
  case EXPR_METHOD: return edit_method_new(random, expr, a, b);
  case EXPR_BUILTIN:
    return a && strchr(a, '/') ? g_strdup_printf("%s(%s)", PICK(random, LOOKUPS), a) : NULL;
  case EXPR_IS: return g_strdup_printf("(%s is %s)", a, PICK(random, TYPES));
  case EXPR_NOT: return g_strdup_printf("(%s)", a);
  default: return expr->kind >= EXPR_OR ? edit_binary_new(random, expr->kind, a, b) : NULL;
  }
}

static char *edit_allow_new(GRand *random, const Ruleset *ruleset, const Allow *allow) {
  static const char *const METHODS[] = {"read",   "write",  "get",    "list",
                                        "create", "update", "delete", "read, write"};
  g_autofree char *condition =
      allow->condition ? source_new(ruleset, allow->condition) : g_strdup("true");
  return g_strdup_printf(below(random, 4) ? "allow %s: if %s;"
                                          : "match /{below=**} { allow %s: if %s; }",
                         PICK(random, METHODS), condition);
}

Ruleset *mutate(GRand *random, const Ruleset *ruleset, GString *story) {
  for (;;) {
    bool on_allow = !ruleset->expr_count || below(random, 10) == 0;
    const Allow *allow = ruleset->allows[below(random, ruleset->allow_count)];
    const Expr *expr = on_allow ? NULL : ruleset->exprs[below(random, ruleset->expr_count)];
    Span span = on_allow ? allow->span : expr->span;
    g_autofree char *text =
        on_allow ? edit_allow_new(random, ruleset, allow) : edit_expr_new(random, ruleset, expr);
    if (!text) continue;
    if (on_allow && ruleset->source[span.end] == ';') span.end++;
    Ruleset *mutant = splice(ruleset, span, text, story);
    if (mutant) return mutant;
  }
}

Ruleset *rewrite(const Ruleset *ruleset, const Expr *expr, const char *text, GString *story) {
  return splice(ruleset, expr->span, text, story);
}

static void gather_literals(const Expr *expr, GPtrArray *literals) {
  if (expr && expr->kind == EXPR_LITERAL) g_ptr_array_add(literals, (void *)expr);
  for (size_t i = 0; expr && i < expr->count; i++) gather_literals(expr->operands[i], literals);
}

char *hide_literals_new(GRand *random, const Ruleset *ruleset, const Expr *condition,
                        json_t *fields, GString *pins) {
  g_autoptr(GPtrArray) literals = g_ptr_array_new();
  gather_literals(condition, literals);
  GString *text = g_string_new(NULL);
  uint32_t done = condition->span.start;
  for (guint i = 0; i < literals->len; i++) {
    const Expr *literal = literals->pdata[i];
    if (below(random, 3) == 0) continue;
    g_autofree char *name = g_strdup_printf("v%zu", json_object_size(fields));
    g_autofree char *read = g_strdup_printf("get(at('hidden', 'values')).data.%s", name);
    g_autofree char *source = source_new(ruleset, literal);
    json_object_set_new(fields, name, value_to_new_json(literal->literal));
    g_string_append_printf(text, "%.*s(%s)", (int)(literal->span.start - done),
                           ruleset->source + done, read);
    if (below(random, 8)) g_string_append_printf(pins, "%s in [%s] && ", read, source);
    done = literal->span.end;
  }
  g_string_append_len(text, ruleset->source + done, condition->span.end - done);
  return g_string_free(text, false);
}
