/* Taking tokens, and saying what is wrong with them. */
#include "rules/syntax/parser.h"

#include "rules/syntax/source.h"

#include <string.h>

enum { LONGEST_QUOTED_TOKEN = 40 };

static const char *text_at(const Parser *parser, Token token) {
  return parser->ruleset->source + token.span.start;
}

static bool token_is(const Parser *parser, Token token, const char *text) {
  const char *at = text_at(parser, token);
  size_t length = token.span.end - token.span.start;
  return *at == *text && strncmp(at, text, length) == 0 && !text[length];
}

void parser_advance(Parser *parser) {
  parser->previous = parser->token.span;
  parser->token = token_after(parser->ruleset->source, parser->previous);
}

bool parser_at(const Parser *parser, const char *text) {
  return token_is(parser, parser->token, text);
}

bool parser_accept(Parser *parser, const char *text) {
  bool found = parser_at(parser, text);
  if (found) parser_advance(parser);
  return found;
}

bool parser_expect(Parser *parser, const char *text) {
  return parser_accept(parser, text) ||
         parser_unexpected(parser, arena_format(parser->arena, "'%s'", text));
}

const char *parser_take(Parser *parser) {
  Token token = parser->token;
  parser_advance(parser);
  size_t length = token.span.end - token.span.start;
  return riffle_text(parser->ruleset->pool, RIFFLE_STRING, text_at(parser, token), length)->text;
}

const char *parser_name(Parser *parser, const char *what) {
  if (parser->token.kind == TOKEN_NAME) return parser_take(parser);
  parser_unexpected(parser, what);
  return NULL;
}

bool parser_fail(Parser *parser, Span span, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *message = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  return problem_set_at(parser->problem, parser->ruleset->file, span.line,
                        source_column(parser->ruleset->source, span.start), "%s", message);
}

static bool fail_stray(Parser *parser) {
  const char *at = text_at(parser, parser->token);
  gunichar character = g_utf8_get_char(at);
  const char *hint = "";
  if (character >= 0x2018 && character <= 0x201F) hint = ", a curly quote; use ' or \"";
  if (g_unichar_isspace(character)) hint = ", which is not an ordinary space";
  if (character == '#') hint = "; a comment starts with //";
  if (g_ascii_isgraph(*at))
    return parser_fail(parser, parser->token.span, "unexpected character '%c'%s", *at, hint);
  return parser_fail(parser, parser->token.span, "unexpected character U+%04X%s", character, hint);
}

bool parser_unexpected(Parser *parser, const char *wanted) {
  Token token = parser->token;
  const char *at = text_at(parser, token);
  if (token.kind == TOKEN_STRAY) return fail_stray(parser);
  if (token.kind == TOKEN_END) {
    bool bare_returns = token.span.line == 1 && strchr(parser->ruleset->source, '\r');
    return parser_fail(parser, token.span, "expected %s, but the file ends%s", wanted,
                       bare_returns ? "; its lines end in CR alone, which does not end a comment"
                                    : "");
  }
  if (g_str_has_prefix(at, "/*"))
    return parser_fail(parser, token.span, "this comment is never closed");
  const char *hint = "";
  if (token.kind == TOKEN_KEYWORD && strstr(wanted, "name")) hint = ", which is a reserved word";
  if (token.kind == TOKEN_SEGMENT)
    hint = ", which reads as a path; a path follows 'match', and to divide, put a space after /";
  if (parser_at(parser, "=")) hint = "; to compare, write ==";
  g_autofree char *quoted =
      g_utf8_make_valid(at, MIN(token.span.end - token.span.start, LONGEST_QUOTED_TOKEN));
  return parser_fail(parser, token.span, "expected %s, but found '%s'%s", wanted, quoted, hint);
}

Span parser_span_from(const Parser *parser, Span first) {
  return (Span){first.start, parser->previous.end, first.line};
}

void *parser_keep(Parser *parser, const GPtrArray *array) {
  return arena_copy(parser->arena, array->pdata, array->len * sizeof *array->pdata);
}

bool name_is_package(const char *name) {
  static const char *const PACKAGES[] = {"duration", "hashing",   "latlng",
                                         "math",     "timestamp", NULL};
  return g_strv_contains(PACKAGES, name);
}

bool parser_check_variable(Parser *parser, const char *name, Span span) {
  return !name_is_package(name) ||
         parser_fail(parser, span, "'%s' is a package, and cannot be a variable", name);
}

bool parser_at_wildcard(const Parser *parser) {
  if (!parser_at(parser, "/")) return false;
  const char *source = parser->ruleset->source;
  Token brace = token_after(source, parser->token.span);
  Token name = token_after(source, brace.span);
  Token after = token_after(source, name.span);
  return token_is(parser, brace, "{") && name.kind == TOKEN_NAME &&
         (token_is(parser, after, "}") || token_is(parser, after, "="));
}

bool parser_take_wildcard(Parser *parser, Segment *segment) {
  parser_advance(parser);
  parser_advance(parser);
  *segment = (Segment){.kind = SEGMENT_WILDCARD, .text = parser_take(parser)};
  if (!parser_check_variable(parser, segment->text, parser->previous)) return false;
  if (parser_accept(parser, "=")) {
    if (!parser_expect(parser, "*")) return false;
    if (parser_accept(parser, "*")) segment->kind = SEGMENT_RECURSIVE;
  }
  return parser_expect(parser, "}");
}

const char *parser_take_segment(Parser *parser) {
  const char *text = parser_take(parser) + 1;
  g_autofree char *decoded = segment_decode_new(text, strlen(text));
  return decoded ? riffle_string(parser->ruleset->pool, decoded)->text : NULL;
}
