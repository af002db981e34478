#include "sim/stores/postgres/types/json.h"
#include "sim/stores/postgres/types/numeric.h"

#include <string.h>

typedef struct Parser {
  riffle_pool *pool;
  PgError *error;
  const char *at;
  int depth;
  GPtrArray *members; /* if not NULL, gets the outermost value's members as they were spelled */
} Parser;

static Datum parse_value(Parser *parser);

static Datum malformed(Parser *parser) {
  return pgerror_raise(parser->error, "22P02", "invalid input syntax for type json");
}

static void skip_blanks(Parser *parser) {
  parser->at += strspn(parser->at, " \t\r\n");
}

static bool accept(Parser *parser, const char *token) {
  skip_blanks(parser);
  if (strncmp(parser->at, token, strlen(token)) != 0) return false;
  parser->at += strlen(token);
  return true;
}

/* Reads \uXXXX; -1 if that is not there. */
static int read_code_unit(Parser *parser) {
  if (strncmp(parser->at, "\\u", 2) != 0) return -1;
  int unit = 0;
  for (int i = 2; i < 6; i++) {
    if (!g_ascii_isxdigit(parser->at[i])) return -1;
    unit = unit * 16 + g_ascii_xdigit_value(parser->at[i]);
  }
  parser->at += 6;
  return unit;
}

static bool read_escape(Parser *parser, GString *string) {
  static const char LETTERS[] = "\"\\/bfnrt";
  const char *letter = parser->at[1] ? strchr(LETTERS, parser->at[1]) : NULL;
  if (letter) {
    g_string_append_c(string, "\"\\/\b\f\n\r\t"[letter - LETTERS]);
    parser->at += 2;
    return true;
  }
  int unit = read_code_unit(parser);
  if (unit == 0)
    return pgerror_raise(parser->error, "22P05", "unsupported Unicode escape sequence");
  if (unit >= 0xD800 && unit < 0xDC00) {
    int low = read_code_unit(parser) - 0xDC00;
    unit = low >= 0 && low < 0x400 ? 0x10000 + (unit - 0xD800) * 0x400 + low : -1;
  }
  if (unit < 0 || !g_unichar_validate((gunichar)unit)) return false;
  g_string_append_unichar(string, (gunichar)unit);
  return true;
}

static Datum parse_string(Parser *parser) {
  if (!accept(parser, "\"")) return malformed(parser);
  g_autoptr(GString) string = g_string_new(NULL);
  while (*parser->at != '"') {
    if ((unsigned char)*parser->at < ' ') return malformed(parser);
    if (*parser->at != '\\')
      g_string_append_c(string, *parser->at++);
    else if (!read_escape(parser, string))
      return malformed(parser);
  }
  parser->at++;
  return datum_text(parser->pool, string, parser->error);
}

static bool skip_digits(Parser *parser) {
  size_t count = strspn(parser->at, "0123456789");
  parser->at += count;
  return count > 0;
}

static Datum parse_number(Parser *parser) {
  const char *start = parser->at;
  parser->at += *parser->at == '-';
  bool valid = !(*parser->at == '0' && g_ascii_isdigit(parser->at[1])) && skip_digits(parser);
  if (*parser->at == '.') {
    parser->at++;
    valid &= skip_digits(parser);
  }
  if (g_ascii_tolower(*parser->at) == 'e') {
    parser->at += parser->at[1] == '+' || parser->at[1] == '-' ? 2 : 1;
    valid &= skip_digits(parser);
  }
  if (!valid) return malformed(parser);
  g_autofree char *text = g_strndup(start, (size_t)(parser->at - start));
  Datum number = numeric_parse(parser->pool, text, parser->error);
  return number ? jsonb_of_numeric(parser->pool, number) : NULL;
}

/* Adds an array's item, or an object's key and value, to `parts`. */
static bool parse_member(Parser *parser, bool keyed, GPtrArray *parts) {
  Datum key = keyed ? parse_string(parser) : NULL;
  if (keyed && (!key || !accept(parser, ":"))) return false;
  skip_blanks(parser);
  const char *start = parser->at;
  Datum value = parse_value(parser);
  if (!value) return false;
  if (keyed) datum_append(parts, key);
  datum_append(parts, value);
  if (parser->members && parser->depth == 1) {
    Datum spelled = riffle_text(parser->pool, RIFFLE_STRING, start, (size_t)(parser->at - start));
    datum_append(parser->members, keyed ? RIFFLE_LIST_OF(parser->pool, key, spelled) : spelled);
  }
  return true;
}

static Datum parse_container(Parser *parser, bool keyed) {
  if (++parser->depth > JSON_MAX_DEPTH)
    return pgerror_refuse(parser->error, "JSON nested more than %d deep", JSON_MAX_DEPTH);
  const char *close = keyed ? "}" : "]";
  g_autoptr(GPtrArray) parts = g_ptr_array_new();
  while (!accept(parser, close))
    if ((parts->len && !accept(parser, ",")) || !parse_member(parser, keyed, parts))
      return malformed(parser);
  parser->depth--;
  if (!keyed) return datum_list(parser->pool, parts, parser->error);
  size_t count = parts->len / 2;
  g_autofree riffle_field *fields = g_new(riffle_field, count);
  for (size_t i = 0; i < count; i++)
    fields[i] = (riffle_field){parts->pdata[2 * i], parts->pdata[2 * i + 1]};
  return riffle_map(parser->pool, fields, count);
}

static Datum parse_value(Parser *parser) {
  if (accept(parser, "{")) return parse_container(parser, true);
  if (accept(parser, "[")) return parse_container(parser, false);
  if (accept(parser, "true")) return riffle_boolean(true);
  if (accept(parser, "false")) return riffle_boolean(false);
  if (accept(parser, "null")) return jsonb_null(parser->pool);
  return *parser->at == '"' ? parse_string(parser) : parse_number(parser);
}

Datum jsonb_parse(riffle_pool *pool, const char *text, PgError *error) {
  Parser parser = {.pool = pool, .error = error, .at = text};
  Datum json = parse_value(&parser);
  skip_blanks(&parser);
  return *parser.at ? malformed(&parser) : json;
}

Datum json_split(riffle_pool *pool, const char *text) {
  g_autoptr(GPtrArray) members = g_ptr_array_new();
  parse_value(&(Parser){.pool = pool, .error = &(PgError){0}, .at = text, .members = members});
  return riffle_list(pool, (const Datum *)members->pdata, members->len);
}
