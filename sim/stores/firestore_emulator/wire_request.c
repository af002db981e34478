/* Writes and queries on the wire, as Google's SDKs send them. */
#include "sim/stores/firestore_emulator/wire.h"

#include "rules/documents/document.h"
#include "rules/documents/path.h"

#include <math.h>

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
  if (transform->type == RIFFLE_INCREMENT)
    json_object_set(entry, "increment", operand);
  else
    json_object_set(entry,
                    transform->type == RIFFLE_ARRAY_UNION ? "appendMissingElements"
                                                          : "removeAllFromArray",
                    json_object_get(operand, "arrayValue"));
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
  if (write->kind == RIFFLE_CREATE || write->kind == RIFFLE_UPDATE)
    json_object_set_new(json, "currentDocument",
                        json_pack("{sb}", "exists", write->kind == RIFFLE_UPDATE));
  return json;
}

static json_t *new_field(const Wire *wire, const riffle_value *path) {
  return json_pack("{so}", "fieldPath", wire_new_field_path(wire, path->items, path->length));
}

static json_t *new_filter(const Wire *wire, const Filter *filter) {
  static const char *const OPS[] = {[FILTER_EQUAL] = "EQUAL",
                                    [FILTER_NOT_EQUAL] = "NOT_EQUAL",
                                    [FILTER_LESS] = "LESS_THAN",
                                    [FILTER_LESS_EQUAL] = "LESS_THAN_OR_EQUAL",
                                    [FILTER_GREATER] = "GREATER_THAN",
                                    [FILTER_GREATER_EQUAL] = "GREATER_THAN_OR_EQUAL",
                                    [FILTER_ARRAY_CONTAINS] = "ARRAY_CONTAINS",
                                    [FILTER_IN] = "IN",
                                    [FILTER_NOT_IN] = "NOT_IN",
                                    [FILTER_ARRAY_CONTAINS_ANY] = "ARRAY_CONTAINS_ANY"};
  static const char *const UNARY_OPS[][2] = {
      [FILTER_EQUAL] = {"IS_NULL", "IS_NAN"}, [FILTER_NOT_EQUAL] = {"IS_NOT_NULL", "IS_NOT_NAN"}};
  json_t *field = new_field(wire, filter->field);
  bool nan = filter->value->type == RIFFLE_FLOAT && isnan(filter->value->number);
  if (filter->op <= FILTER_NOT_EQUAL && (nan || filter->value->type == RIFFLE_NULL))
    return json_pack("{s{soss}}", "unaryFilter", "field", field, "op", UNARY_OPS[filter->op][nan]);
  return json_pack("{s{sossso}}", "fieldFilter", "field", field, "op", OPS[filter->op], "value",
                   wire_new_value(wire, filter->value));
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
  if (query->filter_count == 0) return json;
  json_t *filters = json_array();
  for (size_t i = 0; i < query->filter_count; i++)
    json_array_append_new(filters, new_filter(wire, &query->filters[i]));
  json_object_set_new(json, "where",
                      json_pack("{s{ssso}}", "compositeFilter", "op", "AND", "filters", filters));
  return json;
}
