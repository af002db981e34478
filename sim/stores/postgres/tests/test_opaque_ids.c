/* Serial ids order no actors while nothing looks at them, and hide nothing when something does. */
#include "sim/tests/support_scenario.h"

#define OPEN "local id = db:query('INSERT INTO orders (who) VALUES ($1) RETURNING id', who)[1].id "
#define ADD_LINE OPEN "db:exec('INSERT INTO lines (order_id, who) VALUES ($1, $2)', id, who)"

typedef struct Case {
  const char *setup, *actor, *check; /* SQL, then Lua; each may be NULL */
  const char *parameters;            /* of the check, if not just `db` */
} Case;

static Finished run_case(Case each, int actors, const char *option, const char *value) {
  const char *source =
      text_of("local actors = {} for who = 1, %d do actors['a' .. who] = function(db) %s end end\n"
              "postgres{setup = function(db) db:exec [[\n"
              "  CREATE TABLE orders (id serial PRIMARY KEY, who int);\n"
              "  CREATE TABLE lines (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,\n"
              "    order_id bigint REFERENCES orders, who int); %s]] end,\n"
              "actors = actors, invariants = {holds = function(%s) return %s end}}",
              actors, each.actor ? each.actor : ADD_LINE, each.setup ? each.setup : "",
              each.parameters ? each.parameters : "db", each.check ? each.check : "true");
  return RIFFLE("run", "--json", scenario_file(source), option, value);
}

static void many_actors_are_proved_in_few_states(void **state) {
  static const Case BLIND[] = {
      {.check = "db:query([[SELECT count(*) AS n FROM lines l JOIN orders o ON o.id = l.order_id\n"
                "  WHERE o.who = l.who]])[1].n == 12"},
      {.check = "#db:query [[SELECT id FROM orders o\n"
                "  WHERE NOT EXISTS (SELECT * FROM lines WHERE order_id = o.id)]] == 0"},
      {.check = "#db:query 'SELECT order_id FROM lines GROUP BY 1 HAVING count(id) > 1' == 0"},
      {.check =
           "#db:query 'SELECT id FROM orders WHERE id NOT IN (SELECT order_id FROM lines)' == 0"},
      {.check = "db:query('SELECT who FROM orders ORDER BY who')[12].who == 12"},
      {.check = "#db:query 'SELECT * FROM orders' == 12"},
      {.check = "(function() local rows = db:query('SELECT id FROM lines WHERE who > $1;', 0)\n"
                "  return #rows == 12, 'there are ' .. #rows end)()"},
      {.setup = "INSERT INTO orders (who) SELECT max(g) FROM generate_series(1, 3) g",
       .actor = OPEN "db:exec('UPDATE orders SET who = 0 WHERE id = $1', id) return id"},
      {.actor = "db:exec([[WITH o AS (INSERT INTO orders (who) VALUES ($1) RETURNING *)\n"
                "  INSERT INTO lines (order_id, who) SELECT id, who FROM o]], who)"},
      {.actor = OPEN "db:exec [[INSERT INTO lines (order_id) VALUES (currval('orders_id_seq'))]]"},
      {.setup = "ALTER TABLE orders ADD CHECK (who > 0); CREATE UNIQUE INDEX ON lines (order_id) "
                "WHERE who > 0"},
      {.setup = "CREATE SEQUENCE s; ALTER TABLE lines ADD n bigint DEFAULT nextval('s')"}};
  for (size_t i = 0; i < G_N_ELEMENTS(BLIND); i++) {
    Finished finished = run_case(BLIND[i], 12, "--max-states", "500");
    if (finished.status != 0) fail_msg("case %zu: %s", i, finished.out);
  }
  assert_int_equal(run_case(BLIND[0], 12, "--max-states=500", "--without=opaque-ids").status, 3);
}

/* Each holds if the actors draw in the order of their names, or if ids are placeholders. */
static void whatever_looks_at_an_id_sees_every_real_one(void **state) {
  static const Case CURIOUS[] = {
      {.check = "db:query('SELECT who FROM orders ORDER BY id')[1].who == 1"},
      {.check = "db:query('SELECT who FROM orders')[1].who == 1"},
      {.check = "(function() local rows = db:query 'SELECT who FROM orders'\n"
                "  if #rows == 0 then return false end return rows[1].who == 1 end)()"},
      {.check = "#db:query 'SELECT FROM (SELECT who FROM orders LIMIT 1) o WHERE who = 1' == 1"},
      {.check = "db:query('SELECT who FROM lines LIMIT 1')[1].who == 1"},
      {.check = "db:query('SELECT array_agg(who) AS a FROM orders')[1].a[1] == 1"},
      {.check = "db:query('SELECT id FROM orders WHERE who = 2')[1].id ~= 1"},
      {.check = "#db:query 'SELECT FROM orders WHERE id = 1 AND who = 2' == 0"},
      {.check = "#db:query('SELECT FROM orders WHERE id = $1 AND who = 2', 1) == 0"},
      {.check = "#db:query 'SELECT FROM orders WHERE id = who' ~= 2"},
      {.check = "#db:query 'SELECT FROM lines WHERE id = order_id' == 0"},
      {.check = "#db:query 'SELECT FROM lines WHERE coalesce(order_id, 0) = 1' == 0"},
      {.check = "#db:query [[SELECT FROM (SELECT id FROM orders) o FULL JOIN (SELECT -1 AS id) x\n"
                "  USING (id) WHERE id > 0]] == 0"},
      {.check = "#db:query 'SELECT FROM orders o WHERE to_jsonb(o) @> \\'{\"id\": 1}\\'' == 0"},
      {.check = "db:query('SELECT last_value FROM orders_id_seq')[1].last_value == 1"},
      {.setup = "INSERT INTO orders VALUES (2, 0)"},
      {.setup = "ALTER TABLE lines ADD CHECK (order_id <> 2 OR who = 2)"},
      {.setup = "ALTER SEQUENCE orders_id_seq MAXVALUE 2 RESTART 2"},
      {.setup = "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN\n"
                "  ASSERT NEW.id <> 2 OR NEW.who = 2; RETURN NEW; END$$;\n"
                "CREATE TRIGGER t AFTER INSERT ON orders FOR EACH ROW EXECUTE FUNCTION f()"},
      {.setup = "CREATE FUNCTION f() RETURNS bool LANGUAGE plpgsql AS $$DECLARE n int; BEGIN\n"
                "  SELECT id INTO n FROM orders WHERE who = 1; RETURN n <> 2; END$$",
       .check = "db:query('SELECT f()')[1].f"},
      {.setup = "CREATE FUNCTION f(n int) RETURNS int LANGUAGE sql AS 'SELECT who FROM orders "
                "WHERE id = n'",
       .check = "db:query('SELECT f(1)')[1].f ~= 2"},
      {.setup = "CREATE FUNCTION f() RETURNS SETOF int LANGUAGE sql AS 'SELECT who FROM orders'",
       .check = "db:query('SELECT f()')[1].f == 1"},
      {.actor = OPEN "assert(id ~= 2 or who == 2)"},
      {.actor = OPEN "assert(not ({[2] = who == 1})[id])"},
      {.actor = OPEN "db:emit('id' .. who, id)", .check = "db:emitted('id1')[1] ~= 2"},
      {.actor = OPEN "return id", .parameters = "db, results", .check = "results.a1 ~= 2"},
      {.actor = OPEN "return id", .parameters = "...", .check = "select(2, ...).a1 ~= 2"},
      {.actor = OPEN "assert(db:query('SELECT $1::text AS t', id)[1].t ~= '2' or who == 2)"}};
  for (size_t i = 0; i < G_N_ELEMENTS(CURIOUS); i++) {
    Finished finished = run_case(CURIOUS[i], 2, NULL, NULL);
    if (finished.status != 1) fail_msg("case %zu: %s%s", i, finished.out, finished.err);
  }
}

static void a_placeholder_raises_no_false_alarm(void **state) {
  static const Case RIGHT[] = {{.actor = OPEN "assert(id > 0)"},
                               {.actor = OPEN "assert(({true, true})[id])"},
                               {.actor = OPEN "while id < 0 do db:exec 'SELECT' end"},
                               {.setup = "ALTER TABLE orders ADD CHECK (id > 0)"},
                               {.check = "#db:query 'SHOW search_path' == 1"},
                               {.check = "#db:query('SELECT who::text FROM orders')[1].who == 1"},
                               {.check = "db:query('SELECT sum(id) AS n FROM orders')[1].n == 3"}};
  for (size_t i = 0; i < G_N_ELEMENTS(RIGHT); i++) {
    Finished finished = run_case(RIGHT[i], 2, "--max-calls", "50");
    if (finished.status != 0) fail_msg("case %zu: %s%s", i, finished.out, finished.err);
  }
}

static void a_trace_shows_real_ids(void **state) {
  Finished finished = run_case((Case){.check = "false"}, 12, "--max-states", "500");
  assert_int_equal(finished.status, 1);
  assert_string_equal(REPORTED(finished, "violations.0.steps.0.result"), "[{\"id\":1}]");
}

static Finished run_copies(const char *key, const char *more, const char *option) {
  const char *file = scenario_file(text_of(
      "postgres{setup = function(db) db:exec [[CREATE TABLE t (id %s PRIMARY KEY);\n"
      "  CREATE TABLE c (n int); INSERT INTO c VALUES (0)]] end,\n"
      "actors = {z = function() return 0 end, a = riffle.times(12, function(db)\n"
      "  db:exec 'BEGIN' db:exec 'INSERT INTO t DEFAULT VALUES' %s db:exec 'COMMIT' end)},\n"
      "invariants = {all = function(db, results) return #results.a == 12 and\n"
      "  results.z == 0 and #db:query 'TABLE c' == 1 and #db:query 'SELECT FROM t' == 12 end}}",
      key, more));
  return RIFFLE("run", "--json", file, "--max-states=300", option);
}

static void copies_that_draw_ids_are_tried_apart(void **state) {
  Finished finished = run_copies("serial", "", NULL);
  assert_status(finished, 0);
  assert_string_equal(REPORTED(finished, "actors.0.copies"), "12");
  assert_status(run_copies("uuid DEFAULT gen_random_uuid()", "", NULL), 0);
  assert_status(run_copies("serial", "", "--without=split-copies"), 3);
  finished = run_copies("serial", "db:exec 'INSERT INTO c VALUES (1)'", NULL);
  assert_status(finished, 1);
  assert_contains(REPORTED(finished, "violations.0.schedule"), "a#12");
}

/* The check runs the text first, and in key order. */
static void an_actor_does_not_inherit_the_order_of_a_check(void **state) {
  assert_string_equal(
      results_of(EXPLORE("local sql = 'SELECT n FROM t' postgres{setup = function(db)\n"
                         "  db:exec 'CREATE TABLE t (n int); INSERT INTO t VALUES (1), (2)' end,\n"
                         "actors = {a = function(db) return db:query(sql)[1].n end},\n"
                         "always = {two = function(db) return #db:query(sql) == 2 end}}")),
      "{\"a\":1} {\"a\":2}");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(many_actors_are_proved_in_few_states),
      cmocka_unit_test(whatever_looks_at_an_id_sees_every_real_one),
      cmocka_unit_test(a_placeholder_raises_no_false_alarm),
      cmocka_unit_test(a_trace_shows_real_ids),
      cmocka_unit_test(copies_that_draw_ids_are_tried_apart),
      cmocka_unit_test(an_actor_does_not_inherit_the_order_of_a_check)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
