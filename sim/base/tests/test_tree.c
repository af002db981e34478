#include "sim/base/pool.h"
#include "sim/base/tree.h"
#include "sim/tests/support_command.h"

enum { KEYS = 40, CHANGES = 3000 };

typedef struct Mirror {
  const void *items[KEYS];
  int64_t last_key;
} Mirror;

static void apply_difference(void *context, const riffle_value *key, const void *before,
                             const void *after) {
  Mirror *mirror = context;
  assert_true(key->integer > mirror->last_key);
  assert_ptr_equal(mirror->items[key->integer], before);
  assert_ptr_not_equal(before, after);
  mirror->last_key = key->integer;
  mirror->items[key->integer] = after;
}

static void agrees_with_an_array_and_forgets_its_history(void **state) {
  g_autoptr(riffle_pool) pool = riffle_pool_new();
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  Mirror mirror = {0};
  const void *items[KEYS] = {0};
  const Tree *tree = NULL;
  const Tree *mirrored = NULL;
  for (int change = 0; change < CHANGES; change++) {
    int key = g_rand_int_range(random, 0, KEYS);
    int item = g_rand_int_range(random, 0, 3);
    items[key] = item ? riffle_integer(pool, item) : NULL;
    tree = tree_put(pool, tree, riffle_integer(pool, key), items[key]);
    if (change % 7) continue;
    const Tree *rebuilt = NULL;
    for (int i = 0; i < KEYS; i++) {
      assert_ptr_equal(tree_get(tree, riffle_integer(pool, i)), items[i]);
      rebuilt = tree_put(pool, rebuilt, riffle_integer(pool, i), items[i]);
    }
    assert_ptr_equal(rebuilt, tree);
    mirror.last_key = -1;
    tree_diff(mirrored, tree, apply_difference, &mirror);
    mirrored = tree;
    assert_memory_equal(mirror.items, items, sizeof items);
  }
}

static bool note_until_six(void *context, const riffle_value *key, const void *item) {
  g_string_append_printf(context, "%d", (int)key->integer);
  return key->integer < 6;
}

static void walks_in_order_from_a_key(void **state) {
  g_autoptr(riffle_pool) pool = riffle_pool_new();
  const Tree *tree = NULL;
  for (int key = 9; key >= 0; key--)
    tree = tree_put(pool, tree, riffle_integer(pool, key), riffle_null());
  g_autoptr(GString) seen = g_string_new(NULL);
  assert_false(tree_each(tree, riffle_integer(pool, 3), note_until_six, seen));
  assert_string_equal(seen->str, "3456");
  assert_int_equal(tree_size(tree), 10);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(agrees_with_an_array_and_forgets_its_history),
      cmocka_unit_test(walks_in_order_from_a_key),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
