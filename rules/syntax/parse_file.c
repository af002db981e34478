/* The declarations of a file: its version, services, matches, functions and allows. */
#include "rules/syntax/parser.h"

#include <string.h>

/* What a file, a service or a match declares. */
typedef struct Body {
  GPtrArray *functions, *allows, *matches;
} Body;

static Body body_new(void) {
  return (Body){g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new()};
}

static void body_close(Parser *parser, Body *body, Match *match) {
  match->functions = parser_keep(parser, body->functions);
  match->function_count = body->functions->len;
  match->allows = parser_keep(parser, body->allows);
  match->allow_count = body->allows->len;
  match->matches = parser_keep(parser, body->matches);
  match->match_count = body->matches->len;
  g_ptr_array_unref(body->functions);
  g_ptr_array_unref(body->allows);
  g_ptr_array_unref(body->matches);
}

/* Reads the name of a parameter or a let into the next slot, which the caller then counts. */
static bool parse_local(Parser *parser, Function *function) {
  Local *local = &function->locals[function->local_count];
  local->span = parser->token.span;
  local->name = parser_name(parser, "a variable's name");
  if (!local->name) return false;
  for (const Local *other = function->locals; other < local; other++) {
    if (other->name == local->name)
      return parser_fail(parser, local->span, "'%s' is already defined here", local->name);
  }
  return parser_check_variable(parser, local->name, local->span);
}

static bool parse_parameters(Parser *parser, Function *function) {
  if (!parser_expect(parser, "(")) return false;
  if (parser_accept(parser, ")")) return true;
  do {
    if (!parse_local(parser, function)) return false;
    function->parameter_count = ++function->local_count;
    if (function->parameter_count > RULES_MAX_PARAMETERS)
      return parser_fail(parser, function->span, "a function takes at most %d parameters",
                         RULES_MAX_PARAMETERS);
  } while (parser_accept(parser, ","));
  return parser_expect(parser, ")");
}

static bool parse_let(Parser *parser, Function *function) {
  if (parser->ruleset->version == 1)
    return parser_fail(parser, parser->token.span, "'let' needs rules_version = '2'");
  if (!parse_local(parser, function) || !parser_expect(parser, "=")) return false;
  Expr *value = parse_expression(parser);
  function->locals[function->local_count++].value = value;
  if (!value || !parser_expect(parser, ";")) return false;
  return function->local_count - function->parameter_count <= RULES_MAX_LETS ||
         parser_fail(parser, parser->token.span, "a function holds at most %d lets",
                     RULES_MAX_LETS);
}

static bool parse_function(Parser *parser, Body *body) {
  Function *function = ARENA_NEW(parser->arena, Function, 1);
  *function = (Function){
      .span = parser->token.span,
      .id = parser->functions->len,
      .match = parser->match,
      .locals = ARENA_NEW(parser->arena, Local, RULES_MAX_PARAMETERS + RULES_MAX_LETS + 1)};
  function->name = parser_name(parser, "a function's name");
  if (!function->name || !calls_define(parser, function)) return false;
  g_ptr_array_add(parser->functions, function);
  g_ptr_array_add(body->functions, function);
  parser->function = function;
  if (!parse_parameters(parser, function) || !parser_expect(parser, "{")) return false;
  while (parser_accept(parser, "let")) {
    if (!parse_let(parser, function)) return false;
  }
  if (!parser_accept(parser, "return")) return parser_unexpected(parser, "'let' or 'return'");
  function->result = parse_expression(parser);
  if (!function->result) return false;
  parser->function = NULL;
  parser_accept(parser, ";");
  return parser_expect(parser, "}");
}

static unsigned methods_named(const char *word) {
  if (g_ascii_strcasecmp(word, "read") == 0) return 1U << METHOD_GET | 1U << METHOD_LIST;
  if (g_ascii_strcasecmp(word, "write") == 0)
    return 1U << METHOD_CREATE | 1U << METHOD_UPDATE | 1U << METHOD_DELETE;
  for (Method method = 0; method < METHOD_COUNT; method++) {
    if (g_ascii_strcasecmp(word, method_name(method)) == 0) return 1U << method;
  }
  return 0;
}

static bool parse_allow(Parser *parser, Body *body) {
  Allow *allow = ARENA_NEW(parser->arena, Allow, 1);
  *allow = (Allow){.span = parser->previous, .id = parser->allows->len, .match = parser->match};
  g_ptr_array_add(parser->allows, allow);
  g_ptr_array_add(body->allows, allow);
  do {
    if (parser->token.kind != TOKEN_NAME && parser->previous.start != allow->span.start)
      return parser_fail(parser, parser->previous, "expected a method after this comma");
    const char *word = parser_name(parser, "a method such as 'read' or 'write'");
    if (!word) return false;
    if (!methods_named(word)) allow->unknown_method = parser->previous;
    if (parser->reachable) allow->methods |= methods_named(word);
  } while (parser_accept(parser, ","));
  if (parser_at(parser, "if")) return parser_unexpected(parser, "':'");
  if (parser_accept(parser, ":")) {
    if (!parser_expect(parser, "if")) return false;
    allow->condition = parse_expression(parser);
    if (!allow->condition) return false;
  }
  allow->span = parser_span_from(parser, allow->span);
  parser_accept(parser, ";");
  return true;
}

static size_t count_segments(const Match *match, SegmentKind kind) {
  size_t count = 0;
  for (size_t i = 0; i < match->segment_count; i++) count += match->segments[i].kind == kind;
  return count;
}

/* Checks a wildcard that is about to be added to the match, and gives it a slot. */
static bool place_wildcard(Parser *parser, const Match *match, Segment *wildcard) {
  size_t recursive = count_segments(match, SEGMENT_RECURSIVE);
  wildcard->slot = recursive + count_segments(match, SEGMENT_WILDCARD);
  for (size_t i = match->inherited; i < match->segment_count; i++) {
    if (match->segments[i].kind != SEGMENT_LITERAL && match->segments[i].text == wildcard->text)
      return parser_fail(parser, parser->previous, "this path already has a wildcard named '%s'",
                         wildcard->text);
  }
  if (wildcard->kind != SEGMENT_RECURSIVE) return true;
  if (parser->ruleset->version == 2)
    return !recursive || parser_fail(parser, parser->previous,
                                     "a path, with those around it, takes one recursive wildcard");
  return (parser->token.kind != TOKEN_SEGMENT && !parser_at(parser, "/")) ||
         parser_fail(parser, parser->previous,
                     "a recursive wildcard must end the path, unless rules_version = '2'");
}

/* Adds segments to those inherited. `match->segments` has room for as many as are allowed. */
static bool parse_segments(Parser *parser, Match *match, Span keyword) {
  for (;;) {
    Segment segment = {.kind = SEGMENT_LITERAL};
    if (parser->token.kind == TOKEN_SEGMENT) {
      segment.text = parser_take_segment(parser);
      if (!segment.text) return parser_fail(parser, parser->previous, "malformed %% escape");
    } else if (!parser_at_wildcard(parser)) {
      break;
    } else if (!parser_take_wildcard(parser, &segment) ||
               !place_wildcard(parser, match, &segment)) {
      return false;
    }
    if (match->segment_count == RULES_MAX_SEGMENTS || segment.slot == RULES_MAX_WILDCARDS)
      return parser_fail(parser, keyword, "a whole path takes at most %d segments and %d wildcards",
                         RULES_MAX_SEGMENTS, RULES_MAX_WILDCARDS);
    match->segments[match->segment_count++] = segment;
  }
  if (parser_at(parser, "/"))
    return parser_fail(parser, parser->token.span, "expected a name or a {wildcard} after '/'");
  return match->segment_count > match->inherited ||
         parser_unexpected(parser, "a path that starts with '/'");
}

static const char *describe_path(Parser *parser, const Match *match) {
  static const char *const CLOSERS[] = {"", "}", "=**}"};
  const Segment *segments = match->segments;
  bool rooted = match->segment_count > 3 && strcmp(segments[0].text, "databases") == 0 &&
                strcmp(segments[2].text, "documents") == 0;
  g_autoptr(GString) text = g_string_new(NULL);
  for (size_t i = rooted ? 3 : 0; i < match->segment_count; i++) {
    g_string_append(text, segments[i].kind == SEGMENT_LITERAL ? "/" : "/{");
    g_string_append(g_string_append(text, segments[i].text), CLOSERS[segments[i].kind]);
  }
  return arena_copy(parser->arena, text->str, text->len);
}

static bool parse_match(Parser *parser, Body *body, int depth);

/* Reads what follows the '{' of a service, which has depth 0, or of a match. */
static bool parse_body(Parser *parser, Match *match, int depth) {
  if (parser_at(parser, "}"))
    return parser_fail(parser, parser->token.span, "a %s cannot be empty",
                       depth ? "match" : "service");
  Match *outer = parser->match;
  parser->match = match;
  Body body = body_new();
  bool parsed = true;
  while (parsed && !parser_accept(parser, "}")) {
    if (parser_accept(parser, "match"))
      parsed = parse_match(parser, &body, depth + 1);
    else if (parser_accept(parser, "function"))
      parsed = parse_function(parser, &body);
    else if (depth && parser_accept(parser, "allow"))
      parsed = parse_allow(parser, &body);
    else
      parsed = parser_unexpected(parser, depth ? "'allow', 'function', 'match' or '}'"
                                               : "'function', 'match' or '}'");
  }
  body_close(parser, &body, match);
  parser->match = outer;
  return parsed;
}

/* Whether Firebase gets as far as the body of a match. It passes over stray characters. */
static bool at_body(const Parser *parser) {
  Token first = parser->token;
  if (first.kind != TOKEN_STRAY)
    return parser_at(parser, "allow") || parser_at(parser, "function") ||
           parser_at(parser, "match") || parser_at(parser, "}") || first.kind == TOKEN_SEGMENT;
  while (first.kind == TOKEN_STRAY) first = token_after(parser->ruleset->source, first.span);
  return first.kind != TOKEN_NAME;
}

/* Takes the '{' of a match. Firebase blames the path for whatever else follows it. */
static bool open_match(Parser *parser, const Match *match) {
  bool opened = parser_accept(parser, "{");
  if (opened && at_body(parser)) return true;
  parser_unexpected(parser, opened ? "'allow', 'function' or 'match'" : "'{'");
  if (parser->problem->line == match->span.line) return false;
  g_auto(Problem) cause = *parser->problem;
  *parser->problem = (Problem){0};
  return parser_fail(parser, match->span, "this match starts badly, on line %d: %s", cause.line,
                     cause.message);
}

static bool parse_match(Parser *parser, Body *body, int depth) {
  Span keyword = parser->previous;
  if (depth > RULES_MAX_MATCH_DEPTH)
    return parser_fail(parser, keyword, "matches nest at most %d deep", RULES_MAX_MATCH_DEPTH);
  const Match *parent = parser->match;
  Match *match = ARENA_NEW(parser->arena, Match, 1);
  Segment segments[RULES_MAX_SEGMENTS];
  *match = (Match){.span = parser->token.span,
                   .parent = parent,
                   .segments = segments,
                   .segment_count = parent->segment_count,
                   .inherited = parent->segment_count};
  for (size_t i = 0; i < match->inherited; i++) segments[i] = parent->segments[i];
  bool parsed = parse_segments(parser, match, keyword);
  match->segments = arena_copy(parser->arena, segments, match->segment_count * sizeof *segments);
  match->span = parser_span_from(parser, match->span);
  if (!parsed || !open_match(parser, match)) return false;
  match->path = describe_path(parser, match);
  g_ptr_array_add(body->matches, match);
  bool reachable = parser->reachable;
  if (parser->ruleset->version == 1 && count_segments(parent, SEGMENT_RECURSIVE))
    parser->reachable = false;
  parsed = parse_body(parser, match, depth);
  parser->reachable = reachable;
  return parsed;
}

static bool parse_service(Parser *parser, Body *body, GHashTable *names) {
  Span span = parser->token.span;
  const char *text = parser->ruleset->source + span.start;
  size_t length = strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-");
  if (length == 0) return parser_unexpected(parser, "a service such as cloud.firestore");
  parser->token.span.end = span.start + (uint32_t)length;
  const char *name = parser_take(parser);
  if (!g_hash_table_add(names, (void *)name))
    return parser_fail(parser, span, "the service '%s' is already defined", name);
  parser->reachable = strcmp(name, "cloud.firestore") == 0;
  if (parser->reachable) parser->ruleset->has_firestore_service = true;
  Match *service = ARENA_NEW(parser->arena, Match, 1);
  *service = (Match){.span = parser->previous, .parent = parser->match, .path = ""};
  g_ptr_array_add(body->matches, service);
  return parser_expect(parser, "{") && parse_body(parser, service, 0);
}

static bool parse_version(Parser *parser) {
  Span keyword = parser->token.span;
  parser->ruleset->version = 1;
  if (!parser_accept(parser, "rules_version")) return true;
  if (!parser_expect(parser, "=")) return false;
  if (parser->token.kind != TOKEN_STRING) return parser_unexpected(parser, "'1' or '2' in quotes");
  const char *quoted = parser_take(parser);
  if (strlen(quoted) != 3 || (quoted[1] != '1' && quoted[1] != '2'))
    return parser_fail(parser, keyword, "rules_version must be '1' or '2'");
  parser->ruleset->version = quoted[1] - '0';
  parser_accept(parser, ";");
  return true;
}

bool parse_file(Parser *parser) {
  Match *root = ARENA_NEW(parser->arena, Match, 1);
  root->path = "";
  parser->ruleset->root = parser->match = root;
  if (!parse_version(parser)) return false;
  g_autoptr(GHashTable) services = g_hash_table_new(NULL, NULL);
  Body body = body_new();
  bool parsed = true;
  do {
    if (parser_accept(parser, "service"))
      parsed = parse_service(parser, &body, services);
    else if (parser_accept(parser, "function"))
      parsed = parse_function(parser, &body);
    else
      parsed = parser_unexpected(parser, "'service' or 'function'");
  } while (parsed && parser->token.kind != TOKEN_END);
  body_close(parser, &body, root);
  return parsed;
}
