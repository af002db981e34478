#include "sim/stores/firestore/tests/support_facts.h"

#define PESSIMISTIC ((FirestoreOptions){.rules_path = COUNTER_RULES})

static void behaves_as_the_emulator_does(void **state) {
  facts_check(script_new);
}

static void either_side_of_a_deadlock_can_lose(void **state) {
  g_autoptr(CallScript) s = script_new(PESSIMISTIC);
  EXPECT(s,
         "a tx get c/x -> nil",
         "b tx get c/x -> nil",
         "a retry set c/x {'by': 'a'} -> waits",
         "a phase -> in flight",
         "a again -> blocked",
         "b retry set c/x {'by': 'b'} -> waits",
         "a phase -> urgent",
         "b phase -> urgent",
         "b abort again -> blocked",
         "b again -> ABORTED",
         "a phase -> in flight",
         "b tx get c/x -> blocked",
         "b blockers -> a",
         "b get c/x -> nil",
         "b blockers -> none",
         "a again -> ok",
         "a phase -> idle",
         "b phase -> idle",
         "b tx get c/x -> {by: 'a'}");
}

/* Leaves b following a, whose commit is about to land. */
static CallScript *after_a_deadlock(void) {
  CallScript *s = script_new(PESSIMISTIC);
  EXPECT(s,
         "a tx get c/x -> nil",
         "b tx get c/x -> nil",
         "a retry create c/x {} -> waits",
         "b retry create c/x {} -> waits",
         "b again -> ABORTED");
  return s;
}

static void a_victim_waits_for_all_of_the_winners_attempts(void **state) {
  g_autoptr(CallScript) s = after_a_deadlock();
  EXPECT(s,
         "a lose again -> DEADLINE_EXCEEDED",
         "b tx get c/x -> blocked",
         "a get c/x -> {}",
         "a tx get c/x -> {}",
         "a retry rollback -> ok",
         "b tx commit [] -> blocked",
         "a retry create c/x {} -> ALREADY_EXISTS",
         "b tx get c/x -> {}");
}

static void a_ticket_ends_with_either_session(void **state) {
  g_autoptr(CallScript) crash = after_a_deadlock();
  EXPECT(crash, "a abort again -> ABORTED", "a close -> ok", "b phase -> idle");
  g_autoptr(CallScript) give_up = after_a_deadlock();
  EXPECT(give_up, "a abort again -> ABORTED", "b tx rollback -> ok", "a phase -> idle");
}

static void a_victim_may_follow_any_session_that_waited_for_it(void **state) {
  g_autoptr(CallScript) s = script_new(PESSIMISTIC);
  EXPECT(s,
         "a tx get c/x -> nil",
         "b tx get c/x -> nil",
         "c tx get c/y -> nil",
         "c tx get c/z -> nil",
         "a tx set c/y {} -> waits",
         "b tx set c/z {} -> waits",
         "c retry set c/x {} -> waits",
         "c second again -> ABORTED",
         "c tx get c/x -> blocked",
         "c blockers -> b");
}

static void two_winners_over_one_document_have_different_tickets(void **state) {
  g_autoptr(CallScript) s = after_a_deadlock();
  EXPECT(s,
         "a abort again -> ABORTED",
         "c tx get c/x -> nil",
         "d tx get c/x -> nil",
         "c retry set c/x {} -> waits",
         "d retry set c/x {} -> waits",
         "d again -> ABORTED",
         "c again -> ok",
         "d phase -> idle",
         "b tx get c/x -> blocked");
}

static void a_batch_keeps_the_locks_it_has_won(void **state) {
  g_autoptr(CallScript) s = script_new(PESSIMISTIC);
  EXPECT(s,
         "a tx get c/y -> nil",
         "b commit [['set', 'c/y', {}], ['set', 'c/x', {}]] -> waits",
         "c delete c/x -> waits",
         "c blockers -> b",
         "d tx query d -> none",
         "d tx query c -> waits",
         "d blockers -> b",
         "a tx get c/x -> waits",
         "a blockers -> b",
         "b phase -> in flight",
         "b again -> blocked",
         "a again -> ABORTED",
         "a tx get c/z -> ABORTED",
         "a retry rollback -> ok",
         "a tx get c/y -> blocked",
         "b again -> ok",
         "d again -> c/x c/y",
         "a tx get c/y -> {}");
}

static void a_write_beside_a_transaction_waits_for_it(void **state) {
  g_autoptr(CallScript) s = script_new(PESSIMISTIC);
  EXPECT(s,
         "a tx get c/x -> nil",
         "a set c/y {} -> ok",
         "a set c/x {} -> waits",
         "a blockers -> a",
         "a phase -> in flight",
         "a again -> blocked");
  g_autoptr(CallScript) crossed = script_new(PESSIMISTIC);
  EXPECT(crossed,
         "a tx get c/x -> nil",
         "b tx get c/y -> nil",
         "a set c/y {} -> waits",
         "b tx set c/x {} -> waits",
         "a again -> waits",
         "b again -> ok",
         "a again -> ok",
         "a tx commit [] -> ABORTED");
  g_autoptr(CallScript) alone = script_new(PESSIMISTIC);
  EXPECT(
      alone, "setup tx get c/x -> nil", "setup set c/x {} -> problem: this write waits for ever*");
}

static void a_query_locks_what_would_change_its_answer(void **state) {
  g_autoptr(CallScript) s = script_new(PESSIMISTIC);
  EXPECT(s,
         "setup commit [['set', 'c/m', {'n': 5}], ['set', 'c/n', {'n': 7}]] -> ok",
         "a tx query c {'where': [['n', '>', 0]], 'limit': 1} -> c/m",
         "a tx query d {'limit': 0} -> none",
         "b set d/x {} -> ok",
         "b set c/o {'n': 0} -> ok",
         "b delete c/n -> ok",
         "b set c/z {'n': 5} -> ok",
         "b set c/m/c/x {'n': 1} -> ok",
         "b set c/a {'n': 5} -> waits",
         "c delete c/m -> waits",
         "d update c/o {'n': {'$increment': 1}} -> waits");
}

static void optimistic_transactions_wait_for_nothing(void **state) {
  g_autoptr(CallScript) s = script_new((FirestoreOptions){.optimistic = true});
  EXPECT(s,
         "setup set c/x {'n': 1} -> ok",
         "a tx get c/x -> {n: 1}",
         "b set c/x {'n': 1} -> ok",
         "b set c/y {} -> ok",
         "a tx set c/z {} -> ok",
         "a tx get c/x -> {n: 1}",
         "b set c/x {'n': 2} -> ok",
         "b set c/x {'n': 1} -> ok",
         "a tx get c/y -> {}",
         "a tx lose commit [] -> blocked",
         "a tx commit [] -> ABORTED",
         "a tx query d -> none",
         "b set d/x {} -> ok",
         "a tx set c/w {} -> ABORTED",
         "a tx query d -> d/x",
         "a delete d/x -> ok",
         "a tx commit [] -> ABORTED");
}

static void a_server_timestamp_is_the_time_of_arrival(void **state) {
  g_autoptr(CallScript) s = script_new((FirestoreOptions){.shortcuts.skip_waits = true});
  s->now += 1999;
  EXPECT(s,
         "a tx get c/x -> nil",
         "b set c/x {} -> blocked",
         "b blockers -> a",
         "b phase -> idle",
         "b set c/x {'at': {'$serverTimestamp': true}} -> waits",
         "a advance -> ok",
         "a tx rollback -> ok",
         "b again -> ok",
         "b get c/x -> *T00:00:00.001Z*");
}

static const char *assumptions_of(CallScript *script) {
  g_autoptr(GPtrArray) sentences = g_ptr_array_new_null_terminated(1, NULL, TRUE);
  script->store->methods->assumptions(script->store, sentences);
  g_autofree char *text = g_strjoinv("\n", (char **)sentences->pdata);
  return text_of("%s", text);
}

static void assumes_only_what_the_steps_relied_on(void **state) {
  g_autoptr(CallScript) plain = script_new(PESSIMISTIC);
  EXPECT(plain, "a query c -> none", "check tx query c {'order_by': 'n'} -> none");
  assert_string_equal(assumptions_of(plain), "");
  EXPECT(plain, "a tx query c {'order_by': 'n'} -> none");
  assert_contains(assumptions_of(plain), "a query locks only");
  assert_contains(assumptions_of(plain), "index");
  g_autoptr(CallScript) contended = after_a_deadlock();
  assert_contains(assumptions_of(contended), "fairness");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(behaves_as_the_emulator_does),
      cmocka_unit_test(either_side_of_a_deadlock_can_lose),
      cmocka_unit_test(a_victim_waits_for_all_of_the_winners_attempts),
      cmocka_unit_test(a_ticket_ends_with_either_session),
      cmocka_unit_test(a_victim_may_follow_any_session_that_waited_for_it),
      cmocka_unit_test(two_winners_over_one_document_have_different_tickets),
      cmocka_unit_test(a_batch_keeps_the_locks_it_has_won),
      cmocka_unit_test(a_write_beside_a_transaction_waits_for_it),
      cmocka_unit_test(a_query_locks_what_would_change_its_answer),
      cmocka_unit_test(optimistic_transactions_wait_for_nothing),
      cmocka_unit_test(a_server_timestamp_is_the_time_of_arrival),
      cmocka_unit_test(assumes_only_what_the_steps_relied_on),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
