/* format, the quoting functions, and the everyday patterns of to_char and to_date. */
#include "sim/stores/postgres/types/builtin.h"
#include "sim/stores/postgres/types/calendar.h"
#include "sim/stores/postgres/types/cast.h"
#include "sim/stores/postgres/types/numeric.h"

#include <pg_query.h>
#include <pg_query/pg_query.pb-c.h>
#include <string.h>

static void append_literal(GString *text, const char *value) {
  g_string_append(text, strchr(value, '\\') ? "E'" : "'");
  for (const char *at = value; *at; at++) {
    if (*at == '\'' || *at == '\\') g_string_append_c(text, *at);
    g_string_append_c(text, *at);
  }
  g_string_append_c(text, '\'');
}

static Datum quote(const RoutineCall *call) {
  Datum value =
      cast_datum(call->pool, call->args[0], call->types[0], call->type, CAST_EXPLICIT, call->error);
  if (!value) return riffle_string(call->pool, "NULL");
  g_autoptr(GString) text = g_string_new(NULL);
  append_literal(text, value->text);
  return result_text(call, text);
}

static PgQuery__KeywordKind keyword_kind_of(const char *word) {
  PgQueryScanResult result = pg_query_scan(word);
  PgQuery__ScanResult *scanned =
      pg_query__scan_result__unpack(NULL, result.pbuf.len, (uint8_t *)result.pbuf.data);
  const PgQuery__KeywordKind kind = scanned->tokens[0]->keyword_kind;
  pg_query__scan_result__free_unpacked(scanned, NULL);
  pg_query_free_scan_result(result);
  return kind;
}

/* The scanner has a token for each keyword, whose name may have a suffix that C needs. */
static Datum list_keywords(const RoutineCall *call) {
  static const char *const CATEGORIES[] = {NULL, "U", "C", "T", "R"};
  g_autoptr(GPtrArray) rows = g_ptr_array_new();
  for (unsigned i = 0; i < pg_query__token__descriptor.n_values; i++) {
    const char *token = pg_query__token__descriptor.values[i].name;
    g_autofree char *word =
        g_ascii_strdown(token, (gssize)strlen(token) - (g_str_has_suffix(token, "_P") ? 2 : 0));
    const char *category = CATEGORIES[keyword_kind_of(word)];
    if (category)
      datum_append(rows, RIFFLE_LIST_OF(call->pool, riffle_string(call->pool, word),
                                        riffle_string(call->pool, category)));
  }
  return datum_list(call->pool, rows, call->error);
}

static void append_identifier(GString *text, const char *name) {
  bool is_plain = *name && !g_ascii_isdigit(*name) &&
                  !name[strspn(name, G_CSET_a_2_z G_CSET_DIGITS "_")] &&
                  keyword_kind_of(name) <= PG_QUERY__KEYWORD_KIND__UNRESERVED_KEYWORD;
  g_autoptr(GString) escaped = g_string_new(name);
  g_string_replace(escaped, "\"", "\"\"", 0);
  g_string_append_printf(text, is_plain ? "%s" : "\"%s\"", escaped->str);
}

static Datum quote_identifier(const RoutineCall *call) {
  g_autoptr(GString) text = g_string_new(NULL);
  append_identifier(text, call->args[0]->text);
  return result_text(call, text);
}

/* Handles what follows a %, and returns its last character. */
static const char *format_one(const RoutineCall *call, const char *at, size_t *next,
                              GString *text) {
  char *after = NULL;
  size_t place = g_ascii_isdigit(*at) ? g_ascii_strtoull(at, &after, 10) : 0;
  if (place && *after == '$') {
    *next = place;
    at = after + 1;
  }
  if (*at && strchr("-*0123456789", *at)) return pgerror_refuse(call->error, "a width in format");
  if (*at != 's' && *at != 'L' && *at != 'I')
    return pgerror_raise(call->error, "22023", "unrecognized format() type specifier");
  if (*next >= call->count)
    return pgerror_raise(call->error, "22023", "too few arguments for format()");
  size_t index = (*next)++;
  g_autoptr(GString) value = g_string_new(NULL);
  if (call->args[index]) datum_print(value, call->types[index], call->args[index]);
  if (*at == 'I' && !call->args[index])
    return pgerror_raise(call->error, "22004",
                         "null values cannot be formatted as an SQL identifier");
  if (*at == 'I')
    append_identifier(text, value->str);
  else if (*at == 'L' && call->args[index])
    append_literal(text, value->str);
  else
    g_string_append(text, *at == 'L' ? "NULL" : value->str);
  return at;
}

static Datum format(const RoutineCall *call) {
  if (!call->args[0]) return NULL;
  g_autoptr(GString) text = g_string_new(NULL);
  size_t next = 1;
  for (const char *at = call->args[0]->text; *at && text->len <= DATUM_MAX_BYTES; at++) {
    if (*at != '%' || *++at == '%')
      g_string_append_c(text, *at);
    else
      at = format_one(call, at, &next, text);
    if (!at) return NULL;
  }
  return result_text(call, text);
}

static bool has_code(const char *at, const char *code) {
  g_autofree char *lower = g_ascii_strdown(code, -1);
  return g_str_has_prefix(at, code) || g_str_has_prefix(at, lower);
}

/* Each of these returns the length of the code at `at` that it has dealt with, or 0. */
static size_t append_time_number(GString *text, const char *at, Civil civil, bool padded) {
  int second = (int)(civil.micros / RIFFLE_SECOND);
  int fraction = (int)(civil.micros % RIFFLE_SECOND);
  int dial = (second / 3600 + 11) % 12 + 1;
  Civil thursday = civil_thursday(civil);
  const struct {
    const char *code;
    int number, width;
  } codes[] = {{"YYYY", (int)civil.year, 4},
               {"YYY", (int)(civil.year % 1000), 3},
               {"YY", (int)(civil.year % 100), 2},
               {"IYYY", (int)thursday.year, 4},
               {"IW", (civil_day_of_year(thursday) - 1) / DAYS_PER_WEEK + 1, 2},
               {"WW", (civil_day_of_year(civil) - 1) / DAYS_PER_WEEK + 1, 2},
               {"Q", (civil.month + 2) / 3, 1},
               {"MM", civil.month, 2},
               {"DDD", civil_day_of_year(civil), 3},
               {"DD", civil.day, 2},
               {"HH24", second / 3600, 2},
               {"HH12", dial, 2},
               {"HH", dial, 2},
               {"MI", second / 60 % 60, 2},
               {"SSSS", second, 1},
               {"SS", second % 60, 2},
               {"MS", fraction / 1000, -3},
               {"US", fraction, -6}};
  for (size_t i = 0; i < G_N_ELEMENTS(codes); i++) {
    if (!has_code(at, codes[i].code)) continue;
    /* A fraction, whose width is given as negative, always keeps its zeros. */
    int width = codes[i].width;
    g_string_append_printf(text, "%0*d", width < 0 ? -width : padded ? width : 0, codes[i].number);
    return strlen(codes[i].code);
  }
  return 0;
}

static size_t append_time_word(GString *text, const char *at, Civil civil, bool padded,
                               bool zoned) {
  static const char *const MONTHS[] = {"January",   "February", "March",    "April",
                                       "May",       "June",     "July",     "August",
                                       "September", "October",  "November", "December"};
  static const char *const DAYS[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                     "Friday", "Saturday", "Sunday"};
  const char *half = civil.micros < MICROS_PER_DAY / 2 ? "AM" : "PM";
  const char *day = DAYS[civil_weekday(civil) - 1];
  const struct {
    const char *code, *word;
    int width;
  } codes[] = {{"Month", MONTHS[civil.month - 1], 9},
               {"Mon", MONTHS[civil.month - 1], 3},
               {"Day", day, 9},
               {"Dy", day, 3},
               {"AM", half, 2},
               {"PM", half, 2},
               {"OF", "+00", 3},
               {"TZH", "+00", 3},
               {"TZM", "00", 2},
               {"TZ", "UTC", zoned ? 3 : 0}};
  for (size_t i = 0; i < G_N_ELEMENTS(codes); i++) {
    g_autofree char *upper = g_ascii_strup(codes[i].code, -1);
    if (!has_code(at, upper) && !g_str_has_prefix(at, codes[i].code)) continue;
    g_autoptr(GString) word = g_string_new(NULL);
    g_string_printf(word, "%-*.*s", padded ? codes[i].width : 0, codes[i].width, codes[i].word);
    if (g_ascii_islower(at[0])) g_string_ascii_down(word);
    if (g_ascii_isupper(at[1])) g_string_ascii_up(word);
    g_string_append(text, word->str);
    return strlen(upper);
  }
  return 0;
}

static Datum unknown_pattern(const RoutineCall *call) {
  return pgerror_refuse(call->error, "the to_char pattern \"%s\"", call->args[1]->text);
}

static Datum time_to_char(const RoutineCall *call) {
  if (instant_infinity(call->args[0]) || !call->args[1]->length) return NULL;
  Civil civil = civil_of_time(call->args[0]->time);
  if (civil.year < 1) return pgerror_refuse(call->error, "to_char of a year BC");
  g_autoptr(GString) text = g_string_new(NULL);
  bool quoted = false;
  for (const char *at = call->args[1]->text; *at;) {
    if (*at == '\\') return unknown_pattern(call);
    if (quoted || !g_ascii_isalpha(*at) || (*at == 'T' && !g_ascii_isalpha(at[1]))) {
      quoted ^= *at == '"';
      if (*at++ != '"') g_string_append_c(text, at[-1]);
      continue;
    }
    bool padded = !has_code(at, "FM");
    at += padded ? 0 : strlen("FM");
    size_t length = append_time_number(text, at, civil, padded);
    if (!length)
      length = append_time_word(text, at, civil, padded, call->types[0]->kind == PG_TIMESTAMPTZ);
    if (!length) return unknown_pattern(call);
    at += length;
  }
  return result_text(call, text);
}

/* Rewrites text as ISO 8601, if each field of the pattern has all its digits. Otherwise NULL. */
static char *new_iso_text(const char *at, const char *pattern) {
  static const struct {
    const char *code;
    size_t place, digits;
  } FIELDS[] = {{"YYYY", 0, 4}, {"MM", 5, 2},  {"DD", 8, 2},  {"HH24", 11, 2},
                {"MI", 14, 2},  {"SS", 17, 2}, {"MS", 20, 3}, {"US", 20, 6}};
  char iso[] = "0001-01-01 00:00:00.000000";
  unsigned seen = 0;
  while (*pattern) {
    size_t i = 0;
    while (i < G_N_ELEMENTS(FIELDS) && !has_code(pattern, FIELDS[i].code)) i++;
    if (i == G_N_ELEMENTS(FIELDS)) {
      bool is_t = g_str_has_prefix(pattern, "\"T\"");
      if (!(is_t || strchr(" -/.:", *pattern)) || *at++ != pattern[is_t]) return NULL;
      pattern += is_t ? strlen("\"T\"") : 1;
      continue;
    }
    if (strspn(at, "0123456789") < FIELDS[i].digits || seen & 1U << FIELDS[i].place) return NULL;
    seen |= 1U << FIELDS[i].place;
    memcpy(iso + FIELDS[i].place, at, FIELDS[i].digits);
    at += FIELDS[i].digits;
    pattern += strlen(FIELDS[i].code);
  }
  /* Without a year, and with a zero or a leap second, PostgreSQL has rules of its own. */
  bool is_plain = seen & 1 && !g_regex_match_simple("^0000|-00| 24|:60", iso, 0, 0);
  return *at || !is_plain ? NULL : g_strdup(iso);
}

static Datum time_from_text(const RoutineCall *call) {
  g_autofree char *iso = new_iso_text(call->args[0]->text, call->args[1]->text);
  if (iso) return calendar_parse(call->pool, call->type, iso, call->error);
  return pgerror_refuse(call->error, "%s of \"%s\" with the pattern \"%s\"", call->routine->name,
                        call->args[0]->text, call->args[1]->text);
}

/* Writes the part before the point, from the right. False if the digits do not fit. */
static bool fill_whole(GString *text, const char *pattern, size_t places, const char *digits,
                       size_t count) {
  size_t first_zero = strcspn(pattern, "0");
  for (size_t i = places; i-- && (count || i >= first_zero);) {
    char digit = (char)(pattern[i] == ',' ? ',' : count ? digits[--count] : '0');
    g_string_prepend_c(text, digit);
  }
  return count == 0;
}

/* Takes FM, then 9, 0 and commas, then perhaps a point and more of 9 and 0. */
static Datum number_to_char(const RoutineCall *call) {
  const char *pattern = call->args[1]->text;
  if (!g_regex_match_simple("^(FM|fm)?[09]++(,[09]++)*+(\\.[09]++)?\\z", pattern, 0, 0))
    return unknown_pattern(call);
  bool padded = !has_code(pattern, "FM");
  pattern += padded ? 0 : strlen("FM");
  size_t places = strcspn(pattern, ".");
  int scale = pattern[places] ? (int)strlen(pattern + places + 1) : 0;
  Datum number = numeric_round(call->pool, call->args[0], scale, ROUND_NEAREST, call->error);
  if (!number) return NULL;
  g_autoptr(GString) digits = g_string_new(NULL);
  numeric_print(digits, number);
  bool negative = *digits->str == '-';
  const char *whole = digits->str + negative + (scale && digits->str[negative] == '0');
  size_t count = strcspn(whole, ".");
  g_autoptr(GString) text = g_string_new(whole + count);
  if (!fill_whole(text, pattern, places, whole, count) ||
      (!padded && numeric_scale(number) && !numeric_sign(number) && !strchr(pattern, '0')))
    return pgerror_refuse(call->error, "to_char of %s with \"%s\"", digits->str, pattern);
  for (int i = scale;
       !padded && i && pattern[places + (size_t)i] == '9' && text->str[text->len - 1] == '0'; i--)
    g_string_truncate(text, text->len - 1);
  if (negative) g_string_prepend_c(text, '-');
  return riffle_format(call->pool, "%*s", padded ? (int)strlen(pattern) + 1 : 0, text->str);
}

const PgRoutine FORMAT_ROUTINES[] = {
    {"format", "text", "text", format, ROUTINE_LAX, 0},
    {"format", "text any...", "text", format, ROUTINE_LAX, 0},
    {"pg_get_keywords", "", "word:text catcode:text", list_keywords, ROUTINE_SET, 0},
    {"quote_ident", "text", "text", quote_identifier, 0, 0},
    {"quote_literal", "text", "text", quote, 0, 0},
    {"quote_literal", "T", "text", quote, 0, 0},
    {"quote_nullable", "text", "text", quote, ROUTINE_LAX, 0},
    {"quote_nullable", "T", "text", quote, ROUTINE_LAX, 0},
    {"to_char", "timestamp text", "text", time_to_char, 0, 0},
    {"to_char", "timestamptz text", "text", time_to_char, 0, 0},
    {"to_char", "int4 text", "text", number_to_char, 0, 0},
    {"to_char", "int8 text", "text", number_to_char, 0, 0},
    {"to_char", "numeric text", "text", number_to_char, 0, 0},
    {"to_char", "float8 text", "text", NULL, 0, 0},
    {"to_char", "interval text", "text", NULL, 0, 0},
    {"to_date", "text text", "date", time_from_text, 0, 0},
    {"to_timestamp", "text text", "timestamptz", time_from_text, 0, 0},
    {0},
};
