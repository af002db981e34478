#include "rules/diff/witness/reading.h"

#include "rules/diff/encode/collections.h"
#include "sim/base/timestamp.h"

#include <math.h>
#include <string.h>

/* A model may hold a map that holds itself. */
enum { MAX_DEPTH = 8 };

static const riffle_value *read_nested(Reading *reading, Term term, const char *hint, int depth);

static Term value_of(Reading *reading, Term term) {
  return solver_value(reading->encoder->solver, term);
}

static Nanoseconds integer_of(Reading *reading, Term term) {
  return numeral_to_integer(reading->encoder->logic, value_of(reading, term));
}

/* The size that the model gives to the value, or to the set made of it. */
static size_t noted_size(Reading *reading, Term term, bool as_set, size_t absent) {
  const Note *size = NULL;
  EACH_NOTE(size, reading->encoder, NOTE_SIZE) {
    if (as_set != (size->a->shape == SHAPE_SET)) continue;
    const Symbol *sized = as_set ? size->a->parts[0] : size->a;
    if (value_of(reading, sized->value) != value_of(reading, term)) continue;
    Nanoseconds count = integer_of(reading, size->term);
    size_t granted = (size_t)CLAMP(count, 0, (Nanoseconds)reading->budget);
    reading->budget -= granted;
    return granted;
  }
  return absent;
}

GPtrArray *read_entries_new(Reading *reading, Term map) {
  GPtrArray *entries = g_ptr_array_new();
  g_autoptr(GHashTable) keys = g_hash_table_new(NULL, NULL);
  const Note *entry = NULL;
  EACH_NOTE(entry, reading->encoder, NOTE_ENTRY) {
    if (value_of(reading, entry->a->value) == value_of(reading, map) &&
        solver_holds(reading->encoder->solver, entry->term) &&
        g_hash_table_add(keys, value_of(reading, entry->b->value)))
      g_ptr_array_add(entries, (void *)entry);
  }
  return entries;
}

static const riffle_value *read_map(Reading *reading, Term map, int depth) {
  Encoder *encoder = reading->encoder;
  g_autoptr(GPtrArray) entries = read_entries_new(reading, map);
  size_t count = noted_size(reading, map, false, 0);
  count = MAX(count, entries->len);
  riffle_field *fields = ARENA_NEW(encoder->arena, riffle_field, count);
  for (size_t i = 0; i < count; i++) {
    if (i >= entries->len) {
      /* Every map is padded alike, so that padding makes no difference between two. */
      fields[i] = (riffle_field){riffle_format(encoder->pool, "field%zu", i - entries->len + 1),
                                 riffle_boolean(true)};
      continue;
    }
    const Note *entry = entries->pdata[i];
    Term field = APPLY(encoder->logic, "field", SORT_VALUE, entry->a->value, entry->b->value);
    fields[i].key = spelling_of(reading->spelling, entry->b->value, "extra");
    fields[i].value = read_nested(reading, field, "other", depth + 1);
  }
  return riffle_map(encoder->pool, fields, count);
}

static void add_parts(Reading *reading, GPtrArray *items, const Symbol *list, int depth) {
  if (list->shape == SHAPE_LIST) {
    for (size_t i = 0; i < list->count; i++)
      g_ptr_array_add(items, (void *)read_nested(reading, list->parts[i]->value, "item", depth));
    return;
  }
  const riffle_value *part = read_nested(reading, list->value, "item", depth);
  for (size_t i = 0; part->type == RIFFLE_LIST && i < part->length; i++)
    g_ptr_array_add(items, (void *)part->items[i]);
}

/* A list that is two others joined, or NULL. A model spells out only the start of a long one. */
static const riffle_value *read_concatenation(Reading *reading, Term list, int depth) {
  const Note *note = NULL;
  EACH_NOTE(note, reading->encoder, NOTE_SHAPELESS) {
    const Symbol *whole = note->a;
    Term value = value_of(reading, list);
    if (whole->shape != SHAPE_CONCAT || value_of(reading, whole->value) != value ||
        solver_holds(reading->encoder->solver, whole->failed) ||
        value_of(reading, whole->parts[0]->value) == value ||
        value_of(reading, whole->parts[1]->value) == value)
      continue;
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    for (size_t i = 0; i < whole->count; i++) add_parts(reading, items, whole->parts[i], depth + 1);
    return riffle_list(reading->encoder->pool, (const riffle_value **)items->pdata, items->len);
  }
  return NULL;
}

static const riffle_value *read_list(Reading *reading, Term list, int depth) {
  Encoder *encoder = reading->encoder;
  const riffle_value *joined = read_concatenation(reading, list, depth);
  if (joined) return joined;
  size_t count = noted_size(reading, list, false, 0);
  const riffle_value **items = ARENA_NEW(encoder->arena, const riffle_value *, count);
  g_autoptr(GHashTable) distinct = g_hash_table_new(NULL, NULL);
  const riffle_value *padding = NULL;
  const Note *item = NULL;
  EACH_NOTE(item, encoder, NOTE_ITEM) {
    if (value_of(reading, item->a->value) != value_of(reading, list) ||
        !solver_holds(encoder->solver, item->term))
      continue;
    Nanoseconds position = integer_of(reading, item->position);
    if (position < 0 || position >= (Nanoseconds)count || items[position]) continue;
    padding = items[position] = read_nested(reading, item->b->value, "item", depth + 1);
    g_hash_table_add(distinct, (void *)padding);
  }
  size_t wanted = noted_size(reading, list, true, 0);
  for (size_t i = 0; i < count; i++) {
    if (items[i]) continue;
    if (!padding || g_hash_table_size(distinct) < wanted) {
      padding = riffle_format(encoder->pool, "filler%zu", i + 1);
      g_hash_table_add(distinct, (void *)padding);
    }
    items[i] = padding;
  }
  return riffle_list(encoder->pool, items, count);
}

/* The segments of a path, as a list. */
static const riffle_value *read_segments(Reading *reading, Term path) {
  Logic *z = reading->encoder->logic;
  g_autoptr(GPtrArray) segments = g_ptr_array_new();
  for (path = value_of(reading, path); term_tag(z, path) == TAG_PATH_STEP;
       path = term_path_rest(z, path)) {
    Term segment = term_box(z, RULE_STRING, term_unbox(z, TAG_PATH_STEP, path));
    g_ptr_array_add(segments, (void *)spelling_of(reading->spelling, segment,
                                                  segments->len % 2 ? "things" : "doc"));
  }
  return riffle_list(reading->encoder->pool, (const riffle_value **)segments->pdata, segments->len);
}

const riffle_value *read_document_path(Reading *reading, Term path) {
  Encoder *encoder = reading->encoder;
  const riffle_value *segments = read_segments(reading, path);
  const char *database = spelling_of(reading->spelling, encoder->database->value, "staging")->text;
  const char *root = arena_format(encoder->arena, "/databases/%s/documents/", database);
  g_autoptr(GString) text = g_string_new(NULL);
  for (size_t i = 0; i < segments->length; i++)
    g_string_append_printf(text, "/%s", segments->items[i]->text);
  if (!g_str_has_prefix(text->str, root)) return NULL;
  return riffle_string(encoder->pool, text->str + strlen(root));
}

static const riffle_value *read_bytes(Reading *reading, Term term) {
  Encoder *encoder = reading->encoder;
  const Symbol *known = spelling_constant(reading->spelling, term);
  if (known)
    return riffle_text(encoder->pool, RIFFLE_BYTES, known->constant->text, known->constant->length);
  size_t length = noted_size(reading, term, false, 1);
  unsigned number = term_id(encoder->logic, value_of(reading, term));
  g_autofree char *bytes = g_strnfill(length, (char)('a' + number % 26));
  return riffle_text(encoder->pool, RIFFLE_BYTES, bytes, length);
}

static const riffle_value *read_point(Reading *reading, Term term) {
  Encoder *encoder = reading->encoder;
  const Symbol *known = spelling_constant(reading->spelling, term);
  if (known)
    return riffle_geopoint(encoder->pool, known->constant->point[0], known->constant->point[1]);
  double degrees[2];
  for (int axis = 0; axis < 2; axis++) {
    Term real = APPLY(encoder->logic, axis ? "longitude" : "latitude", SORT_REAL, term);
    degrees[axis] = numeral_to_double(encoder->logic, value_of(reading, real));
  }
  /* Points of which nothing is asked must still differ. */
  if (degrees[0] == 0 && degrees[1] == 0)
    degrees[1] = term_id(encoder->logic, value_of(reading, term)) % 180;
  return riffle_geopoint(encoder->pool, degrees[0], degrees[1]);
}

static const riffle_value *read_vector(Reading *reading, Term term) {
  Encoder *encoder = reading->encoder;
  riffle_pool *pool = encoder->pool;
  const Symbol *known = spelling_constant(reading->spelling, term);
  g_autoptr(GPtrArray) items = g_ptr_array_new();
  for (size_t i = 0; i < (known ? known->constant->length : 1); i++) {
    double component = known ? known->constant->items[i]->number
                             : term_id(encoder->logic, value_of(reading, term));
    g_ptr_array_add(items, (void *)riffle_float(pool, component));
  }
  const riffle_entry entries[] = {
      {"__type__", riffle_string(pool, "__vector__")},
      {"value", riffle_list(pool, (const riffle_value **)items->pdata, items->len)}};
  return riffle_with(pool, NULL, entries, G_N_ELEMENTS(entries));
}

static const riffle_value *read_nested(Reading *reading, Term term, const char *hint, int depth) {
  Logic *z = reading->encoder->logic;
  riffle_pool *pool = reading->encoder->pool;
  if (depth > MAX_DEPTH || !reading->budget) return riffle_null();
  reading->budget--;
  Term value = value_of(reading, term);
  Tag tag = term_tag(z, value);
  switch (tag) {
  case RULE_BOOL: return riffle_boolean(term_unbox(z, tag, value) == term_true(z));
  case RULE_INT:
    return riffle_integer(pool, (int64_t)numeral_to_integer(z, term_unbox(z, tag, value)));
  case RULE_FLOAT: return riffle_float(pool, numeral_to_double(z, term_unbox(z, tag, value)));
  case TAG_NAN: return riffle_float(pool, NAN);
  case TAG_MINUS_ZERO: return riffle_float(pool, -0.0);
  case RULE_TIMESTAMP: {
    Nanoseconds time =
        numeral_to_integer(z, term_unbox(z, tag, value)) / (RULE_SECOND / RIFFLE_SECOND);
    return riffle_timestamp(pool, (riffle_time)CLAMP(time, TIMESTAMP_MIN, TIMESTAMP_MAX));
  }
  case RULE_STRING: return spelling_of(reading->spelling, term, hint);
  case RULE_BYTES: return read_bytes(reading, term);
  case RULE_LATLNG: return read_point(reading, term);
  case RULE_VECTOR: return read_vector(reading, term);
  case RULE_LIST: return read_list(reading, term, depth);
  case RULE_MAP: return read_map(reading, term, depth);
  case RULE_PATH: {
    const riffle_value *path = read_document_path(reading, term_unbox(z, tag, value));
    return path ? riffle_text(pool, RIFFLE_REFERENCE, path->text, path->length) : riffle_null();
  }
  default: return riffle_null();
  }
}

const riffle_value *read_value(Reading *reading, Term term, const char *hint) {
  return read_nested(reading, term, hint, 0);
}

/* Rule values can be what stored ones cannot: any path, a duration, a time to the nanosecond. */
const RuleValue *read_operand(Reading *reading, const Symbol *symbol) {
  Encoder *encoder = reading->encoder;
  if (symbol->constant) return symbol->constant;
  RuleType type = symbol_model_type(encoder, symbol);
  if (type == RULE_PATH) {
    const RuleValue *list = rule_from_stored(
        encoder->arena, read_segments(reading, symbol_content(encoder, symbol, type)));
    return rule_items(encoder->arena, type, list->items, list->length);
  }
  if (type == RULE_TIMESTAMP || type == RULE_DURATION) {
    const RuleValue *time =
        rule_time(encoder->arena, type, integer_of(reading, symbol_content(encoder, symbol, type)));
    return time->type == type ? time : NULL;
  }
  if (type == RULE_SET || type > RULE_MAP) return NULL;
  return rule_from_stored(encoder->arena, read_value(reading, symbol->value, "text"));
}
