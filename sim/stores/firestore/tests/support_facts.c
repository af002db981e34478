#include "sim/stores/firestore/tests/support_facts.h"

static void writes_and_preconditions(CallScript *s) {
  EXPECT(s,
         "a get c/x -> nil",
         "a update c/x {'n': 1} -> NOT_FOUND",
         "a create c/x {'n': 1, 'm': {'a': 1}} -> ok",
         "a create c/x {} -> ALREADY_EXISTS",
         "a merge c/x {'n': {'$increment': 2}, 'm': {'b': 2}} -> ok",
         "a update c/x {'m.a': {'$delete': true}, 'tags': {'$arrayUnion': [1]}} -> ok",
         "a get c/x -> {m: {b: 2}, n: 3, tags: [1]}",
         "a commit [['set', 'c/y', {}], ['update', 'c/z', {'n': 1}]] -> NOT_FOUND",
         "a get c/y -> nil",
         "a commit [['create', 'c/y', {'n': 1}], ['update', 'c/y', {'m': 2}]] -> ok",
         "a commit [['delete', 'c/x'], ['create', 'c/x', {'n': 0}]] -> ok",
         "a commit [['set', 'c/z', {}], ['create', 'c/z', {}]] -> INVALID_ARGUMENT",
         "a commit [['delete', 'c/x'], ['update', 'c/x', {'n': 1}]] -> INVALID_ARGUMENT",
         "a commit [] -> ok",
         "a delete c/none -> ok",
         "a contents -> {c: {x: {n: 0}, y: {m: 2, n: 1}}}",
         "a delete c/y -> ok",
         "check get c/y -> nil",
         "previous get c/y -> {m: 2, n: 1}",
         "check delete c/x -> problem: a check cannot write*");
}

#define CHANGE(count) "{'update_time': {'$timestamp': '2026-01-01T00:00:00.00000" #count "Z'}}"

static void update_times(CallScript *s) {
  EXPECT(s,
         "a set c/x {'n': 1} -> ok",
         "a set c/x {'n': 1} -> ok",
         "a get_all {'paths': ['c/x'], 'times': true} -> *create_time: *.000001Z*update_time: "
         "*.000001Z*",
         "a commit [['update', 'c/x', {'n': 2}, " CHANGE(1) "]] -> ok",
         "a commit [['update', 'c/x', {'n': 3}, " CHANGE(1) "]] -> FAILED_PRECONDITION",
         "a set c/x {'n': 1} -> ok",
         "a commit [['delete', 'c/x', null, " CHANGE(1) "]] -> FAILED_PRECONDITION",
         "a commit [['verify', 'c/x', null, " CHANGE(
             2) "], ['set', 'c/y', {}]] -> FAILED_PRECONDITION",
         "a commit [['verify', 'c/x', null, " CHANGE(3) "], ['set', 'c/y', {}]] -> ok",
         "a commit [['delete', 'c/x', null, " CHANGE(3) "]] -> ok",
         "a commit [['set', 'c/x', {}, " CHANGE(4) "]] -> FAILED_PRECONDITION",
         "a commit [['delete', 'c/x', null, {'exists': true}]] -> NOT_FOUND",
         "a commit [['verify', 'c/y', null, {'exists': false}]] -> ALREADY_EXISTS",
         "a commit [['verify', 'c/y']] -> INVALID_ARGUMENT",
         "a commit [['set', 'c/x', {'n': 1}, {'exists': false}]] -> ok",
         "a get_all {'paths': ['c/x'], 'times': true} -> *create_time: *.000005Z*update_time: "
         "*.000005Z*",
         "check query c {'times': true} -> problem: a check cannot read update times*");
}

static void masks_and_snapshots(CallScript *s) {
  EXPECT(s,
         "a set c/x {'a': {'b': 1, 'c': 2}, 'd': 3} -> ok",
         "a commit [['set', 'c/x', {'a': {'b': 5}, 'e': 6}, {'mask': ['a.b', 'd']}]] -> ok",
         ("a get_all {'paths': ['c/y', 'c/x'], 'select': ['a.c', 'd']} -> "
          "[{id: 'y', path: 'c/y'}, {data: {a: {c: 2}}, id: 'x', path: 'c/x'}]"),
         "a tx get c/x {'read_only': true} -> {a: {b: 5, c: 2}}",
         "b commit [['delete', 'c/x'], ['set', 'c/y', {}]] -> ok",
         "a tx query c {'read_only': true} -> c/x",
         "a tx rollback -> ok",
         "a tx get_all {'paths': ['c/x', 'c/y']} -> *",
         "b delete c/y -> waits",
         "a tx rollback -> ok",
         "b again -> ok");
}

static void cursors_and_aggregations(CallScript *s) {
  EXPECT(
      s,
      ("setup commit [['set', 'c/a', {'m': 9}], ['set', 'c/b', {'n': 5}], ['set', 'c/c', {'n': 1}],"
       " ['set', 'c/d', {'n': 's'}], ['set', 'c/e', {'n': 3}]] -> ok"),
      "a query c {'order_by': 'n', 'start_after': [1], 'end_at': [5]} -> c/e c/b",
      "a query c {'order_by': [['n', 'desc']], 'start_at': [5], 'offset': 1} -> c/e c/c",
      "a query c {'start_at': [1]} -> INVALID_ARGUMENT",
      "a query c {'where': [{'any': [['m', '==', 9], ['n', '==', 3]]}]} -> c/a c/e",
      "a query c {'aggregate': {'c': 'count', 'u': ['count', 2]}} -> {c: 5, u: 2}",
      "a query c {'aggregate': {'c': 'count', 's': ['sum', 'n'], 'v': ['avg', 'n']}} -> {c: 4, s: "
      "9, v: 3.0}",
      "a query c {'aggregate': {'s': ['sum', 'n']}, 'limit': 2} -> {s: 4}",
      "a query c {'aggregate': {'s': ['sum', 'z'], 'v': ['avg', 'z']}} -> {s: 0, v: null}");
}

static void queries(CallScript *s) {
  EXPECT(s,
         ("setup commit [['set', 'c/a', {'n': 2, 't': ['x']}], ['set', 'c/b', {'n': 1.0}],"
          " ['set', 'c/c', {'n': null}], ['set', 'c/d', {'n': {'$float': 'nan'}}],"
          " ['set', 'c/e', {'n': 'z'}], ['set', 'c/f', {}], ['set', 'c/a/c/g', {'n': 1}],"
          " ['set', 'd/a/c/h', {'n': 1}], ['set', 'd/a/e/i', {'n': 1}]] -> ok"),
         "a query c -> c/a c/b c/c c/d c/e c/f",
         "a query c {'order_by': 'n'} -> c/c c/d c/b c/a c/e",
         "a query c {'order_by': [['n', 'desc']], 'limit': 2} -> c/e c/a",
         "a query c {'limit': 0} -> none",
         "a query c {'where': [['n', '==', 1]]} -> c/b",
         "a query c {'where': [['n', '==', null]]} -> c/c",
         "a query c {'where': [['n', '==', {'$float': 'nan'}]]} -> c/d",
         "a query c {'where': [['n', '!=', 1]]} -> c/d c/a c/e",
         "a query c {'where': [['n', '<', 9]]} -> c/b c/a",
         "a query c {'where': [['n', '<=', 1]]} -> c/b",
         "a query c {'where': [['n', '>', 1]]} -> c/a",
         "a query c {'where': [['n', '>=', '']]} -> c/e",
         "a query c {'where': [['n', 'in', [2, 'z']]]} -> c/a c/e",
         "a query c {'where': [['n', 'not-in', [2, 'z']]]} -> c/d c/b",
         "a query c {'where': [['n', 'in', [null, {'$float': 'nan'}]]]} -> none",
         "a query c {'where': [['n', 'not-in', [null]]]} -> none",
         "a query c {'where': [['t', 'array-contains', 'x']]} -> c/a",
         "a query c {'where': [['t', 'array-contains-any', ['w', 'x']]]} -> c/a",
         "a query c {'where': [['__name__', '>', 'd']]} -> c/e c/f",
         "a query c/a/c -> c/a/c/g",
         "a query c {'group': true, 'where': [['n', '==', 1]]} -> c/a/c/g c/b d/a/c/h",
         "a query d/a/c {'group': true} -> d/a/c/h");
}

static void locks(CallScript *s) {
  EXPECT(s,
         "a tx get c/x -> nil",
         "b tx get c/x -> nil",
         "c set c/x {'n': 1} -> waits",
         "c phase -> in flight",
         "c blockers -> ab",
         "d get c/x -> nil",
         "a tx commit [] -> ok",
         "b close -> ok",
         "c again -> ok",
         "c phase -> idle",
         /* Even a write that changes nothing waits. */
         "a tx get c/x -> {n: 1}",
         "b set c/x {'n': 1} -> waits",
         "a tx rollback -> ok",
         "b again -> ok",
         /* A query rules out phantoms. */
         "a tx query c {'where': [['n', '==', 2]]} -> none",
         "b create c/y {'n': 2} -> waits",
         "a tx update d/none {'n': 1} -> NOT_FOUND",
         "b again -> ok");
}

static void the_first_to_commit_can_lose_a_deadlock(CallScript *s) {
  EXPECT(s,
         "a tx get c/x -> nil",
         "b tx get c/x -> nil",
         "a tx set c/x {'by': 'a'} -> waits",
         "b tx set c/x {'by': 'b'} -> waits",
         "a again -> ABORTED",
         "b again -> ok",
         "a get c/x -> {by: 'b'}");
}

static void web_transactions(CallScript *s) {
  EXPECT(s,
         "setup set c/x {'n': 1} -> ok",
         "a @ tx get c/x -> {n: 1}",
         "b set c/x {'n': 1} -> ok",
         "a @ tx get c/x -> {n: 1}",
         "a @ tx set c/y {} -> ok",
         /* From A to B and back still conflicts. */
         "a @ tx get c/x -> {n: 1}",
         "b set c/x {'n': 2} -> ok",
         "b set c/x {'n': 1} -> ok",
         "a @ tx get c/x -> ABORTED",
         "a @ tx commit [] -> FAILED_PRECONDITION",
         /* A missing document has no version, so it need only be missing again. */
         "a @ tx get c/z -> nil",
         "b set c/z {} -> ok",
         "b delete c/z -> ok",
         "a @ tx set c/z {'n': 1} -> ok",
         "a @ tx get c/w -> nil",
         "b set c/w {} -> ok",
         "a @ tx set c/w {'n': 1} -> ALREADY_EXISTS",
         "a @ tx get c/v -> nil",
         "a @ tx update c/v {'n': 1} -> INVALID_ARGUMENT",
         "a phase -> idle");
}

static void rules(CallScript *s) {
  EXPECT(s,
         "setup commit [['set', 'counters/x', {'n': 1}], ['set', 'members/bob', {}]] -> ok",
         "a @ get counters/x -> PERMISSION_DENIED",
         "a @bob query counters {'where': [['__name__', '==', 'x']]} -> counters/x",
         "a @bob query members -> PERMISSION_DENIED",
         "a @ann get guarded/x -> nil",
         "a @cat get guarded/x -> PERMISSION_DENIED",
         /* Rules come before preconditions, so a stale transaction is denied, not retried. */
         "a @bob tx get counters/x -> {n: 1}",
         "b @bob update counters/x {'n': 2} -> ok",
         "a @bob tx update counters/x {'n': 2} -> PERMISSION_DENIED",
         /* What a commit only verifies must still be readable. */
         "a @bob tx get guarded/x -> nil",
         "b delete members/bob -> ok",
         "a @bob tx set c/x {} -> PERMISSION_DENIED",
         /* Rules see the document as it is after a wait. */
         "b tx get counters/x -> {n: 2}",
         "a @bob update counters/x {'n': 3} -> waits",
         "b tx update counters/x {'n': 3} -> ok",
         "a again -> PERMISSION_DENIED");
}

static void the_clock(CallScript *s) {
  EXPECT(s,
         "a advance -> ok",
         "a @ set stamps/x {'at': {'$serverTimestamp': true}} -> ok",
         "a get stamps/x -> {at: *2026-01-01T00:00:01Z*}",
         "a advance -> ok",
         "a @ set stamps/x {'at': {'$serverTimestamp': true}} -> PERMISSION_DENIED");
}

static void faults_and_triggers(CallScript *s) {
  EXPECT(
      s,
      "setup set watched/x {'n': 1} -> ok",
      "a set watched/x {'n': 1} -> ok",
      "a abort get watched/x -> blocked",
      "a tx get watched/x -> {n: 1}",
      "a tx abort delete watched/x -> ABORTED",
      "a phase -> idle",
      ("a lose set watched/x {'n': 2} -> DEADLINE_EXCEEDED fires 0 {after: {n: 2}, before: {n: 1},"
       " id: '*-1', params: {id: 'x'}, path: 'watched/x'}"),
      "a delete watched/x -> ok fires 0 {before: {n: 2}, id: '*-2', *}");
}

void facts_check(CallScript *(*open)(FirestoreOptions options)) {
  static const char *const TRIGGERS[] = {"watched/{id}"};
  static void (*const FACTS[])(CallScript *) = {writes_and_preconditions,
                                                update_times,
                                                masks_and_snapshots,
                                                cursors_and_aggregations,
                                                queries,
                                                locks,
                                                the_first_to_commit_can_lose_a_deadlock,
                                                web_transactions,
                                                rules,
                                                the_clock,
                                                faults_and_triggers};
  for (size_t i = 0; i < G_N_ELEMENTS(FACTS); i++) {
    g_autoptr(CallScript) script = open(
        (FirestoreOptions){.rules_path = COUNTER_RULES, .triggers = TRIGGERS, .trigger_count = 1});
    FACTS[i](script);
  }
}
