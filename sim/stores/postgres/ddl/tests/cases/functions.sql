-- # SQL functions
CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, NULL);
CREATE FUNCTION add(a int, b int DEFAULT 10) RETURNS int LANGUAGE sql IMMUTABLE AS 'SELECT a + $2';
SELECT add(1, 2), add(1), add(b => 1, a => 5), add(1, b := 7), public.add('4'), add(NULL); --> (3,11,6,8,14,)
SELECT add(1, 2, 3); --> 42883
SELECT add(b => 1); --> 42883
SELECT add(1, a => 1); --> 42883
SELECT add(1.5); --> 42883
SELECT add(DISTINCT 1); --> 42809
CREATE FUNCTION add(a int, b int) RETURNS int LANGUAGE sql AS 'SELECT 1'; --> 42723
CREATE OR REPLACE FUNCTION add(a int, b int DEFAULT 10) RETURNS text LANGUAGE sql AS 'SELECT 1'; --> 42P13
CREATE FUNCTION v_of(id int) RETURNS text LANGUAGE sql STABLE AS 'SELECT v FROM t WHERE id = v_of.id';
CREATE FUNCTION shadowed(id int) RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM t WHERE id = id';
SELECT v_of(2), v_of(9), shadowed(1); --> (b,,3)
CREATE FUNCTION lax(int) RETURNS int LANGUAGE sql AS 'SELECT 7'; CREATE FUNCTION picky(int) RETURNS SETOF int STRICT LANGUAGE sql AS 'SELECT 7';
SELECT lax(NULL), (SELECT count(*) FROM picky(NULL)), (SELECT count(*) FROM picky(1)); --> (7,0,1)
CREATE FUNCTION all_t() RETURNS SETOF t LANGUAGE sql AS 'SELECT * FROM t ORDER BY id DESC';
CREATE FUNCTION one_t(int) RETURNS t LANGUAGE sql AS 'SELECT t FROM t WHERE id >= $1 ORDER BY id';
SELECT * FROM all_t() WITH ORDINALITY; --> (3,,1) (2,b,2) (1,a,3)
SELECT all_t(); --> ("(3,)") ("(2,b)") ("(1,a)")
SELECT (one_t(2)).v, one_t(9) IS NULL, (one_t(1)).*; --> (b,t,1,a)
SELECT * FROM one_t(9); --> (,)
SELECT t.id, o.id FROM t, LATERAL one_t(t.id + 1) o ORDER BY 1; --> (1,2) (2,3) (3,)
CREATE FUNCTION pairs(n int) RETURNS TABLE (k int, square bigint) LANGUAGE sql AS 'SELECT g, g * g FROM generate_series(1, n) g';
SELECT square, k FROM pairs(3) WHERE k > 1; --> (4,2) (9,3)
CREATE FUNCTION outs(x int, OUT half int, INOUT label text) LANGUAGE sql AS 'SELECT x / 2, label || x';
CREATE FUNCTION one_out(OUT answer int) LANGUAGE sql AS 'SELECT 42';
SELECT half, label, answer, outs(4, 'y') FROM outs(9, 'x'), one_out(); --> (4,x9,42,"(2,y4)")
CREATE FUNCTION anon() RETURNS record LANGUAGE sql AS 'SELECT 1, 2::text';
SELECT * FROM anon() AS (a int, b text); --> (1,2)
CREATE FUNCTION put(int, text) RETURNS void LANGUAGE sql AS 'DELETE FROM t WHERE id = $1; INSERT INTO t VALUES ($1, $2)';
SELECT put(3, 'c') IS NULL, put(4, 'd') IS NULL; --> (t,t)
CREATE FUNCTION bump() RETURNS int LANGUAGE sql AS 'UPDATE t SET v = v || v WHERE id < 3 RETURNING 1';
SELECT bump(); --> (1)
SELECT * FROM t ORDER BY id; --> (1,aa) (2,bb) (3,c) (4,d)
CREATE FUNCTION plain(x int) RETURNS int RETURN x * 2; CREATE FUNCTION atomic(x int) RETURNS text BEGIN ATOMIC INSERT INTO t VALUES (x, 'e'); SELECT v FROM t WHERE id = x; END;
SELECT plain(4), atomic(5); --> (8,e)
CREATE FUNCTION field(r t) RETURNS text LANGUAGE sql AS 'SELECT r.v || ($1).id';
SELECT field(t), field(ROW(8, 'z')) FROM t WHERE id = 1; --> (aa1,z8)
CREATE FUNCTION typed(x t.v%TYPE) RETURNS t.id%TYPE LANGUAGE sql AS 'SELECT length(x)';
SELECT typed('abc'); --> (3)
CREATE VIEW w AS SELECT id AS n FROM t; CREATE FUNCTION of_view() RETURNS SETOF w LANGUAGE sql AS 'SELECT * FROM w WHERE n < 3 ORDER BY 1';
SELECT n FROM of_view(); --> (1) (2)

-- # Overloads
CREATE FUNCTION f(int) RETURNS text RETURN 'int'; CREATE FUNCTION f(bigint) RETURNS text RETURN 'bigint'; CREATE FUNCTION f(text) RETURNS text RETURN 'text';
CREATE FUNCTION f(float8) RETURNS text RETURN 'float8'; CREATE FUNCTION f(int, int DEFAULT 0, int DEFAULT 0) RETURNS text RETURN 'three';
SELECT f(1::bigint), f('1'), f(1.5), f('a'::varchar), f(1, 2), f(NULL); --> (bigint,text,float8,text,three,text)
SELECT f(1); --> 42725
CREATE FUNCTION total(VARIADIC xs int[]) RETURNS bigint LANGUAGE sql AS 'SELECT sum(x) FROM unnest(xs) x';
SELECT total(1), total(1, 2, 3), total(VARIADIC ARRAY[4, 5]); --> (1,6,9)
SELECT total(); --> 42883
CREATE FUNCTION first(anyarray) RETURNS anyelement LANGUAGE sql AS 'SELECT $1[1]'; CREATE FUNCTION twice(x anyelement) RETURNS anyarray LANGUAGE sql AS 'SELECT ARRAY[x, x]';
SELECT first(ARRAY[3, 4]), first(ARRAY['a']), twice(1.5), first(twice(true)); --> (3,a,"{1.5,1.5}",t)
SELECT twice('a'); --> 42804
CREATE FUNCTION lower(text) RETURNS text RETURN 'mine'; CREATE FUNCTION lower(int) RETURNS text RETURN 'mine';
SELECT lower('A'), public.lower('A'), lower(1); --> (a,mine,mine)
CREATE SCHEMA s; CREATE FUNCTION s.f(text) RETURNS text RETURN 'in s'; SET search_path = s, public;
SELECT f('a'), public.f('a'), f(1::bigint); --> ("in s",text,bigint)

-- # Snapshots
CREATE TABLE t (id int PRIMARY KEY, seen bigint);
CREATE FUNCTION fresh() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM t'; CREATE FUNCTION steady() RETURNS bigint STABLE LANGUAGE sql AS 'SELECT count(*) FROM t';
INSERT INTO t SELECT g, fresh() FROM generate_series(1, 3) g RETURNING seen, steady(), fresh(); --> (0,0,1) (1,0,2) (2,0,3)
CREATE FUNCTION grow(n int) RETURNS int LANGUAGE sql AS 'INSERT INTO t VALUES (n + 10) RETURNING id';
SELECT grow(id), (SELECT count(*) FROM t WHERE id > outer_t.id) FROM t outer_t ORDER BY id; --> (11,2) (12,1) (13,0)
CREATE FUNCTION sneaky() RETURNS int STABLE LANGUAGE sql AS 'DELETE FROM t RETURNING 1';
SELECT sneaky(); --> 0A000
CREATE FUNCTION touch(n int) RETURNS int LANGUAGE sql AS 'UPDATE t SET seen = seen WHERE id = n RETURNING 0';
UPDATE t SET seen = touch(2) WHERE id IN (1, 2); --> 27000
UPDATE t SET seen = touch(id) WHERE id = 1; --> 27000
UPDATE t SET seen = touch(3) WHERE id = 1 RETURNING id; --> (1)

-- # How often a volatile function runs
CREATE SEQUENCE s; CREATE TABLE t (id int PRIMARY KEY, v bigint); INSERT INTO t VALUES (1), (2), (3);
CREATE FUNCTION n() RETURNS bigint LANGUAGE plpgsql AS $$ BEGIN RETURN nextval('s'); END $$; CREATE FUNCTION pair(OUT a bigint, OUT b bigint) LANGUAGE plpgsql AS $$ BEGIN a := n(); b := a; END $$;
SELECT n() AS x FROM t ORDER BY x DESC; --> (3) (2) (1)
SELECT n() FROM t ORDER BY id DESC LIMIT 1; --> (4)
SELECT DISTINCT n() AS x FROM t ORDER BY 1 LIMIT 1; --> (5)
SELECT n() % 2 AS x, count(*) FROM t GROUP BY 1 ORDER BY 1; --> refused: in GROUP BY
SELECT CASE n() WHEN 0 THEN 0 ELSE 1 END, coalesce(n(), n()), nullif(n(), 0), greatest(n(), 0), n() IS DISTINCT FROM 0, n() IN (0, -1), n(); --> (1,9,10,11,t,f,14)
SELECT n() BETWEEN 0 AND 99, CASE WHEN false THEN n() END, n() = ANY (ARRAY[0, -1]), n()::text, pair() IS NULL, n(); --> (t,,f,18,f,20)
SELECT (pair()).*, p.*, n() FROM pair() p; --> (22,23,21,21,24)
SELECT (p).a, (p).b FROM (SELECT pair() AS p) one; --> (25,25)
SELECT id, a FROM t, pair() ORDER BY id; --> (1,26) (2,26) (3,26)
SELECT count(*), n() FROM t WHERE n() > 0; --> (3,30)
SELECT count(*), n() FROM (SELECT n() FROM t) unread; --> (3,34)
WITH unread AS (SELECT n()) SELECT n();
SELECT id, (SELECT n()) FROM t ORDER BY id; --> (1,36) (2,36) (3,36)
UPDATE t SET (id, v) = (SELECT a + 100, b FROM pair()) WHERE id = 1 RETURNING *; --> (137,37)
UPDATE t SET (id, v) = (SELECT a + id, b FROM pair()); --> refused: correlated subquery
INSERT INTO t VALUES (2, n()) ON CONFLICT (id) DO UPDATE SET v = excluded.v + n() RETURNING v, n(); --> (77,40)

-- # In the schema
CREATE FUNCTION norm(text) RETURNS text IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN lower($1); END'; CREATE FUNCTION shaky(text) RETURNS text LANGUAGE plpgsql AS 'BEGIN RETURN $1; END';
CREATE TABLE t (name text DEFAULT shaky('Nobody') CHECK (norm(name) <> 'root'), folded text GENERATED ALWAYS AS (norm(name)) STORED); CREATE UNIQUE INDEX ON t (norm(name));
CREATE INDEX ON t (shaky(name)); --> 42P17
INSERT INTO t DEFAULT VALUES RETURNING *; --> (Nobody,nobody)
INSERT INTO t VALUES ('NOBODY'); --> 23505
INSERT INTO t VALUES ('NOBODY') ON CONFLICT (norm(name)) DO UPDATE SET name = 'Somebody' RETURNING *; --> (Somebody,somebody)
INSERT INTO t VALUES ('ROOT'); --> 23514
ALTER FUNCTION shaky RENAME TO other; CREATE OR REPLACE FUNCTION other(text) RETURNS text LANGUAGE plpgsql AS 'BEGIN RETURN $1 || 2; END';
INSERT INTO t DEFAULT VALUES RETURNING name; --> (Nobody2)
DROP FUNCTION other; --> 2BP01
DROP FUNCTION other(int); --> 42883
DROP FUNCTION IF EXISTS other(int), nothing; DROP FUNCTION other(text) CASCADE;
INSERT INTO t DEFAULT VALUES RETURNING name; --> ()
CREATE TYPE mood AS ENUM ('sad'); CREATE FUNCTION feel(m mood) RETURNS mood LANGUAGE sql AS 'SELECT m'; ALTER TYPE mood ADD VALUE 'glad';
SELECT feel('glad'); --> (glad)
DROP TYPE mood; --> 2BP01
DROP TYPE mood CASCADE; CREATE TYPE mood AS ENUM ('odd'); CREATE FUNCTION feel(m mood) RETURNS mood LANGUAGE sql AS 'SELECT m';
CREATE SCHEMA s; ALTER FUNCTION feel SET SCHEMA s; ALTER SCHEMA s RENAME TO r;
SELECT r.feel('odd'); --> (odd)
DROP SCHEMA r; --> 2BP01

-- # Settings
CREATE SCHEMA s; CREATE TABLE s.t (v text); INSERT INTO s.t VALUES ('in s'); CREATE TABLE t (v text); INSERT INTO t VALUES ('in public');
CREATE FUNCTION pinned() RETURNS text SET search_path = s SET app.x = 'inside' LANGUAGE plpgsql AS $$ BEGIN RETURN (SELECT v FROM t) || current_setting('app.x'); END $$;
CREATE FUNCTION bare() RETURNS text SET search_path = '' LANGUAGE plpgsql AS $$ BEGIN RETURN (SELECT v FROM t); END $$;
SELECT pinned(), (SELECT v FROM t), current_setting('app.x'); --> ("in sinside","in public","")
SELECT bare(); --> 42P01
ALTER FUNCTION bare RESET ALL;
SELECT bare(); --> ("in public")
CREATE FUNCTION leak() RETURNS text LANGUAGE plpgsql AS $$ BEGIN SET search_path = s, public; SET LOCAL enable_seqscan = off; RETURN (SELECT v FROM t); END $$;
SELECT leak(); --> ("in s")
SELECT v, current_setting('enable_seqscan') FROM t; --> ("in s",on)
SELECT txid_current_if_assigned() IS NULL, txid_current() = txid_current(), pg_backend_pid() = pg_backend_pid(), random() <> random(), random() < 1, current_user = session_user, current_schema; --> (t,t,t,t,t,t,s)
LISTEN jobs; NOTIFY jobs; UNLISTEN *;

-- # Procedures
CREATE TABLE t (id int);
CREATE PROCEDURE fill(n int, INOUT made int DEFAULT 0) LANGUAGE plpgsql AS $$ BEGIN INSERT INTO t SELECT generate_series(1, n); made := made + n; END $$;
CREATE PROCEDURE wipe() LANGUAGE sql AS 'DELETE FROM t';
CALL fill(2); CALL wipe(); DO $$ DECLARE total int := 5; BEGIN CALL fill(1, total); CALL fill(made => total, n => 1); INSERT INTO t VALUES (total); END $$;
SELECT id FROM t ORDER BY id; --> (1) (1) (7)
SELECT wipe(); --> 42809
CALL nothing(); --> 42883

-- # Refused where they are reached
CREATE FUNCTION native(float8) RETURNS float8 LANGUAGE internal AS 'dsqrt'; CREATE FUNCTION anon() RETURNS record LANGUAGE sql AS 'SELECT 1, 2';
SELECT native(4); --> refused: in the language internal
SELECT anon(); --> refused: a list of its columns
CREATE FUNCTION deep(n int) RETURNS int LANGUAGE plpgsql AS $$ BEGIN
  RETURN deep(n + 1); EXCEPTION WHEN OTHERS THEN RETURN 0; END $$;
SELECT deep(1); --> refused: in line 2 of deep: a recursion
