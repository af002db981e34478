#include "sim/stores/postgres/engine/serializable.h"

#include "sim/base/pool.h"
#include "sim/stores/postgres/catalog/grid.h"

void serializable_note(PgStep *step, const Table *table, const riffle_value *item, Access access) {
  if (!is_serializable(&step->self)) return;
  Transaction *self = &step->self.transaction;
  g_assert(access == ACCESS_READ || access == ACCESS_WRITE);
  const Tree **set = access == ACCESS_READ ? &self->reads : &self->writes;
  if (!grid_get(*set, table->object.oid, item))
    *set = grid_put(step->pool, *set, table->object.oid, item, MEMBER);
  /* The footprint has whole tables and keys already, and only here do gaps matter. */
  if (item->type == RIFFLE_INTEGER) step_note(step, table->object.oid, item, access);
  if (step->engine->options.assume & ASSUME_SIMPLE_PLANS)
    step->engine->reliance |= RELIES_ON_PREDICATE_LOCKS;
}

static bool is_outside(void *set, const riffle_value *table, const riffle_value *item,
                       G_GNUC_UNUSED const void *entry) {
  return !grid_get(set, table, item);
}

static bool meets(const Tree *reads, const Tree *writes) {
  return writes && !grid_each(reads, is_outside, (void *)writes);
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

static bool is_pivot(const PgStep *step) {
  const Transaction *self = &step->self.transaction;
  uint32_t out = self->writes ? oldest_conflict(self) : 0;
  if (!out) return false;
  const CommittedSummary *in = self->overlapped;
  for (uint32_t age = 1; age <= out; in = in->older, age++) {
    if (meets(in->reads, self->writes) && (in->writes || out > age + in->span)) return true;
  }
  for (size_t i = 0; i < step->count; i++) {
    if (i == step->slot || !step->sessions[i]) continue;
    const Transaction *other = &step->sessions[i]->transaction;
    if (meets(other->reads, self->writes) && (!other->work.read_only || out > span_of(other)))
      return true;
  }
  return false;
}

bool serializable_check(PgStep *step) {
  const Transaction *self = &step->self.transaction;
  if (!self->overlapped || !(precedes_committed_pivot(self) || is_pivot(step))) return true;
  return step_fail(step, "40001",
                   "could not serialize access due to read/write dependencies among transactions");
}

void serializable_summarize(const PgStep *step, Session *other) {
  const Transaction *self = &step->self.transaction;
  if (!(self->reads || self->writes) || !is_serializable(other) || !other->transaction.queried)
    return;
  CommittedSummary summary = {other->transaction.overlapped, self->reads, self->writes,
                              span_of(self), oldest_conflict(self)};
  other->transaction.overlapped = pool_blob(step->pool, &summary, sizeof summary);
}
