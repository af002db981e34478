/* LIKE, SIMILAR TO and the regular expression functions. */
#include "sim/stores/postgres/types/builtin.h"
#include "sim/stores/postgres/types/regex.h"

#include <string.h>

enum { NEGATED = 1, CASELESS = 2 };

typedef struct Search {
  const RoutineCall *call;
  const char *text;
  int taken; /* how much of the text has been dealt with */
  GPtrArray *items;
  GString *output;
} Search;

static gunichar folded(const char *at, bool caseless) {
  return caseless ? g_unichar_tolower(g_utf8_get_char(at)) : g_utf8_get_char(at);
}

/* On a mismatch, only the latest % needs to take one more character. */
static bool is_like(const char *text, const char *pattern, bool caseless, PgError *error) {
  enum { MAX_STEPS = 200000000 };
  const char *retry_text = NULL;
  const char *retry_pattern = NULL;
  for (int steps = 0; *text; steps++) {
    const char *literal = pattern + (*pattern == '\\');
    if (steps > MAX_STEPS) return pgerror_refuse(error, "so long a LIKE pattern on so long a text");
    if (*pattern == '\\' && !*literal)
      return pgerror_raise(error, "22025", "LIKE pattern must not end with escape character");
    if (*pattern == '%') {
      retry_pattern = ++pattern;
      retry_text = text;
    } else if (*pattern == '_' || folded(literal, caseless) == folded(text, caseless)) {
      pattern = g_utf8_next_char(literal);
      text = g_utf8_next_char(text);
    } else if (retry_text) {
      pattern = retry_pattern;
      text = retry_text = g_utf8_next_char(retry_text);
    } else {
      return false;
    }
  }
  return !pattern[strspn(pattern, "%")];
}

static Datum like(const RoutineCall *call) {
  int variant = call->routine->variant;
  return riffle_boolean(is_like(call->args[0]->text, call->args[1]->text, variant & CASELESS,
                                call->error) != (variant & NEGATED));
}

/* The character that ESCAPE names, or 0 for none. */
static gunichar escape_of(const RoutineCall *call) {
  const char *escape = riffle_as_string(optional_arg(call, 1), "\\");
  if (g_utf8_strlen(escape, -1) > 1) pgerror_raise(call->error, "22025", "invalid escape string");
  return g_utf8_get_char(escape);
}

static Datum like_escape(const RoutineCall *call) {
  gunichar escape = escape_of(call);
  g_autoptr(GString) pattern = g_string_new(NULL);
  bool escaped = false;
  for (const char *at = call->args[0]->text; *at; at = g_utf8_next_char(at)) {
    gunichar character = g_utf8_get_char(at);
    bool escapes = character == escape && !escaped;
    if (escapes || (character == '\\' && !escaped)) g_string_append_c(pattern, '\\');
    if (!escapes) g_string_append_unichar(pattern, character);
    escaped = escapes;
  }
  return result_text(call, pattern);
}

static Datum similar_to_regex(const RoutineCall *call) {
  gunichar escape = escape_of(call);
  g_autoptr(GString) pattern = g_string_new("^(?:");
  bool escaped = false;
  bool in_class = false;
  for (const char *at = call->args[0]->text; *at; at = g_utf8_next_char(at)) {
    gunichar character = g_utf8_get_char(at);
    bool was_escaped = escaped;
    escaped = !escaped && character == escape;
    if (escaped) continue;
    if (was_escaped && *at == '"')
      return pgerror_refuse(call->error, "an escaped quote in SIMILAR TO");
    if (was_escaped || strchr(in_class ? "\\" : "\\.^$", *at)) g_string_append_c(pattern, '\\');
    if (!was_escaped && !in_class && strchr("%_(", *at))
      g_string_append(pattern, *at == '%' ? ".*" : *at == '_' ? "." : "(?:");
    else
      g_string_append_unichar(pattern, character);
    if (!was_escaped && strchr("[]", *at)) in_class = *at == '[';
  }
  return result_text(call, g_string_append(pattern, ")$"));
}

static Regex compile(const RoutineCall *call, size_t flags_index, bool allows_global) {
  const char *flags = riffle_as_string(optional_arg(call, flags_index),
                                       call->routine->variant & CASELESS ? "i" : "");
  if (!allows_global && strchr(flags, 'g'))
    pgerror_raise(call->error, "22023", "%s() does not support the \"global\" option",
                  call->routine->name);
  return regex_compile(call->args[1]->text, flags, call->error);
}

static Datum matches(const RoutineCall *call) {
  g_auto(Regex) regex = compile(call, 2, false);
  return riffle_boolean(regex_test(&regex, call->args[0]->text, call->error) !=
                        (call->routine->variant & NEGATED));
}

static Datum group_of(const Search *search, const GMatchInfo *match, int group) {
  int start = -1;
  int end = -1;
  g_match_info_fetch_pos(match, group, &start, &end);
  return start < 0 ? NULL : result_slice(search->call, search->text + start, search->text + end);
}

/* Adds the list of the groups, or of the whole match if there are none. */
static void add_groups(void *context, const GMatchInfo *match, G_GNUC_UNUSED int start,
                       G_GNUC_UNUSED int end) {
  Search *search = context;
  int count = g_regex_get_capture_count(g_match_info_get_regex(match));
  g_autoptr(GPtrArray) groups = g_ptr_array_new();
  for (int group = count > 0; group <= count; group++)
    datum_append(groups, group_of(search, match, group));
  datum_append(search->items, result_list(search->call, groups));
}

static Datum all_groups(const RoutineCall *call) {
  bool counts = call->type->kind == PG_INT4;
  g_auto(Regex) regex = compile(call, 2, call->routine->flags & ROUTINE_SET);
  regex.global |= counts;
  g_autoptr(GPtrArray) items = g_ptr_array_new();
  Search search = {.call = call, .text = call->args[0]->text, .items = items};
  regex_each(&regex, search.text, add_groups, &search, call->error);
  return counts ? result_integer(call, items->len) : result_list(call, items);
}

static Datum first_groups(const RoutineCall *call) {
  return datum_item(all_groups(call), 0);
}

static Datum first_group(const RoutineCall *call) {
  return datum_item(first_groups(call), 0);
}

static void add_replacement(void *context, const GMatchInfo *match, int start, int end) {
  Search *search = context;
  GString *output =
      g_string_append_len(search->output, search->text + search->taken, start - search->taken);
  search->taken = end;
  for (const char *at = search->call->args[2]->text; *at && output->len <= DATUM_MAX_BYTES; at++) {
    if (*at == '\\' && at[1] && strchr("123456789&", at[1])) {
      at++;
      g_string_append(output,
                      riffle_as_string(group_of(search, match, *at == '&' ? 0 : *at - '0'), ""));
    } else {
      at += g_str_has_prefix(at, "\\\\");
      g_string_append_c(output, *at);
    }
  }
}

static Datum replace(const RoutineCall *call) {
  g_auto(Regex) regex = compile(call, 3, true);
  g_autoptr(GString) output = g_string_new(NULL);
  Search search = {.call = call, .text = call->args[0]->text, .output = output};
  regex_each(&regex, search.text, add_replacement, &search, call->error);
  return result_text(call, g_string_append(output, search.text + search.taken));
}

/* An empty match does not split at either end, or straight after another match. */
static void add_piece(void *context, G_GNUC_UNUSED const GMatchInfo *match, int start, int end) {
  Search *search = context;
  if (!search->text[start] || end == search->taken) return;
  datum_append(search->items,
               result_slice(search->call, search->text + search->taken, search->text + start));
  search->taken = end;
}

static Datum split(const RoutineCall *call) {
  g_auto(Regex) regex = compile(call, 2, false);
  regex.global = true;
  g_autoptr(GPtrArray) items = g_ptr_array_new();
  Search search = {.call = call, .text = call->args[0]->text, .items = items};
  regex_each(&regex, search.text, add_piece, &search, call->error);
  datum_append(items, riffle_string(call->pool, search.text + search.taken));
  return result_list(call, items);
}

#define TEST(name, body, variant)                                                                  \
  {name, "text text", "bool", body, 0, variant}, {name, "bpchar text", "bool", body, 0, variant},  \
      {name, "citext citext", "bool", body, 0, (variant) | CASELESS}, {                            \
    name, "citext text", "bool", body, 0, (variant) | CASELESS                                     \
  }
#define WITH_FLAGS(name, result, body, flags)                                                      \
  {name, "text text", result, body, flags, 0}, {                                                   \
    name, "text text text", result, body, flags, 0                                                 \
  }
/* The extension's own versions, which ignore case. */
#define ON_CITEXT(name)                                                                            \
  {name, "citext citext", "text", NULL, 0, 0}, {                                                   \
    name, "citext citext any...", "text", NULL, 0, 0                                               \
  }

const PgRoutine PATTERN_ROUTINES[] = {
    TEST("~~", like, 0),
    TEST("!~~", like, NEGATED),
    TEST("~~*", like, CASELESS),
    TEST("!~~*", like, CASELESS | NEGATED),
    {"~~", "bytea bytea", "bool", NULL, 0, 0},
    {"!~~", "bytea bytea", "bool", NULL, 0, 0},
    TEST("~", matches, 0),
    TEST("!~", matches, NEGATED),
    TEST("~*", matches, CASELESS),
    TEST("!~*", matches, CASELESS | NEGATED),
    {"like_escape", "text text", "text", like_escape, 0, 0},
    {"similar_to_escape", "text", "text", similar_to_regex, 0, 0},
    {"similar_to_escape", "text text", "text", similar_to_regex, 0, 0},
    {"substring", "text text", "text", first_group, 0, 0},
    {"substring", "text text text", "text", NULL, 0, 0},
    WITH_FLAGS("regexp_like", "bool", matches, 0),
    WITH_FLAGS("regexp_match", "text[]", first_groups, 0),
    WITH_FLAGS("regexp_matches", "text[]", all_groups, ROUTINE_SET),
    WITH_FLAGS("regexp_split_to_array", "text[]", split, 0),
    WITH_FLAGS("regexp_split_to_table", "text", split, ROUTINE_SET),
    {"regexp_count", "text text", "int4", all_groups, 0, 0},
    {"regexp_count", "text text any...", "int4", NULL, 0, 0},
    {"regexp_replace", "text text text", "text", replace, 0, 0},
    {"regexp_replace", "text text text text", "text", replace, 0, 0},
    {"regexp_replace", "text text text int4", "text", NULL, 0, 0},
    {"regexp_replace", "text text text int4 any...", "text", NULL, 0, 0},
    ON_CITEXT("regexp_match"),
    ON_CITEXT("regexp_matches"),
    ON_CITEXT("regexp_replace"),
    ON_CITEXT("regexp_split_to_array"),
    ON_CITEXT("regexp_split_to_table"),
    ON_CITEXT("replace"),
    ON_CITEXT("split_part"),
    ON_CITEXT("strpos"),
    ON_CITEXT("translate"),
    {0},
};
