#include "sim/stores/postgres/engine/serializable.h"

#include "sim/base/pool.h"
#include "sim/stores/postgres/catalog/grid.h"

static void note_member(PgStep *step, Oid table, const riffle_value *item, Access access) {
  step_touch(step, (Resource){table, item, ASPECT_PREDICATE},
             ACCESS_ENTANGLED | (access == ACCESS_READ ? ACCESS_READ : ACCESS_ALTER));
}

static bool note_read(void *step, Oid table, const riffle_value *item,
                      G_GNUC_UNUSED const void *entry) {
  note_member(step, table, item, ACCESS_READ);
  return true;
}

static bool note_write(void *step, Oid table, const riffle_value *item,
                       G_GNUC_UNUSED const void *entry) {
  note_member(step, table, item, ACCESS_WRITE);
  return true;
}

void serializable_note_end(PgStep *step) {
  grid_each(step->self.transaction.reads, note_read, step);
  grid_each(step->self.transaction.writes, note_write, step);
}

void serializable_note(PgStep *step, const Table *table, const riffle_value *item, Access access) {
  if (!is_serializable(&step->self)) return;
  Transaction *self = &step->self.transaction;
  g_assert(access == ACCESS_READ || access == ACCESS_WRITE);
  const Tree **set = access == ACCESS_READ ? &self->reads : &self->writes;
  if (!grid_get(*set, table->object.oid, item))
    *set = grid_put(step->pool, *set, table->object.oid, item, MEMBER);
  note_member(step, table->object.oid, item, access);
  if (step->engine->options.assume & ASSUME_SIMPLE_PLANS)
    step->engine->reliance |= RELIES_ON_PREDICATE_LOCKS;
}

static bool is_outside(void *set, const riffle_value *item, G_GNUC_UNUSED const void *entry) {
  return !tree_get(set, item);
}

/* Walks the smaller of the two sets that a table has. */
static bool is_apart(void *writes, const riffle_value *table, const void *read) {
  const Tree *written = tree_get(writes, table);
  return tree_size(read) < tree_size(written) ? tree_each(read, NULL, is_outside, (void *)written)
                                              : tree_each(written, NULL, is_outside, (void *)read);
}

static bool meets(const Tree *reads, const Tree *writes) {
  return writes && !tree_each(reads, NULL, is_apart, (void *)writes);
}

/*
 * Each list of summaries is the latest part of one sequence of commits. So a commit's age, which is
 * 1 for the newest, is the same in all, and it came before a snapshot if it is older than this.
 */
static uint32_t span_of(const Transaction *transaction) {
  uint32_t span = 0;
  for (const CommittedSummary *summary = transaction->overlapped; summary; summary = summary->older)
    span++;
  return span;
}

/* The age of the first commit to which the transaction has a conflict, or 0. */
static uint32_t oldest_conflict(const Transaction *self) {
  uint32_t oldest = 0;
  uint32_t age = 1;
  for (const CommittedSummary *summary = self->overlapped; summary;
       summary = summary->older, age++) {
    if (meets(self->reads, summary->writes)) oldest = age;
  }
  return oldest;
}

/* Where In only reads, there is no anomaly unless Out committed before In's snapshot. */
static bool precedes_committed_pivot(const Transaction *self) {
  uint32_t age = 1;
  for (const CommittedSummary *pivot = self->overlapped; pivot; pivot = pivot->older, age++) {
    if (!pivot->conflict || !meets(self->reads, pivot->writes)) continue;
    if (!self->work.read_only || age + pivot->conflict > span_of(self)) return true;
  }
  return false;
}

/* Whether an open transaction is In to a pivot whose first conflict is with the commit `out`. */
static bool precedes_open_pivot(const Transaction *in, const Transaction *pivot, uint32_t out) {
  return meets(in->reads, pivot->writes) && (!in->work.read_only || out > span_of(in));
}

static bool is_pivot(const PgStep *step, size_t slot) {
  const Transaction *self = &step->sessions[slot]->transaction;
  uint32_t out = self->writes ? oldest_conflict(self) : 0;
  if (!out) return false;
  const CommittedSummary *in = self->overlapped;
  for (uint32_t age = 1; age <= out; in = in->older, age++) {
    if (meets(in->reads, self->writes) && (in->writes || out > age + in->span)) return true;
  }
  for (size_t i = 0; i < step->count; i++) {
    if (i != slot && step->sessions[i] &&
        precedes_open_pivot(&step->sessions[i]->transaction, self, out))
      return true;
  }
  return false;
}

/* PostgreSQL ignores an In that is doomed itself, so among pivots the first to check fails. */
static bool has_sound_in(const PgStep *step, size_t slot) {
  const Transaction *pivot = &step->sessions[slot]->transaction;
  const uint32_t out = pivot->writes ? oldest_conflict(pivot) : 0;
  for (size_t i = 0; out && i < step->count; i++) {
    const Session *in = i == slot ? NULL : step->sessions[i];
    if (in && !in->transaction.doomed && precedes_open_pivot(&in->transaction, pivot, out) &&
        !is_pivot(step, i))
      return true;
  }
  return false;
}

void serializable_doom_pivots(PgStep *step) {
  for (size_t i = 0; is_serializable(&step->self) && i < step->count; i++) {
    const Session *other = i == step->slot ? NULL : step->sessions[i];
    if (!other || other->transaction.doomed || !has_sound_in(step, i)) continue;
    Session doomed = *other;
    doomed.transaction.doomed = true;
    step_set_session(step, i, &doomed);
  }
}

bool serializable_check(PgStep *step) {
  const Transaction *self = &step->self.transaction;
  if (self->overlapped &&
      (self->doomed || precedes_committed_pivot(self) || is_pivot(step, step->slot)))
    return step_fail(
        step, "40001",
        "could not serialize access due to read/write dependencies among transactions");
  serializable_doom_pivots(step);
  return true;
}

void serializable_summarize(const PgStep *step, Session *other) {
  const Transaction *self = &step->self.transaction;
  if (!(self->reads || self->writes) || !is_serializable(other) || !other->transaction.queried)
    return;
  CommittedSummary summary = {other->transaction.overlapped, self->reads, self->writes,
                              span_of(self), oldest_conflict(self)};
  other->transaction.overlapped = pool_blob(step->pool, &summary, sizeof summary);
}
