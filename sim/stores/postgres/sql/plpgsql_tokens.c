#include "sim/stores/postgres/sql/plpgsql_tokens.h"

#include <pg_query.h>
#include <string.h>

enum { MAX_NAME_BYTES = 63 };

static const char *name_of(Arena *arena, char *word, bool is_quoted) {
  g_autoptr(GString) name = g_string_new(word + is_quoted);
  if (is_quoted) {
    g_string_truncate(name, name->len - 1);
    g_string_replace(name, "\"\"", "\"", 0);
  } else {
    g_string_ascii_down(name);
    memcpy(word, name->str, name->len);
  }
  const char *end = NULL;
  g_utf8_validate_len(name->str, MIN(name->len, MAX_NAME_BYTES), &end);
  return arena_copy(arena, name->str, (size_t)(end - name->str));
}

static PlToken token_of(Arena *arena, const char *source, const PgQuery__ScanToken *scanned,
                        int line) {
  PlToken token = {source + scanned->start, source + MAX(scanned->start, scanned->end),
                   .line = line};
  char *word = arena_copy(arena, token.start, (size_t)(token.end - token.start));
  token.word = word;
  token.is_string = scanned->token == PG_QUERY__TOKEN__SCONST;
  if (scanned->token == PG_QUERY__TOKEN__IDENT || scanned->token == PG_QUERY__TOKEN__PARAM ||
      scanned->keyword_kind != PG_QUERY__KEYWORD_KIND__NO_KEYWORD)
    token.name = name_of(arena, word, *word == '"');
  return token;
}

static int count_lines(const char *from, const char *to) {
  int count = 0;
  for (; from < to; from++) count += *from == '\n';
  return count;
}

bool pl_scan(PlParser *parser, const char *source) {
  g_autoptr(Arena) scratch = arena_new();
  ProtobufCAllocator allocator = node_allocator(scratch);
  PgQueryScanResult result = pg_query_scan(source);
  const PgQuery__ScanResult *scanned = NULL;
  if (result.error) {
    pgerror_raise(parser->error, "42601", "%s", result.error->message);
    *parser->line =
        1 +
        count_lines(source, g_utf8_offset_to_pointer(source, MAX(result.error->cursorpos, 1) - 1));
  } else {
    scanned =
        pg_query__scan_result__unpack(&allocator, result.pbuf.len, (uint8_t *)result.pbuf.data);
  }
  pg_query_free_scan_result(result);
  if (!scanned) return false;
  PlToken *tokens = ARENA_NEW(parser->arena, PlToken, scanned->n_tokens + 1);
  size_t count = 0;
  int line = 1;
  const char *counted = source;
  for (size_t i = 0; i < scanned->n_tokens; i++) {
    const PgQuery__ScanToken *token = scanned->tokens[i];
    if (token->token == PG_QUERY__TOKEN__SQL_COMMENT || token->token == PG_QUERY__TOKEN__C_COMMENT)
      continue;
    line += count_lines(counted, source + token->start);
    counted = source + token->start;
    tokens[count++] = token_of(parser->arena, source, token, line);
  }
  const char *end = source + strlen(source);
  tokens[count] = (PlToken){end, end, "", .line = line};
  parser->at = tokens;
  parser->last = tokens + count;
  return true;
}

void *pl_fail(PlParser *parser, const char *code, const char *message) {
  if (!parser->error->code) *parser->line = parser->at->line;
  parser->at = parser->last;
  return pgerror_raise(parser->error, code, "%s", message);
}

void *pl_unexpected(PlParser *parser) {
  return pl_fail(parser, "42601",
                 parser->at == parser->last
                     ? "syntax error at end of input"
                     : arena_format(parser->arena, "syntax error at or near \"%s\"",
                                    pl_text(parser, parser->at, parser->at + 1)));
}

bool pl_token_is(const PlToken *token, const char *words) {
  size_t length = strlen(token->word);
  for (const char *end = NULL; (end = strchr(words, ' ')); words = end + 1) {
    if ((size_t)(end - words) == length && memcmp(words, token->word, length) == 0) return true;
  }
  return false;
}

const PlToken *pl_peek(const PlParser *parser, size_t ahead) {
  return parser->at + MIN(ahead, (size_t)(parser->last - parser->at));
}

bool pl_accept(PlParser *parser, const char *words) {
  bool matches = pl_token_is(parser->at, words);
  parser->at += matches;
  return matches;
}

void pl_expect(PlParser *parser, const char *words) {
  if (!pl_accept(parser, words)) pl_unexpected(parser);
}

const char *pl_name(PlParser *parser) {
  if (parser->at->name) return parser->at++->name;
  pl_unexpected(parser);
  return "";
}

const PlToken *pl_find(const PlParser *parser, const char *words) {
  const PlToken *token = parser->at;
  for (int depth = 0; token < parser->last; token++) {
    if (depth <= 0 && (pl_token_is(token, words) || pl_token_is(token, "; "))) break;
    depth += pl_token_is(token, "( [ ") - pl_token_is(token, ") ] ");
  }
  return token;
}

const char *pl_text(const PlParser *parser, const PlToken *first, const PlToken *end) {
  return end > first ? arena_copy(parser->arena, first->start, (size_t)(end[-1].end - first->start))
                     : "";
}

PlSql *pl_sql(PlParser *parser, const char *prefix, const char *words) {
  const PlToken *end = pl_find(parser, words);
  PlSql *sql = ARENA_NEW(parser->arena, PlSql, 1);
  sql->text = arena_format(parser->arena, "%s%s", prefix, pl_text(parser, parser->at, end));
  if (end == parser->at)
    pl_unexpected(parser);
  else
    parser->at = end;
  return sql;
}
