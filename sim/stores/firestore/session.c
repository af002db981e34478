#include "sim/stores/firestore/session.h"

#include "sim/base/pool.h"

static const FirestoreSession IDLE = {0};

const FirestoreSession *session_at(StoreState state, size_t slot) {
  return state.sessions[slot] ? state.sessions[slot] : &IDLE;
}

const FirestoreSession *session_intern(riffle_pool *pool, const FirestoreSession *session) {
  bool idle =
      session->attempt == ATTEMPT_NONE && !session->waiting && !session->leads && !session->follows;
  return idle ? NULL : pool_blob(pool, session, sizeof *session);
}

void session_drop_reads(FirestoreSession *session, Attempt attempt) {
  session->reads = NULL;
  session->ranges = NULL;
  session->snapshot = NULL;
  session->attempt = attempt;
}

void session_note_range(riffle_pool *pool, FirestoreSession *session, const riffle_request *request,
                        const Selection *selection, const riffle_value *answer) {
  Range range = {.selection = selection};
  if ((int64_t)answer->length == selection->query.limit) {
    if (answer->length == 0) return;
    const riffle_value *last = answer->items[answer->length - 1];
    range.last = (Document){riffle_find(last, "path"), riffle_find(last, "data")};
  }
  const riffle_value *key = RIFFLE_LIST_OF(pool, request->target, request->argument);
  session->ranges = tree_put(pool, session->ranges, key, pool_blob(pool, &range, sizeof range));
}

static bool lies_outside(void *context, G_GNUC_UNUSED const riffle_value *key, const void *item) {
  const Document *document = context;
  const Range *range = item;
  return !selection_matches(range->selection, *document) ||
         (range->last.path && selection_compare(range->selection, *document, range->last) > 0);
}

bool session_ranges_hold(const FirestoreSession *session, Document document) {
  return !tree_each(session->ranges, NULL, lies_outside, &document);
}
