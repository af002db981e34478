#include "sim/stores/firestore/fairness.h"

void fairness_note(const FirestoreStep *move, const riffle_value *ticket, Access access) {
  move_note_document(move, ticket->items[0], access);
}

static FirestoreSession session_in(const FirestoreStep *move, size_t slot) {
  return slot == move->step->slot ? move->own : *session_at(move_state(move), slot);
}

static void put_session(FirestoreStep *move, size_t slot, const FirestoreSession *session) {
  if (slot == move->step->slot)
    move->own = *session;
  else
    move_replace(move, slot, session);
}

static bool is_followed(const FirestoreStep *move, const riffle_value *ticket) {
  for (size_t slot = 0; slot < move->step->state.count; slot++) {
    if (session_in(move, slot).follows == ticket) return true;
  }
  return false;
}

/* Takes the ticket from all who have it. */
static void withdraw(FirestoreStep *move, const riffle_value *ticket) {
  fairness_note(move, ticket, ACCESS_WRITE);
  for (size_t slot = 0; slot < move->step->state.count; slot++) {
    FirestoreSession session = session_in(move, slot);
    if (session.follows == ticket) {
      session.follows = NULL;
    } else if (session.leads == ticket) {
      session.leads = NULL;
      session.asides = NULL;
      session.leads_transaction = false;
    } else {
      continue;
    }
    put_session(move, slot, &session);
  }
}

/* A ticket lasts only while someone follows it, which keeps the states canonical. */
static void stop_following(FirestoreStep *move, size_t slot) {
  FirestoreSession session = session_in(move, slot);
  const riffle_value *ticket = g_steal_pointer(&session.follows);
  if (!ticket) return;
  fairness_note(move, ticket, ACCESS_WRITE);
  put_session(move, slot, &session);
  if (!is_followed(move, ticket)) withdraw(move, ticket);
}

static const riffle_value *unused_ticket(const FirestoreStep *move, const riffle_value *contested) {
  for (int64_t number = 0;; number++) {
    const riffle_value *ticket =
        RIFFLE_LIST_OF(move->pool, contested, riffle_integer(move->pool, number));
    if (!is_followed(move, ticket)) return ticket;
  }
}

void fairness_follow(FirestoreStep *move, Winner winner) {
  move->model->assumes[ASSUMES_FAIRNESS] = true;
  stop_following(move, winner.slot);
  FirestoreSession leader = session_in(move, winner.slot);
  if (!leader.leads) leader.leads = unused_ticket(move, winner.contested);
  leader.leads_transaction |= leader.attempt != ATTEMPT_NONE || leader.waiting->transactional;
  move_replace(move, winner.slot, &leader);
  move->own.follows = leader.leads;
  fairness_note(move, leader.leads, ACCESS_WRITE);
}

bool fairness_defers(const FirestoreSession *session, const FirestoreCall *call) {
  return session->follows && session->attempt == ATTEMPT_NONE && call->transactional &&
         call->op != RIFFLE_OP_ROLLBACK;
}

static void stop_leading(FirestoreStep *move) {
  if (move->own.leads) withdraw(move, move->own.leads);
}

void fairness_end_call(FirestoreStep *move) {
  FirestoreSession *own = &move->own;
  /* It may yet come to lead one who contends for these, and the order then matters. */
  if (!move->call->transactional) move_note_reads(move, own);
  if (!own->leads_transaction) {
    stop_leading(move);
  } else if (!move->call->transactional) {
    const riffle_request *request = move->step->request;
    const riffle_value *aside = RIFFLE_LIST_OF(move->pool, request->target, request->argument);
    if (tree_get(own->asides, aside))
      stop_leading(move);
    else
      own->asides = tree_put(move->pool, own->asides, aside, aside);
  }
}

void fairness_end_attempt(FirestoreStep *move, bool will_retry) {
  move->own.asides = NULL;
  if (will_retry) return;
  stop_leading(move);
  stop_following(move, move->step->slot);
}
