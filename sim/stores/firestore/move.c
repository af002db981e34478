#include "sim/stores/firestore/move.h"

#include "sim/base/pool.h"
#include "sim/client/retry.h"
#include "sim/stores/firestore/fairness.h"
#include "sim/stores/firestore/locks.h"

#include <string.h>

StoreState move_state(const FirestoreStep *move) {
  return (StoreState){&move->database, move->sessions, move->step->state.count};
}

void move_replace(FirestoreStep *move, size_t slot, const FirestoreSession *session) {
  move->sessions[slot] = session_intern(move->pool, session);
}

static void yield(FirestoreStep *move, bool answered, riffle_answer answer) {
  StoreStep *step = move->step;
  move_replace(move, step->slot, &move->own);
  const GArray *events = move->model->events;
  StoreSuccessor successor = {.state = move_state(move),
                              .answered = answered,
                              .answer = answer,
                              .committed = move->committed,
                              .events = (const StoreEvent *)events->data,
                              .event_count = events->len,
                              .choice = move->choice};
  successor.state.shared = move->committed
                               ? pool_blob(move->pool, &move->database, sizeof move->database)
                               : step->state.shared;
  step->yield(step, &successor);
}

static bool will_retry(const FirestoreStep *move, riffle_answer answer) {
  const FirestoreCall *call = move->call;
  Client client = call->auth ? CLIENT_FIRESTORE_WEB : CLIENT_FIRESTORE_SERVER;
  return move->step->request->may_retry &&
         (call->op == RIFFLE_OP_ROLLBACK ||
          client_retries(client, riffle_as_string(answer.code, NULL), ""));
}

void move_answer(FirestoreStep *move, riffle_answer answer) {
  const FirestoreCall *call = move->call;
  FirestoreSession *own = &move->own;
  own->waiting = NULL;
  own->held = 0;
  own->arrived = 0;
  if (call->op == RIFFLE_OP_CLOSE || (call->transactional && !call_reads(call))) {
    move_note_reads(move, own);
    session_drop_reads(own, ATTEMPT_NONE);
    fairness_end_attempt(move, will_retry(move, answer));
  } else {
    fairness_end_call(move);
  }
  yield(move, true, answer);
}

/* Nobody can wait for a session that holds no lock, so its call may as well be sent later. */
static bool wait_is_unseen(const FirestoreStep *move, size_t won) {
  return move->model->shortcuts.skip_waits && won == 0 && !move->call->timed &&
         move->own.attempt != ATTEMPT_LOCKING;
}

void move_lose(const FirestoreStep *move, Winner winner) {
  const StoreState state = move->step->state;
  FirestoreStep lost = *move;
  memcpy(lost.sessions, state.sessions, state.count * sizeof *lost.sessions);
  g_array_set_size(move->model->events, 0);
  session_drop_reads(&lost.own, ATTEMPT_ABORTED);
  fairness_follow(&lost, winner);
  if (move->call->transactional)
    move_answer(&lost, call_failure(move->pool, "ABORTED", "lost to another transaction over '%s'",
                                    winner.contested->text));
  else
    yield(&lost, false, (riffle_answer){0});
}

/* Aborts the transaction in favour of each possible winner in turn, if it is in a deadlock. */
static void lose_deadlock(const FirestoreStep *move) {
  const StoreStep *step = move->step;
  Winner winners[STORE_MAX_SESSIONS];
  bool involved[STORE_MAX_SESSIONS];
  size_t count = locks_deadlock(move->pool, step->state, step->slot, winners, involved);
  for (size_t slot = 0; slot < step->state.count; slot++) {
    if (!involved[slot]) continue;
    move_note_call(move, session_at(step->state, slot)->waiting);
    move_note_reads(move, session_at(step->state, slot));
  }
  for (size_t i = 0; i < count; i++) move_lose(move, winners[i]);
}

void move_wait(FirestoreStep *move, size_t won) {
  StoreStep *step = move->step;
  FirestoreSession *own = &move->own;
  if (step->role != STORE_ACTOR) {
    problem_set(step->problem, "this write waits for ever for a lock of the transaction around it; "
                               "make it on the transaction's own handle");
  } else if (step->fault != STORE_NO_FAULT) {
    return;
  } else if (own->waiting && own->held == won) {
    lose_deadlock(move);
  } else if (own->waiting || !wait_is_unseen(move, won)) {
    own->waiting = move->call;
    own->held = won;
    own->arrived = move->call->timed ? move->time : 0;
    move_note_reads(move, own);
    yield(move, false, (riffle_answer){0});
  }
}

/* The container that a listing or a snapshot reads. It is known by its address. */
static const riffle_value ALL_DOCUMENTS = {0};

/* Queries of a collection group read a container of their own, which is named by a list. */
static const riffle_value *group_of(riffle_pool *pool, const riffle_value *collection) {
  return RIFFLE_LIST_OF(pool, path_last(pool, collection));
}

void move_note_document(const FirestoreStep *move, const riffle_value *path, Access access) {
  Footprint *footprint = move->step->footprint;
  if (!footprint) return;
  const riffle_value *collection = path_parent(move->pool, path);
  footprint_note(footprint, collection, path, access);
  if (access != ACCESS_WRITE) return;
  footprint_note(footprint, group_of(move->pool, collection), path, access);
  footprint_note(footprint, &ALL_DOCUMENTS, path, access);
}

static void note_query(const FirestoreStep *move, const Query *query) {
  const riffle_value *container = query->collection;
  if (query->group) container = group_of(move->pool, container);
  footprint_note(move->step->footprint, container, NULL, ACCESS_READ);
}

void move_note_call(const FirestoreStep *move, const FirestoreCall *call) {
  if (!move->step->footprint || call->invalid) return;
  if (call->op == RIFFLE_OP_SELECT) note_query(move, &call->selection.query);
  if (call->op == RIFFLE_OP_LIST || call->shape.read_only)
    footprint_note(move->step->footprint, &ALL_DOCUMENTS, NULL, ACCESS_READ);
  Access access = call->op == RIFFLE_OP_COMMIT ? ACCESS_WRITE : ACCESS_READ;
  for (size_t i = 0; i < call->target_count; i++)
    move_note_document(move, call->targets[i].path, access);
}

static bool note_read(void *move, const riffle_value *path, G_GNUC_UNUSED const void *item) {
  move_note_document(move, path, ACCESS_READ);
  return true;
}

static bool note_range(void *move, G_GNUC_UNUSED const riffle_value *key, const void *range) {
  note_query(move, &((const Range *)range)->selection->query);
  return true;
}

void move_note_reads(const FirestoreStep *move, const FirestoreSession *session) {
  if (!move->step->footprint) return;
  tree_each(session->reads, NULL, note_read, (void *)move);
  tree_each(session->ranges, NULL, note_range, (void *)move);
}
