/* What the search relies on, checked along seeded random walks through the model's states. */
#include "sim/stores/firestore/tests/support_facts.h"

enum { WALKS = 250, STEPS = 60, ACTORS = 4 };

typedef enum Kind { OUTSIDE, SERVER, WEB } Kind;

/* The actors make up their calls as they go, in an order that a handle could send. */
typedef struct Walk {
  CallScript *script;
  GRand *random;
  Kind inside[ACTORS];
  const char *next[ACTORS];
} Walk;

#define ONE_OF(walk, ...)                                                                          \
  ((const char *[]){__VA_ARGS__}[g_rand_int_range(                                                 \
      (walk)->random, 0, sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *))])

static const char *some_path(Walk *walk) {
  return ONE_OF(walk, "c/x", "c/x", "c/y", "c/z", "d/x/c/x", "members/bob", "guarded/x");
}

static const char *some_commit(Walk *walk) {
  const char *first = some_path(walk);
  const char *second = some_path(walk);
  const char *verb = ONE_OF(walk, "set", "merge", "update", "create", "delete");
  const char *value = ONE_OF(walk, "1", "2", "{'$increment': 1}");
  if (g_rand_boolean(walk->random)) return text_of("%s %s {'n': %s}", verb, first, value);
  return text_of("commit [['%s', '%s', {'n': %s}], ['set', '%s', {}]]", verb, first, value, second);
}

static const char *some_read(Walk *walk, bool may_query) {
  if (!may_query || g_rand_int_range(walk->random, 0, 3)) return text_of("get %s", some_path(walk));
  return ONE_OF(walk,
                "query c {'where': [['n', '==', 1]]}",
                "query c {'order_by': 'n', 'limit': 1}",
                "query c {'group': true}",
                "query c {'aggregate': {'n': ['sum', 'n']}, 'offset': 1}",
                "get_all {'paths': ['c/y', 'c/x'], 'times': true}",
                "get c/y {'read_only': true}");
}

static void plan(Walk *walk, int actor) {
  int dice = g_rand_int_range(walk->random, 0, 20);
  Kind *inside = &walk->inside[actor];
  if (*inside == OUTSIDE && dice >= 5) {
    *inside = dice < 17 ? SERVER : WEB;
    dice = 5;
  }
  const char *user = *inside == WEB ? "@bob " : "";
  if (dice < 5 && (*inside == OUTSIDE || dice == 0)) {
    walk->next[actor] = dice == 1 ? some_read(walk, true) : some_commit(walk);
  } else if (dice < 11) {
    walk->next[actor] = text_of("%stx %s", user, some_read(walk, *inside == SERVER));
  } else {
    walk->next[actor] = text_of(
        "%s%s %s", user, ONE_OF(walk, "tx", "retry"), dice == 11 ? "rollback" : some_commit(walk));
    *inside = OUTSIDE;
  }
}

static const char *step(Walk *walk, int slot, int actor) {
  g_autofree char *line = g_strdup_printf("%c %s", 'a' + slot, walk->next[actor]);
  return script_step(walk->script, line);
}

static bool is_urgent(Walk *walk, int actor) {
  const char line[] = {(char)('a' + actor), ' ', 'p', 'h', 'a', 's', 'e', '\0'};
  return g_str_equal(script_step(walk->script, line), "urgent");
}

typedef void Property(Walk *walk, int first, int second, int *checked);

static int walk_about(Property *property) {
  int checked = 0;
  for (guint32 seed = 0; seed < WALKS; seed++) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    FirestoreOptions options = {.optimistic = seed % 4 == 0,
                                .rules_path = COUNTER_RULES,
                                .shortcuts = {seed % 2, seed % 3 == 0}};
    g_autoptr(CallScript) script = script_new(options);
    Walk walk = {script, random};
    for (int actor = 0; actor < ACTORS; actor++) plan(&walk, actor);
    for (int n = 0; n < STEPS; n++) {
      int actor = g_rand_int_range(random, 0, ACTORS);
      ScriptPosition here = script->position;
      property(&walk, actor, (actor + g_rand_int_range(random, 1, ACTORS)) % ACTORS, &checked);
      script->position = here;
      const char *result = step(&walk, actor, actor);
      assert_false(g_str_has_prefix(result, "problem"));
      if (!g_str_equal(result, "waits") && !g_str_equal(result, "blocked")) plan(&walk, actor);
    }
  }
  return checked;
}

static bool footprint_conflicts(const Footprint *first, const Footprint *second) {
  for (guint i = 0; i < first->touches->len * second->touches->len; i++) {
    const Touch *a = &g_array_index(first->touches, Touch, i / second->touches->len);
    const Touch *b = &g_array_index(second->touches, Touch, i % second->touches->len);
    const bool overlap =
        a->resource.container == b->resource.container &&
        (!a->resource.item || !b->resource.item || a->resource.item == b->resource.item);
    if (overlap && accesses_clash((unsigned)a->access, (unsigned)b->access)) return true;
  }
  return false;
}

static Footprint *footprint_of(Walk *walk, int actor) {
  ScriptPosition here = walk->script->position;
  walk->script->footprint = footprint_new();
  step(walk, actor, actor);
  walk->script->position = here;
  return g_steal_pointer(&walk->script->footprint);
}

static void commutes(Walk *walk, int first, int second, int *checked) {
  Footprint *footprints[] = {footprint_of(walk, first), footprint_of(walk, second)};
  bool conflict = footprint_conflicts(footprints[0], footprints[1]);
  footprint_free(footprints[0]);
  footprint_free(footprints[1]);
  if (conflict) return;
  ScriptPosition here = walk->script->position;
  const char *first_result = step(walk, first, first);
  const char *second_result = step(walk, second, second);
  ScriptPosition there = walk->script->position;
  walk->script->position = here;
  assert_string_equal(step(walk, second, second), second_result);
  assert_string_equal(step(walk, first, first), first_result);
  assert_memory_equal(&walk->script->position, &there, sizeof there);
  ++*checked;
}

static void steps_whose_footprints_do_not_conflict_commute(void **state) {
  assert_true(walk_about(commutes) > WALKS * STEPS / 4);
}

static void swap(ScriptPosition *position, int first, int second) {
  const void *session = position->sessions[first];
  position->sessions[first] = position->sessions[second];
  position->sessions[second] = session;
}

static void ignores_slots(Walk *walk, int first, int second, int *checked) {
  /* A victim has a successor for each winner, in the order of their slots. */
  if (is_urgent(walk, first)) return;
  ScriptPosition *position = &walk->script->position;
  ScriptPosition here = *position;
  const char *result = step(walk, first, first);
  ScriptPosition there = *position;
  *position = here;
  swap(position, first, second);
  assert_string_equal(step(walk, second, first), result);
  swap(position, first, second);
  assert_memory_equal(position, &there, sizeof there);
  ++*checked;
}

static void swapping_two_sessions_swaps_the_successors(void **state) {
  assert_true(walk_about(ignores_slots) > WALKS * STEPS / 2);
}

static void someone_can_move(Walk *walk, int first, int second, int *checked) {
  ScriptPosition here = walk->script->position;
  for (int actor = 0; actor < ACTORS; actor++) {
    *checked += is_urgent(walk, actor);
    if (!g_str_equal(step(walk, actor, actor), "blocked")) return;
    assert_memory_equal(&walk->script->position, &here, sizeof here);
  }
  for (int actor = 0; actor < ACTORS; actor++) {
    if (strchr(script_step(walk->script, text_of("%c blockers", 'a' + actor)), 'a' + actor)) return;
  }
  fail_msg("every actor is blocked, and none by its own transaction");
}

static void neither_locks_nor_fairness_leave_everyone_blocked(void **state) {
  assert_true(walk_about(someone_can_move) > WALKS / 10);
}

static void cached_queries_give_the_answers_of_fresh_ones(void **state) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autoptr(CallScript) cached = script_new((FirestoreOptions){.shortcuts.cache = true});
  g_autoptr(CallScript) fresh = script_new((FirestoreOptions){0});
  Walk walk = {.random = random};
  for (int n = 0; n < WALKS * 10; n++) {
    const char *line = text_of("a %s", n % 2 ? some_commit(&walk) : some_read(&walk, true));
    assert_string_equal(script_step(cached, line), script_step(fresh, line));
    assert_true(!fresh->answer.value || fresh->answer.value->hash == cached->answer.value->hash);
  }
}

static void different_documents_do_not_conflict(void **state) {
  g_autoptr(CallScript) script = script_new((FirestoreOptions){0});
  Footprint *footprints[] = {footprint_new(), footprint_new()};
  script->footprint = footprints[0];
  EXPECT(script, "a tx get c/x -> nil", "a tx query d/x/c -> none", "a tx set c/x {} -> ok");
  script->footprint = footprints[1];
  EXPECT(script, "b tx get c/y -> nil", "b tx set c/y {} -> ok", "b set d/y/c/x {} -> ok");
  assert_false(footprint_conflicts(footprints[0], footprints[1]));
  EXPECT(script, "b query c {'group': true} -> *");
  assert_true(footprint_conflicts(footprints[0], footprints[1]));
  footprint_free(footprints[0]);
  footprint_free(footprints[1]);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(steps_whose_footprints_do_not_conflict_commute),
      cmocka_unit_test(swapping_two_sessions_swaps_the_successors),
      cmocka_unit_test(neither_locks_nor_fairness_leave_everyone_blocked),
      cmocka_unit_test(cached_queries_give_the_answers_of_fresh_ones),
      cmocka_unit_test(different_documents_do_not_conflict),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
