#include "rules/syntax/parser.h"

#include <string.h>

typedef struct Operator {
  const char *text;
  ExprKind kind;
  int precedence;
} Operator;

static const Operator OPERATORS[] = {{"||", EXPR_OR, 1},      {"&&", EXPR_AND, 2},
                                     {"in", EXPR_IN, 3},      {"is", EXPR_IS, 4},
                                     {"==", EXPR_EQUAL, 5},   {"!=", EXPR_NOT_EQUAL, 5},
                                     {"<", EXPR_LESS, 6},     {"<=", EXPR_LESS_EQUAL, 6},
                                     {">", EXPR_GREATER, 6},  {">=", EXPR_GREATER_EQUAL, 6},
                                     {"+", EXPR_ADD, 7},      {"-", EXPR_SUBTRACT, 7},
                                     {"*", EXPR_MULTIPLY, 8}, {"/", EXPR_DIVIDE, 8},
                                     {"%", EXPR_REMAINDER, 8}};

static Expr *parse_conditional(Parser *parser);

static Expr *fail_too_deep(Parser *parser, Span span) {
  parser_fail(parser, span,
              "this expression is nested too deeply; the limit is %d levels, and "
              "each operator in a chain is one",
              RULES_MAX_EXPRESSION_DEPTH);
  return NULL;
}

/* A node that reaches from `first` to the last token taken. */
static Expr *node(Parser *parser, ExprKind kind, Span first, Expr *const *operands, size_t count) {
  Expr *expr = ARENA_NEW(parser->arena, Expr, 1);
  *expr =
      (Expr){.kind = kind,
             .span = parser_span_from(parser, first),
             .id = parser->exprs->len,
             .operands = count ? arena_copy(parser->arena, operands, count * sizeof expr) : NULL,
             .count = count,
             .height = 1};
  g_ptr_array_add(parser->exprs, expr);
  for (size_t i = 0; i < count; i++) {
    if (operands[i]) expr->height = MAX(expr->height, operands[i]->height + 1);
  }
  return expr->height <= RULES_MAX_TREE_HEIGHT ? expr : fail_too_deep(parser, first);
}

static Expr *named(Expr *expr, const char *name) {
  if (expr) expr->name = name;
  return expr;
}

static Expr *node_of(Parser *parser, ExprKind kind, Span first, const GPtrArray *operands) {
  return node(parser, kind, first, (Expr *const *)operands->pdata, operands->len);
}

static Expr *literal(Parser *parser, Span first, const riffle_value *value) {
  Expr *expr = node(parser, EXPR_LITERAL, first, NULL, 0);
  expr->literal = value;
  return expr;
}

static bool add_expression(Parser *parser, GPtrArray *operands) {
  Expr *expr = parse_conditional(parser);
  g_ptr_array_add(operands, expr);
  return expr != NULL;
}

/* Reads expressions, or key: value pairs, and the bracket that closes them. */
static bool parse_items(Parser *parser, const char *close, bool pairs, GPtrArray *operands) {
  while (!parser_accept(parser, close)) {
    if (!add_expression(parser, operands)) return false;
    if (pairs && !(parser_expect(parser, ":") && add_expression(parser, operands))) return false;
    if (!parser_accept(parser, ",")) return parser_expect(parser, close);
  }
  return true;
}

static Expr *parse_collection(Parser *parser, ExprKind kind, const char *close) {
  Span first = parser->previous;
  g_autoptr(GPtrArray) items = g_ptr_array_new();
  if (!parse_items(parser, close, kind == EXPR_MAP, items)) return NULL;
  return node_of(parser, kind, first, items);
}

static Expr *parse_number(Parser *parser) {
  Token token = parser->token;
  const char *text = parser_take(parser);
  riffle_pool *pool = parser->ruleset->pool;
  if (token.kind == TOKEN_FLOAT)
    return literal(parser, token.span, riffle_float(pool, g_ascii_strtod(text, NULL)));
  gint64 integer = 0;
  if (g_ascii_string_to_signed(text, 10, 0, INT64_MAX, &integer, NULL))
    return literal(parser, token.span, riffle_integer(pool, integer));
  parser_fail(parser, token.span, "this number does not fit in a 64-bit integer");
  return NULL;
}

static Expr *parse_string(Parser *parser) {
  Token token = parser->token;
  parser_advance(parser);
  const char *source = parser->ruleset->source;
  g_autoptr(GString) text = g_string_new(NULL);
  if (token.kind == TOKEN_OPEN_STRING && source[token.span.end] == '\\') {
    parser_fail(parser, parser->token.span, "unknown escape; for a backslash, write \\\\");
  } else if (token.kind == TOKEN_OPEN_STRING) {
    parser_fail(parser, parser->token.span, "the string on line %d is not closed", token.span.line);
  } else if (!token_append_text(text, source, token)) {
    parser_fail(parser, token.span, "bytes cannot hold a \\u escape");
  } else {
    riffle_type type = token.kind == TOKEN_BYTES ? RIFFLE_BYTES : RIFFLE_STRING;
    return literal(parser, token.span,
                   riffle_text(parser->ruleset->pool, type, text->str, text->len));
  }
  return NULL;
}

static bool at_path(const Parser *parser) {
  return parser->token.kind == TOKEN_SEGMENT || parser_at(parser, "/$(") ||
         parser_at_wildcard(parser);
}

static Expr *parse_path_segment(Parser *parser) {
  Span first = parser->token.span;
  if (parser_accept(parser, "/$(")) {
    Expr *expr = parse_conditional(parser);
    return expr && parser_expect(parser, ")") ? expr : NULL;
  }
  if (parser->token.kind == TOKEN_SEGMENT) {
    const char *text = parser_take_segment(parser);
    return named(node(parser, EXPR_SEGMENT, first, NULL, 0), text);
  }
  Segment wildcard;
  if (!parser_take_wildcard(parser, &wildcard)) return NULL;
  const char *suffix = wildcard.kind == SEGMENT_RECURSIVE ? "=**" : "";
  return named(node(parser, EXPR_PLACEHOLDER, first, NULL, 0),
               arena_format(parser->arena, "%s%s", wildcard.text, suffix));
}

static Expr *parse_path(Parser *parser) {
  Span first = parser->token.span;
  g_autoptr(GPtrArray) segments = g_ptr_array_new();
  while (at_path(parser)) {
    Expr *segment = parse_path_segment(parser);
    if (!segment) return NULL;
    g_ptr_array_add(segments, segment);
  }
  return node_of(parser, EXPR_PATH, first, segments);
}

/* Names are interned, so their addresses tell them apart. */
static ExprKind find_variable(const Parser *parser, const char *name, size_t *slot) {
  for (*slot = 0; parser->function && *slot < parser->function->local_count; ++*slot) {
    if (parser->function->locals[*slot].name == name) return EXPR_LOCAL;
  }
  for (size_t i = parser->match->segment_count; i-- > 0;) {
    const Segment *segment = &parser->match->segments[i];
    *slot = segment->slot;
    if (segment->kind != SEGMENT_LITERAL && segment->text == name) return EXPR_WILDCARD;
  }
  if (strcmp(name, "request") == 0) return EXPR_REQUEST;
  return strcmp(name, "resource") == 0 ? EXPR_RESOURCE : EXPR_UNKNOWN;
}

static Expr *parse_package_call(Parser *parser, const char *package) {
  Span first = parser->previous;
  const char *function = NULL;
  if (parser_accept(parser, ".") && parser->token.kind == TOKEN_NAME)
    function = parser_take(parser);
  if (!function || !parser_accept(parser, "(")) {
    parser_check_variable(parser, package, first);
    return NULL;
  }
  g_autoptr(GPtrArray) arguments = g_ptr_array_new();
  if (!parse_items(parser, ")", false, arguments)) return NULL;
  return named(node_of(parser, EXPR_BUILTIN, first, arguments),
               arena_format(parser->arena, "%s.%s", package, function));
}

static Expr *parse_name(Parser *parser) {
  Span first = parser->token.span;
  const char *name = parser_take(parser);
  if (parser_accept(parser, "(")) {
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    if (!parse_items(parser, ")", false, arguments)) return NULL;
    CallSite site = {named(node_of(parser, EXPR_BUILTIN, first, arguments), name), parser->match,
                     parser->function};
    g_array_append_val(parser->call_sites, site);
    return site.call;
  }
  if (name_is_package(name)) return parse_package_call(parser, name);
  size_t slot = 0;
  Expr *expr = node(parser, find_variable(parser, name, &slot), first, NULL, 0);
  expr->slot = slot;
  return named(expr, name);
}

static Expr *parse_primary(Parser *parser) {
  Span first = parser->token.span;
  switch (parser->token.kind) {
  case TOKEN_NAME: return parse_name(parser);
  case TOKEN_INTEGER:
  case TOKEN_FLOAT: return parse_number(parser);
  case TOKEN_STRING:
  case TOKEN_BYTES:
  case TOKEN_OPEN_STRING: return parse_string(parser);
  default: break;
  }
  if (at_path(parser)) return parse_path(parser);
  if (parser_accept(parser, "true")) return literal(parser, first, riffle_boolean(true));
  if (parser_accept(parser, "false")) return literal(parser, first, riffle_boolean(false));
  if (parser_accept(parser, "null")) return literal(parser, first, riffle_null());
  if (parser_accept(parser, "[")) return parse_collection(parser, EXPR_LIST, "]");
  if (parser_accept(parser, "{")) return parse_collection(parser, EXPR_MAP, "}");
  if (!parser_accept(parser, "(")) {
    parser_unexpected(parser, "an expression");
    return NULL;
  }
  Expr *expr = parse_conditional(parser);
  if (!expr || !parser_expect(parser, ")")) return NULL;
  expr->parentheses++;
  expr->span = parser_span_from(parser, first);
  return expr;
}

/* Firebase checks the pattern of matches() and split() if it is a literal, but not of replace(). */
static bool compile_pattern(Parser *parser, const Expr *method) {
  if (method->count != 2 || !riffle_is(method->operands[1]->literal, RIFFLE_STRING) ||
      (strcmp(method->name, "matches") != 0 && strcmp(method->name, "split") != 0))
    return true;
  Expr *argument = method->operands[1];
  g_auto(Problem) cause = {0};
  argument->pattern = pattern_compile(argument->literal->text, argument->literal->length, &cause);
  return argument->pattern ||
         parser_fail(parser, argument->span, "invalid pattern: %s", cause.message);
}

static Expr *parse_member(Parser *parser, Expr *object) {
  bool reserved = parser->token.kind == TOKEN_KEYWORD && !parser_at(parser, "service") &&
                  !parser_at(parser, "rules_version");
  const char *name = reserved ? parser_take(parser) : parser_name(parser, "a field's name");
  if (!name) return NULL;
  if (reserved || !parser_accept(parser, "("))
    return named(node(parser, EXPR_FIELD, object->span, &object, 1), name);
  g_autoptr(GPtrArray) operands = g_ptr_array_new();
  g_ptr_array_add(operands, object);
  if (!parse_items(parser, ")", false, operands)) return NULL;
  Expr *method = named(node_of(parser, EXPR_METHOD, object->span, operands), name);
  return method && compile_pattern(parser, method) ? method : NULL;
}

static Expr *parse_subscript(Parser *parser, Expr *object) {
  Expr *operands[3] = {object};
  if (!parser_at(parser, ":")) {
    operands[1] = parse_conditional(parser);
    if (!operands[1]) return NULL;
  }
  bool slice = parser_accept(parser, ":");
  if (slice && !parser_at(parser, "]")) {
    operands[2] = parse_conditional(parser);
    if (!operands[2]) return NULL;
  }
  if (!parser_expect(parser, "]")) return NULL;
  return node(parser, slice ? EXPR_SLICE : EXPR_INDEX, object->span, operands, slice ? 3 : 2);
}

static Expr *parse_postfix(Parser *parser) {
  Expr *expr = parse_primary(parser);
  while (expr) {
    if (parser_accept(parser, "."))
      expr = parse_member(parser, expr);
    else if (parser_accept(parser, "["))
      expr = parse_subscript(parser, expr);
    else
      break;
  }
  return expr;
}

/* Runs `parse` one level down, which bounds the parser's own recursion. */
static Expr *nested(Parser *parser, Expr *(*parse)(Parser *)) {
  if (parser->nesting == RULES_MAX_EXPRESSION_DEPTH)
    return fail_too_deep(parser, parser->token.span);
  parser->nesting++;
  Expr *expr = parse(parser);
  parser->nesting--;
  return expr;
}

static Expr *parse_unary(Parser *parser) {
  Span first = parser->token.span;
  bool negates = parser_accept(parser, "-");
  if (!negates && !parser_accept(parser, "!")) return parse_postfix(parser);
  /* The smallest integer has no positive counterpart to negate. */
  if (negates && parser_accept(parser, "9223372036854775808"))
    return literal(parser, first, riffle_integer(parser->ruleset->pool, INT64_MIN));
  Expr *operand = negates ? parse_postfix(parser) : nested(parser, parse_unary);
  return operand ? node(parser, negates ? EXPR_NEGATE : EXPR_NOT, first, &operand, 1) : NULL;
}

static Expr *parse_type_test(Parser *parser, Expr *value) {
  static const char *const TYPES[] = {"bool",   "bytes",  "constraint", "duration", "float",
                                      "int",    "latlng", "list",       "map",      "map_diff",
                                      "number", "path",   "set",        "string",   "timestamp",
                                      "vector", NULL};
  const char *type = parser_name(parser, "a type");
  if (!type) return NULL;
  if (g_strv_contains(TYPES, type))
    return named(node(parser, EXPR_IS, value->span, &value, 1), type);
  g_auto(Problem) cause = {0};
  problem_unknown(&cause, "type", type, TYPES);
  parser_fail(parser, parser->token.span, "%s", cause.message);
  return NULL;
}

static const Operator *accept_operator(Parser *parser, int least_precedence) {
  char first = parser->ruleset->source[parser->token.span.start];
  for (size_t i = 0; i < G_N_ELEMENTS(OPERATORS); i++) {
    if (OPERATORS[i].text[0] == first && OPERATORS[i].precedence >= least_precedence &&
        parser_accept(parser, OPERATORS[i].text))
      return &OPERATORS[i];
  }
  return NULL;
}

static Expr *parse_binary(Parser *parser, int least_precedence) {
  Expr *left = parse_unary(parser);
  while (left) {
    const Operator *found = accept_operator(parser, least_precedence);
    if (!found) break;
    if (found->kind == EXPR_IS) {
      left = parse_type_test(parser, left);
      continue;
    }
    Expr *right = parse_binary(parser, found->precedence + 1);
    left = right ? node(parser, found->kind, left->span, (Expr *[]){left, right}, 2) : NULL;
  }
  return left;
}

static Expr *parse_choice(Parser *parser) {
  Expr *condition = parse_binary(parser, 0);
  if (!condition || !parser_accept(parser, "?")) return condition;
  Expr *then = parse_conditional(parser);
  Expr *otherwise = then && parser_expect(parser, ":") ? parse_conditional(parser) : NULL;
  if (!otherwise) return NULL;
  return node(parser, EXPR_CONDITIONAL, condition->span, (Expr *[]){condition, then, otherwise}, 3);
}

static Expr *parse_conditional(Parser *parser) {
  return nested(parser, parse_choice);
}

/* The first expression that lies too deep by Firebase's count, or NULL. */
static const Expr *find_too_deep(const Expr *expr, int depth) {
  if (!expr || expr->kind == EXPR_SEGMENT || expr->kind == EXPR_PLACEHOLDER) return NULL;
  depth += expr->parentheses;
  if (depth > RULES_MAX_EXPRESSION_DEPTH) return expr;
  bool first_is_free = expr->kind == EXPR_NEGATE || expr->kind == EXPR_FIELD ||
                       expr->kind == EXPR_METHOD || expr->kind == EXPR_INDEX ||
                       expr->kind == EXPR_SLICE;
  const Expr *found = NULL;
  for (size_t i = 0; i < expr->count && !found; i++)
    found = find_too_deep(expr->operands[i], depth + !(i == 0 && first_is_free));
  return found;
}

Expr *parse_expression(Parser *parser) {
  Expr *expr = parse_conditional(parser);
  const Expr *too_deep = find_too_deep(expr, 1);
  return too_deep ? fail_too_deep(parser, too_deep->span) : expr;
}
