/* Writes and queries on the wire, as Google's SDKs send them. */
#include "sim/stores/firestore_json/wire.h"

#include "rules/documents/document.h"
#include "rules/documents/path.h"

#include <math.h>

const char *const WIRE_TRANSFORMS[RIFFLE_MINIMUM + 1] = {
    [RIFFLE_SERVER_TIMESTAMP] = "setToServerValue",
    [RIFFLE_INCREMENT] = "increment",
    [RIFFLE_ARRAY_UNION] = "appendMissingElements",
    [RIFFLE_ARRAY_REMOVE] = "removeAllFromArray",
    [RIFFLE_MAXIMUM] = "maximum",
    [RIFFLE_MINIMUM] = "minimum"};

const char *const WIRE_OPERATORS[FILTER_ARRAY_CONTAINS_ANY + 1] = {
    [FILTER_EQUAL] = "EQUAL",
    [FILTER_NOT_EQUAL] = "NOT_EQUAL",
    [FILTER_LESS] = "LESS_THAN",
    [FILTER_LESS_EQUAL] = "LESS_THAN_OR_EQUAL",
    [FILTER_GREATER] = "GREATER_THAN",
    [FILTER_GREATER_EQUAL] = "GREATER_THAN_OR_EQUAL",
    [FILTER_ARRAY_CONTAINS] = "ARRAY_CONTAINS",
    [FILTER_IN] = "IN",
    [FILTER_NOT_IN] = "NOT_IN",
    [FILTER_ARRAY_CONTAINS_ANY] = "ARRAY_CONTAINS_ANY"};

/* A write's data, taken apart into plain fields, the mask of those it sets, and transforms. */
typedef struct Splitter {
  const Wire *wire;
  riffle_time time;
  json_t *fields;
  json_t *mask;
  json_t *transforms;
  const riffle_value *names[DOCUMENT_MAX_DEPTH + 1]; /* the path to the value in hand */
} Splitter;

static json_t *member_object(json_t *object, const char *key) {
  if (!json_object_get(object, key)) json_object_set_new(object, key, json_object());
  return json_object_get(object, key);
}

static void put_field(const Splitter *splitter, size_t depth, const riffle_value *value) {
  json_t *fields = splitter->fields;
  for (size_t i = 0; i + 1 < depth; i++)
    fields = member_object(
        member_object(member_object(fields, splitter->names[i]->text), "mapValue"), "fields");
  if (json_object_set_new(fields, splitter->names[depth - 1]->text,
                          wire_new_value(splitter->wire, value)) != 0)
    problem_set(splitter->wire->problem, "a field name that is not UTF-8 cannot be sent");
}

static void put_transform(const Splitter *splitter, size_t depth, const riffle_value *transform) {
  g_autoptr(json_t) operand = wire_new_value(splitter->wire, transform->operand);
  json_t *entry =
      json_pack("{so}", "fieldPath", wire_new_field_path(splitter->wire, splitter->names, depth));
  json_t *array = json_object_get(operand, "arrayValue");
  json_object_set(entry, WIRE_TRANSFORMS[transform->type], array ? array : operand);
  json_array_append_new(splitter->transforms, entry);
}

static void put_mask(const Splitter *splitter, size_t depth) {
  json_array_append_new(splitter->mask,
                        wire_new_field_path(splitter->wire, splitter->names, depth));
}

static void split(Splitter *splitter, size_t depth, const riffle_value *value, bool masks_leaves) {
  if (value->type == RIFFLE_MAP && (value->length > 0 || depth == 0)) {
    for (size_t i = 0; i < value->length; i++) {
      splitter->names[depth] = value->fields[i].key;
      split(splitter, depth + 1, value->fields[i].value, masks_leaves);
    }
  } else if (value->type >= RIFFLE_INCREMENT) {
    put_transform(splitter, depth, value);
  } else {
    if (masks_leaves) put_mask(splitter, depth);
    if (value->type == RIFFLE_SERVER_TIMESTAMP)
      value = riffle_timestamp(splitter->wire->pool, splitter->time);
    if (value->type != RIFFLE_DELETE_FIELD) put_field(splitter, depth, value);
  }
}

static void split_update(Splitter *splitter, const riffle_value *data) {
  for (size_t i = 0; i < data->length; i++) {
    const riffle_field *field = &data->fields[i];
    const riffle_value *path =
        field_path_parse(splitter->wire->pool, field->key, splitter->wire->problem);
    for (size_t depth = 0; depth < path->length; depth++)
      splitter->names[depth] = path->items[depth];
    if (field->value->type < RIFFLE_INCREMENT) put_mask(splitter, path->length);
    split(splitter, path->length, field->value, false);
  }
}

json_t *wire_new_mask(const Wire *wire, const riffle_value *mask) {
  json_t *paths = json_array();
  for (size_t i = 0; i < mask->length; i++)
    json_array_append_new(paths,
                          wire_new_field_path(wire, mask->items[i]->items, mask->items[i]->length));
  return json_pack("{so}", "fieldPaths", paths);
}

json_t *wire_new_write(const Wire *wire, const Write *write, riffle_time time) {
  json_t *name = wire_new_name(wire, write->path);
  if (write->kind == RIFFLE_DELETE) return json_pack("{so}", "delete", name);
  Splitter splitter = {wire, time, json_object(), json_array(), json_array(), {NULL}};
  if (write->kind == RIFFLE_UPDATE)
    split_update(&splitter, write->data);
  else
    split(&splitter, 0, write->data, write->kind == RIFFLE_MERGE);
  json_t *json =
      json_pack("{s{soso}s{so}so}", "update", "name", name, "fields", splitter.fields, "updateMask",
                "fieldPaths", splitter.mask, "updateTransforms", splitter.transforms);
  if (write->kind == RIFFLE_CREATE || write->kind == RIFFLE_SET)
    json_object_del(json, "updateMask");
  return json;
}

static json_t *new_field(const Wire *wire, const riffle_value *path) {
  return json_pack("{so}", "fieldPath", wire_new_field_path(wire, path->items, path->length));
}

static json_t *new_filter(const Wire *wire, const Filter *filter) {
  static const char *const UNARY_OPS[][2] = {
      [FILTER_EQUAL] = {"IS_NULL", "IS_NAN"}, [FILTER_NOT_EQUAL] = {"IS_NOT_NULL", "IS_NOT_NAN"}};
  json_t *field = new_field(wire, filter->field);
  bool nan = filter->value->type == RIFFLE_FLOAT && isnan(filter->value->number);
  if (filter->op <= FILTER_NOT_EQUAL && (nan || filter->value->type == RIFFLE_NULL))
    return json_pack("{s{soss}}", "unaryFilter", "field", field, "op", UNARY_OPS[filter->op][nan]);
  return json_pack("{s{sossso}}", "fieldFilter", "field", field, "op", WIRE_OPERATORS[filter->op],
                   "value", wire_new_value(wire, filter->value));
}

static json_t *new_composite(const char *op, json_t *filters) {
  return json_pack("{s{ssso}}", "compositeFilter", "op", op, "filters", filters);
}

static json_t *new_conjunction(const Wire *wire, Conjunction branch) {
  json_t *filters = json_array();
  for (size_t i = 0; i < branch.count; i++)
    json_array_append_new(filters, new_filter(wire, &branch.filters[i]));
  return new_composite("AND", filters);
}

static json_t *new_where(const Wire *wire, const Query *query) {
  if (query->branch_count == 0) return new_conjunction(wire, query_branch(query, 0));
  json_t *branches = json_array();
  for (size_t i = 0; i < query->branch_count; i++)
    json_array_append_new(branches, new_conjunction(wire, query->branches[i]));
  return new_composite("OR", branches);
}

static json_t *new_cursor(const Wire *wire, const riffle_value *values, bool before) {
  g_autoptr(json_t) list = wire_new_value(wire, values);
  json_t *cursor = json_incref(json_object_get(list, "arrayValue"));
  json_object_set_new(cursor, "before", json_boolean(before));
  return cursor;
}

json_t *wire_new_query(const Wire *wire, const Query *query) {
  json_t *orderings = json_array();
  for (size_t i = 0; i < query->ordering_count; i++) {
    const Ordering *ordering = &query->orderings[i];
    json_array_append_new(orderings, json_pack("{soss}", "field", new_field(wire, ordering->field),
                                               "direction",
                                               ordering->descending ? "DESCENDING" : "ASCENDING"));
  }
  json_t *json = json_pack("{s[{sssb}]so}", "from", "collectionId",
                           path_last(wire->pool, query->collection)->text, "allDescendants",
                           query->group, "orderBy", orderings);
  if (query->limit != QUERY_NO_LIMIT)
    json_object_set_new(json, "limit", json_integer(query->limit));
  if (query->offset > 0) json_object_set_new(json, "offset", json_integer(query->offset));
  if (query->start.values)
    json_object_set_new(json, "startAt",
                        new_cursor(wire, query->start.values, query->start.inclusive));
  if (query->end.values)
    json_object_set_new(json, "endAt", new_cursor(wire, query->end.values, !query->end.inclusive));
  if (query->filter_count > 0) json_object_set_new(json, "where", new_where(wire, query));
  return json;
}

json_t *wire_new_aggregation(const Wire *wire, json_t *query, Aggregations aggregations) {
  json_t *list = json_array();
  for (size_t i = 0; i < aggregations.count; i++) {
    const QueryAggregate *item = &aggregations.items[i];
    json_t *operand =
        item->field ? json_pack("{so}", "field", new_field(wire, item->field)) : json_object();
    if (item->most < INT64_MAX) json_object_set_new(operand, "upTo", json_integer(item->most));
    json_array_append_new(list, json_pack("{soso}", "alias", text_to_new_json(item->alias->text),
                                          AGGREGATE_NAMES[item->kind], operand));
  }
  return json_pack("{soso}", "structuredQuery", query, "aggregations", list);
}

json_t *wire_new_projection(const Wire *wire, const riffle_value *mask) {
  json_t *fields = json_array();
  for (size_t i = 0; i < mask->length; i++)
    json_array_append_new(fields, new_field(wire, mask->items[i]));
  return json_pack("{so}", "fields", fields);
}
