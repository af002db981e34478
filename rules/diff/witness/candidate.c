#include "rules/diff/witness/candidate.h"

#include "rules/diff/encode/filters.h"
#include "rules/diff/encode/paths.h"
#include "rules/documents/path.h"
#include "sim/base/timestamp.h"
#include "sim/base/value_json.h"

#include <string.h>

static bool holds(Reading *reading, Term formula) {
  return solver_holds(reading->encoder->solver, formula);
}

static json_t *read_json(Reading *reading, Term term) {
  return value_to_new_json(read_value(reading, term, "other"));
}

/* The model may pad a list with repeats, which a list of the names of fields cannot have. */
static const riffle_value *read_names(Reading *reading, const Symbol *names) {
  Encoder *encoder = reading->encoder;
  const riffle_value *list = read_value(reading, names->value, "other");
  if (list->type != RIFFLE_LIST) return list;
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  const riffle_value **items = ARENA_NEW(encoder->arena, const riffle_value *, list->length);
  for (size_t i = 0; i < list->length; i++) {
    bool is_new =
        list->items[i]->type == RIFFLE_STRING && g_hash_table_add(seen, (void *)list->items[i]);
    items[i] = is_new ? list->items[i] : riffle_format(encoder->pool, "name%zu", i + 1);
  }
  return riffle_list(encoder->pool, items, list->length);
}

static json_t *caller_new(Reading *reading, const Caller *caller) {
  if (!holds(reading, caller->signed_in)) return json_null();
  json_t *uid = value_to_new_json(read_value(reading, caller->uid->value, "alice"));
  json_t *token = read_json(reading, caller->token->value);
  json_object_del(token, "sub");
  json_object_del(token, "user_id");
  return json_pack("{soso}", "uid", uid, "token", token);
}

/* "note1" for {noteId}. */
static const char *id_hint(Arena *arena, const Segment *segment, size_t index) {
  if (index % 2) return "things";
  if (!segment || segment->kind != SEGMENT_WILDCARD) return "doc1";
  int length = (int)strlen(segment->text);
  return arena_format(arena, "%.*s1",
                      length - (length > 2 && g_str_has_suffix(segment->text, "Id") ? 2 : 0),
                      segment->text);
}

/* The first `length` segments of the route, from the database's root on. */
static json_t *route_new(Reading *reading, const Route *route, const Match *match, size_t length) {
  g_autoptr(GString) text = g_string_new(NULL);
  for (size_t i = RULE_DOCUMENTS_ROOT_SEGMENTS; i < length; i++) {
    if (!route->segments[i]) continue;
    size_t place = route->view == VIEW_GROUP && i + 2 == route->length ? i - 1 : i;
    const char *hint =
        id_hint(reading->encoder->arena, route_segment_at(match, route->length, i), place);
    g_string_append_printf(text, "%s%s", text->len ? "/" : "",
                           spelling_of(reading->spelling, route->segments[i]->value, hint)->text);
  }
  return text_to_new_json(text->str);
}

/* Queries ------------------------------------------------------------------------------------- */

/* A query takes one `!=`, so a second on the field turns the two into `not-in`. */
static bool merge_exclusion(json_t *where, const char *field, json_t *value) {
  for (size_t i = 0; i < json_array_size(where); i++) {
    json_t *clause = json_array_get(where, i);
    if (g_strcmp0(json_string_value(json_array_get(clause, 0)), field) != 0) continue;
    const char *op = json_string_value(json_array_get(clause, 1));
    if (strcmp(op, "not-in") == 0) return json_array_append(json_array_get(clause, 2), value) == 0;
    if (strcmp(op, "!=") != 0) continue;
    json_array_set_new(where, i,
                       json_pack("[ss[OO]]", field, "not-in", json_array_get(clause, 2), value));
    return true;
  }
  return false;
}

static void add_constraint(Reading *reading, json_t *where, const char *field, Term constraint) {
  Encoder *encoder = reading->encoder;
  g_autoptr(GArray) filters = filters_on_new(encoder, constraint);
  g_autoptr(GHashTable) added = g_hash_table_new(NULL, NULL);
  for (guint i = 0; i < filters->len; i++) {
    SymbolicFilter filter = g_array_index(filters, SymbolicFilter, i);
    Nanoseconds number =
        numeral_to_integer(encoder->logic, solver_value(encoder->solver, filter.op));
    FilterOp op = (FilterOp)CLAMP(number, FILTER_EQUAL, FILTER_ARRAY_CONTAINS);
    const riffle_value *operand = read_value(reading, filter.value->value, "other");
    if (!g_hash_table_add(added, (void *)RIFFLE_LIST_OF(
                                     encoder->pool, riffle_integer(encoder->pool, op), operand)))
      continue;
    g_autoptr(json_t) value = value_to_new_json(operand);
    /* Firestore refuses a range on null, but the emulator makes one of `in [null]`. */
    if (operand->type == RIFFLE_NULL && op >= FILTER_LESS && op <= FILTER_GREATER_EQUAL)
      json_array_append_new(where, json_pack("[ss[n]]", field, "in"));
    else if (op != FILTER_NOT_EQUAL || !merge_exclusion(where, field, value))
      json_array_append_new(where, json_pack("[ssO]", field, filter_op_name(op), value));
  }
}

/* The term of the field of `map` that is spelled `key`, or NULL if that field is padding. */
static Term field_term(Reading *reading, Term map, const riffle_value *key) {
  g_autoptr(GPtrArray) entries = read_entries_new(reading, map);
  for (guint i = 0; i < entries->len; i++) {
    const Note *entry = entries->pdata[i];
    if (spelling_of(reading->spelling, entry->b->value, "extra") == key)
      return APPLY(reading->encoder->logic, "field", SORT_VALUE, entry->a->value, entry->b->value);
  }
  return NULL;
}

static void add_filters(Reading *reading, json_t *where, const char *prefix, Term map,
                        const riffle_value *fields) {
  Encoder *encoder = reading->encoder;
  for (size_t i = 0; i < fields->length; i++) {
    const riffle_value *key = fields->fields[i].key;
    const riffle_value *value = fields->fields[i].value;
    const char *field = arena_format(
        encoder->arena, strpbrk(key->text, ".~*/[]") ? "%s`%s`" : "%s%s", prefix, key->text);
    Term term = field_term(reading, map, key);
    if (term && holds(reading, term_has_tag(encoder->logic, RULE_CONSTRAINT, term)))
      add_constraint(reading, where, field, term);
    else if (term && value->type == RIFFLE_MAP && value->length)
      add_filters(reading, where, arena_format(encoder->arena, "%s.", field), term, value);
    else
      json_array_append_new(
          where, json_pack("[oso]", text_to_new_json(field), "==", value_to_new_json(value)));
  }
}

static json_t *orderings_new(Reading *reading, const Symbol *order) {
  const riffle_value *fields = read_value(reading, order->value, "other");
  json_t *orderings = json_array();
  for (size_t i = 0; i < fields->length; i++) {
    bool descending = strcmp(riffle_as_string(fields->fields[i].value, ""), "DESC") == 0;
    json_array_append_new(orderings, json_pack("[os]", value_to_new_json(fields->fields[i].key),
                                               descending ? "desc" : "asc"));
  }
  return orderings;
}

static void describe_query(Reading *reading, json_t *json, const Request *request,
                           const Match *match) {
  const Route *route = &request->route;
  const SymbolicQuery *query = &request->query;
  json_object_set_new(json, "path", route_new(reading, route, match, route->length - 1));
  if (holds(reading, query->group)) json_object_set_new(json, "group", json_true());
  json_t *where = json_array();
  if (route->view == VIEW_DOCUMENT) {
    json_array_append_new(where, json_pack("[ss{so}]", "__name__", "==", "$ref",
                                           route_new(reading, route, match, route->length)));
  } else {
    add_filters(reading, where, "", query->fields->value,
                read_value(reading, query->fields->value, "other"));
    if (!holds(reading, query->name->failed))
      add_constraint(reading, where, "__name__", query->name->value);
  }
  json_object_set_new(json, "where", where);
  json_object_set_new(json, "orderBy", orderings_new(reading, query->order));
  if (symbol_model_type(reading->encoder, query->limit) == RULE_INT)
    json_object_set_new(json, "limit", read_json(reading, query->limit->value));
  if (!holds(reading, term_equal(reading->encoder->logic, query->offset->value,
                                 symbol_int(reading->encoder, 0)->value)))
    json_object_set_new(json, "offset", read_json(reading, query->offset->value));
  if (symbol_model_type(reading->encoder, query->selection) == RULE_LIST)
    json_object_set_new(json, "select", value_to_new_json(read_names(reading, query->selection)));
}

/* Documents and writes ------------------------------------------------------------------------ */

static void add_document(Reading *reading, json_t *documents, Term path) {
  Encoder *encoder = reading->encoder;
  if (!holds(reading, document_exists(encoder, path, MOMENT_BEFORE))) return;
  const riffle_value *name = read_document_path(reading, path);
  if (name && !json_object_get(documents, name->text))
    json_object_set_new(documents, name->text,
                        read_json(reading, document_fields(encoder, path, MOMENT_BEFORE)->value));
}

/* The data of an update, or a merge, that names the fields of `mask` and leaves them as `after`. */
static json_t *masked_data_new(Reading *reading, Term path, const riffle_value *mask,
                               const riffle_value *after) {
  Encoder *encoder = reading->encoder;
  const riffle_value *transforms = read_names(reading, request_mask(encoder, path, true));
  json_t *data = json_object();
  for (size_t i = 0; i < mask->length; i++) {
    g_auto(Problem) malformed = {0};
    const riffle_value *name = mask->items[i];
    const riffle_value *field = field_path_parse(encoder->pool, name, &malformed);
    if (!field) continue;
    const riffle_value *value = field_path_find(after, field);
    json_object_set_new(data, name->text,
                        value ? value_to_new_json(value) : json_pack("{sb}", "$delete", true));
  }
  for (size_t i = 0; transforms->type == RIFFLE_LIST && i < transforms->length; i++)
    json_object_set_new(data, riffle_as_string(transforms->items[i], ""),
                        json_pack("{sb}", "$serverTimestamp", true));
  return data;
}

static void apply_mask(Reading *reading, json_t *write, Term path) {
  Encoder *encoder = reading->encoder;
  const riffle_value *mask = read_names(reading, request_mask(encoder, path, false));
  if (mask->type != RIFFLE_LIST) return;
  const riffle_value *after =
      read_value(reading, document_fields(encoder, path, MOMENT_AFTER)->value, "other");
  json_object_set_new(write, "data", masked_data_new(reading, path, mask, after));
  if (holds(reading, document_exists(encoder, path, MOMENT_BEFORE)))
    json_object_set_new(write, "op", json_string("update"));
  else
    json_object_set_new(write, "merge", json_true());
}

static void add_write(Reading *reading, json_t *writes, Term path) {
  Encoder *encoder = reading->encoder;
  const riffle_value *name = read_document_path(reading, path);
  for (size_t i = 0; name && i < json_array_size(writes); i++) {
    if (strcmp(json_text(json_array_get(writes, i), "path"), name->text) == 0) return;
  }
  bool sets = holds(reading, document_exists(encoder, path, MOMENT_AFTER));
  json_t *data =
      sets ? read_json(reading, document_fields(encoder, path, MOMENT_AFTER)->value) : NULL;
  json_array_append_new(writes, json_pack("{sssoso*}", "op", sets ? "set" : "delete", "path",
                                          value_to_new_json(name), "data", data));
  if (sets && encoder->traits & TRAIT_MASK)
    apply_mask(reading, json_array_get(writes, json_array_size(writes) - 1), path);
}

static json_t *writes_new(Reading *reading, const Request *request) {
  Encoder *encoder = reading->encoder;
  json_t *writes = json_array();
  add_write(reading, writes, request->path);
  const Note *written = NULL;
  EACH_NOTE(written, encoder, NOTE_WRITTEN) {
    Term path = symbol_content(encoder, written->a, RULE_PATH);
    if (holds(reading, written->term) && holds(reading, path_names_document(encoder, path)))
      add_write(reading, writes, path);
  }
  return writes;
}

static json_t *case_new(Reading *reading, const Request *request, const Match *match) {
  const Symbol *database = reading->encoder->database;
  const Route *route = &request->route;
  /* The first to ask for a string names it, so the caller comes first and the path next. */
  json_t *json =
      json_pack("{ssso}", "name", "witness", "auth", caller_new(reading, &request->caller));
  g_autoptr(json_t) path = route_new(reading, route, match, route->length);
  Method method = request->method;
  if (!database->constant)
    json_object_set_new(json, "database",
                        value_to_new_json(read_value(reading, database->value, "staging")));
  const char *op = method < METHOD_CREATE ? method_name(method) : "batch";
  json_object_set_new(json, "op", json_string(route->verifies ? "verify" : op));
  if (method == METHOD_GET) json_object_set(json, "path", path);
  if (method == METHOD_LIST) describe_query(reading, json, request, match);
  if (method >= METHOD_CREATE) json_object_set_new(json, "writes", writes_new(reading, request));
  riffle_time now = read_value(reading, request->caller.time->value, NULL)->time;
  json_object_set_new(json, "time", json_string(timestamp_format(now).text));
  json_object_set_new(json, "expect", json_string("allow"));
  return json;
}

json_t *candidate_new(Reading *reading, const Subject *subjects, size_t count) {
  Encoder *encoder = reading->encoder;
  json_t *cases = json_array();
  for (size_t i = 0; i < count; i++)
    json_array_append_new(cases, case_new(reading, subjects[i].request, subjects[i].match));
  json_t *documents = json_object();
  for (size_t i = 0; i < count; i++) {
    if (subjects[i].request->path) add_document(reading, documents, subjects[i].request->path);
  }
  const Note *lookup = NULL;
  EACH_NOTE(lookup, encoder, NOTE_LOOKUP) {
    if (holds(reading, lookup->term))
      add_document(reading, documents, symbol_content(encoder, lookup->a, RULE_PATH));
  }
  return json_pack("{soso}", "documents", documents, "cases", cases);
}
