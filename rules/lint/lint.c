#include "rules/lint/lint.h"

#include "rules/eval/library.h"
#include "rules/eval/lookup.h"
#include "rules/lint/futile.h"
#include "rules/lint/overlap.h"
#include "rules/syntax/lexer.h"

typedef struct Linter {
  const Ruleset *ruleset;
  GArray *warnings;
  bool *called; /* by Function.id */
  const Match *match;
  const Function *function; /* or NULL */
} Linter;

static bool is_full(const Linter *linter) {
  return linter->warnings->len == LINT_MAX_WARNINGS;
}

G_GNUC_PRINTF(3, 4) static void warn(const Linter *linter, Span span, const char *format, ...) {
  if (is_full(linter)) return;
  va_list arguments;
  va_start(arguments, format);
  Warning warning = {span, g_strdup_vprintf(format, arguments)};
  va_end(arguments);
  g_array_append_val(linter->warnings, warning);
}

static void warn_unknown(const Linter *linter, Span span, const char *what, const char *word,
                         const char *const *known) {
  g_auto(Problem) cause = {0};
  problem_unknown(&cause, what, word, known);
  warn(linter, span, "%s", cause.message);
}

static void add_variables(const Linter *linter, GPtrArray *names) {
  g_ptr_array_add(names, "request");
  g_ptr_array_add(names, "resource");
  for (size_t i = 0; linter->function && i < linter->function->local_count; i++)
    g_ptr_array_add(names, (void *)linter->function->locals[i].name);
  for (size_t i = 0; i < linter->match->segment_count; i++) {
    const Segment *segment = &linter->match->segments[i];
    if (segment->kind != SEGMENT_LITERAL) g_ptr_array_add(names, (void *)segment->text);
  }
}

static void add_functions(const Linter *linter, GPtrArray *names) {
  for (const Match *scope = linter->match; scope; scope = scope->parent) {
    for (size_t i = 0; i < scope->function_count; i++)
      g_ptr_array_add(names, (void *)scope->functions[i]->name);
  }
  for (const char *const *name = LOOKUP_NAMES; *name; name++) g_ptr_array_add(names, (void *)*name);
  library_list_names(names, false);
}

/* Where a reader would look for the name: a method's or field's comes after its object and a dot.
 */
static Span name_span(const Linter *linter, const Expr *expr) {
  if (expr->kind != EXPR_METHOD && expr->kind != EXPR_FIELD) return expr->span;
  const char *source = linter->ruleset->source;
  Span object = expr->operands[0]->span;
  for (size_t i = object.start; i < object.end; i++) object.line += source[i] == '\n';
  return token_after(source, token_after(source, object).span).span;
}

static void warn_unknown_name(const Linter *linter, const Expr *expr) {
  g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, NULL, TRUE);
  const char *what = "method";
  if (expr->kind == EXPR_UNKNOWN) {
    what = "variable";
    add_variables(linter, names);
  } else if (expr->kind == EXPR_BUILTIN) {
    what = "function";
    add_functions(linter, names);
  } else {
    library_list_names(names, true);
  }
  warn_unknown(linter, name_span(linter, expr), what, expr->name,
               (const char *const *)names->pdata);
}

static bool is_field_of_request(const Expr *expr, const char *name) {
  return expr->kind == EXPR_FIELD && expr->operands[0]->kind == EXPR_REQUEST &&
         g_str_equal(expr->name, name);
}

/* The fields that Firestore may give this object, or NULL if they are the application's. */
static const char *const *fixed_fields(const Expr *object) {
  static const char *const REQUEST[] = {
      "auth",          "method", "path",       "query",      "resource",    "time",   "headers",
      "inTransaction", "fields", "readFields", "transforms", "writeFields", "autoId", NULL};
  static const char *const RESOURCE[] = {"data", "id", "__name__", NULL};
  static const char *const AUTH[] = {"uid", "token", NULL};
  if (object->kind == EXPR_REQUEST) return REQUEST;
  if (is_field_of_request(object, "auth")) return AUTH;
  bool is_resource = object->kind == EXPR_RESOURCE || is_field_of_request(object, "resource") ||
                     (lookup_is_called(object) && lookup_reads_fields(object->name));
  return is_resource ? RESOURCE : NULL;
}

/* The usual slip is to leave out the `data` or `token` that holds the application's fields. */
static void check_field(const Linter *linter, const Expr *field) {
  const char *const *known = fixed_fields(field->operands[0]);
  if (!known || g_strv_contains(known, field->name) || !linter->ruleset->has_firestore_service)
    return;
  g_autofree char *list = g_strjoinv(", ", (char **)known);
  warn(linter, name_span(linter, field), "unknown field '%s'; the fields here are %s", field->name,
       list);
}

static bool is_recursive_wildcard(const Linter *linter, const Expr *expr) {
  for (size_t i = 0; expr && expr->kind == EXPR_WILDCARD && i < linter->match->segment_count; i++) {
    const Segment *segment = &linter->match->segments[i];
    if (segment->kind == SEGMENT_RECURSIVE && segment->slot == expr->slot) return true;
  }
  return false;
}

/* Whether the expression is plainly a string, or a list of strings. */
static bool is_text(const Linter *linter, const Expr *expr) {
  if (expr->kind == EXPR_LIST) return expr->count > 0 && is_text(linter, expr->operands[0]);
  if (expr->kind == EXPR_ADD)
    return is_text(linter, expr->operands[0]) || is_text(linter, expr->operands[1]);
  if (expr->kind == EXPR_WILDCARD) return !is_recursive_wildcard(linter, expr);
  if (expr->kind == EXPR_FIELD)
    return g_str_equal(expr->name, "uid") && is_field_of_request(expr->operands[0], "auth");
  return expr->kind == EXPR_LITERAL && expr->literal->type == RIFFLE_STRING;
}

static bool takes_as_string(const Linter *linter, const Expr *expr, size_t operand) {
  if (expr->kind == EXPR_METHOD && operand == 0)
    return !g_str_equal(expr->name, "bind") && !g_str_equal(expr->name, "segments");
  if (expr->kind == EXPR_METHOD)
    return g_strv_contains((const char *[]){"matches", "split", "replace", "join", NULL},
                           expr->name);
  if (expr->kind == EXPR_INDEX) return operand == 1;
  if (expr->kind == EXPR_IS) return g_str_equal(expr->name, "string");
  if (expr->kind >= EXPR_LESS) return true;
  return expr->kind >= EXPR_IN && is_text(linter, expr->operands[!operand]);
}

static void check_wildcards(const Linter *linter, const Expr *expr) {
  for (size_t i = 0; i < expr->count; i++) {
    const Expr *wildcard = expr->operands[i];
    if (is_recursive_wildcard(linter, wildcard) && takes_as_string(linter, expr, i))
      warn(linter, wildcard->span,
           "the recursive wildcard '%s' is a path, not a string; %s[0] is its first segment",
           wildcard->name, wildcard->name);
  }
}

static void check_expr(const Linter *linter, const Expr *expr) {
  if (!expr || is_full(linter)) return;
  bool known = expr->kind != EXPR_UNKNOWN;
  bool count_fits = true;
  if (expr->kind == EXPR_CALL) {
    linter->called[expr->function->id] = true;
    count_fits = expr->count == expr->function->parameter_count;
  } else if (lookup_is_called(expr)) {
    count_fits = expr->count == 1;
  } else if (expr->kind == EXPR_BUILTIN || expr->kind == EXPR_METHOD) {
    known = library_knows(expr, &count_fits);
  } else if (expr->kind == EXPR_FIELD) {
    check_field(linter, expr);
  }
  if (!known)
    warn_unknown_name(linter, expr);
  else if (!count_fits)
    warn(linter, name_span(linter, expr), "wrong number of arguments for '%s'", expr->name);
  check_wildcards(linter, expr);
  for (size_t i = 0; i < expr->count; i++) check_expr(linter, expr->operands[i]);
}

static bool is_refusal(const Allow *allow) {
  return allow->condition && allow->condition->literal == riffle_boolean(false);
}

/* Those of `methods` for which the allow may hold. */
static unsigned live_methods(const Allow *allow, unsigned methods) {
  unsigned live = allow->methods & methods;
  for (Method method = 0; method < METHOD_COUNT; method++) {
    if (live & 1U << method && futile_cause(allow, method)) live ^= 1U << method;
  }
  return live;
}

/* A wide `if false` with narrower allows inside it is a default, and means what it says. */
static bool overrides(const Allow *grant, const Allow *refusal, int version) {
  if (!(grant->methods & refusal->methods) || is_refusal(grant)) return false;
  if (grant->match == refusal->match) return !(refusal->methods & ~grant->methods);
  Overlap overlap = overlap_of(refusal->match, grant->match, version);
  return overlap.shared && (overlap.second_only || !overlap.first_only);
}

static void check_refusal(const Linter *linter, const Allow *refusal) {
  const Ruleset *ruleset = linter->ruleset;
  for (size_t i = 0; i < ruleset->allow_count && !is_full(linter); i++) {
    const Allow *grant = ruleset->allows[i];
    if (!overrides(grant, refusal, ruleset->version)) continue;
    unsigned live = live_methods(grant, refusal->methods);
    if (!live) continue;
    Method method = (Method)g_bit_nth_lsf(live, -1);
    warn(linter, refusal->span,
         "'if false' does not forbid %s: the allow on line %d, in match %s, overrides it",
         method_name(method), grant->span.line, grant->match->path);
    return;
  }
}

/* Whether the allow has the word for this very method, and not just `read` or `write`. */
static bool names_method(const Linter *linter, const Allow *allow, Method method) {
  const char *source = linter->ruleset->source;
  Span word = {.end = allow->span.start};
  while ((word = token_after(source, word).span).end <= allow->condition->span.start) {
    g_autofree char *text = g_strndup(source + word.start, word.end - word.start);
    if (g_str_equal(text, method_name(method))) return true;
  }
  return false;
}

/* Whether another allow of the match speaks of the method, so that its author has thought of it. */
static bool is_settled_nearby(const Allow *allow, Method method) {
  for (size_t i = 0; i < allow->match->allow_count; i++) {
    const Allow *other = allow->match->allows[i];
    if (other != allow && live_methods(other, 1U << method)) return true;
  }
  return false;
}

static void check_futility(const Linter *linter, const Allow *allow) {
  g_autoptr(GString) methods = g_string_new(NULL);
  bool lacks_stored = false;
  bool lacks_written = false;
  for (Method method = 0; method < METHOD_COUNT; method++) {
    if (!(allow->methods & 1U << method) || !futile_cause(allow, method)) continue;
    if (!names_method(linter, allow, method) && is_settled_nearby(allow, method)) continue;
    g_string_append_printf(methods, "%s%s", methods->len ? " or " : "", method_name(method));
    *(method == METHOD_CREATE ? &lacks_stored : &lacks_written) = true;
  }
  if (!methods->len) return;
  warn(linter, allow->span, "this allow can never hold for %s: %s%s%s", methods->str,
       lacks_stored ? "resource is null in a create, whose fields are in request.resource.data"
                    : "",
       lacks_stored && lacks_written ? ", and " : "",
       lacks_written ? "only a create or an update has a request.resource" : "");
}

static void check_version(const Linter *linter) {
  const Ruleset *ruleset = linter->ruleset;
  if (ruleset->version != 1 || !ruleset->has_firestore_service) return;
  warn(linter, token_after(ruleset->source, (Span){.line = 1}).span,
       "these rules are version 1, in which {name=**} needs at least one segment and no collection "
       "group can be matched; start the file with rules_version = '2';");
}

static void check_allow(const Linter *linter, const Allow *allow) {
  static const char *const METHODS[] = {"read",   "write",  "get",    "list",
                                        "create", "update", "delete", NULL};
  Span word = allow->unknown_method;
  if (word.end > word.start) {
    g_autofree char *text = g_strndup(linter->ruleset->source + word.start, word.end - word.start);
    warn_unknown(linter, word, "method", text, METHODS);
  } else if (!allow->methods) {
    warn(linter, allow->span, "no Firestore request reaches this allow: %s",
         linter->ruleset->has_firestore_service
             ? "it is in another service, or below a recursive wildcard of version 1"
             : "the file has no 'service cloud.firestore'");
  }
  if (is_refusal(allow)) check_refusal(linter, allow);
  if (!is_full(linter)) check_futility(linter, allow);
  check_expr(linter, allow->condition);
}

static int compare_warnings(const void *a, const void *b) {
  return (int)((const Warning *)a)->span.start - (int)((const Warning *)b)->span.start;
}

static void clear_warning(void *warning) {
  g_free(((Warning *)warning)->message);
}

GArray *lint_new_warnings(const Ruleset *ruleset) {
  g_autofree bool *called = g_new0(bool, ruleset->function_count);
  Linter linter = {ruleset, g_array_new(FALSE, FALSE, sizeof(Warning)), .called = called};
  g_array_set_clear_func(linter.warnings, clear_warning);
  check_version(&linter);
  for (size_t i = 0; i < ruleset->allow_count; i++) {
    linter.match = ruleset->allows[i]->match;
    check_allow(&linter, ruleset->allows[i]);
  }
  for (size_t i = 0; i < ruleset->function_count; i++) {
    const Function *function = linter.function = ruleset->functions[i];
    linter.match = function->match;
    for (size_t j = 0; j < function->local_count; j++)
      check_expr(&linter, function->locals[j].value);
    check_expr(&linter, function->result);
  }
  for (size_t i = 0; i < ruleset->function_count; i++) {
    const Function *function = ruleset->functions[i];
    if (!called[i]) warn(&linter, function->span, "unused function '%s'", function->name);
  }
  g_array_sort(linter.warnings, compare_warnings);
  return linter.warnings;
}
