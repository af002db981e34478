/* The model as a Store: it parses each request and hands it to read.c or commit.c. */
#include "sim/stores/firestore/firestore.h"

#include "sim/base/pool.h"
#include "sim/stores/firestore/commit.h"
#include "sim/stores/firestore/fairness.h"
#include "sim/stores/firestore/holdings.h"
#include "sim/stores/firestore/read.h"
#include "sim/stores/firestore/view.h"

#include <string.h>

static const char *const ASSUMPTIONS[ASSUMPTION_COUNT] = {
    [ASSUMES_PATIENCE] =
        "locks never time out, and only a deadlock or a fault aborts a transaction",
    [ASSUMES_FAIRNESS] = "fairness: a deadlock's victim retries only after the winner's whole "
                         "transaction has returned",
    [ASSUMES_RANGE_LOCKS] = "a query locks only the documents that would change its answer",
    [ASSUMES_INDEXES] = "every query has the index it needs",
    [ASSUMES_VALIDATION] = "an optimistic commit fails if the answer to one of its queries has "
                           "changed",
    [ASSUMES_OWN_TIMES] = "the update times of different documents are not compared"};

static bool model_start(Store *store, const void **shared, G_GNUC_UNUSED Problem *problem) {
  *shared = pool_blob(((FirestoreModel *)store)->pool, &(FirestoreDatabase){0},
                      sizeof(FirestoreDatabase));
  return true;
}

static const FirestoreCall *call_of(const FirestoreModel *model, const FirestoreSession *session,
                                    const riffle_request *request, Problem *problem) {
  if (session->waiting && request->op != RIFFLE_OP_CLOSE) return session->waiting;
  bool verifies =
      request->op == RIFFLE_OP_COMMIT && request->transactional && session->attempt == ATTEMPT_WEB;
  return call_parse(model->pool, request, verifies ? session->reads : NULL, problem);
}

static riffle_time arrival(const FirestoreSession *session, riffle_time now) {
  if (session->waiting && session->waiting->timed) return session->arrived;
  return call_time(now);
}

static riffle_answer refusal_of(const FirestoreStep *move) {
  if (move->call->transactional && move->own.attempt == ATTEMPT_ABORTED)
    return call_failure(move->pool, "ABORTED", "the transaction has lost a deadlock");
  return call_refusal(move->pool, move->call, move->own.reads);
}

static void dispatch(FirestoreStep *move) {
  const FirestoreCall *call = move->call;
  if (call->op == RIFFLE_OP_ROLLBACK || call->op == RIFFLE_OP_CLOSE) {
    move_answer(move, (riffle_answer){0});
    return;
  }
  move_note_call(move, call);
  if (fairness_defers(&move->own, call)) {
    fairness_note(move, move->own.follows, ACCESS_READ);
    return;
  }
  riffle_answer refusal = refusal_of(move);
  if (refusal.code) {
    if (move->step->fault == STORE_NO_FAULT) move_answer(move, refusal);
  } else if (call->op == RIFFLE_OP_COMMIT) {
    commit_step(move);
  } else {
    read_step(move);
  }
}

static void model_step(Store *store, StoreStep *step) {
  FirestoreModel *model = (FirestoreModel *)store;
  if (step->fault != STORE_NO_FAULT && step->request->op != RIFFLE_OP_COMMIT) return;
  const FirestoreSession *session = session_at(step->state, step->slot);
  const FirestoreCall *call = call_of(model, session, step->request, step->problem);
  if (!call || !call_permitted(call, step, model->enforced.ruleset != NULL)) return;
  if (call->uses_times && step->role == STORE_ACTOR) {
    model->assumes[ASSUMES_OWN_TIMES] = true;
    if (!model->keeps_times) {
      model->keeps_times = step->restart = true;
      return;
    }
  }
  const void *sessions[STORE_MAX_SESSIONS];
  memcpy(sessions, step->state.sessions, step->state.count * sizeof *sessions);
  if (model->events->len > 0) g_array_set_size(model->events, 0);
  dispatch(&(FirestoreStep){.model = model,
                            .pool = model->pool,
                            .step = step,
                            .call = call,
                            .time = arrival(session, step->now),
                            .database = *(const FirestoreDatabase *)step->state.shared,
                            .own = *session,
                            .sessions = sessions});
}

/* A waiter whose lock has come free is not urgent: others may act before its commit lands. */
static StorePhase model_phase(Store *store, StoreState state, size_t slot) {
  if (!session_at(state, slot)->waiting) return STORE_BETWEEN_CALLS;
  Winner winners[STORE_MAX_SESSIONS];
  bool victim = locks_deadlock(((FirestoreModel *)store)->pool, state, slot, winners, NULL) > 0;
  return victim ? STORE_URGENT : STORE_IN_FLIGHT;
}

/* There is no BEGIN: a transaction opens with a read, which others can affect. */
static bool model_invisible(G_GNUC_UNUSED Store *store, const void *session,
                            const riffle_request *request) {
  return !session && request->op == RIFFLE_OP_ROLLBACK;
}

static void model_blockers(Store *store, StoreState state, size_t slot,
                           const riffle_request *request, bool *blockers) {
  const FirestoreModel *model = (FirestoreModel *)store;
  const FirestoreSession *session = session_at(state, slot);
  g_auto(Problem) reported_by_step = {0};
  const FirestoreCall *call = call_of(model, session, request, &reported_by_step);
  if (!call || call->invalid) return;
  bool deferred = fairness_defers(session, call);
  bool commits = call->op == RIFFLE_OP_COMMIT;
  if (!deferred && !commits && read_attempt(model, session, call) != ATTEMPT_LOCKING) return;
  LockClaim claim = {slot, call, session->arrived};
  size_t won = commits ? locks_won(model->pool, state, claim) : 0;
  for (size_t other = 0; other < state.count; other++) {
    if (deferred ? session_at(state, other)->leads == session->follows
                 : locks_contested(model->pool, state, claim, won, other) != NULL)
      blockers[other] = true;
  }
}

static const riffle_value *model_contents(Store *store, const void *shared) {
  return database_contents(((FirestoreModel *)store)->pool, shared);
}

static void model_holdings(Store *store, StoreState state, size_t slot, GArray *holdings) {
  holdings_list(((FirestoreModel *)store)->pool, session_at(state, slot), holdings);
}

static void model_assumptions(Store *store, GPtrArray *sentences) {
  const FirestoreModel *model = (FirestoreModel *)store;
  for (size_t i = 0; i < ASSUMPTION_COUNT; i++) {
    bool explored = model->impatient && (i == ASSUMES_PATIENCE || i == ASSUMES_RANGE_LOCKS);
    if (model->assumes[i] && !explored) g_ptr_array_add(sentences, (void *)ASSUMPTIONS[i]);
  }
}

static void model_free(Store *store) {
  FirestoreModel *model = (FirestoreModel *)store;
  if (model->loaded) ruleset_free(model->loaded);
  g_hash_table_unref(model->views);
  g_array_unref(model->events);
  g_free(model);
}

void firestore_enforce(Store *store, Enforcement enforced) {
  ((FirestoreModel *)store)->enforced = enforced;
}

Store *firestore_new(riffle_pool *pool, const FirestoreOptions *options, Problem *problem) {
  static const StoreMethods METHODS = {.start = model_start,
                                       .step = model_step,
                                       .phase = model_phase,
                                       .invisible = model_invisible,
                                       .blockers = model_blockers,
                                       .contents = model_contents,
                                       .assumptions = model_assumptions,
                                       .free = model_free,
                                       .holdings = model_holdings};
  const Triggers *triggers =
      triggers_parse(pool, options->triggers, options->trigger_count, problem);
  if (!triggers) return NULL;
  Ruleset *ruleset = options->rules_path ? ruleset_load(options->rules_path, problem) : NULL;
  if (options->rules_path && !ruleset) return NULL;
  /* Rules that no call reaches must still show in the report, as not covered. */
  if (ruleset && options->coverage) rules_coverage_include(options->coverage, ruleset);
  FirestoreModel *model = g_new(FirestoreModel, 1);
  *model =
      (FirestoreModel){.store = {.methods = &METHODS, .kind = RIFFLE_FIRESTORE},
                       .pool = pool,
                       .optimistic = options->optimistic,
                       .impatient = options->impatient,
                       .shortcuts = options->shortcuts,
                       .keeps_times = !options->shortcuts.forget_unread,
                       .loaded = ruleset,
                       .enforced = {.ruleset = ruleset, .coverage = options->coverage},
                       .triggers = triggers,
                       .views = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)view_free),
                       .events = g_array_new(FALSE, FALSE, sizeof(StoreEvent))};
  return &model->store;
}
