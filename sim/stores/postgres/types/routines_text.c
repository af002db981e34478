/* String functions. Positions count characters in text and bytes in bytea. */
#include "sim/stores/postgres/types/builtin.h"
#include "sim/stores/postgres/types/cast.h"

#include <string.h>

enum { LEFT_END = 1, RIGHT_END = 2, BOTH_ENDS = 3 };

static const char *end_of(Datum string) {
  return string->text + string->length;
}

/* The number of characters before `end`. */
static int64_t count_until(Datum string, const char *end) {
  return string->type == RIFFLE_BYTES ? end - string->text
                                      : g_utf8_strlen(string->text, end - string->text);
}

static int64_t length_of(Datum string) {
  return count_until(string, end_of(string));
}

static const char *pointer_at(Datum string, int64_t offset) {
  int64_t length = length_of(string);
  offset = CLAMP(offset, 0, length);
  return string->type == RIFFLE_BYTES ? string->text + offset
                                      : g_utf8_offset_to_pointer(string->text, offset);
}

static Datum slice(const RoutineCall *call, int64_t from, int64_t until) {
  return result_slice(call, pointer_at(call->args[0], from),
                      pointer_at(call->args[0], MAX(from, until)));
}

static Datum length(const RoutineCall *call) {
  return result_integer(call, length_of(call->args[0]));
}

static Datum size(const RoutineCall *call) {
  return result_integer(call, (Wide)call->args[0]->length * call->routine->variant);
}

static Datum concatenate(const RoutineCall *call) {
  g_autoptr(GString) text = g_string_new(NULL);
  for (size_t i = 0; i < call->count; i++) {
    Datum part = cast_datum(call->pool, call->args[i], call->types[i], call->type, CAST_EXPLICIT,
                            call->error);
    if (part) g_string_append_len(text, part->text, (gssize)part->length);
  }
  return result_text(call, text);
}

/* The variant is 1 if the first argument is a separator. */
static Datum concat(const RoutineCall *call) {
  size_t first = (size_t)call->routine->variant;
  if (first && !call->args[0]) return NULL;
  g_autoptr(GString) text = g_string_new(NULL);
  const char *separator = "";
  for (size_t i = first; i < call->count && text->len <= DATUM_MAX_BYTES; i++) {
    if (!call->args[i]) continue;
    datum_print(g_string_append(text, separator), call->types[i], call->args[i]);
    if (first) separator = call->args[0]->text;
  }
  return result_text(call, text);
}

enum { TO_LOWER, TO_UPPER, TO_TITLE };

static Datum change_case(const RoutineCall *call) {
  g_autoptr(GString) text = g_string_new(NULL);
  bool in_word = false;
  for (const char *at = call->args[0]->text; *at; at = g_utf8_next_char(at)) {
    gunichar character = g_utf8_get_char(at);
    bool upper = call->routine->variant == TO_TITLE ? !in_word : call->routine->variant;
    g_string_append_unichar(text,
                            upper ? g_unichar_toupper(character) : g_unichar_tolower(character));
    in_word = g_unichar_isalnum(character);
  }
  return result_text(call, text);
}

static Datum negative_length(const RoutineCall *call) {
  return pgerror_raise(call->error, "22011", "negative substring length not allowed");
}

static Datum substring(const RoutineCall *call) {
  int64_t from = call->args[1]->integer - 1;
  int64_t count = riffle_as_integer(optional_arg(call, 2), UINT32_MAX);
  return count < 0 ? negative_length(call) : slice(call, from, from + count);
}

static Datum take_end(const RoutineCall *call) {
  int64_t count = call->args[1]->integer;
  int64_t whole = length_of(call->args[0]);
  if (count < 0) count += whole;
  return call->routine->variant == LEFT_END ? slice(call, 0, count)
                                            : slice(call, whole - count, whole);
}

static Datum overlay(const RoutineCall *call) {
  Datum string = call->args[0];
  int64_t from = call->args[2]->integer;
  int64_t until = from + riffle_as_integer(optional_arg(call, 3), length_of(call->args[1]));
  if (from <= 0) return negative_length(call);
  if (until > INT32_MAX) return pgerror_raise(call->error, "22003", "integer out of range");
  g_autoptr(GString) text =
      g_string_new_len(string->text, pointer_at(string, from - 1) - string->text);
  g_string_append(g_string_append(text, call->args[1]->text), pointer_at(string, until - 1));
  return result_text(call, text);
}

static Datum position(const RoutineCall *call) {
  Datum string = call->args[0];
  const char *found =
      memmem(string->text, string->length, call->args[1]->text, call->args[1]->length);
  return result_integer(call, found ? count_until(string, found) + 1 : 0);
}

static Datum starts_with(const RoutineCall *call) {
  return riffle_boolean(g_str_has_prefix(call->args[0]->text, call->args[1]->text));
}

static Datum trim(const RoutineCall *call) {
  const char *unwanted = riffle_as_string(optional_arg(call, 1), " ");
  const char *start = call->args[0]->text;
  const char *end = end_of(call->args[0]);
  while (call->routine->variant & LEFT_END && start < end &&
         g_utf8_strchr(unwanted, -1, g_utf8_get_char(start)))
    start = g_utf8_next_char(start);
  while (call->routine->variant & RIGHT_END && start < end &&
         g_utf8_strchr(unwanted, -1, g_utf8_get_char(g_utf8_prev_char(end))))
    end = g_utf8_prev_char(end);
  return result_slice(call, start, end);
}

static Datum pad(const RoutineCall *call) {
  const char *fill = riffle_as_string(optional_arg(call, 2), " ");
  int64_t wanted = call->args[1]->integer;
  int64_t missing = wanted - length_of(call->args[0]);
  if (missing <= 0 || !*fill) return slice(call, 0, wanted);
  g_autoptr(GString) text = g_string_new(NULL);
  for (const char *at = fill; missing-- && text->len <= DATUM_MAX_BYTES;) {
    g_string_append_unichar(text, g_utf8_get_char(at));
    at = *g_utf8_next_char(at) ? g_utf8_next_char(at) : fill;
  }
  return result_text(call, g_string_insert(text, call->routine->variant == LEFT_END ? -1 : 0,
                                           call->args[0]->text));
}

static Datum repeat(const RoutineCall *call) {
  g_autoptr(GString) text = g_string_new(NULL);
  const size_t length = call->args[0]->length;
  const size_t copies = (size_t)CLAMP(call->args[1]->integer, 0, DATUM_MAX_BYTES + 1);
  const size_t total = MIN(length * copies, DATUM_MAX_BYTES + 1);
  g_string_set_size(text, total);
  memcpy(text->str, call->args[0]->text, MIN(length, total));
  for (size_t done = length; done < total; done *= 2)
    memcpy(text->str + done, text->str, MIN(done, total - done));
  return result_text(call, text);
}

static Datum reverse(const RoutineCall *call) {
  g_autofree char *reversed = g_utf8_strreverse(call->args[0]->text, -1);
  return riffle_string(call->pool, reversed);
}

/* The pieces between the separators. An empty separator leaves the text whole. */
static char **new_pieces(Datum string, Datum separator) {
  if (separator->length && string->length) return g_strsplit(string->text, separator->text, -1);
  return g_strdupv((char *[]){(char *)string->text, NULL});
}

static Datum replace(const RoutineCall *call) {
  g_auto(GStrv) pieces = new_pieces(call->args[0], call->args[1]);
  g_autoptr(GString) text = g_string_new(pieces[0]);
  for (size_t i = 1; pieces[i] && text->len <= DATUM_MAX_BYTES; i++)
    g_string_append(g_string_append(text, call->args[2]->text), pieces[i]);
  return result_text(call, text);
}

static Datum split_part(const RoutineCall *call) {
  int64_t place = call->args[2]->integer;
  if (!place) return pgerror_raise(call->error, "22023", "field position must not be zero");
  g_auto(GStrv) pieces = new_pieces(call->args[0], call->args[1]);
  int64_t count = g_strv_length(pieces);
  int64_t index = place > 0 ? place - 1 : count + place;
  return riffle_string(call->pool, index >= 0 && index < count ? pieces[index] : "");
}

static Datum split(const RoutineCall *call) {
  Datum string = call->args[0];
  if (!string) return NULL;
  g_autoptr(GPtrArray) items = g_ptr_array_new();
  g_auto(GStrv) pieces = call->args[1] && string->length ? new_pieces(string, call->args[1]) : NULL;
  for (size_t i = 0; pieces && pieces[i]; i++)
    datum_append(items, riffle_string(call->pool, pieces[i]));
  for (const char *at = string->text; !pieces && *at; at = g_utf8_next_char(at))
    datum_append(items, result_slice(call, at, g_utf8_next_char(at)));
  for (size_t i = 0; i < items->len; i++)
    if (items->pdata[i] == optional_arg(call, 2)) items->pdata[i] = NULL;
  return result_list(call, items);
}

static Datum translate(const RoutineCall *call) {
  Datum from = call->args[1];
  g_autoptr(GString) text = g_string_new(NULL);
  for (const char *at = call->args[0]->text; *at; at = g_utf8_next_char(at)) {
    const char *found = g_utf8_strchr(from->text, -1, g_utf8_get_char(at));
    const char *kept = found ? pointer_at(call->args[2], count_until(from, found)) : at;
    if (*kept) g_string_append_unichar(text, g_utf8_get_char(kept));
  }
  return result_text(call, text);
}

static Datum code_point(const RoutineCall *call) {
  return result_integer(call, g_utf8_get_char(call->args[0]->text));
}

static Datum character(const RoutineCall *call) {
  int64_t code = call->args[0]->integer;
  if (code < 0) return pgerror_raise(call->error, "22023", "character number must be positive");
  if (!code || !g_unichar_validate((gunichar)code))
    return pgerror_raise(call->error, "54000",
                         code ? "requested character not valid for encoding"
                              : "null character not permitted");
  g_autoptr(GString) text = g_string_new(NULL);
  return result_text(call, g_string_append_unichar(text, (gunichar)code));
}

static Datum to_hex(const RoutineCall *call) {
  uint64_t bits = (uint64_t)call->args[0]->integer;
  return riffle_format(call->pool, "%" G_GINT64_MODIFIER "x",
                       call->types[0]->kind == PG_INT4 ? (uint32_t)bits : bits);
}

static Datum count_nulls(const RoutineCall *call) {
  int count = 0;
  for (size_t i = 0; i < call->count; i++)
    count += (call->args[i] == NULL) == call->routine->variant;
  return result_integer(call, count);
}

#define TRIM(name, ends)                                                                           \
  {name, "text", "text", trim, 0, ends}, {name, "text text", "text", trim, 0, ends}, {             \
    name, "bytea bytea", "bytea", NULL, 0, 0                                                       \
  }
#define PAD(name, end)                                                                             \
  {name, "text int4", "text", pad, 0, end}, {                                                      \
    name, "text int4 text", "text", pad, 0, end                                                    \
  }
#define SUBSTRING(name, type)                                                                      \
  {name, type " int4", type, substring, 0, 0}, {                                                   \
    name, type " int4 int4", type, substring, 0, 0                                                 \
  }

const PgRoutine TEXT_ROUTINES[] = {
    {"||", "text text", "text", concatenate, 0, 0},
    {"||", "text scalar", "text", concatenate, 0, 0},
    {"||", "scalar text", "text", concatenate, 0, 0},
    {"||", "bytea bytea", "bytea", concatenate, 0, 0},
    {"concat", "any...", "text", concat, ROUTINE_LAX, 0},
    {"concat_ws", "text any...", "text", concat, ROUTINE_LAX, 1},
    {"length", "text", "int4", length, 0, 0},
    {"length", "bytea", "int4", length, 0, 0},
    {"length", "bytea text", "int4", NULL, 0, 0},
    {"char_length", "text", "int4", length, 0, 0},
    {"character_length", "text", "int4", length, 0, 0},
    {"octet_length", "text", "int4", size, 0, 1},
    {"octet_length", "bpchar", "int4", size, 0, 1},
    {"octet_length", "bytea", "int4", size, 0, 1},
    {"bit_length", "text", "int4", size, 0, 8},
    {"bit_length", "bytea", "int4", size, 0, 8},
    {"lower", "text", "text", change_case, 0, TO_LOWER},
    {"upper", "text", "text", change_case, 0, TO_UPPER},
    {"initcap", "text", "text", change_case, 0, TO_TITLE},
    SUBSTRING("substring", "text"),
    SUBSTRING("substring", "bytea"),
    SUBSTRING("substr", "text"),
    SUBSTRING("substr", "bytea"),
    {"left", "text int4", "text", take_end, 0, LEFT_END},
    {"right", "text int4", "text", take_end, 0, RIGHT_END},
    {"overlay", "text text int4", "text", overlay, 0, 0},
    {"overlay", "text text int4 int4", "text", overlay, 0, 0},
    {"overlay", "bytea bytea int4...", "bytea", NULL, 0, 0},
    {"position", "text text", "int4", position, 0, 0},
    {"position", "bytea bytea", "int4", position, 0, 0},
    {"strpos", "text text", "int4", position, 0, 0},
    {"starts_with", "text text", "bool", starts_with, 0, 0},
    {"^@", "text text", "bool", starts_with, 0, 0},
    TRIM("btrim", BOTH_ENDS),
    TRIM("ltrim", LEFT_END),
    TRIM("rtrim", RIGHT_END),
    PAD("lpad", LEFT_END),
    PAD("rpad", RIGHT_END),
    {"repeat", "text int4", "text", repeat, 0, 0},
    {"reverse", "text", "text", reverse, 0, 0},
    {"replace", "text text text", "text", replace, 0, 0},
    {"translate", "text text text", "text", translate, 0, 0},
    {"split_part", "text text int4", "text", split_part, 0, 0},
    {"string_to_array", "text text", "text[]", split, ROUTINE_LAX, 0},
    {"string_to_array", "text text text", "text[]", split, ROUTINE_LAX, 0},
    {"string_to_table", "text text", "text", split, ROUTINE_LAX | ROUTINE_SET, 0},
    {"string_to_table", "text text text", "text", split, ROUTINE_LAX | ROUTINE_SET, 0},
    {"ascii", "text", "int4", code_point, 0, 0},
    {"chr", "int4", "text", character, 0, 0},
    {"to_hex", "int4", "text", to_hex, 0, 0},
    {"to_hex", "int8", "text", to_hex, 0, 0},
    {"num_nulls", "any...", "int4", count_nulls, ROUTINE_LAX, true},
    {"num_nonnulls", "any...", "int4", count_nulls, ROUTINE_LAX, false},
    {0},
};
