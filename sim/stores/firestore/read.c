#include "sim/stores/firestore/read.h"

#include "sim/stores/firestore/access.h"
#include "sim/stores/firestore/locks.h"
#include "sim/stores/firestore/view.h"

Attempt read_attempt(const FirestoreModel *model, const FirestoreSession *session,
                     const FirestoreCall *call) {
  if (!call->transactional) return ATTEMPT_NONE;
  if (session->attempt != ATTEMPT_NONE) return session->attempt;
  if (call->auth) return ATTEMPT_WEB;
  return model->optimistic ? ATTEMPT_OPTIMISTIC : ATTEMPT_LOCKING;
}

static bool keeps_reads(Attempt attempt) {
  return attempt != ATTEMPT_NONE && attempt != ATTEMPT_STALE;
}

static riffle_answer get(FirestoreStep *move, Attempt attempt) {
  const WriteTarget *target = move->call->targets;
  const riffle_value *fields = database_get(&move->database, target);
  if (keeps_reads(attempt)) {
    const void *seen = attempt == ATTEMPT_WEB && !fields ? READ_MISSING : READ_FOUND;
    const void *earlier = tree_get(move->own.reads, target->path);
    if (earlier && earlier != seen)
      return call_failure(move->pool, "ABORTED", "'%s' changed between two reads",
                          target->path->text);
    move->own.reads = tree_put(move->pool, move->own.reads, target->path, seen);
  }
  return (riffle_answer){.value = fields};
}

static const riffle_value *select_documents(const FirestoreStep *move, const Selection *selection) {
  GHashTable *views = move->model->views;
  QueryView *view = g_hash_table_lookup(views, selection);
  if (!view && move->model->shortcuts.cache) {
    view = view_new(move->pool, selection);
    g_hash_table_insert(views, (void *)selection, view);
  }
  return view ? view_answer(view, &move->database)
              : database_select(move->pool, &move->database, selection);
}

static riffle_answer query(FirestoreStep *move, Attempt attempt) {
  FirestoreModel *model = move->model;
  const Selection *selection = &move->call->selection;
  const riffle_value *documents = select_documents(move, selection);
  if (keeps_reads(attempt))
    session_note_range(move->pool, &move->own, move->step->request, selection, documents);
  if (move->step->role == STORE_ACTOR) {
    model->assumes[ASSUMES_INDEXES] |=
        selection->query.filter_count + selection->ordering_count > 1;
    model->assumes[ASSUMES_RANGE_LOCKS] |= attempt == ATTEMPT_LOCKING;
    model->assumes[ASSUMES_VALIDATION] |= attempt == ATTEMPT_OPTIMISTIC;
  }
  return (riffle_answer){.value = documents};
}

void read_step(FirestoreStep *move) {
  const StoreStep *step = move->step;
  Attempt attempt = read_attempt(move->model, &move->own, move->call);
  if (attempt == ATTEMPT_LOCKING) {
    move->model->assumes[ASSUMES_PATIENCE] |= step->role == STORE_ACTOR;
    if (locks_stop_read(move->pool, step->state, (Claim){step->slot, move->call, move->time})) {
      move_wait(move, 0);
      return;
    }
  }
  if (!access_granted(move)) return;
  if (attempt != ATTEMPT_NONE) move->own.attempt = attempt;
  move_answer(move, move->call->op == RIFFLE_OP_GET ? get(move, attempt) : query(move, attempt));
}
