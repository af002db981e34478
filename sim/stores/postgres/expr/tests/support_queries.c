/*
 * Whole statements over small tables. Every relation has the columns x, y and s, so any query can
 * stand where a table does, and no expression can fail.
 */
#include "sim/stores/postgres/expr/tests/support_grammar.h"

#include <stdbool.h>
#include <string.h>

enum { MIN_DEPTH = 2, MAX_DEPTH = 5, MAX_ROWS = 6 };

/*
 * Forms are separated by semicolons, and the first is the one that ends the recursion. In a form,
 * `rule` expands a rule, `a/b` is a word, and @ is one of the aliases in sight. `rule ab` puts only
 * a and b in sight, and `rule +c` adds c.
 */
typedef struct Rule {
  const char *name, *forms;
} Rule;

#define ORDER " `/DESC` `/NULLS FIRST/NULLS LAST`"
#define TOTAL_ORDER " ORDER BY 1" ORDER ", 3" ORDER ", 2" ORDER
#define JOIN " `//LEFT/LEFT/RIGHT` JOIN "
#define FROM_A " FROM `relation` a(x, y, s)"
#define FROM_C " FROM `relation` c(x, y, s)"
#define SHOW "SELECT x, trim_scale(y) AS y, s FROM "
#define RETURNING " RETURNING a.*) " SHOW "w" TOTAL_ORDER

static const Rule RULES[] = {
    {"x", "`0/1/2/3/4/NULL::int`"},
    {"y", "`1.0/1.00/2.0/2.5/10.0/-3.0/NULL::numeric`"},
    {"s", "`'a'/'B'/'b'/'ab'/'a '/''/'\xc3\xa9'/'10'/NULL`::text"},
    {"int", "@.x;@.x;@.x;`x`;(`int` `+/-` `int`);(`int` % 2);coalesce(`int`, `int`);length(`text`);"
            "CASE WHEN `bool` THEN `int` ELSE `int` END;nullif(`int`, `int`);`numeric`::int;"
            "(SELECT `count/min/max/sum`(c.x)" FROM_C " WHERE `bool +c`)::int;"
            "(SELECT c.x" FROM_C " WHERE `bool +c` ORDER BY 1" ORDER " LIMIT 1)"},
    {"numeric", "@.y;@.y;@.y;`y`;(`numeric` `+/-` `int`);coalesce(`numeric`, `int`);"
                "greatest(`numeric`, `numeric`);(SELECT sum(c.y)" FROM_C " WHERE `bool +c`)"},
    {"text", "@.s;@.s;@.s;`s`;(`text` || `text`);lower(`text`);coalesce(`text`, 'none');"
             "`int`::text;ARRAY(SELECT c.x" FROM_C " WHERE `bool +c` ORDER BY 1)::text"},
    {"bool",
     "`@.x/@.y/@.x/2` `=/=/</>=/<>` `@.x/@.y/1`;`int` `=/</<>` `int`;`numeric` `=/>=` `numeric`;"
     "`text` `=/</>=` `text`;(`bool` `AND/OR` `bool`);(`bool` `AND/OR` `bool`);NOT (`bool`);"
     "`int` IS `/NOT` NULL;`numeric` IS `/NOT` DISTINCT FROM `numeric`;@ IS `/NOT` NULL;"
     "`int` `/NOT` IN (`x`, `x`, `int`);`int` = ANY (ARRAY[`x`, `int`]);(`bool`) IS NOT TRUE;"
     "`/NOT` EXISTS (SELECT" FROM_C " WHERE `bool +c`);`text` `/NOT` IN (`s`, `s`);"
     "`int` `/NOT` IN (SELECT `c.x/c.y`" FROM_C " WHERE `bool +c`);(@.x, @.s) `</>=/=` (`x`, `s`);"
     "(`numeric`, `text`) `/NOT` IN (SELECT c.y, c.s" FROM_C ");"
     "`numeric` `</>=/=` `ANY/ALL` (SELECT c.y" FROM_C " WHERE `bool +c`)"},
    {"columns", "@.x, @.y, @.s;@.*;`int` AS x, `numeric` AS y, `text` AS s;"
                "`int` AS x, `numeric` AS y, `text` AS s"},
    {"where", "; WHERE `bool`; WHERE `bool`"},
    {"relation", "`p/q/r/v`;`p/q/r`;(`query`);(`query`);(VALUES (`x`, `y`, `s`), (`x`, `y`, `s`));"
                 "unnest(ARRAY[`x`, `x`], ARRAY[`y`], ARRAY[`s`, `s`, `s`])"},
    {"on", "a.x = b.x;a.`x/y` = b.`x/y`;a.s = b.s;`bool +ab`;a.x = b.x AND `bool +ab`"},
    {"pair", "`relation` a(x, y, s)" JOIN "`relation` b(x, y, s) ON `on`;"
             "`relation` a(x, y, s)" JOIN "`relation` b(x, y, s) ON `on`;"
             "`relation` a(x, y, s), `relation` b(x, y, s);"
             "`relation` a(x, y, s) FULL JOIN `relation` b(x, y, s) ON a.`x/y` = b.`x/y`;"
             "`relation` a(x, y, s) `/LEFT` JOIN LATERAL (`query +a`) b(x, y, s) ON `bool +ab`"},
    {"window", "`/PARTITION BY a.s/PARTITION BY a.y` ORDER BY a.`x/y/s`" ORDER
               " `/GROUPS 1 PRECEDING/RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING`"},
    {"query",
     "SELECT `columns +a`" FROM_A "`where +a`;SELECT `columns +ab` FROM `pair``where +ab`;"
     "SELECT `columns +ab` FROM `pair``where +ab`;SELECT DISTINCT `columns +a`" FROM_A ";"
     "SELECT `columns +abd` FROM `pair`" JOIN "`relation` d(x, y, s) ON `bool +abd``where +abd`;"
     "SELECT `columns +abd` FROM `relation` d(x, y, s) `/LEFT/FULL` JOIN (`pair`) ON d.x = `a/b`.x;"
     "SELECT *" FROM_A " NATURAL `/LEFT/RIGHT/FULL` JOIN `relation` b(x, y, s);"
     "SELECT x, b.y, a.s" FROM_A " `/LEFT/RIGHT/FULL` JOIN `relation` b(x, y, s) USING (x);"
     "SELECT DISTINCT ON (1) `columns +a`" FROM_A TOTAL_ORDER ";"
     "SELECT `columns +a`" FROM_A "`where +a`" TOTAL_ORDER " LIMIT `0/1/2/3/ALL` OFFSET `0/0/1`;"
     "SELECT *" FROM_A " ORDER BY `x/y/s`" ORDER " FETCH FIRST 2 ROWS WITH TIES;"
     "(`query`) `UNION/INTERSECT/EXCEPT` `/ALL` (`query`);"
     "(`query`) UNION `/ALL` (`query`)" TOTAL_ORDER " LIMIT 3;"
     "SELECT `int +a`, `sum/min/max`(a.y + `x`), `min/max`(a.s)" FROM_A " GROUP BY 1 "
     "`/HAVING count(*) > 1/HAVING sum(a.x) < 3`;"
     "SELECT count(`*/a.x/DISTINCT b.y`)::int, a.y, string_agg(b.s, ',' ORDER BY b.s" ORDER ") "
     "FROM `pair``where +ab` GROUP BY a.y;"
     "SELECT count(*) FILTER (WHERE a.x < `int +a`)::int, sum(`/DISTINCT` a.y), "
     "array_agg(DISTINCT a.x)::text" FROM_A "`where +a`;"
     "SELECT a.x, sum(b.y), a.s FROM p a LEFT JOIN `relation` b(x, y, s) ON `on` GROUP BY a.x;"
     "SELECT `rank()/dense_rank()/count(*)/sum(a.x)` OVER (`window`)::int, "
     "`sum/min`(a.y) OVER (`window`), a.s" FROM_A "`where +a`;"
     "SELECT row_number() OVER w::int, `lag/lead/first_value`(a.y) OVER w, a.s" FROM_A
     " WINDOW w AS (ORDER BY a.s" ORDER ", a.y, a.x);"
     "SELECT a.x, sum(sum(a.y)) OVER (ORDER BY a.x), max(a.s)" FROM_A " GROUP BY a.x;"
     "SELECT generate_series(1, least(a.x, 2)), a.y, a.s" FROM_A "`where +a`;"
     "WITH w(x, y, s) AS `/MATERIALIZED` (`query`) SELECT `columns +ab` FROM w a" JOIN
     "w b ON `on`;"
     "WITH RECURSIVE w(x, y, s) AS ((`query`) UNION `/ALL` SELECT a.x + 1, b.y, a.s FROM w a JOIN "
     "p b ON b.x = a.x WHERE `bool +ab`) TABLE w"},
    {"statement",
     SHOW "(`query`) z(x, y, s)" TOTAL_ORDER ";" SHOW "(`query`) z(x, y, s)" TOTAL_ORDER ";" SHOW
          "(`query`) z(x, y, s)`where z`" TOTAL_ORDER ";" SHOW "(`query`) z(x, y, s)" TOTAL_ORDER
          ";`change`"},
    {"change",
     "WITH w AS (UPDATE `p/q` a SET y = `numeric a`, s = left(`text a`, 2)`where a`" RETURNING ";"
     "WITH w AS (UPDATE `p/q/r` a SET y = a.x FROM `relation` b(x, y, s) WHERE `on`" RETURNING ";"
     "WITH w AS (DELETE FROM `p/q/r` a USING `relation` b(x, y, s) WHERE `on` AND a.x = "
     "`x`" RETURNING ";"
     "WITH w AS (INSERT INTO `p/q/r` AS a SELECT * FROM (`query`) z" TOTAL_ORDER
     " LIMIT 1" RETURNING ";"
     "WITH w AS (INSERT INTO p AS a SELECT DISTINCT ON (x) * FROM (`query`) z(x, y, s) WHERE x "
     "BETWEEN 0 AND 5" TOTAL_ORDER " ON CONFLICT (x) DO UPDATE SET s = excluded.s, y = `numeric a`"
     "`where a`" RETURNING},
};

static const char *forms_of(const char *name) {
  for (size_t i = 0; i < G_N_ELEMENTS(RULES); i++)
    if (strcmp(RULES[i].name, name) == 0) return RULES[i].forms;
  g_error("no rule %s", name);
}

static void write_words(GRand *random, GString *sql, const char *words, const char *sight) {
  for (const char *at = words; *at; at++)
    g_string_append_c(sql, *at == '@' ? sight[g_rand_int_range(random, 0, strlen(sight))] : *at);
}

static void write_rule(GRand *random, GString *sql, const char *name, const char *sight,
                       int depth) {
  const char *forms = forms_of(name);
  g_autofree char *form =
      depth > 0 ? grammar_new_choice(random, forms, ";") : g_strndup(forms, strcspn(forms, ";"));
  g_auto(GStrv) pieces = g_strsplit(form, "`", -1);
  for (size_t i = 0; pieces[i]; i++) {
    if (i % 2 == 0) {
      write_words(random, sql, pieces[i], sight);
    } else if (strchr(pieces[i], '/')) {
      g_autofree char *word = grammar_new_choice(random, pieces[i], "/");
      write_words(random, sql, word, sight);
    } else {
      g_auto(GStrv) use = g_strsplit(pieces[i], " ", 2);
      const char *aliases = use[1] ? use[1] : "+";
      bool adds = *aliases == '+';
      g_autofree char *inner = g_strconcat(adds ? sight : "", aliases + adds, NULL);
      write_rule(random, sql, use[0], inner, depth - 1);
    }
  }
}

static char *new_setup(GRand *random) {
  GString *sql = g_string_new("CREATE TABLE p (x int PRIMARY KEY, y numeric, s text);"
                              "CREATE TABLE q (x int, y numeric, s text); CREATE INDEX ON q (y);"
                              "CREATE TABLE r (x int, y numeric, s text, UNIQUE (x, s));"
                              "CREATE VIEW v AS SELECT * FROM q WHERE x IS DISTINCT FROM 1");
  for (const char *table = "pqr"; *table; table++) {
    for (int i = g_rand_int_range(random, 0, MAX_ROWS); i < MAX_ROWS; i++) {
      g_string_append_printf(sql, "; INSERT INTO %c VALUES (", *table);
      if (*table == 'p')
        g_string_append_printf(sql, "%d", g_rand_int_range(random, 0, MAX_ROWS));
      else
        write_rule(random, sql, "x", "", 0);
      write_rule(random, g_string_append(sql, ", "), "y", "", 0);
      write_rule(random, g_string_append(sql, ", "), "s", "", 0);
      g_string_append(sql, ") ON CONFLICT DO NOTHING");
    }
  }
  return g_string_free(sql, false);
}

static char *new_query(GRand *random, G_GNUC_UNUSED GPtrArray *parts) {
  GString *sql = g_string_new(NULL);
  write_rule(random, sql, "statement", "", g_rand_int_range(random, MIN_DEPTH, MAX_DEPTH + 1));
  return g_string_free(sql, false);
}

const Grammar QUERY_GRAMMAR = {new_setup, new_query};
