#include "rules/diff/encode/request.h"

#include "rules/diff/edits.h"
#include "rules/diff/encode/collections.h"
#include "rules/diff/encode/paths.h"
#include "sim/base/timestamp.h"

#include <string.h>

enum { MAX_MEMBERS = 16, NANOS_PER_MICROSECOND = RULE_SECOND / RIFFLE_SECOND };

/* The clock is taken to stand far from the ends of time, where `request.time - d` would fail. */
#define START_OF_9000 (INT64_C(221845392000) * RIFFLE_SECOND)

/* Routes -------------------------------------------------------------------------------------- */

static bool is_any_depth(const Route *route, size_t index) {
  return route->view == VIEW_GROUP && index + 3 == route->length;
}

const Segment *route_segment_at(const Match *match, size_t length, size_t index) {
  size_t count = match->segment_count;
  size_t from_end = length - index;
  for (size_t i = 0; i < count; i++) {
    if (match->segments[i].kind == SEGMENT_RECURSIVE)
      return &match->segments[from_end < count - i ? count - from_end : i];
    if (i == index) return &match->segments[i];
  }
  return NULL;
}

static const char *segment_name(Encoder *encoder, const char *role, size_t index) {
  return arena_format(encoder->arena, "%s %zu", role, index);
}

void route_fill(Encoder *encoder, Route *route, const Match *match, const char *collection,
                const char *role) {
  Logic *z = encoder->logic;
  size_t length = route->length;
  route->role = role;
  route->segments = ARENA_NEW(encoder->arena, const Symbol *, length);
  g_autoptr(GPtrArray) root = g_ptr_array_new();
  path_known_segments(encoder, path_in_database(encoder, term_box(z, TAG_PATH_END, NULL)), root);
  for (size_t i = 0; i < length; i++) {
    if (i < root->len) route->segments[i] = root->pdata[i];
    bool is_open = is_any_depth(route, i) || (route->view != VIEW_DOCUMENT && i + 1 == length);
    if (i < root->len || is_open) continue;
    const Segment *segment = route_segment_at(match, length, i);
    const char *literal = i == root->len ? collection : NULL;
    if (segment && segment->kind == SEGMENT_LITERAL) literal = segment->text;
    const char *name = segment_name(encoder, role, i);
    route->segments[i] =
        literal ? symbol_string(encoder, literal)
                : symbol_boxed(encoder, RULE_STRING, term_variable(z, name, SORT_NAME));
    solver_assume(encoder->solver, path_is_id(encoder, route->segments[i]));
  }
}

/* The segments [from, to) as a path. */
static const Symbol *route_slice(Encoder *encoder, const Route *route, size_t from, size_t to) {
  Logic *z = encoder->logic;
  Term steps = term_box(z, TAG_PATH_END, NULL);
  for (size_t i = to; i-- > from;) {
    if (!route->segments[i]) {
      const char *name = arena_format(encoder->arena, "segments %zu to %zu", from, to);
      return symbol_boxed(encoder, RULE_PLACEHOLDER, term_variable(z, name, SORT_NAME));
    }
    steps = term_path_step(z, symbol_content(encoder, route->segments[i], RULE_STRING), steps);
    if (i != route->gap || !i) continue;
    Term longer = APPLY(z, "after the gap", SORT_PATH, steps);
    solver_prefer(encoder->solver, PRIORITY_BUILDABLE, term_equal(z, longer, steps));
    steps = longer;
  }
  return symbol_path(encoder, steps);
}

Term route_match(Encoder *encoder, const Route *route, const Match *match, int version,
                 const Symbol **wildcards) {
  Logic *z = encoder->logic;
  if (route->elsewhere && match_collection(match)) return term_false(z);
  Term matches = term_true(z);
  size_t at = 0;
  for (size_t i = 0; i < match->segment_count && matches != term_false(z); i++) {
    const Segment *segment = &match->segments[i];
    if (segment->kind == SEGMENT_RECURSIVE) {
      size_t after = match->segment_count - i - 1;
      if (at + (version == 1) + after > route->length) return term_false(z);
      const Symbol *rest = route_slice(encoder, route, at, route->length - after);
      wildcards[segment->slot] =
          version == 1 && rest->types != TYPE(PATH) ? symbol_error(encoder) : rest;
      at = route->length - after;
      continue;
    }
    if (at == route->length || is_any_depth(route, at)) return term_false(z);
    const Symbol *actual = route->segments[at++];
    if (segment->kind == SEGMENT_WILDCARD)
      wildcards[segment->slot] = actual ? actual : symbol_error(encoder);
    else if (!actual || (actual->constant && strcmp(actual->constant->text, segment->text) != 0))
      return term_false(z);
    else
      matches = ALL(z, matches,
                    term_equal(z, actual->value, symbol_string(encoder, segment->text)->value));
  }
  return at == route->length ? matches : term_false(z);
}

/* `request` and `resource` -------------------------------------------------------------------- */

typedef struct Members {
  Encoder *encoder;
  const Symbol *parts[2 * MAX_MEMBERS];
  size_t count;
} Members;

static void put(Members *members, const char *key, const Symbol *value) {
  members->parts[members->count++] = symbol_string(members->encoder, key);
  members->parts[members->count++] = value;
}

static const Symbol *as_map(const Members *members) {
  return symbol_shaped(members->encoder, SHAPE_MAP, members->parts, members->count);
}

static const Symbol *free_value(Encoder *encoder, const char *name, Types types, unsigned origins) {
  return symbol_opaque(encoder, term_variable(encoder->logic, name, SORT_VALUE), types, origins);
}

static const Symbol *free_map(Encoder *encoder, const char *name, unsigned origins) {
  Logic *z = encoder->logic;
  return symbol_opaque(encoder, term_box(z, RULE_MAP, term_variable(z, name, SORT_NAME)), TYPE(MAP),
                       origins);
}

/* A list of the names of fields, or null. */
static const Symbol *free_names(Encoder *encoder, Term value) {
  const Symbol *names = symbol_opaque(encoder, value, TYPE(NULL) | TYPE(LIST), ORIGIN_TEXT);
  solver_prefer(encoder->solver, PRIORITY_READABLE, symbol_is(encoder, names, TYPE(NULL)));
  return names;
}

static Caller caller_of(Encoder *encoder) {
  Logic *z = encoder->logic;
  Term micros = term_variable(z, "now", SORT_INT);
  Term nanos = term_multiply(z, term_int(z, NANOS_PER_MICROSECOND), micros);
  Caller caller = {encoder->signed_out ? term_false(z) : term_variable(z, "signed in", SORT_BOOL),
                   symbol_boxed(encoder, RULE_STRING, term_variable(z, "uid", SORT_NAME)),
                   free_map(encoder, "token", ORIGIN_TOKEN),
                   symbol_boxed(encoder, RULE_TIMESTAMP, nanos)};
  solver_assume(encoder->solver, term_within(z, micros, 0, START_OF_9000 - 1));
  solver_prefer(encoder->solver, PRIORITY_REPLAYABLE,
                term_equal(z, micros, term_int(z, TIMESTAMP_SCENARIO_START)));
  solver_assume(encoder->solver,
                term_not(z, term_equal(z, caller.uid->value, symbol_string(encoder, "")->value)));
  static const char *const IDENTITY[] = {"sub", "user_id"};
  for (size_t i = 0; i < G_N_ELEMENTS(IDENTITY); i++) {
    const Symbol *claim = symbol_string(encoder, IDENTITY[i]);
    solver_assume(encoder->solver, ALL(z, map_has(encoder, caller.token, claim),
                                       term_equal(z, map_value(encoder, caller.token, claim)->value,
                                                  caller.uid->value)));
  }
  return caller;
}

static SymbolicQuery query_of(Encoder *encoder, View view) {
  Logic *z = encoder->logic;
  SymbolicQuery query = {
      .fields = free_map(encoder, "filters", ORIGIN_FILTER),
      .name = symbol_provided(encoder, term_variable(z, "filters on the name", SORT_BOOL),
                              free_value(encoder, "name", TYPE(CONSTRAINT), 0)),
      .limit = free_value(encoder, "limit", TYPE(NULL) | TYPE(INT), 0),
      .offset = symbol_boxed(encoder, RULE_INT, term_variable(z, "offset", SORT_INT)),
      .selection = encoder->traits & TRAIT_SELECTION
                       ? free_names(encoder, term_variable(z, "selection", SORT_VALUE))
                       : symbol_null(encoder),
      .order = free_map(encoder, "order", ORIGIN_TEXT),
      .group = view == VIEW_DOCUMENT ? term_variable(z, "group", SORT_BOOL)
                                     : term_bool(z, view == VIEW_GROUP)};
  solver_assume(encoder->solver,
                term_within(z, symbol_content(encoder, query.limit, RULE_INT), 0, INT32_MAX));
  solver_assume(encoder->solver,
                term_within(z, symbol_content(encoder, query.offset, RULE_INT), 0, INT32_MAX));
  /* The SDKs for browsers and phones have no offset. */
  solver_prefer(encoder->solver, PRIORITY_REPLAYABLE,
                term_equal(z, query.offset->value, symbol_int(encoder, 0)->value));
  solver_prefer(encoder->solver, PRIORITY_BUILDABLE, query.name->failed);
  return query;
}

static const Symbol *query_options(Encoder *encoder, const Request *request) {
  Logic *z = encoder->logic;
  const Route *route = &request->route;
  const Symbol *no = symbol_bool(encoder, term_false(z));
  Members options = {.encoder = encoder};
  put(&options, "allDescendants", symbol_bool(encoder, request->query.group));
  put(&options, "distinct", no);
  put(&options, "groupBy", symbol_shaped(encoder, SHAPE_MAP, NULL, 0));
  put(&options, "kind", route->segments[route->length - 2]);
  put(&options, "limit", request->query.limit);
  put(&options, "offset", request->query.offset);
  put(&options, "orderBy", request->query.order);
  put(&options, "selectOnlyKeys", no);
  const Symbol *of_group = as_map(&options);
  put(&options, "parent",
      route->length == RULE_DOCUMENTS_ROOT_SEGMENTS + 2
          ? symbol_null(encoder)
          : route_slice(encoder, route, 0, route->length - 2));
  return symbol_choose(encoder, request->query.group, of_group, as_map(&options));
}

const Symbol *request_mask(Encoder *encoder, Term path, bool transforms) {
  return free_names(
      encoder, APPLY(encoder->logic, transforms ? "transforms" : "writeFields", SORT_VALUE, path));
}

/* The lists of the fields that a write names depend on how it was sent, which is left free. */
static void put_commit(Members *members, const Request *request) {
  Encoder *encoder = members->encoder;
  const Symbol *null = symbol_null(encoder);
  bool sets = request->method == METHOD_CREATE || request->method == METHOD_UPDATE;
  put(members, "resource",
      sets                      ? document_resource(encoder, request->path, MOMENT_AFTER)
      : request->route.verifies ? request->resource
                                : null);
  bool masked = sets && encoder->traits & TRAIT_MASK;
  put(members, "writeFields", masked ? request_mask(encoder, request->path, false) : null);
  put(members, "transforms", masked ? request_mask(encoder, request->path, true) : null);
  bool reads_back = sets && encoder->traits & TRAIT_REST_ONLY;
  Term returned = APPLY(encoder->logic, "readFields", SORT_VALUE, request->path);
  put(members, "readFields", reads_back ? free_names(encoder, returned) : null);
}

/* Only the API's CreateDocument has an `autoId`, and a suite cannot state that call. */
static const Symbol *with_auto_id(Members *members, const Request *request) {
  Encoder *encoder = members->encoder;
  Logic *z = encoder->logic;
  const Symbol *plain = as_map(members);
  if (request->method != METHOD_CREATE || !(encoder->traits & TRAIT_REST_ONLY)) return plain;
  Term by_call = APPLY(z, "by CreateDocument", SORT_BOOL, request->path);
  solver_prefer(encoder->solver, PRIORITY_BUILDABLE, term_not(z, by_call));
  put(members, "autoId", symbol_bool(encoder, APPLY(z, "autoId", SORT_BOOL, request->path)));
  return symbol_choose(encoder, by_call, as_map(members), plain);
}

static const Symbol *request_map(Encoder *encoder, const Request *request) {
  const Route *route = &request->route;
  bool writes = request->method >= METHOD_CREATE;
  bool commits = writes || route->verifies;
  Members auth = {.encoder = encoder};
  put(&auth, "token", request->caller.token);
  put(&auth, "uid", request->caller.uid);
  Members members = {.encoder = encoder};
  put(&members, "auth",
      symbol_choose(encoder, request->caller.signed_in, as_map(&auth), symbol_null(encoder)));
  put(&members, "headers", symbol_shaped(encoder, SHAPE_MAP, NULL, 0));
  put(&members, "inTransaction", symbol_bool(encoder, term_bool(encoder->logic, commits)));
  put(&members, "method", symbol_string(encoder, method_name(request->method)));
  if (!writes)
    put(&members, "fields",
        request->method == METHOD_LIST ? request->query.selection : symbol_null(encoder));
  put(&members, "time", request->caller.time);
  if (route->view != VIEW_GROUP)
    put(&members, "path",
        route_slice(encoder, route, 0, route->length - (route->view == VIEW_QUERY)));
  if (request->method == METHOD_LIST) put(&members, "query", query_options(encoder, request));
  if (commits) put_commit(&members, request);
  return with_auto_id(&members, request);
}

static const Symbol *resource_of(Encoder *encoder, const Request *request) {
  if (request->route.view != VIEW_DOCUMENT) {
    Members members = {.encoder = encoder};
    put(&members, "data", request->query.fields);
    const Symbol *unnamed = as_map(&members);
    put(&members, "__name__", request->query.name);
    return symbol_choose(encoder, request->query.name->failed, unnamed, as_map(&members));
  }
  if (request->method == METHOD_CREATE) return symbol_null(encoder);
  const Symbol *stored = document_resource(encoder, request->path, MOMENT_BEFORE);
  if (request->method == METHOD_UPDATE) return stored;
  return symbol_choose(encoder, document_exists(encoder, request->path, MOMENT_BEFORE), stored,
                       request->method == METHOD_LIST ? symbol_error(encoder)
                                                      : symbol_null(encoder));
}

Request request_of(Encoder *encoder, Route route, Method method) {
  Logic *z = encoder->logic;
  Request request = {method, route, caller_of(encoder), .possible = term_true(z)};
  if (route.view == VIEW_DOCUMENT) {
    request.path =
        symbol_content(encoder, route_slice(encoder, &route, 0, route.length), RULE_PATH);
    request.possible = path_names_document(encoder, request.path);
  }
  if (method == METHOD_LIST || route.view != VIEW_DOCUMENT)
    request.query = query_of(encoder, route.view);
  if (method >= METHOD_CREATE) {
    Term before = document_exists(encoder, request.path, MOMENT_BEFORE);
    Term after = document_exists(encoder, request.path, MOMENT_AFTER);
    request.possible =
        ALL(z, request.possible, document_is_written(encoder, request.path),
            method == METHOD_DELETE
                ? term_not(z, after)
                : ALL(z, after, term_equal(z, before, term_bool(z, method == METHOD_UPDATE))));
  }
  request.resource = resource_of(encoder, &request);
  request.request = request_map(encoder, &request);
  return request;
}

bool request_shares(Encoder *encoder, const Request *request, Term term) {
  static const char *const SHARED[] = {"signed in",       "uid",    "token", "now", "database",
                                       "missing is null", "no name"};
  const Route *route = &request->route;
  const char **names =
      ARENA_NEW(encoder->arena, const char *, G_N_ELEMENTS(SHARED) + route->length);
  memcpy(names, SHARED, sizeof SHARED);
  /* The alternatives of a query are in one collection, or in one group. */
  for (size_t i = 0; request->method == METHOD_LIST && i + 1 < route->length; i++)
    names[G_N_ELEMENTS(SHARED) + i] = segment_name(encoder, route->role, i);
  return term_uses_only(encoder->logic, term, names);
}

Term request_writes(Encoder *encoder, const Request *request, Term path) {
  Logic *z = encoder->logic;
  if (request->route.verifies) {
    /* The commit may have writes, though a suite's verify has none. */
    Term beside =
        ALL(z, document_is_written(encoder, path), term_not(z, term_equal(z, path, request->path)));
    solver_prefer(encoder->solver, PRIORITY_BUILDABLE, term_not(z, beside));
    encoder_note(encoder, NOTE_WRITTEN, (Note){.term = beside, .a = symbol_path(encoder, path)});
    return beside;
  }
  if (request->method < METHOD_CREATE) return term_false(z);
  if (path == request->path || request->route.alone) return term_equal(z, path, request->path);
  Term written = document_is_written(encoder, path);
  if (encoder_note(encoder, NOTE_WRITTEN, (Note){.term = written, .a = symbol_path(encoder, path)}))
    solver_prefer(encoder->solver, PRIORITY_READABLE,
                  term_implies(z, written, term_equal(z, path, request->path)));
  return written;
}
