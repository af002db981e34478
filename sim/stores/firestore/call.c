#include "sim/stores/firestore/call.h"

#include "rules/documents/mask.h"
#include "rules/documents/path.h"
#include "sim/base/pool.h"
#include "sim/base/value_order.h"

#include <string.h>

#define SQL_CALL "this is an SQL call, but the store is Firestore"

typedef struct Parser {
  riffle_pool *pool;
  FirestoreCall *call;
  Problem *malformed; /* what an SDK would not send */
  Problem *invalid;   /* what the server would not accept */
} Parser;

/* The SDKs check a path's shape, and leave its ids to the server. */
static bool parse_path(const Parser *parser, const riffle_value *path, bool of_document) {
  size_t segments = 1;
  bool gap = path->length == 0 || path->text[0] == '/';
  for (size_t i = 0; i < path->length; i++) {
    if (path->text[i] != '/') continue;
    segments++;
    gap = gap || i + 1 == path->length || path->text[i + 1] == '/';
  }
  bool shapely = !gap && (segments % 2 == 0) == of_document;
  Problem *problem = shapely ? parser->invalid : parser->malformed;
  return of_document ? document_path_check(path, problem) : collection_path_check(path, problem);
}

static int compare_targets(const void *a, const void *b, G_GNUC_UNUSED void *context) {
  return value_order(((const WriteTarget *)a)->path, ((const WriteTarget *)b)->path);
}

static bool check_keys(const Parser *parser, const riffle_value *options, const char *what,
                       const char *const *known) {
  if (options && options->type != RIFFLE_MAP)
    return problem_set(parser->malformed, "the options of a call must be a map");
  for (size_t i = 0; options && i < options->length; i++) {
    const char *key = options->fields[i].key->text;
    if (!g_strv_contains(known, key)) return problem_unknown(parser->malformed, what, key, known);
  }
  return true;
}

static void parse_gets(const Parser *parser, const riffle_value *paths) {
  WriteTarget *targets = ARENA_NEW(pool_arena(parser->pool), WriteTarget, paths->length);
  for (size_t i = 0; i < paths->length; i++) {
    const riffle_value *path = paths->items[i];
    if (!parse_path(parser, path, true)) return;
    targets[i] = (WriteTarget){.path = path, .collection = path_parent(parser->pool, path)};
  }
  g_qsort_with_data(targets, (int)paths->length, sizeof *targets, compare_targets, NULL);
  FirestoreCall *call = parser->call;
  for (size_t i = 0; i < paths->length; i++) {
    if (i == 0 || targets[i].path != targets[i - 1].path)
      targets[call->target_count++] = targets[i];
  }
  call->targets = targets;
  call->paths = paths;
}

static void parse_list(const Parser *parser, const riffle_value *parent,
                       const riffle_value *options) {
  size_t slashes = 0;
  for (size_t i = 0; i < parent->length; i++) slashes += parent->text[i] == '/';
  if (parent->length > 0 && !parse_path(parser, parent, slashes % 2 == 1)) return;
  parser->call->listing = (Listing){parent, riffle_as_boolean(riffle_find(options, "deep"), false),
                                    riffle_find(options, "after"),
                                    riffle_as_integer(riffle_find(options, "limit"), INT64_MAX)};
}

static void parse_select(const Parser *parser, const riffle_value *collection,
                         const riffle_value *options) {
  if (g_ascii_strncasecmp(collection->text, "SELECT ", strlen("SELECT ")) == 0) {
    problem_set(parser->malformed, SQL_CALL);
    return;
  }
  if (!parse_path(parser, collection, false)) return;
  Arena *arena = pool_arena(parser->pool);
  Query query;
  g_auto(Problem) cause = {0};
  if (!query_parse(parser->pool, arena, collection, options, &query, &cause)) {
    problem_set(query.refused ? parser->invalid : parser->malformed, "%s", cause.message);
    return;
  }
  query.selection = parser->call->shape.select;
  parser->call->selection =
      selection_of(parser->pool, arena, &query, parser->call->shape.aggregations);
  selection_check(&parser->call->selection, parser->invalid);
}

static void parse_read(const Parser *parser, const riffle_request *request) {
  static const char *const GET_KEYS[] = {"paths", "select", "times", NULL};
  const riffle_value *options = request->argument;
  ReadShape *shape = &parser->call->shape;
  if (!shape_parse(parser->pool, &options, shape, parser->malformed)) return;
  parser->call->uses_times = shape->times;
  if (request->op == RIFFLE_OP_SELECT)
    parse_select(parser, request->target, options);
  else if (shape->aggregations.count > 0)
    problem_set(parser->malformed, "only a query takes 'aggregate'");
  else if (request->op == RIFFLE_OP_LIST)
    parse_list(parser, request->target, options);
  else if (request->op == RIFFLE_OP_GET)
    parse_gets(parser, RIFFLE_LIST_OF(parser->pool, request->target));
  else if (check_keys(parser, options, "get option", GET_KEYS))
    parse_gets(parser, riffle_find(options, "paths"));
}

typedef struct Measure {
  size_t bytes; /* of text alone, so never more than the request really takes */
  size_t longest;
  size_t transforms;
  bool timed;
} Measure;

static void measure(const riffle_value *value, Measure *total) {
  if (value->type == RIFFLE_LIST) {
    for (size_t i = 0; i < value->length; i++) measure(value->items[i], total);
  } else if (value->type == RIFFLE_MAP) {
    for (size_t i = 0; i < value->length; i++) {
      total->bytes += value->fields[i].key->length;
      measure(value->fields[i].value, total);
    }
  } else if (value->type >= RIFFLE_SERVER_TIMESTAMP) {
    total->transforms += value->type != RIFFLE_DELETE_FIELD;
    total->timed |= value->type == RIFFLE_SERVER_TIMESTAMP;
    measure(value->operand, total);
  } else {
    total->bytes += value->length;
    total->longest = MAX(total->longest, value->length);
  }
}

/* Whether Firestore can fold this write into those before it in the commit, to the same document.
 */
static bool check_sequel(const WriteTarget *target, const Write *write, Problem *invalid) {
  const char *path = target->path->text;
  const riffle_value *required = write_precondition(write);
  const bool deleted = write[-1].kind == RIFFLE_DELETE;
  if (required == riffle_boolean(false))
    return deleted || problem_set(invalid, "one commit cannot write '%s' and then create it", path);
  if (required && deleted)
    return problem_set(invalid, "one commit cannot delete '%s' and then update it", path);
  return !riffle_is(required, RIFFLE_TIMESTAMP) || required == target->required ||
         problem_set(invalid,
                     "the first write to '%s' must have the update time that a later one has",
                     path);
}

static bool check_target(const WriteTarget *target, Measure *total, Problem *invalid) {
  const char *path = target->path->text;
  total->transforms = 0;
  for (size_t i = 0; i < target->write_count; i++) {
    const Write *write = &target->writes[i];
    if (write->kind != RIFFLE_DELETE) measure(write->data, total);
    if (i > 0 && !check_sequel(target, write, invalid)) return false;
  }
  if (total->longest > CALL_MAX_VALUE_BYTES)
    return problem_set(invalid, "a value of '%s' has over %d bytes", path, CALL_MAX_VALUE_BYTES);
  if (total->transforms > CALL_MAX_TRANSFORMS)
    return problem_set(invalid, "a commit has over %d transforms of '%s'", CALL_MAX_TRANSFORMS,
                       path);
  return total->bytes <= CALL_MAX_BYTES ||
         problem_set(invalid, "a commit takes over %d bytes", CALL_MAX_BYTES);
}

static int compare_writes(const void *a, const void *b, G_GNUC_UNUSED void *context) {
  return value_order(((const Write *)a)->path, ((const Write *)b)->path);
}

static bool parse_precondition(const Parser *parser, const riffle_value *options, Write *write) {
  const riffle_value *exists = riffle_find(options, "exists");
  const riffle_value *time = riffle_find(options, "update_time");
  if (exists && time)
    return problem_set(parser->malformed, "a write takes 'exists' or 'update_time', not both");
  if (exists && exists->type != RIFFLE_BOOLEAN && exists->type != RIFFLE_NULL)
    return problem_set(parser->malformed, "'exists' must be true or false");
  if (time && time->type != RIFFLE_TIMESTAMP)
    return problem_set(parser->malformed, "'update_time' must be a timestamp");
  write->precondition = time ? time : exists;
  parser->call->uses_times |= time != NULL;
  return true;
}

/* A set with a mask is an update that may find the document missing. */
static bool parse_mask(const Parser *parser, const riffle_value *texts, Write *write) {
  if (write->kind != RIFFLE_SET) return problem_set(parser->malformed, "only a set takes a mask");
  const riffle_value *mask = mask_parse(parser->pool, texts, parser->malformed);
  if (!mask) return false;
  write->kind = RIFFLE_UPDATE;
  write->data = mask_to_update(parser->pool, mask, write->data);
  if (!write->precondition) write->precondition = riffle_null();
  return true;
}

static bool parse_write(const Parser *parser, const riffle_value *item, Write *write) {
  static const char *const KEYS[] = {"exists", "update_time", "mask", "report", NULL};
  *write =
      (Write){(riffle_write_kind)item->items[0]->integer, item->items[1], item->items[2], NULL};
  const riffle_value *options = riffle_item(item, 3);
  const riffle_value *mask = riffle_find(options, "mask");
  return check_keys(parser, options, "write option", KEYS) &&
         parse_precondition(parser, options, write) && (!mask || parse_mask(parser, mask, write)) &&
         parse_path(parser, write->path, true) && write_check(parser->pool, write, parser->invalid);
}

/* The writes in order of path, and otherwise in the caller's; or NULL. */
static Write *parse_writes(const Parser *parser, const riffle_value *list) {
  Write *writes = ARENA_NEW(pool_arena(parser->pool), Write, list->length);
  for (size_t i = 0; i < list->length; i++) {
    if (!parse_write(parser, list->items[i], &writes[i])) return NULL;
  }
  g_qsort_with_data(writes, (int)list->length, sizeof *writes, compare_writes, NULL); /* stable */
  for (size_t i = 1; i < list->length; i++) {
    const bool verifies = writes[i].kind == RIFFLE_VERIFY || writes[i - 1].kind == RIFFLE_VERIFY;
    if (!verifies || writes[i].path != writes[i - 1].path) continue;
    problem_set(parser->invalid, "one commit cannot verify '%s' and name it again",
                writes[i].path->text);
    return NULL;
  }
  return writes;
}

static void parse_reports(const Parser *parser, const riffle_value *list) {
  FirestoreCall *call = parser->call;
  Report *reports = NULL;
  for (size_t i = 0; i < list->length; i++) {
    const riffle_value *fields = riffle_find(riffle_item(list->items[i], 3), "report");
    if (!fields) continue;
    if (!reports) reports = ARENA_NEW(pool_arena(parser->pool), Report, list->length);
    reports[call->report_count++] =
        (Report){list->items[i]->items[1], mask_parse(parser->pool, fields, parser->malformed)};
    call->uses_times = true;
  }
  call->reports = reports;
}

static bool add_verification(void *context, const riffle_value *path,
                             G_GNUC_UNUSED const void *item) {
  WriteTarget **end = context;
  (*end)++->path = path;
  return true;
}

static void parse_commit(const Parser *parser, const riffle_value *list, const Tree *verified) {
  Write *writes = parse_writes(parser, list);
  if (!writes) return;
  parse_reports(parser, list);
  FirestoreCall *call = parser->call;
  WriteTarget *targets =
      ARENA_NEW(pool_arena(parser->pool), WriteTarget, list->length + tree_size(verified));
  WriteTarget *end = targets;
  call->writes = writes;
  for (size_t i = 0; i < list->length; i++) {
    const Write write = writes[i];
    if (end == targets || end[-1].path != write.path) {
      *end++ = (WriteTarget){.path = write.path,
                             .writes = writes + call->write_count,
                             .required = write_precondition(&write)};
      if (verified) verified = tree_put(parser->pool, verified, write.path, NULL);
    }
    if (write.kind == RIFFLE_VERIFY) continue;
    writes[call->write_count++] = write;
    end[-1].write_count++;
  }
  tree_each(verified, NULL, add_verification, &end);
  g_qsort_with_data(targets, (int)(end - targets), sizeof *targets, compare_targets, NULL);
  Measure total = {0};
  for (WriteTarget *target = targets; target < end; target++) {
    target->collection = path_parent(parser->pool, target->path);
    if (!check_target(target, &total, parser->invalid)) return;
  }
  call->targets = targets;
  call->target_count = (size_t)(end - targets);
  call->timed = total.timed || call->auth;
}

const FirestoreCall *call_parse(riffle_pool *pool, const riffle_request *request,
                                const Tree *verified, Problem *problem) {
  static const char KIND[] = "call";
  const uintptr_t identity[] = {(uintptr_t)KIND,
                                request->op,
                                request->transactional,
                                (uintptr_t)request->target,
                                (uintptr_t)request->argument,
                                (uintptr_t)request->auth,
                                (uintptr_t)verified};
  void **memo = blob_memo(pool_blob(pool, identity, sizeof identity));
  if (*memo) return *memo;

  FirestoreCall call = {
      .op = request->op, .transactional = request->transactional, .auth = request->auth};
  g_auto(Problem) malformed = {0};
  g_auto(Problem) invalid = {0};
  const Parser parser = {pool, &call, &malformed, &invalid};
  switch (request->op) {
  case RIFFLE_OP_GET:
  case RIFFLE_OP_GET_ALL:
  case RIFFLE_OP_SELECT:
  case RIFFLE_OP_LIST: parse_read(&parser, request); break;
  case RIFFLE_OP_COMMIT: parse_commit(&parser, request->argument, verified); break;
  case RIFFLE_OP_ROLLBACK:
  case RIFFLE_OP_CLOSE: break;
  default: problem_set(&malformed, SQL_CALL);
  }
  if (malformed.message) {
    problem_set(problem, "%s", malformed.message);
    return NULL;
  }
  if (invalid.message) call.invalid = riffle_string(pool, invalid.message);
  return *memo = arena_copy(pool_arena(pool), &call, sizeof call);
}

const riffle_value *target_apply(riffle_pool *pool, const WriteTarget *target,
                                 const riffle_value *before, riffle_time time) {
  const riffle_value *fields = before;
  for (size_t i = 0; i < target->write_count; i++)
    fields = write_apply(pool, &target->writes[i], fields, time);
  return fields;
}

bool target_is_deleted(const WriteTarget *target) {
  for (size_t i = 0; i < target->write_count; i++) {
    if (target->writes[i].kind == RIFFLE_DELETE) return true;
  }
  return false;
}

riffle_time call_time(riffle_time now) {
  return now - now % (RIFFLE_SECOND / 1000);
}

riffle_answer call_failure(riffle_pool *pool, const char *code, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *message = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  return (riffle_answer){.code = riffle_string(pool, code),
                         .message = riffle_string(pool, message)};
}

riffle_answer call_fault(riffle_pool *pool, StoreFault fault) {
  if (fault == STORE_ABORT) return call_failure(pool, "ABORTED", "the commit was aborted");
  if (fault == STORE_LOST_REPLY)
    return call_failure(pool, "DEADLINE_EXCEEDED", "no reply to the commit came in time");
  return (riffle_answer){0};
}

bool call_permitted(const FirestoreCall *call, const StoreStep *step, bool has_rules) {
  if (call->auth && !has_rules)
    return problem_set(step->problem, "a web client needs the scenario to have `rules`");
  if (call->shape.times && step->role == STORE_CHECK)
    return problem_set(step->problem,
                       "a check cannot read update times; have an actor return them");
  bool writes = call->op == RIFFLE_OP_COMMIT && step->request->argument->length > 0;
  return !writes || step->role != STORE_CHECK ||
         problem_set(step->problem, "a check cannot write: its handle is read-only");
}

riffle_answer call_refusal(riffle_pool *pool, const FirestoreCall *call, const Tree *reads) {
  if (call->invalid) return call_failure(pool, "INVALID_ARGUMENT", "%s", call->invalid->text);
  for (size_t i = 0; call->transactional && i < call->target_count; i++) {
    const WriteTarget *target = &call->targets[i];
    if (target->write_count > 0 && target->writes->kind == RIFFLE_UPDATE && target->required &&
        tree_get(reads, target->path) == READ_MISSING)
      return call_failure(pool, "INVALID_ARGUMENT", "cannot update '%s', which was read as missing",
                          target->path->text);
  }
  return (riffle_answer){0};
}
