#include "sim/stores/firestore/call.h"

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

static void parse_get(const Parser *parser, const riffle_value *path) {
  if (!parse_path(parser, path, true)) return;
  WriteTarget *target = ARENA_NEW(pool_arena(parser->pool), WriteTarget, 1);
  *target = (WriteTarget){.path = path, .collection = path_parent(parser->pool, path)};
  parser->call->targets = target;
  parser->call->target_count = 1;
}

static void parse_select(const Parser *parser, const riffle_request *request) {
  if (g_ascii_strncasecmp(request->target->text, "SELECT ", strlen("SELECT ")) == 0) {
    problem_set(parser->malformed, SQL_CALL);
    return;
  }
  if (!parse_path(parser, request->target, false)) return;
  Arena *arena = pool_arena(parser->pool);
  Query query;
  g_auto(Problem) cause = {0};
  if (!query_parse(parser->pool, arena, request->target, request->argument, &query, &cause)) {
    problem_set(query.refused ? parser->invalid : parser->malformed, "%s", cause.message);
    return;
  }
  parser->call->selection = selection_of(parser->pool, arena, &query);
  selection_check(&parser->call->selection, parser->invalid);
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

static bool check_target(const WriteTarget *target, Measure *total, Problem *invalid) {
  const char *path = target->path->text;
  total->transforms = 0;
  for (size_t i = 0; i < target->write_count; i++) {
    const Write *write = &target->writes[i];
    if (write->kind != RIFFLE_DELETE) measure(write->data, total);
    if (i == 0) continue;
    bool deleted = write[-1].kind == RIFFLE_DELETE;
    if (write->kind == RIFFLE_CREATE && !deleted)
      return problem_set(invalid, "one commit cannot write '%s' and then create it", path);
    if (write->kind == RIFFLE_UPDATE && deleted)
      return problem_set(invalid, "one commit cannot delete '%s' and then update it", path);
  }
  if (total->longest > CALL_MAX_VALUE_BYTES)
    return problem_set(invalid, "a value of '%s' has over %d bytes", path, CALL_MAX_VALUE_BYTES);
  if (total->transforms > CALL_MAX_TRANSFORMS)
    return problem_set(invalid, "a commit has over %d transforms of '%s'", CALL_MAX_TRANSFORMS,
                       path);
  return total->bytes <= CALL_MAX_BYTES ||
         problem_set(invalid, "a commit takes over %d bytes", CALL_MAX_BYTES);
}

static int compare_targets(const void *a, const void *b, G_GNUC_UNUSED void *context) {
  return value_order(((const WriteTarget *)a)->path, ((const WriteTarget *)b)->path);
}

static int compare_writes(const void *a, const void *b, G_GNUC_UNUSED void *context) {
  return value_order(((const Write *)a)->path, ((const Write *)b)->path);
}

static bool parse_writes(const Parser *parser, const riffle_value *list) {
  Write *writes = ARENA_NEW(pool_arena(parser->pool), Write, list->length);
  for (size_t i = 0; i < list->length; i++) {
    const riffle_value *const *parts = list->items[i]->items;
    writes[i] = (Write){(riffle_write_kind)parts[0]->integer, parts[1], parts[2]};
    if (!parse_path(parser, writes[i].path, true) ||
        !write_check(parser->pool, &writes[i], parser->invalid))
      return false;
  }
  g_qsort_with_data(writes, (int)list->length, sizeof *writes, compare_writes, NULL); /* stable */
  parser->call->writes = writes;
  parser->call->write_count = list->length;
  return true;
}

static bool add_verification(void *context, const riffle_value *path,
                             G_GNUC_UNUSED const void *item) {
  WriteTarget **end = context;
  (*end)++->path = path;
  return true;
}

static void parse_commit(const Parser *parser, const riffle_value *list, const Tree *verified) {
  if (!parse_writes(parser, list)) return;
  FirestoreCall *call = parser->call;
  WriteTarget *targets =
      ARENA_NEW(pool_arena(parser->pool), WriteTarget, call->write_count + tree_size(verified));
  WriteTarget *end = targets;
  for (const Write *write = call->writes; write < call->writes + call->write_count; write++) {
    if (end == targets || end[-1].path != write->path) {
      *end++ = (WriteTarget){.path = write->path, .writes = write};
      if (verified) verified = tree_put(parser->pool, verified, write->path, NULL);
    }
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
  case RIFFLE_OP_GET: parse_get(&parser, request->target); break;
  case RIFFLE_OP_SELECT: parse_select(&parser, request); break;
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
    return problem_set(step->problem, "a web client (db:as) needs the scenario to have `rules`");
  bool writes = call->op == RIFFLE_OP_COMMIT && step->request->argument->length > 0;
  return !writes || step->role != STORE_CHECK ||
         problem_set(step->problem, "a check cannot write: its handle is read-only");
}

riffle_answer call_refusal(riffle_pool *pool, const FirestoreCall *call, const Tree *reads) {
  if (call->invalid) return call_failure(pool, "INVALID_ARGUMENT", "%s", call->invalid->text);
  for (size_t i = 0; call->transactional && i < call->target_count; i++) {
    const WriteTarget *target = &call->targets[i];
    if (target->write_count > 0 && target->writes->kind == RIFFLE_UPDATE &&
        tree_get(reads, target->path) == READ_MISSING)
      return call_failure(pool, "INVALID_ARGUMENT", "cannot update '%s', which was read as missing",
                          target->path->text);
  }
  return (riffle_answer){0};
}
