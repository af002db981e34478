#include "rules/eval/rule_text.h"

#include "rules/eval/constraint.h"
#include "sim/base/timestamp.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DESCRIPTION_BYTES = 200, PLAIN_EXPONENT_MIN = -3, PLAIN_EXPONENT_MAX = 6 };

/* As Java's Double.toString: the fewest digits that read back, but one after the point at least. */
static void append_float(GString *text, double number) {
  if (!isfinite(number)) {
    g_string_append(text, isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity");
    return;
  }
  char digits[G_ASCII_DTOSTR_BUF_SIZE];
  int decimals = 0;
  do {
    g_snprintf(digits, sizeof digits, "%.*e", ++decimals, number);
  } while (decimals < DBL_DECIMAL_DIG && g_ascii_strtod(digits, NULL) != number);
  char *mark = strchr(digits, 'e');
  int exponent = (int)strtol(mark + 1, NULL, 10);
  if (exponent < PLAIN_EXPONENT_MIN || exponent > PLAIN_EXPONENT_MAX)
    g_string_append_printf(text, "%.*sE%d", (int)(mark - digits), digits, exponent);
  else
    g_string_append_printf(text, "%.*f", MAX(decimals - (mark[-1] == '0') - exponent, 1), number);
}

static bool append_string(GString *text, const RuleValue *value) {
  switch (value->type) {
  case RULE_NULL: g_string_append(text, "null"); break;
  case RULE_BOOL: g_string_append(text, value->boolean ? "true" : "false"); break;
  case RULE_INT: g_string_append_printf(text, "%" G_GINT64_FORMAT, value->integer); break;
  case RULE_FLOAT: append_float(text, value->number); break;
  case RULE_PATH:
    if (value->length == 0) g_string_append_c(text, '/');
    for (size_t i = 0; i < value->length; i++) {
      const RuleValue *segment = value->items[i];
      g_string_append_c(text, '/');
      if (segment->type == RULE_STRING)
        g_string_append_len(text, segment->text, (gssize)segment->length);
    }
    break;
  default: return false;
  }
  return true;
}

const RuleValue *rule_to_string(Arena *arena, const RuleValue *value) {
  if (value->type == RULE_STRING) return value;
  g_autoptr(GString) text = g_string_new(NULL);
  if (append_string(text, value)) return rule_text(arena, RULE_STRING, text->str, text->len);
  return rule_error(arena, "the %s cannot be made a string", rule_type_name(value->type));
}

static void describe(GString *text, const RuleValue *value);

static void describe_text(GString *text, const RuleValue *value) {
  const char *end = value->text + value->length;
  for (const char *at = value->text; at < end && text->len <= DESCRIPTION_BYTES;) {
    gunichar character = g_utf8_get_char_validated(at, value->type == RULE_BYTES ? 1 : end - at);
    if (!g_unichar_validate(character) || g_unichar_iscntrl(character)) {
      g_string_append_printf(text, "\\x%02x", (guchar)*at++);
      continue;
    }
    if (character == '\'' || character == '\\') g_string_append_c(text, '\\');
    g_string_append_unichar(text, character);
    at = g_utf8_next_char(at);
  }
}

static void describe_members(GString *text, const RuleValue *value) {
  bool map = value->type == RULE_MAP;
  g_string_append_c(text, map ? '{' : '[');
  for (size_t i = 0; i < value->length && text->len <= DESCRIPTION_BYTES; i++) {
    if (i) g_string_append(text, ", ");
    describe(text, map ? value->entries[i].key : value->items[i]);
    if (map) describe(g_string_append(text, ": "), value->entries[i].value);
  }
  g_string_append_c(text, map ? '}' : ']');
}

static void describe_path(GString *text, const RuleValue *path) {
  for (size_t i = 0; i < path->length; i++) {
    bool known = path->items[i]->type == RULE_STRING;
    describe_text(g_string_append(text, known ? "/" : "/{"), path->items[i]);
    if (!known) g_string_append_c(text, '}');
  }
}

static void describe_constraint(GString *text, const QueryConstraint *constraint) {
  g_string_append(text, "any value the query admits (");
  for (const QueryConstraint *fact = constraint; fact; fact = fact->next) {
    g_string_append_printf(text, "%s%s ", fact == constraint ? "" : ", ", filter_op_name(fact->op));
    describe(text, fact->value);
  }
  g_string_append_c(text, ')');
}

static void describe(GString *text, const RuleValue *value) {
  switch (value->type) {
  case RULE_STRING:
  case RULE_BYTES:
    describe_text(g_string_append(text, value->type == RULE_BYTES ? "b'" : "'"), value);
    g_string_append_c(text, '\'');
    break;
  case RULE_TIMESTAMP: {
    riffle_time micros = value->nanos / (RULE_SECOND / RIFFLE_SECOND);
    g_string_append(text, timestamp_format(value->seconds * RIFFLE_SECOND + micros).text);
    break;
  }
  case RULE_DURATION:
    g_string_append_printf(text, "%.15g seconds", (double)rule_nanos(value) / RULE_SECOND);
    break;
  case RULE_LATLNG:
    g_string_append_printf(text, "latlng.value(%.15g, %.15g)", value->point[0], value->point[1]);
    break;
  case RULE_PATH: describe_path(text, value); break;
  case RULE_LIST:
  case RULE_MAP: describe_members(text, value); break;
  case RULE_VECTOR: describe_members(g_string_append(text, "the vector "), value); break;
  case RULE_SET: describe_members(g_string_append(text, "the set "), value); break;
  case RULE_MAP_DIFF: describe_members(g_string_append(text, "the diff of "), value); break;
  case RULE_CONSTRAINT: describe_constraint(text, value->constraint); break;
  case RULE_ERROR: g_string_append(text, "an error"); break;
  default: append_string(text, value);
  }
}

const char *rule_describe(Arena *arena, const RuleValue *value) {
  g_autoptr(GString) text = g_string_new(NULL);
  describe(text, value);
  if (text->len > DESCRIPTION_BYTES) {
    const char *cut = g_utf8_find_prev_char(text->str, text->str + DESCRIPTION_BYTES);
    g_string_append(g_string_truncate(text, (gsize)(cut - text->str)), "...");
  }
  return arena_copy(arena, text->str, text->len);
}
