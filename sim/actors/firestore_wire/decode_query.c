/* Structured queries, as the options of riffle_select. */
#include "sim/actors/firestore_wire/calls.h"

#include <math.h>
#include <string.h>

/* The least id, by which the SDKs bound a query of everything under a collection. */
#define LEAST_ID "/__id-9223372036854775808__"

static const riffle_value *decode_field(const Rpc *rpc, const json_t *reference) {
  return decode_text(rpc, json_object_get(reference, "fieldPath"));
}

static const riffle_value *decode_filter(Rpc *rpc, const json_t *filter);

static const riffle_value *decode_composite(Rpc *rpc, const json_t *composite) {
  const json_t *filters = json_object_get(composite, "filters");
  const char *op = json_text(composite, "op");
  const size_t count = json_array_size(filters);
  if (!g_str_equal(op, "AND") && !g_str_equal(op, "OR")) return NULL;
  g_autofree const riffle_value **items = g_new(const riffle_value *, count);
  for (size_t i = 0; i < count; i++) {
    items[i] = decode_filter(rpc, json_array_get(filters, i));
    if (!items[i]) return NULL;
  }
  if (count == 1) return items[0];
  return RIFFLE_MAP_OF(rpc->wire.pool,
                       {*op == 'O' ? "any" : "all", riffle_list(rpc->wire.pool, items, count)});
}

static const riffle_value *decode_unary(const Rpc *rpc, const json_t *unary) {
  riffle_pool *pool = rpc->wire.pool;
  const char *op = json_text(unary, "op");
  if (!g_str_has_prefix(op, "IS_")) return NULL;
  return RIFFLE_LIST_OF(pool, decode_field(rpc, json_object_get(unary, "field")),
                        riffle_string(pool, strstr(op, "NOT") ? "!=" : "=="),
                        strstr(op, "NAN") ? riffle_float(pool, NAN) : riffle_null());
}

static const riffle_value *decode_binary(Rpc *rpc, const json_t *binary) {
  riffle_pool *pool = rpc->wire.pool;
  for (FilterOp op = 0; op <= FILTER_ARRAY_CONTAINS_ANY; op++) {
    if (!g_str_equal(WIRE_OPERATORS[op], json_text(binary, "op"))) continue;
    const riffle_value *value = decode_value(rpc, json_object_get(binary, "value"));
    if (!value) return NULL;
    return RIFFLE_LIST_OF(pool, decode_field(rpc, json_object_get(binary, "field")),
                          riffle_string(pool, filter_op_name(op)), value);
  }
  return NULL;
}

static const riffle_value *decode_filter(Rpc *rpc, const json_t *filter) {
  const json_t *composite = json_object_get(filter, "compositeFilter");
  const json_t *unary = json_object_get(filter, "unaryFilter");
  const riffle_value *clause = composite ? decode_composite(rpc, composite)
                               : unary   ? decode_unary(rpc, unary)
                                       : decode_binary(rpc, json_object_get(filter, "fieldFilter"));
  if (!clause) rpc_fail(rpc, CODE_INVALID, "a filter has no operator");
  return clause;
}

/* Each of these gives NULL for a part that the query does not have. */

static const riffle_value *decode_where(Rpc *rpc, const json_t *where) {
  const riffle_value *clause = json_object_size(where) > 0 ? decode_filter(rpc, where) : NULL;
  if (!clause) return NULL;
  const riffle_value *all = riffle_find(clause, "all");
  return all ? all : RIFFLE_LIST_OF(rpc->wire.pool, clause);
}

static const riffle_value *decode_order(const Rpc *rpc, const json_t *orders) {
  riffle_pool *pool = rpc->wire.pool;
  if (!orders) return NULL;
  g_autofree const riffle_value **items = g_new(const riffle_value *, json_array_size(orders));
  for (size_t i = 0; i < json_array_size(orders); i++) {
    const json_t *order = json_array_get(orders, i);
    const bool descends = g_str_equal(json_text(order, "direction"), "DESCENDING");
    items[i] = RIFFLE_LIST_OF(pool, decode_field(rpc, json_object_get(order, "field")),
                              riffle_string(pool, descends ? "desc" : "asc"));
  }
  return riffle_list(pool, items, json_array_size(orders));
}

static const riffle_value *decode_projection(const Rpc *rpc, const json_t *projection) {
  if (!projection) return NULL;
  const json_t *fields = json_object_get(projection, "fields");
  g_autofree const riffle_value **items = g_new(const riffle_value *, json_array_size(fields));
  for (size_t i = 0; i < json_array_size(fields); i++)
    items[i] = decode_field(rpc, json_array_get(fields, i));
  return riffle_list(rpc->wire.pool, items, json_array_size(fields));
}

/* `before` and `after` are the option's names for the two sides of the cursor's values. */
static riffle_entry decode_cursor(Rpc *rpc, const json_t *cursor, const char *before,
                                  const char *after) {
  return (riffle_entry){json_is_true(json_object_get(cursor, "before")) ? before : after,
                        json_object_get(cursor, "values") ? decode_values(rpc, cursor) : NULL};
}

/* The collection whose descendants these filters select, or NULL. */
static const riffle_value *bounded_collection(riffle_pool *pool, const riffle_value *where) {
  const riffle_value *least = riffle_item(riffle_item(where, 0), 2);
  if (!riffle_is(least, RIFFLE_REFERENCE) || !g_str_has_suffix(least->text, LEAST_ID)) return NULL;
  const size_t length = strlen(least->text) - strlen(LEAST_ID);
  g_autoptr(GString) past = g_string_new_len(least->text, (gssize)length);
  g_string_append(g_string_append_c(past, '\0'), LEAST_ID);
  const riffle_value *name = riffle_string(pool, "__name__");
  const riffle_value *expected =
      RIFFLE_LIST_OF(pool, RIFFLE_LIST_OF(pool, name, riffle_string(pool, ">="), least),
                     RIFFLE_LIST_OF(pool, name, riffle_string(pool, "<"),
                                    riffle_text(pool, RIFFLE_REFERENCE, past->str, past->len)));
  return where == expected ? riffle_text(pool, RIFFLE_STRING, least->text, length) : NULL;
}

/* A query that names no collection, in the form that recursiveDelete sends, is a deep listing. */
static bool make_listing(Rpc *rpc, const riffle_value *parent, riffle_request *request) {
  riffle_pool *pool = rpc->wire.pool;
  const riffle_value *options = request->argument;
  const riffle_value *where = riffle_find(options, "where");
  const riffle_value *order = riffle_find(options, "order_by");
  const riffle_value *by_name =
      RIFFLE_LIST_OF(pool, riffle_string(pool, "__name__"), riffle_string(pool, "asc"));
  const riffle_value *others = riffle_with(
      pool, options,
      RIFFLE_ARRAY_OF(riffle_entry, {"where", NULL}, {"order_by", NULL}, {"start_after", NULL},
                      {"limit", NULL}, {"select", NULL}, {"times", NULL}, {"group", NULL}));
  if (where) parent = bounded_collection(pool, where);
  if (!parent || others->length > 0 || !riffle_find(options, "group") ||
      (order && order != RIFFLE_LIST_OF(pool, by_name)))
    return rpc_lack(rpc, "this query that names no collection");
  *request = (riffle_request){
      .op = RIFFLE_OP_LIST,
      .target = parent,
      .argument = RIFFLE_MAP_OF(
          pool, {"deep", riffle_boolean(true)}, {"times", riffle_boolean(true)},
          {"after", riffle_item(riffle_find(options, "start_after"), 0)},
          {"limit", riffle_find(options, "limit")}, {"select", riffle_find(options, "select")})};
  return rpc_needs_owner(rpc);
}

bool decode_query(Rpc *rpc, const json_t *parent, const json_t *query, riffle_request *request) {
  riffle_pool *pool = rpc->wire.pool;
  const riffle_value *parent_path = decode_name(rpc, parent);
  const json_t *sources = json_object_get(query, "from");
  if (!parent_path) return false;
  if (json_array_size(sources) != 1) return rpc_fail(rpc, CODE_INVALID, "a query needs one 'from'");
  const json_t *source = json_array_get(sources, 0);
  const bool group = json_is_true(json_object_get(source, "allDescendants"));
  const int offset = json_int(query, "offset");
  const riffle_entry options[] = {
      {"where", decode_where(rpc, json_object_get(query, "where"))},
      {"order_by", decode_order(rpc, json_object_get(query, "orderBy"))},
      {"select", decode_projection(rpc, json_object_get(query, "select"))},
      decode_cursor(rpc, json_object_get(query, "startAt"), "start_at", "start_after"),
      decode_cursor(rpc, json_object_get(query, "endAt"), "end_before", "end_at"),
      {"offset", offset ? riffle_integer(pool, offset) : NULL},
      {"limit",
       json_object_get(query, "limit") ? riffle_integer(pool, json_int(query, "limit")) : NULL},
      {"group", group ? riffle_boolean(true) : NULL},
      {"times", riffle_boolean(true)}};
  if (rpc->failure.code) return false;
  *request = (riffle_request){.op = RIFFLE_OP_SELECT,
                              .argument = riffle_with(pool, NULL, options, G_N_ELEMENTS(options))};
  if (!*json_text(source, "collectionId")) return make_listing(rpc, parent_path, request);
  request->target = decode_child(rpc, parent_path, json_object_get(source, "collectionId"));
  return request->target != NULL;
}

static const riffle_value *decode_aggregate(const Rpc *rpc, const json_t *aggregation) {
  riffle_pool *pool = rpc->wire.pool;
  for (AggregateKind kind = 0; AGGREGATE_NAMES[kind]; kind++) {
    const json_t *operand = json_object_get(aggregation, AGGREGATE_NAMES[kind]);
    if (!operand) continue;
    const riffle_value *name = riffle_string(pool, AGGREGATE_NAMES[kind]);
    if (kind != AGGREGATE_COUNT)
      return RIFFLE_LIST_OF(pool, name, decode_field(rpc, json_object_get(operand, "field")));
    const char *most = json_text(operand, "upTo");
    return *most ? RIFFLE_LIST_OF(pool, name, riffle_integer(pool, g_ascii_strtoll(most, NULL, 10)))
                 : name;
  }
  return NULL;
}

bool decode_aggregation(Rpc *rpc, const json_t *parent, const json_t *aggregation,
                        riffle_request *request) {
  riffle_pool *pool = rpc->wire.pool;
  if (!decode_query(rpc, parent, json_object_get(aggregation, "structuredQuery"), request))
    return false;
  if (request->op != RIFFLE_OP_SELECT)
    return rpc_lack(rpc, "an aggregation that names no collection");
  const json_t *list = json_object_get(aggregation, "aggregations");
  const size_t count = json_array_size(list);
  if (count == 0 || count > MAX_AGGREGATIONS)
    return rpc_fail(rpc, CODE_INVALID, "a query takes 1 to %d aggregations", MAX_AGGREGATIONS);
  riffle_field fields[MAX_AGGREGATIONS];
  int unnamed = 0;
  for (size_t i = 0; i < count; i++) {
    const json_t *item = json_array_get(list, i);
    const riffle_value *alias = decode_text(rpc, json_object_get(item, "alias"));
    fields[i] =
        (riffle_field){alias->length > 0 ? alias : riffle_format(pool, "field_%d", ++unnamed),
                       decode_aggregate(rpc, item)};
  }
  const riffle_value *aggregates = riffle_map(pool, fields, count);
  request->argument =
      riffle_with(pool, request->argument,
                  RIFFLE_ARRAY_OF(riffle_entry, {"aggregate", aggregates}, {"times", NULL}));
  return aggregates->length == count ||
         rpc_fail(rpc, CODE_INVALID, "each aggregation needs an operator and an alias of its own");
}
