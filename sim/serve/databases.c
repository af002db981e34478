#include "sim/serve/databases.h"

#include "sim/actors/firestore_wire/status.h"
#include "sim/base/pool.h"
#include "sim/report/html/coverage_page.h"
#include "sim/stores/firestore/call.h"
#include "sim/stores/firestore/firestore.h"

#include <string.h>

/* As on the emulator. */
#define LOCK_TIMEOUT (2 * RIFFLE_SECOND)
#define IDLE_TIMEOUT (60 * RIFFLE_SECOND)

enum { ID_LENGTH = 20 };

typedef struct ServedDatabase {
  const char *project;
  const char *id;
  const void *shared;
  GPtrArray *holders; /* the lanes whose sessions can concern others */
} ServedDatabase;

struct Databases {
  DatabasesOptions options;
  ApiService service;
  EmulatorRoutes routes;
  Problem lacks;
  Store *store;
  const void *empty;
  GHashTable *by_name;
  GHashTable *notes; /* those that the log has had */
};

static void note_once(Databases *databases, const riffle_value *note) {
  if (g_hash_table_add(databases->notes, (void *)note))
    g_string_append_printf(databases->options.log, "riffle: note: %s\n", note->text);
}

static void free_database(void *database) {
  g_ptr_array_unref(((ServedDatabase *)database)->holders);
  g_free(database);
}

static ServedDatabase *database_named(Databases *databases, const riffle_value *name) {
  ServedDatabase *database = g_hash_table_lookup(databases->by_name, name);
  if (database) return database;
  const char *id = strchr(name->text, '/') + 1;
  database = g_new(ServedDatabase, 1);
  *database = (ServedDatabase){
      riffle_text(databases->service.pool, RIFFLE_STRING, id, strcspn(id, "/"))->text,
      strrchr(name->text, '/') + 1, databases->empty, g_ptr_array_new()};
  g_hash_table_insert(databases->by_name, (void *)name, database);
  return database;
}

/* What one step of the model came to. */
typedef struct Outcome {
  ServedDatabase *database;
  Lane *lanes[STORE_MAX_SESSIONS]; /* by slot */
  bool moved, answered;
  riffle_answer answer;
} Outcome;

static void take_first(StoreStep *step, const StoreSuccessor *successor) {
  Outcome *outcome = step->context;
  if (outcome->moved) return;
  outcome->moved = true;
  outcome->answered = successor->answered;
  outcome->answer = successor->answer;
  outcome->database->shared = successor->state.shared;
  g_ptr_array_set_size(outcome->database->holders, 0);
  for (size_t slot = 0; slot < successor->state.count; slot++) {
    Lane *lane = outcome->lanes[slot];
    lane->use.session = successor->state.sessions[slot];
    if (lane->use.session && !lane->read_only) g_ptr_array_add(outcome->database->holders, lane);
  }
}

/* Without rules, a user may do all that the Admin SDK may. */
static void apply_rules(Databases *databases, const ServedDatabase *database,
                        riffle_request *request) {
  const DatabasesOptions *options = &databases->options;
  const ServedRules *rules = rulebook_find(options->rulebook, database->project);
  if (!rules && request->auth) {
    note_once(databases,
              riffle_format(databases->service.pool,
                            "the project '%s' has no rules, so its users may do anything",
                            database->project));
    request->auth = NULL;
  }
  firestore_enforce(databases->store,
                    (Enforcement){rules ? rules->ruleset : NULL,
                                  rules && rules->has_file ? options->coverage : NULL,
                                  options->explains ? options->log : NULL, database->id});
}

static void step(Databases *databases, Lane *lane, riffle_request request, Outcome *outcome) {
  const GPtrArray *holders = outcome->database->holders;
  const void *sessions[STORE_MAX_SESSIONS] = {lane->use.session};
  size_t count = 1;
  outcome->lanes[0] = lane;
  for (guint i = 0; i < holders->len; i++) {
    Lane *holder = holders->pdata[i];
    if (holder == lane) continue;
    outcome->lanes[count] = holder;
    sessions[count++] = holder->use.session;
  }
  apply_rules(databases, outcome->database, &request);
  g_auto(Problem) problem = {0};
  databases->store->methods->step(
      databases->store, &(StoreStep){.state = {outcome->database->shared, sessions, count},
                                     .request = &request,
                                     .now = databases->service.now,
                                     .problem = &problem,
                                     .yield = take_first,
                                     .context = outcome});
  if (!problem.message) return;
  outcome->answered = true;
  outcome->answer = call_failure(databases->service.pool, CODE_INVALID, "%s", problem.message);
}

static void close_session(Databases *databases, Lane *lane) {
  if (lane->use.session)
    step(databases, lane, (riffle_request){.op = RIFFLE_OP_CLOSE},
         &(Outcome){.database = database_named(databases, lane->database)});
}

static void answer(Databases *databases, Lane *lane, riffle_answer given) {
  lane->use.since = databases->service.now;
  lane_answer(&databases->service, lane, given);
  /* A call that the model has refused outright has not ended its transaction. */
  if (!lane->open && !lane_request(lane)) close_session(databases, lane);
}

static const riffle_value *random_id(riffle_pool *pool) {
  static const char ALPHABET[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS;
  char id[ID_LENGTH];
  for (size_t i = 0; i < ID_LENGTH; i++)
    id[i] = ALPHABET[g_random_int_range(0, sizeof ALPHABET - 1)];
  return riffle_text(pool, RIFFLE_STRING, id, ID_LENGTH);
}

/* Whether the lane's request has changed anything. */
static bool advance(Databases *databases, Lane *lane) {
  riffle_pool *pool = databases->service.pool;
  const riffle_request *request = lane_request(lane);
  ServedDatabase *database = database_named(databases, lane->database);
  const bool listens = lane_is_listening(lane);
  if (listens && lane->use.seen == database->shared) return false;
  Outcome outcome = {.database = database, .answered = true};
  /* One slot is kept for the calls that never hold anything. */
  const bool may_hold = request->op == RIFFLE_OP_COMMIT || request->transactional;
  if (request->op == RIFFLE_OP_NEW_ID) {
    outcome.answer.value = random_id(pool);
  } else if (may_hold && !lane->use.session && database->holders->len + 1 == STORE_MAX_SESSIONS) {
    outcome.answer =
        call_failure(pool, CODE_EXHAUSTED, "over %u transactions and commits are under way",
                     database->holders->len);
  } else {
    outcome.answered = false;
    step(databases, lane, *request, &outcome);
  }
  if (outcome.answered) {
    lane->use.seen = NULL;
    answer(databases, lane, outcome.answer);
  } else {
    if (!lane->use.seen) lane->use.since = databases->service.now;
    lane->use.seen = database->shared;
  }
  return outcome.moved || outcome.answered;
}

/* When the lane will have waited or idled too long, or 0. */
static riffle_time deadline_of(const Lane *lane) {
  if (!lane_request(lane)) return lane->open ? lane->use.since + IDLE_TIMEOUT : 0;
  return lane->use.seen && !lane_is_listening(lane) ? lane->use.since + LOCK_TIMEOUT : 0;
}

static bool expire(Databases *databases, Lane *lane) {
  if (!lane->use.since) lane->use.since = databases->service.now;
  const riffle_time deadline = deadline_of(lane);
  if (!deadline || deadline > databases->service.now) return false;
  close_session(databases, lane);
  lane->open = false;
  lane->use.seen = NULL;
  while (lane_request(lane))
    answer(databases, lane,
           call_failure(databases->service.pool, "ABORTED", "Transaction lock timeout."));
  return true;
}

riffle_time databases_work(Databases *databases) {
  const GPtrArray *lanes = databases->service.lanes;
  for (bool moved = true; moved;) {
    moved = false;
    for (guint i = 0; i < lanes->len; i++) {
      Lane *lane = lanes->pdata[i];
      moved |= (lane_request(lane) && advance(databases, lane)) || expire(databases, lane);
    }
  }
  service_settle(&databases->service);
  if (databases->lacks.message)
    note_once(databases, riffle_string(databases->service.pool, databases->lacks.message));
  problem_clear(&databases->lacks);
  riffle_time next = 0;
  for (guint i = 0; i < lanes->len; i++) {
    const riffle_time deadline = deadline_of(lanes->pdata[i]);
    if (deadline && (!next || deadline < next)) next = deadline;
  }
  return next;
}

static riffle_answer load_rules(void *context, const char *project, const riffle_value *source) {
  Databases *databases = context;
  riffle_pool *pool = databases->service.pool;
  g_auto(Problem) problem = {0};
  const ServedRules *rules = rulebook_load(databases->options.rulebook, project, source, &problem);
  if (!rules) {
    g_autofree char *text = problem_to_new_text(&problem);
    return call_failure(pool, CODE_INVALID, "Error compiling rules:\n%s", text);
  }
  if (rules->has_file)
    rules_coverage_include(databases->options.coverage, rules->ruleset);
  else if (databases->options.reports_coverage)
    note_once(databases,
              riffle_format(pool,
                            "no file that riffle found holds the rules of the project '%s', "
                            "so coverage leaves them out; name it with --rules",
                            project));
  return (riffle_answer){0};
}

static riffle_answer clear(void *context, const riffle_value *name) {
  Databases *databases = context;
  ServedDatabase *database = g_hash_table_lookup(databases->by_name, name);
  if (database) database->shared = databases->empty;
  return (riffle_answer){0};
}

static riffle_answer show_coverage(void *context, GString *text) {
  const Databases *databases = context;
  Page *page = page_new();
  g_string_assign(page->headline, "What the requests so far have exercised");
  page_add_coverage(page, databases->options.coverage);
  page_append(text, "riffle serve firestore", page, STATUS_PASS);
  page_free(page);
  return (riffle_answer){0};
}

Databases *databases_new(DatabasesOptions options) {
  Databases *databases = g_new(Databases, 1);
  riffle_pool *pool = riffle_pool_new();
  *databases = (Databases){
      .options = options,
      .service = {.pool = pool, .routes = &databases->routes, .lacks = &databases->lacks},
      .routes = {load_rules, clear, show_coverage, databases},
      .by_name = g_hash_table_new_full(NULL, NULL, NULL, free_database),
      .notes = g_hash_table_new(NULL, NULL)};
  service_open(&databases->service);
  databases->store = firestore_new(pool, &(FirestoreOptions){0}, &databases->lacks);
  databases->store->methods->start(databases->store, &databases->empty, &databases->lacks);
  const ServedRules *standing = rulebook_find(options.rulebook, NULL);
  if (standing) rules_coverage_include(options.coverage, standing->ruleset);
  return databases;
}

void databases_free(Databases *databases) {
  service_close(&databases->service);
  databases->store->methods->free(databases->store);
  g_hash_table_unref(databases->by_name);
  g_hash_table_unref(databases->notes);
  problem_clear(&databases->lacks);
  riffle_pool_free(databases->service.pool);
  g_free(databases);
}

ApiService *databases_service(Databases *databases) {
  return &databases->service;
}
