#include "sim/stores/firestore/read.h"

#include "sim/stores/firestore/access.h"
#include "sim/stores/firestore/locks.h"
#include "sim/stores/firestore/view.h"

Attempt read_attempt(const FirestoreModel *model, const FirestoreSession *session,
                     const FirestoreCall *call) {
  if (!call->transactional) return ATTEMPT_NONE;
  if (session->attempt != ATTEMPT_NONE) return session->attempt;
  if (call->auth) return ATTEMPT_WEB;
  if (call->shape.read_only) return ATTEMPT_SNAPSHOT;
  return model->optimistic ? ATTEMPT_OPTIMISTIC : ATTEMPT_LOCKING;
}

static bool keeps_reads(Attempt attempt) {
  return attempt == ATTEMPT_LOCKING || attempt == ATTEMPT_OPTIMISTIC || attempt == ATTEMPT_WEB;
}

/* The answer has a code if a web transaction finds that it has read another version before. */
static riffle_answer note_gets(FirestoreStep *move, Attempt attempt) {
  for (size_t i = 0; keeps_reads(attempt) && i < move->call->target_count; i++) {
    const WriteTarget *target = &move->call->targets[i];
    const bool missing = attempt == ATTEMPT_WEB && !database_get(&move->database, target);
    const void *seen = missing ? READ_MISSING : READ_FOUND;
    const void *earlier = tree_get(move->own.reads, target->path);
    if (earlier && earlier != seen)
      return call_failure(move->pool, "ABORTED", "'%s' changed between two reads",
                          target->path->text);
    move->own.reads = tree_put(move->pool, move->own.reads, target->path, seen);
  }
  return (riffle_answer){0};
}

static const riffle_value *get_documents(const FirestoreStep *move, const riffle_value *paths) {
  g_autofree const riffle_value **entries = g_new(const riffle_value *, paths->length);
  for (size_t i = 0; i < paths->length; i++) {
    const riffle_value *path = paths->items[i];
    const WriteTarget target = {.path = path, .collection = path_parent(move->pool, path)};
    entries[i] =
        document_entry(move->pool, (Document){path, database_get(&move->database, &target)});
  }
  return riffle_list(move->pool, entries, paths->length);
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

/* A list of {id, path, data}. */
static const riffle_value *find_documents(const FirestoreStep *move) {
  const FirestoreCall *call = move->call;
  if (call->op == RIFFLE_OP_SELECT) return select_documents(move, &call->selection);
  if (call->op == RIFFLE_OP_LIST) return database_list(move->pool, &move->database, call->listing);
  return get_documents(move, call->paths);
}

static void note_query(FirestoreStep *move, Attempt attempt, const riffle_value *documents) {
  FirestoreModel *model = move->model;
  const Selection *selection = &move->call->selection;
  if (keeps_reads(attempt))
    session_note_range(move->pool, &move->own, move->step->request, selection, documents);
  if (move->step->role == STORE_ACTOR) {
    model->assumes[ASSUMES_INDEXES] |=
        selection->query.filter_count + selection->ordering_count > 1;
    model->assumes[ASSUMES_RANGE_LOCKS] |= attempt == ATTEMPT_LOCKING;
    model->assumes[ASSUMES_VALIDATION] |= attempt == ATTEMPT_OPTIMISTIC;
  }
}

void read_step(FirestoreStep *move) {
  const StoreStep *step = move->step;
  Attempt attempt = read_attempt(move->model, &move->own, move->call);
  if (attempt == ATTEMPT_LOCKING) {
    move->model->assumes[ASSUMES_PATIENCE] |= step->role == STORE_ACTOR;
    if (locks_stop_read(move->pool, step->state, (LockClaim){step->slot, move->call, move->time})) {
      move_wait(move, 0);
      return;
    }
  }
  if (attempt == ATTEMPT_SNAPSHOT) {
    if (!move->own.snapshot) move->own.snapshot = step->state.shared;
    move->database = *(const FirestoreDatabase *)move->own.snapshot;
  }
  const FirestoreCall *call = move->call;
  const riffle_value *documents = call->op == RIFFLE_OP_GET ? NULL : find_documents(move);
  const riffle_value *value =
      documents ? database_shape(move->pool, &move->database, &call->shape, documents)
                : database_get(&move->database, call->targets);
  if (call->shape.unlike && value == call->shape.unlike) return;
  if (!access_granted(move)) return;
  if (attempt != ATTEMPT_NONE) move->own.attempt = attempt;
  if (call->op == RIFFLE_OP_SELECT) note_query(move, attempt, documents);
  const riffle_answer refusal = note_gets(move, attempt);
  move_answer(move, refusal.code ? refusal : (riffle_answer){.value = value});
}
