#include "sim/stores/postgres/types/builtin.h"

Datum result_integer(const RoutineCall *call, Wide integer) {
  return integer_checked(call->pool, call->type, integer, call->error);
}

Datum result_text(const RoutineCall *call, const GString *text) {
  Datum string = datum_text(call->pool, text, call->error);
  if (!string || call->type->kind != PG_BYTEA) return string;
  return result_slice(call, text->str, text->str + text->len);
}

Datum result_list(const RoutineCall *call, const GPtrArray *items) {
  return datum_list(call->pool, items, call->error);
}

Datum result_slice(const RoutineCall *call, const char *start, const char *end) {
  return riffle_text(call->pool, call->type->kind == PG_BYTEA ? RIFFLE_BYTES : RIFFLE_STRING, start,
                     (size_t)(end - start));
}

Datum optional_arg(const RoutineCall *call, size_t index) {
  return index < call->count ? call->args[index] : NULL;
}
