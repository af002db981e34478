/* Expressions over a table with a column of each type. */
#include "sim/stores/postgres/expr/tests/support_grammar.h"

#include <stdbool.h>
#include <string.h>

enum { ROWS = 4, MAX_DEPTH = 3, PERCENT_WRONG_TYPE = 3, PERCENT_UNTYPED = 6, PERCENT_NULL = 8 };

/*
 * Choices are separated by semicolons. In a form, `name` in backquotes is an expression of that
 * type, `=` one of the form's own type, `T` one of a type picked for the form, and `a/b/c` a word.
 */
typedef struct Sort {
  const char *name, *type, *literals, *forms;
} Sort;

#define INTEGER_FORMS                                                                              \
  "`=` `+/-/*/%/&/|/#` `=`;`=` / `=`;- `=`;~ `=`;abs(`=`);mod(`=`, `=`);`=` `<</>>` `small`;"
#define TIMESTAMP_LITERALS                                                                         \
  "2026-01-31 12:34:56.789;2024-02-29T23:59:59.999999Z;1999-12-31 00:00:00.5+05:30;"               \
  "2026-03-08 02:30;2026-11-01 01:30:00-08;1969-07-20 20:17:40;2021-01-03;2000-01-01"
#define UNIT "'`second/minute/hour/day/week/month/quarter/year/decade/century/milliseconds`'"
#define FIELD                                                                                      \
  "`epoch/second/minute/hour/day/week/month/quarter/year/dow/isodow/doy/isoyear/microseconds`"
#define INSTANT_FORMS                                                                              \
  "`=` `+/-` `interval`;`interval` + `=`;date_trunc(" UNIT ", `=`);`=`::timestamp(`0/2/3`);"       \
  "date_bin('`15 minutes/1 day`', `=`, `=`);"
#define KEY "'`a/b/c/key/0`'"
#define PATH "'{`a/b/0/-1/a,b/b,0/a,c,d/1,a/5/b,-7`}'"
#define REGEX "'`a/^[A-Z]/\\d+/(a)(b)?/\\s*/[,_]/.$/(l+)o/\\yb/x*`'"
#define JSON_LITERALS                                                                              \
  "{};[];null;1.50;\"a\";true;[1, \"a\", null];{\"a\": 1, \"b\": [2, 3.0]};[[1], {\"a\":2}];7;"    \
  "{\"key\": \"\\u00e9\\n\", \"a\": {\"b\": null, \"c\": {}}};{\"b\":[2,3],\"a\":1.0,\"a\":1}"

static const Sort SORTS[] = {
    {"bool", "boolean", "t;false;yes;0",
     "`T` `=/<>/</<=/>/>=` `T`;`T` IS `/NOT` DISTINCT FROM `T`;`T` IS `/NOT` NULL;NOT `=`;"
     "`=` `AND/OR` `=`;`=` IS `/NOT` `TRUE/FALSE/UNKNOWN`;`T` `/NOT` IN (`T`, `T`, `T`);"
     "`T` `/NOT` BETWEEN `/SYMMETRIC` `T` AND `T`;(`T`, `int4`) `=/<>/</>=` (`T`, `numeric`);"
     "`int8` `=/<` `numeric`;`float4` `=/<` `numeric`;`date` `=/<` `timestamptz`;"
     "`bpchar` `=/<` `varchar`;`bpchar` `=/<` `text`;`int4` `=/<>/<` `ANY/ALL` (`ints`);"
     "`text` `=/LIKE` ANY (`texts`);`text` `/NOT` `LIKE/ILIKE` `text`;"
     "`text` LIKE '`%a%/_b%/a#%%/%#_`' ESCAPE '#';`text` `~/~*/!~` " REGEX ";"
     "`text` SIMILAR TO '`%(a|b)%/[a-z]+/_*`';`jsonb` `@>/<@` `jsonb`;`jsonb` ? " KEY ";"
     "`jsonb` `?|/?&` `texts`;`ints` `@>/<@/&&` `ints`;starts_with(`text`, `text`);`int4`::bool;"
     "`int8` `/NOT` IN (SELECT `u.c_int4/u.c_numeric` FROM t u);"
     "`numeric` `</>=/=/<>` `ANY/ALL` (SELECT u.c_numeric FROM t u WHERE u.id < t.id);"
     "EXISTS (SELECT FROM t u WHERE u.c_numeric > t.c_int4);ROW(`T`, `text`) IS `/NOT` NULL"},
    {"int2", "smallint", "0;1;-1;7;300;32767;-32768", INTEGER_FORMS "`int4`::int2"},
    {"int4", "integer", "0;1;2;-3;10;255;46341;2147483647;-2147483648",
     INTEGER_FORMS
     "`int2` + `=`;`numeric`::int;`float8`::int;`bool`::int;`text`::int;`jsonb`::int;"
     "`length/octet_length/ascii/hashtext`(`text`);`length/octet_length`(`bpchar`);length(`bytea`);"
     "strpos(`text`, `text`);`date` - `date`;cardinality(`ints`);array_length(`texts`, `small`);"
     "`ints`[`small`];array_position(`ints`, `=`);jsonb_array_length(`jsonb`);scale(`numeric`);"
     "`gcd/lcm`(`=`, `=`);num_nulls(`T`, `=`);regexp_count(`text`, " REGEX ")"},
    {"int8", "bigint", "0;5;-2;4294967296;9007199254740993;9223372036854775807",
     INTEGER_FORMS "`int4` * `=`;`numeric`::int8;`float4`::int8;hashtextextended(`text`, `=`);"
                   "(SELECT count(*) FROM t u WHERE u.c_text < t.c_text)"},
    {"numeric", "numeric", "0;1;1.0;1.00;-2.5;0.125;99.995;1e-7;12345678901234567890.5;10000;3",
     "`=` `+/-/*/%` `=`;`=` / `=`;`int4` / `=`;`int8` * `=`;- `=`;div(`=`, `=`);`=` ^ `small`;"
     "`abs/ceil/floor/round/trunc/sign/sqrt/trim_scale/ln/log`(`=`);exp(`=` % 99);`=` ^ (`=` % "
     "9);log(`=`, `=`);`round/trunc`(`=`, `small`);"
     "`=`::numeric(`5, 2/3/10, 4/2, -1`);`float8`::numeric;`float4`::numeric;`text`::numeric;"
     "extract(" FIELD " FROM `timestamptz`);extract(" FIELD " FROM `interval`);"
     "extract(" FIELD " FROM `date`);extract(" FIELD " FROM `time`)"},
    {"float4", "real", "0;0.1;-1.5;16777217;3e38;1e-30;NaN",
     "`=` `+/-/*` `=`;`=` / `=`;`float8`::real;`numeric`::real;`int8`::real;abs(`=`)"},
    {"float8", "float8", "0;-0;0.1;2.5;-3.5;1e15;1e-5;1e300;123456.789;Infinity;NaN",
     "`=` `+/-/*/^` `=`;`=` / `=`;`float4` + `int4`;`numeric` * `=`;- `=`;power(`int4`, `small`);"
     "`round/ceil/floor/trunc/sign/sqrt/exp/ln/log/sin/acos/radians`(`=`);`text`::float8;"
     "date_part('" FIELD "', `timestamp`)"},
    {"text", "text", ";a;ab;Hello, World;  b a ;h\xc3\xa9llo \xc3\x89;12;-1.50;a%_\\b;it''s;a,b,,c",
     "`=` || `=`;`=` || `T`;`T`::text;concat(`T`, `=`);concat_ws(`=`, `T`, `int4`);"
     "`lower/upper/initcap/reverse/md5/btrim/ltrim/rtrim/quote_literal/quote_nullable`(`=`);"
     "`btrim/ltrim/rtrim`(`=`, `=`);`left/right/substr/repeat/lpad`(`=`, `small`);"
     "substring(`=` FROM `small` FOR `small`);`lpad/rpad`(`=`, `small`, `=`);"
     "`replace/translate`(`=`, `=`, `=`);split_part(`=`, `=`, `small`);to_hex(`int4`);"
     "overlay(`=` PLACING `=` FROM `small`);format('%s-%L%%%1$s', `T`, `=`);"
     "regexp_replace(`=`, " REGEX ", '`<\\&>/\\1/`', '`g/i/gi/`');substring(`=` FROM " REGEX ");"
     "`jsonb` ->> " KEY ";`json` ->> " KEY ";`jsonb` ->> `small`;`jsonb` #>> " PATH ";"
     "jsonb_typeof(`jsonb`);json_typeof(`json`);array_to_string(`texts`, `=`, `=`);"
     "`texts`[`small`];encode(`bytea`, '`hex/base64`');ROW(`T`, `=`)::text;ARRAY[`T`, `T`]::text;"
     "to_char(`timestamptz`, '`YYYY-MM-DD\"T\"HH24:MI:SS.US/Dy, DD Mon YY HH:MI am/"
     "FMDay Month IYYY-IW Q DDD MS TZ`');"
     "to_char(round(`numeric` % 900, 3), '`FM0000/9,990.99/FM990.00/999.9/FM9,999.09/099`')"},
    {"varchar", "varchar(5)", ";a;ab ;Hello", "`text`::varchar(`1/3`);`bpchar`::varchar"},
    {"bpchar", "char(3)", ";a;ab ; b", "`text`::char(`1/4`);`varchar`::bpchar"},
    {"bytea", "bytea", ";\\x00ff;abc;a\\001",
     "`=` || `=`;sha256(`=`);convert_to(`text`, 'UTF8');substr(`=`, `small`, `small`)"},
    {"uuid", "uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11;{0000000000000000000000000000000A}",
     "md5(`text`)::uuid"},
    {"mood", "mood", "sad;ok;happy", "enum_`first/last`(`=`);`=`::text::mood"},
    {"date", "date", "2026-01-31;2024-02-29;1970-01-01;2021-01-03;0099-12-31",
     "`=` `+/-` `int2`;`timestamptz`::date;date(`timestamp`);make_date(2024, `small`, `small`)"},
    {"time", "time", "00:00;12:34:56.789;23:59:59.999999;1:02 pm",
     "`=` `+/-` `interval`;`timestamp`::time;`interval`::time;`=`::time(1)"},
    {"timestamp", "timestamp", TIMESTAMP_LITERALS,
     INSTANT_FORMS "`date` + `time`;`date` - `interval`;`date`::timestamp;"
                   "`timestamptz` AT TIME ZONE `zone`"},
    {"timestamptz", "timestamptz", TIMESTAMP_LITERALS,
     INSTANT_FORMS "`timestamp` AT TIME ZONE `zone`;to_timestamp(`int4` / 7.0);"
                   "date_trunc(" UNIT ", `date`);date_trunc(" UNIT ", `=`, `zone`)"},
    {"interval", "interval",
     "0;1 day;24 hours;1 mon -3 days;1.5 years;-00:00:01.25;P1Y2M3DT4H;90 min ago;1 2:03:04;2.5 w",
     "`=` `+/-` `=`;- `=`;`=` * `small`;`=` / `small`;`=` * `0.3/-1.75`;`timestamp` - `timestamp`;"
     "`time` - `time`;age(`timestamp`, `timestamp`);justify_`days/hours/interval`(`=`);"
     "make_interval(days => `small`, secs => `small` / 3.0);date_trunc(" UNIT ", `=`);"
     "`=`::interval `day/minute/second(1)/year`"},
    {"jsonb", "jsonb", JSON_LITERALS,
     "`=` `->/-` " KEY ";`=` `->/-` `small`;`=` `#>/#-` " PATH ";`=` || `=`;`=` - `texts`;"
     "to_jsonb(`T`);jsonb_build_object(" KEY ", `T`, 2, `=`);jsonb_build_array(`T`, `=`);"
     "jsonb_`set/insert`(`=`, " PATH ", `=`, `bool`);jsonb_strip_nulls(`=`);`json`::jsonb;"
     "`=`[" KEY "];`=`[`small`];to_jsonb(t) - 'id'"},
    {"ints", "int[]", "{};{1};{3,1,2,1};{NULL,2}",
     "`=` || `=`;`=` || `int4`;array_`append/remove/positions`(`=`, `int4`);ARRAY[`int4`, `int2`];"
     "`=`[`small`:`small`];array_replace(`=`, `int4`, `int4`);`texts`::int[];"
     "ARRAY(SELECT generate_series(`small`, `small`));"
     "ARRAY(SELECT u.c_int4 FROM t u WHERE u.id <> t.id ORDER BY u.id DESC)"},
    {"texts", "text[]", "{};{a,b};{\"a b\",NULL,\"\"};{key,\"NULL\",1}",
     "`=` || `=`;array_prepend(`text`, `=`);string_to_array(`text`, `text`);`ints`::text[];"
     "regexp_`match/split_to_array`(`text`, " REGEX ")"},
    /* The sorts from here on have no order, or are only for certain places. */
    {"json", "json", JSON_LITERALS,
     "`=` -> " KEY ";`=` -> `small`;`=` #> " PATH ";to_json(`T`);json_strip_nulls(`=`);"
     "json_build_object(" KEY ", `T`);json_build_array(`T`, `=`);row_to_json(ROW(`T`, `=`))"},
    {"small", "integer", "0;1;2;3;5;-1;-2", NULL},
    {"zone", "text", "UTC;America/New_York;Asia/Kolkata", NULL},
};
enum { ORDERED_SORTS = G_N_ELEMENTS(SORTS) - 3 };

static const char GENERIC_FORMS[] =
    "coalesce(`=`, `=`);CASE WHEN `bool` THEN `=` `ELSE NULL/` END;nullif(`=`, `=`);"
    "CASE `T` WHEN `T` THEN `=` WHEN `T` THEN `=` ELSE `=` END;`greatest/least`(`=`, `=`, `=`)";

#define ORDER " `/DESC` `/NULLS FIRST/NULLS LAST`"
#define WINDOW                                                                                     \
  " OVER (`/PARTITION BY c_bool` ORDER BY `T`" ORDER ", id `/ROWS 1 PRECEDING/"                    \
  "ROWS BETWEEN CURRENT ROW AND 2 FOLLOWING EXCLUDE CURRENT ROW/RANGE UNBOUNDED PRECEDING`)"
#define ROW_VALUE "SELECT e::text AS v, pg_typeof(e)::text AS t FROM (SELECT `=` AS e FROM t"

static const char QUERIES[] = ROW_VALUE
    " ORDER BY id) s;" ROW_VALUE " ORDER BY id) s;" ROW_VALUE " WHERE id = 2) s;" ROW_VALUE
    " WHERE id = 3) s;SELECT `=` IS NULL, (`=`)::text AS v FROM t ORDER BY id;"
    "SELECT id FROM t WHERE `bool` ORDER BY id;SELECT id FROM t ORDER BY `T`" ORDER ", id;"
    "SELECT min(id), count(*) FROM (SELECT id, `T` AS e FROM t) s GROUP BY e ORDER BY 1;"
    "SELECT count(DISTINCT `T`), count(*) FILTER (WHERE `bool`) AS n FROM t;"
    "SELECT `sum/avg/variance/stddev_pop`(`int4`)::text AS i, `sum/avg/stddev`(`numeric`)::text "
    "AS n, `sum/avg`(`interval`)::text AS v FROM t;"
    "SELECT `min/max/json_agg/jsonb_agg/array_agg`(`T` ORDER BY id DESC)::text AS v FROM t;"
    "SELECT string_agg(`text`, `text` ORDER BY `T`" ORDER ", id) FROM t;"
    "SELECT (`lag/lead/first_value/last_value/count/json_agg`(`T`)" WINDOW ")::text AS v, id "
    "FROM t ORDER BY id;"
    "SELECT `rank/dense_rank`() OVER (ORDER BY `T`" ORDER "), id FROM t ORDER BY id;"
    "SELECT k, v::text FROM t, jsonb_each(`jsonb`) e(k, v) ORDER BY id, k;"
    "SELECT a::text, b::text, n FROM t, unnest(`ints`, `texts`) WITH ORDINALITY e(a, b, n) ORDER "
    "BY id, n";

typedef struct Writer {
  GRand *random;
  GString *sql;
  GPtrArray *parts;
} Writer;

static bool chance(Writer *writer, int percent) {
  return g_rand_int_range(writer->random, 0, 100) < percent;
}

static const Sort *any_sort(Writer *writer, int count) {
  return &SORTS[g_rand_int_range(writer->random, 0, count)];
}

static void write_literal(Writer *writer, const Sort *sort) {
  g_autofree char *literal = grammar_new_choice(writer->random, sort->literals, ";");
  if (chance(writer, PERCENT_NULL))
    g_string_append(writer->sql, "NULL");
  else
    g_string_append_printf(writer->sql, "'%s'", literal);
}

static void write_expression(Writer *writer, const Sort *sort, int depth);

static void write_form(Writer *writer, const char *forms, const Sort *own, int depth) {
  g_autofree char *form = grammar_new_choice(writer->random, forms, ";");
  g_auto(GStrv) pieces = g_strsplit(form, "`", -1);
  const Sort *picked = any_sort(writer, ORDERED_SORTS);
  for (size_t i = 0; pieces[i]; i++) {
    const Sort *sort = strcmp(pieces[i], "T") == 0 ? picked : own;
    for (size_t j = 0; j < G_N_ELEMENTS(SORTS); j++)
      if (strcmp(pieces[i], SORTS[j].name) == 0) sort = &SORTS[j];
    if (i % 2 == 0) {
      g_string_append(writer->sql, pieces[i]);
    } else if (strchr(pieces[i], '/')) {
      g_autofree char *word = grammar_new_choice(writer->random, pieces[i], "/");
      g_string_append(writer->sql, word);
    } else {
      write_expression(writer, sort, depth);
    }
  }
}

static void write_expression(Writer *writer, const Sort *sort, int depth) {
  GString *sql = writer->sql;
  size_t start = sql->len;
  if (sort->forms && chance(writer, PERCENT_WRONG_TYPE)) sort = any_sort(writer, ORDERED_SORTS + 1);
  g_string_append_c(sql, '(');
  if (sort->forms && depth > 0 && chance(writer, 75)) {
    write_form(writer, chance(writer, 15) ? GENERIC_FORMS : sort->forms, sort, depth - 1);
  } else if (chance(writer, 55)) {
    g_string_append_printf(sql, "t.c_%s", sort->name);
  } else {
    write_literal(writer, sort);
    if (!chance(writer, PERCENT_UNTYPED)) g_string_append_printf(sql, "::%s", sort->type);
  }
  g_string_append_c(sql, ')');
  for (int id = 1; id <= ROWS; id++)
    g_ptr_array_add(writer->parts,
                    g_strdup_printf("SELECT %s FROM t WHERE id = %d", sql->str + start, id));
}

static char *new_setup(GRand *random) {
  Writer writer = {random, g_string_new("CREATE TYPE mood AS ENUM ('sad', 'ok', 'happy'); ")};
  g_string_append(writer.sql, "CREATE TABLE t (id int PRIMARY KEY");
  for (size_t i = 0; i < G_N_ELEMENTS(SORTS); i++)
    g_string_append_printf(writer.sql, ", c_%s %s", SORTS[i].name, SORTS[i].type);
  for (int id = 1; id <= ROWS; id++) {
    g_string_append_printf(writer.sql, id == 1 ? "); INSERT INTO t VALUES (%d" : "), (%d", id);
    for (size_t i = 0; i < G_N_ELEMENTS(SORTS); i++) {
      g_string_append(writer.sql, ", ");
      write_literal(&writer, &SORTS[i]);
    }
  }
  return g_string_free(g_string_append_c(writer.sql, ')'), false);
}

static char *new_query(GRand *random, GPtrArray *parts) {
  Writer writer = {random, g_string_new(NULL), parts};
  const Sort *sort = any_sort(&writer, ORDERED_SORTS + 1);
  write_form(&writer, QUERIES, sort, g_rand_int_range(random, 1, MAX_DEPTH + 1));
  return g_string_free(writer.sql, false);
}

const Grammar EXPRESSION_GRAMMAR = {new_setup, new_query};
