/*
 * A write of the API sets fields, under a mask or not, and then applies its transforms in order.
 * The model has transforms among the fields. So each transform joins the fields while that gives
 * the same result, which it always does for an SDK's writes; the rest follow as updates of their
 * own.
 */
#include "sim/actors/firestore_wire/calls.h"

#include "rules/documents/document.h"
#include "rules/documents/mask.h"
#include "rules/documents/path.h"
#include "sim/base/value_order.h"
#include "sim/stores/firestore/call.h"

typedef struct Draft {
  Rpc *rpc;
  riffle_pool *pool;
  const riffle_value *path;
  const riffle_value *fields;
  const riffle_value *mask; /* parsed; NULL if the write replaces the document */
  GPtrArray *named;    /* the text of the mask's paths, and of the transforms that have joined */
  GPtrArray *reported; /* the text of the paths whose new values the client is told */
  GPtrArray *later;    /* the model's writes for the transforms that have not joined */
} Draft;

static const json_t *transforms_of(const json_t *write) {
  const json_t *alone = json_object_get(write, "transform");
  return alone ? json_object_get(alone, "fieldTransforms")
               : json_object_get(write, "updateTransforms");
}

/* RIFFLE_NULL if the transform has no operation. */
static riffle_type type_of(const json_t *transform) {
  for (riffle_type type = RIFFLE_SERVER_TIMESTAMP; type <= RIFFLE_MINIMUM; type++) {
    if (WIRE_TRANSFORMS[type] && json_object_get(transform, WIRE_TRANSFORMS[type])) return type;
  }
  return RIFFLE_NULL;
}

static bool is_on_array(riffle_type type) {
  return type == RIFFLE_ARRAY_UNION || type == RIFFLE_ARRAY_REMOVE;
}

static const riffle_value *decode_transform(Rpc *rpc, const json_t *transform) {
  const riffle_type type = type_of(transform);
  if (type == RIFFLE_NULL) {
    rpc_fail(rpc, CODE_INVALID, "a transform has no operation");
    return NULL;
  }
  if (type == RIFFLE_SERVER_TIMESTAMP) return riffle_transform(rpc->wire.pool, type, NULL);
  const json_t *json = json_object_get(transform, WIRE_TRANSFORMS[type]);
  const riffle_value *operand =
      is_on_array(type) ? decode_values(rpc, json) : decode_value(rpc, json);
  return operand ? riffle_transform(rpc->wire.pool, type, operand) : NULL;
}

/* `map` with the transform at the path, or NULL if something is there already or in the way. */
static const riffle_value *joined(riffle_pool *pool, const riffle_value *map,
                                  const riffle_value *path, size_t depth,
                                  const riffle_value *transform) {
  if (depth == path->length) return map ? NULL : transform;
  if ((map && map->type != RIFFLE_MAP) || depth > DOCUMENT_MAX_DEPTH) return NULL;
  const riffle_value *name = path->items[depth];
  const riffle_value *member =
      joined(pool, value_find(map, name->text, name->length), path, depth + 1, transform);
  if (!member) return NULL;
  const size_t count = map ? map->length : 0;
  g_autofree riffle_field *fields = g_new(riffle_field, count + 1);
  for (size_t i = 0; i < count; i++) fields[i] = map->fields[i];
  fields[count] = (riffle_field){name, member};
  return riffle_map(pool, fields, count + 1);
}

static bool masks_inside(const riffle_value *mask, const riffle_value *path) {
  for (size_t i = 0; mask && i < mask->length; i++) {
    if (field_path_starts_with(mask->items[i], path)) return true;
  }
  return false;
}

static bool add_transform(Draft *draft, const json_t *json) {
  riffle_pool *pool = draft->pool;
  const riffle_value *transform = decode_transform(draft->rpc, json);
  const riffle_value *text = decode_text(draft->rpc, json_object_get(json, "fieldPath"));
  g_auto(Problem) malformed = {0};
  const riffle_value *path = field_path_parse(pool, text, &malformed);
  if (!path) return rpc_fail(draft->rpc, CODE_INVALID, "%s", malformed.message);
  if (!transform) return false;
  if (!is_on_array(transform->type)) g_ptr_array_add(draft->reported, (void *)text);
  const bool may_join = draft->later->len == 0 && !masks_inside(draft->mask, path);
  const riffle_value *fields = may_join ? joined(pool, draft->fields, path, 0, transform) : NULL;
  if (fields) {
    draft->fields = fields;
    g_ptr_array_add(draft->named, (void *)text);
  } else {
    const riffle_value *change = riffle_map(pool, &(riffle_field){text, transform}, 1);
    g_ptr_array_add(draft->later, (void *)RIFFLE_LIST_OF(pool, riffle_integer(pool, RIFFLE_UPDATE),
                                                         draft->path, change));
  }
  return true;
}

static const riffle_value *list_of(riffle_pool *pool, const GPtrArray *items) {
  return riffle_list(pool, (const riffle_value *const *)items->pdata, items->len);
}

/* Leaves in the draft the data of a RIFFLE_SET, or of a RIFFLE_UPDATE if it has a mask. */
static bool decode_update(Draft *draft, const json_t *write) {
  Rpc *rpc = draft->rpc;
  riffle_pool *pool = draft->pool;
  const json_t *transforms = transforms_of(write);
  const riffle_value *texts = json_object_get(write, "transform")
                                  ? riffle_list(pool, NULL, 0)
                                  : decode_mask(rpc, json_object_get(write, "updateMask"));
  if (json_array_size(transforms) > CALL_MAX_TRANSFORMS)
    return rpc_fail(rpc, CODE_INVALID, "a write has over %d transforms", CALL_MAX_TRANSFORMS);
  draft->fields = decode_fields(rpc, json_object_get(write, "update"));
  if (!draft->fields) return false;
  g_auto(Problem) malformed = {0};
  if (texts) {
    draft->mask = mask_parse(pool, texts, &malformed);
    if (!draft->mask) return rpc_fail(rpc, CODE_INVALID, "%s", malformed.message);
    draft->fields = mask_apply(pool, draft->mask, draft->fields);
    for (size_t i = 0; i < texts->length; i++)
      g_ptr_array_add(draft->named, (void *)texts->items[i]);
  }
  for (size_t i = 0; i < json_array_size(transforms); i++) {
    if (!add_transform(draft, json_array_get(transforms, i))) return false;
  }
  if (texts)
    draft->fields = mask_to_update(pool, mask_parse(pool, list_of(pool, draft->named), &malformed),
                                   draft->fields);
  return true;
}

/* Gives the kind that implies the write's precondition, or else states that in the options. */
static const riffle_value *assemble(const Draft *draft, riffle_write_kind kind,
                                    const json_t *precondition) {
  riffle_pool *pool = draft->pool;
  const json_t *flag = json_object_get(precondition, "exists");
  const riffle_value *exists = flag ? riffle_boolean(json_is_true(flag)) : NULL;
  const riffle_value *time = wire_read_time(&draft->rpc->wire, precondition, "updateTime");
  if (kind == RIFFLE_SET && json_is_false(flag)) kind = RIFFLE_CREATE;
  if (kind == RIFFLE_CREATE || (kind == RIFFLE_UPDATE && json_is_true(flag)))
    exists = NULL;
  else if (kind == RIFFLE_UPDATE && !flag && !time)
    exists = riffle_null();
  return RIFFLE_LIST_OF(pool, riffle_integer(pool, kind), draft->path, draft->fields,
                        RIFFLE_MAP_OF(pool, {"exists", exists}, {"update_time", time},
                                      {"report", list_of(pool, draft->reported)}));
}

bool decode_write(Rpc *rpc, const json_t *write, GPtrArray *writes) {
  const json_t *deleted = json_object_get(write, "delete");
  const json_t *verified = json_object_get(write, "verify");
  const json_t *name = deleted ? deleted : verified;
  const bool updates = !name;
  if (!name) name = json_object_get(json_object_get(write, "update"), "name");
  if (!name) name = json_object_get(json_object_get(write, "transform"), "document");
  g_autoptr(GPtrArray) named = g_ptr_array_new();
  g_autoptr(GPtrArray) reported = g_ptr_array_new();
  g_autoptr(GPtrArray) later = g_ptr_array_new();
  Draft draft = {rpc, rpc->wire.pool, decode_name(rpc, name), NULL, NULL, named, reported, later};
  if (!draft.path || (updates && !decode_update(&draft, write))) return false;
  if (!updates && (transforms_of(write) || json_object_get(write, "updateMask")))
    return rpc_fail(rpc, CODE_INVALID, "only an update takes a mask or transforms");
  const riffle_write_kind kind = deleted      ? RIFFLE_DELETE
                                 : verified   ? RIFFLE_VERIFY
                                 : draft.mask ? RIFFLE_UPDATE
                                              : RIFFLE_SET;
  g_ptr_array_add(writes,
                  (void *)assemble(&draft, kind, json_object_get(write, "currentDocument")));
  g_ptr_array_extend(writes, later, NULL, NULL);
  return true;
}

json_t *encode_new_write_result(Rpc *rpc, const json_t *write, const riffle_value *report) {
  /* A document that never was gets a time before any that it can come to have. */
  const riffle_time time = riffle_as_time(riffle_find(report, "update_time"), rpc->service->now);
  json_t *result = json_pack("{so}", "updateTime", encode_new_time(rpc, time));
  const json_t *transforms = transforms_of(write);
  if (transforms) json_object_set_new(result, "transformResults", json_array());
  for (size_t i = 0; i < json_array_size(transforms); i++) {
    const json_t *transform = json_array_get(transforms, i);
    g_auto(Problem) ruled_out = {0};
    const riffle_value *path = field_path_parse(
        rpc->wire.pool, decode_text(rpc, json_object_get(transform, "fieldPath")), &ruled_out);
    const riffle_value *value = field_path_find(riffle_find(report, "data"), path);
    if (!value || is_on_array(type_of(transform))) value = riffle_null();
    json_array_append_new(json_object_get(result, "transformResults"),
                          wire_new_value(&rpc->wire, value));
  }
  return result;
}
