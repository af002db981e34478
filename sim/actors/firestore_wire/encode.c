/* The parts of replies. */
#include "sim/actors/firestore_wire/calls.h"

#include "sim/base/timestamp.h"

json_t *encode_new_time(Rpc *rpc, riffle_time time) {
  rpc->service->clock = MAX(rpc->service->clock, time);
  return json_string(timestamp_format(time).text);
}

json_t *encode_new_now(Rpc *rpc) {
  return encode_new_time(rpc, service_tick(rpc->service));
}

json_t *encode_new_fields(const Rpc *rpc, const riffle_value *fields) {
  g_autoptr(json_t) value = wire_new_value(&rpc->wire, fields);
  return json_incref(json_object_get(json_object_get(value, "mapValue"), "fields"));
}

json_t *encode_new_document(Rpc *rpc, const riffle_value *entry) {
  json_t *document =
      json_pack("{so}", "name", wire_new_name(&rpc->wire, riffle_find(entry, "path")));
  const riffle_value *fields = riffle_find(entry, "data");
  if (!fields) return document;
  if (fields->length > 0) json_object_set_new(document, "fields", encode_new_fields(rpc, fields));
  json_object_set_new(document, "createTime",
                      encode_new_time(rpc, riffle_find(entry, "create_time")->time));
  json_object_set_new(document, "updateTime",
                      encode_new_time(rpc, riffle_find(entry, "update_time")->time));
  return document;
}

json_t *encode_new_status(riffle_answer answer) {
  if (!answer.code) return json_object();
  return json_pack("{siso}", "code", status_to_grpc(answer.code->text), "message",
                   text_to_new_json(riffle_as_string(answer.message, "")));
}

json_t *encode_new_token(void) {
  return json_string("AQ==");
}
