#include "sim/stores/firestore/commit.h"

#include "rules/documents/document.h"
#include "sim/stores/firestore/access.h"
#include "sim/stores/firestore/contention.h"
#include "sim/stores/firestore/locks.h"

#include <string.h>

/* The preconditions that the web SDK derives from a transaction's reads. */
static riffle_answer verify(const FirestoreStep *move, const WriteTarget *target,
                            const riffle_value *fields) {
  const void *read = tree_get(move->own.reads, target->path);
  const char *path = target->path->text;
  if (read == READ_CHANGED)
    return call_failure(move->pool, "FAILED_PRECONDITION", "'%s' has changed since it was read",
                        path);
  if (read == READ_MISSING && fields)
    return call_failure(move->pool, "ALREADY_EXISTS", "'%s' has been created since it was read",
                        path);
  return (riffle_answer){0};
}

static riffle_answer check_precondition(const FirestoreStep *move, const WriteTarget *target,
                                        const riffle_value *fields) {
  riffle_pool *pool = move->pool;
  const riffle_value *required = target->required;
  const char *path = target->path->text;
  if (required == riffle_boolean(false) && fields)
    return call_failure(pool, "ALREADY_EXISTS", "'%s' already exists", path);
  if (required == riffle_boolean(true) && !fields)
    return call_failure(pool, "NOT_FOUND", "there is no document '%s' to update", path);
  if (!riffle_is(required, RIFFLE_TIMESTAMP)) return (riffle_answer){0};
  /* A missing document has the update time zero. */
  const riffle_value *stored = fields ? database_update_time(pool, &move->database, target->path)
                                      : riffle_timestamp(pool, 0);
  if (stored == required) return (riffle_answer){0};
  return call_failure(pool, "FAILED_PRECONDITION", "'%s' no longer has that update time", path);
}

/* Works out the change to each target. The answer has a code if the commit must fail. */
static riffle_answer prepare(const FirestoreStep *move, DocumentChange *changes) {
  const FirestoreCall *call = move->call;
  if (call->transactional && move->own.attempt == ATTEMPT_STALE)
    return call_failure(move->pool, "ABORTED", "what the transaction read has changed since");
  for (size_t i = 0; i < call->target_count; i++) {
    const WriteTarget *target = &call->targets[i];
    const riffle_value *before = database_get(&move->database, target);
    riffle_answer refusal = {0};
    if (call->transactional) refusal = verify(move, target, before);
    if (!refusal.code) refusal = check_precondition(move, target, before);
    if (refusal.code) return refusal;
    const riffle_value *after = target_apply(move->pool, target, before, move->time);
    g_auto(Problem) excess = {0};
    if (after && after != before && !document_check_size(target->path, after, &excess))
      return call_failure(move->pool, "INVALID_ARGUMENT", "%s", excess.message);
    changes[i] = (DocumentChange){target->path, before, after};
  }
  return (riffle_answer){0};
}

/* Tells an optimistic transaction of a change, and says whether that concerned it. */
static bool outdate(riffle_pool *pool, FirestoreSession *session, DocumentChange change) {
  if (session->attempt == ATTEMPT_WEB) {
    if (tree_get(session->reads, change.path) != READ_FOUND) return false;
    session->reads = tree_put(pool, session->reads, change.path, READ_CHANGED);
    return true;
  }
  bool stale = session->attempt == ATTEMPT_OPTIMISTIC &&
               (tree_get(session->reads, change.path) ||
                session_ranges_hold(session, (Document){change.path, change.before}) ||
                session_ranges_hold(session, (Document){change.path, change.after}));
  if (stale) session_drop_reads(session, ATTEMPT_STALE);
  return stale;
}

static void outdate_readers(FirestoreStep *move, DocumentChange change) {
  if (!move->call->transactional) outdate(move->pool, &move->own, change);
  for (size_t slot = 0; slot < move->step->state.count; slot++) {
    if (slot == move->step->slot || !move->sessions[slot]) continue;
    FirestoreSession session = *session_at(move_state(move), slot);
    if (outdate(move->pool, &session, change)) move_replace(move, slot, &session);
  }
}

static void land(FirestoreStep *move, const DocumentChange *changes) {
  const FirestoreCall *call = move->call;
  for (size_t i = 0; i < call->target_count; i++) {
    const bool differs = changes[i].after != changes[i].before;
    const bool creates =
        changes[i].after && (!changes[i].before || target_is_deleted(&call->targets[i]));
    if (!differs && !creates) continue;
    database_put(move->pool, &move->database, &call->targets[i], changes[i].after);
    if (move->model->keeps_times || move->step->role == STORE_SETUP)
      database_stamp(move->pool, &move->database, changes[i].path, creates, move->step->now);
    outdate_readers(move, changes[i]);
    if (differs && move->step->role == STORE_ACTOR)
      database_wake(move->pool, &move->database, move->model->triggers, changes[i],
                    move->model->events);
  }
  move->committed = call->write_count > 0;
}

/* The server SDK sends a commit again after UNAVAILABLE, which is harmful if it has read nothing.
 */
static void lose_reply(FirestoreStep *move) {
  const bool lone = !move->call->transactional || move->own.attempt == ATTEMPT_NONE;
  const void *sessions[STORE_MAX_SESSIONS];
  FirestoreStep resent = *move;
  resent.sessions = memcpy(sessions, move->sessions, move->step->state.count * sizeof *sessions);
  move_answer(move, call_fault(move->pool, STORE_LOST_REPLY));
  if (!lone || move->call->auth || !move->committed) return;
  resent.choice =
      "the server SDK sends this commit again, so it can land twice; make it idempotent";
  move_answer(&resent, call_failure(move->pool, "UNAVAILABLE",
                                    "the connection broke before the reply to the commit came"));
}

static void try_commit(FirestoreStep *move) {
  const FirestoreCall *call = move->call;
  const StoreStep *step = move->step;
  if (call->transactional) move_note_reads(move, &move->own);
  size_t won = locks_won(move->pool, step->state, (LockClaim){step->slot, call, move->time});
  if (won < call->target_count) {
    move_wait(move, won);
    return;
  }
  if (!access_granted(move)) return;
  g_autofree DocumentChange *changes = g_new0(DocumentChange, call->target_count);
  riffle_answer answer = prepare(move, changes);
  if (answer.code) {
    if (step->fault == STORE_NO_FAULT) move_answer(move, answer);
    return;
  }
  if (step->fault != STORE_ABORT) land(move, changes);
  if (step->fault == STORE_LOST_REPLY)
    lose_reply(move);
  else if (step->fault == STORE_ABORT)
    move_answer(move, call_fault(move->pool, step->fault));
  else
    move_answer(move, (riffle_answer){.value = database_report(move->pool, &move->database, call)});
}

void commit_step(FirestoreStep *move) {
  const FirestoreStep arrival = *move;
  try_commit(move);
  contention_yield_losses(&arrival);
}
