-- # Variables
CREATE TABLE t (id int PRIMARY KEY, v varchar(3), n numeric(4, 1)); INSERT INTO t VALUES (1, 'a', 1.5), (2, 'b', 2.5);
CREATE FUNCTION f(x int) RETURNS text LANGUAGE plpgsql AS $$ <<top>> DECLARE y ALIAS FOR $1; a CONSTANT int NOT NULL := x + 1; b t.n%TYPE DEFAULT 1.26; c b%TYPE = a; "Odd Name" text; BEGIN
  y := y * 2; -- a comment; with a semicolon
  DECLARE a text := 'inner'; BEGIN "Odd Name" := a || top.a || f.x; END;
  RETURN concat_ws(',', $1, a, b, c, "Odd Name", found); END top $$;
SELECT f(3); --> ("6,4,1.3,4.0,inner46,f")
CREATE FUNCTION casts() RETURNS text LANGUAGE plpgsql AS $$ DECLARE i int; s text; d date; b bool; j jsonb; xs int[]; BEGIN
  i := '12'; s := i; i := 2.6; d := '2020-01-02'::text; b := 1; j := '{"a": 1}'; xs := '{1,2}'; xs[3] := i; xs[1] = xs[2] + 5; j['b'] := '2';
  RETURN concat_ws(' ', i, s, d, b, j, xs); END $$;
SELECT casts(); --> ("3 12 2020-01-02 t {""a"": 1, ""b"": 2} {7,2,3}")
DO $$ DECLARE v t.v%TYPE; BEGIN v := 'long'; END $$; --> 22001
DO $$ DECLARE i int NOT NULL := 1; BEGIN i := NULL; END $$; --> 22004
DO $$ DECLARE i CONSTANT int := 1; BEGIN i := 2; END $$; --> 22005
DO $$ DECLARE i int; BEGIN i := 'x'; END $$; --> 22P02
DO $$ BEGIN nothing := 1; END $$; --> 42601
DO $$ DECLARE i int; BEGIN i := id FROM t; END $$; --> 21000
DO $$ DECLARE id int; BEGIN PERFORM id FROM t; END $$; --> 42702
DO $$ DECLARE r record; BEGIN PERFORM r.x; END $$; --> 55000
DO $$ DECLARE r t; BEGIN r.x := 1; END $$; --> 42703
CREATE FUNCTION by_variable(id int) RETURNS bigint LANGUAGE plpgsql AS $$ #variable_conflict use_variable
BEGIN RETURN (SELECT count(*) FROM t WHERE t.id = id); END $$;
CREATE FUNCTION by_column(id int) RETURNS bigint LANGUAGE plpgsql AS $$ #variable_conflict use_column
BEGIN RETURN (SELECT count(*) FROM t WHERE t.id = id); END $$;
SELECT by_variable(1), by_column(1); --> (1,2)
CREATE FUNCTION rows() RETURNS text LANGUAGE plpgsql AS $$ DECLARE a t%ROWTYPE; r record; out text := (a IS NULL)::text; BEGIN
  a.id := 7; a.n := 1.25; INSERT INTO t VALUES (a.*); a.id := 8; INSERT INTO t SELECT a.*; a.id := 9; INSERT INTO t SELECT (a).*;
  SELECT 1 AS x, 'y' AS y INTO r; r.x := r.x + 1; out := out || r || to_jsonb(r);
  SELECT * INTO r FROM t WHERE id = 7; out := out || r.n; r := a; a := ROW(1, 'q', 2); out := out || r.id || a;
  SELECT * INTO r FROM t WHERE false; RETURN out || r || (r IS NULL) || found; END $$;
SELECT rows(); --> ("true(2,y){""x"": 2, ""y"": ""y""}1.39(1,q,2.0)(,,)truefalse")
SELECT * FROM t WHERE id > 2 ORDER BY id; --> (7,,1.3) (8,,1.3) (9,,1.3)
DO $$ DECLARE id int := 1; BEGIN INSERT INTO t VALUES (id) ON CONFLICT (id) DO NOTHING; END $$; --> 42702
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
DO $$ DECLARE p positive := 1; BEGIN p := p - 1; END $$; --> 23514

-- # Control
CREATE FUNCTION sign_of(n int) RETURNS text LANGUAGE plpgsql AS $$ BEGIN IF n < 0 THEN RETURN 'minus'; ELSIF (CASE WHEN n = 0 THEN true END) THEN RETURN 'zero'; ELSEIF n > 0 THEN NULL; ELSE RETURN 'null'; END IF;
  CASE n WHEN 1, 2 THEN RETURN 'few'; WHEN 3 THEN CASE WHEN false THEN RETURN 'no'; ELSE RETURN 'three'; END CASE; WHEN 4 THEN NULL; END CASE; END; $$;
SELECT sign_of(-1), sign_of(0), sign_of(NULL), sign_of(2), sign_of(3); --> (minus,zero,null,few,three)
SELECT sign_of(4); --> 2F005
SELECT sign_of(5); --> 20000
CREATE FUNCTION loops() RETURNS text LANGUAGE plpgsql AS $$ DECLARE s text := ''; n int := 0; x text; a int; b text; BEGIN
  FOR i IN 1..3 LOOP s := s || i; END LOOP; FOR i IN REVERSE 9..1 BY 4 LOOP s := s || i; END LOOP; FOR i IN 2..1 LOOP s := 'never'; END LOOP; s := s || found;
  <<outer_loop>> FOR i IN 1..3 LOOP FOR j IN 1..3 LOOP CONTINUE outer_loop WHEN j > i; EXIT outer_loop WHEN i = 3; s := s || ' ' || outer_loop.i || j; END LOOP; END LOOP outer_loop;
  WHILE n < 3 LOOP n := n + 1; CONTINUE WHEN n = 2; s := s || ' w' || n; END LOOP; LOOP n := n - 1; IF n = 0 THEN EXIT; END IF; END LOOP;
  <<part>> BEGIN EXIT part; s := 'never'; END; FOREACH x IN ARRAY ARRAY['p', NULL] LOOP s := s || coalesce(x, '-'); END LOOP;
  FOR a, b IN VALUES (1, 'x'), (2, 'y') LOOP s := s || a || b; END LOOP; RETURN s || n || found; END $$;
SELECT loops(); --> ("123951false 11 21 22 w1 w3p-1x2y0true")
DO $$ BEGIN FOR i IN 1..NULL LOOP END LOOP; END $$; --> 22004
DO $$ BEGIN FOR i IN 1..2 BY 0 LOOP END LOOP; END $$; --> 22023
DO $$ DECLARE x int; BEGIN FOREACH x IN ARRAY NULL::int[] LOOP END LOOP; END $$; --> 22004
DO $$ BEGIN EXIT; END $$; --> 42601
DO $$ BEGIN IF true THEN END; END $$; --> 42601
CREATE FUNCTION broken() RETURNS int LANGUAGE plpgsql AS $$ BEGIN RETURN 1 END $$; --> 42601
CREATE FUNCTION fib(n int) RETURNS int LANGUAGE plpgsql AS $$ BEGIN RETURN CASE WHEN n < 2 THEN n ELSE fib(n - 1) + (SELECT fib(n - 2)) END; END $$;
SELECT fib(10); --> (55)

-- # Queries
CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c');
CREATE FUNCTION f() RETURNS text LANGUAGE plpgsql AS $$ DECLARE a int; b text; n bigint; s text; BEGIN
  SELECT id, v INTO a, b FROM t ORDER BY id DESC; s := a || b || found; SELECT INTO a, b 5; s := s || a || (b IS NULL);
  SELECT id FROM t WHERE false INTO a; s := s || (a IS NULL) || found; PERFORM * FROM t; GET DIAGNOSTICS n = ROW_COUNT; s := s || n;
  UPDATE t SET v = v || '!' WHERE id > 1; GET DIAGNOSTICS n := ROW_COUNT; s := s || n || found;
  WITH gone AS (DELETE FROM t WHERE id = 3 RETURNING v) SELECT v INTO b FROM gone; INSERT INTO t VALUES (1) ON CONFLICT DO NOTHING RETURNING id INTO a;
  RETURN s || b || found; END $$;
SELECT f(); --> (3ctrue5truetruefalse32truec!false)
DO $$ DECLARE a int; BEGIN SELECT id INTO STRICT a FROM t; END $$; --> P0003
DO $$ DECLARE a int; BEGIN SELECT id INTO STRICT a FROM t WHERE false; END $$; --> P0002
DO $$ DECLARE a int; BEGIN UPDATE t SET v = v RETURNING id INTO a; END $$; --> P0003
DO $$ DECLARE a int; BEGIN UPDATE t SET v = v INTO a; END $$; --> 42601
DO $$ BEGIN SELECT 1; END $$; --> 42601
CREATE FUNCTION dynamic(name text) RETURNS text LANGUAGE plpgsql AS $$ DECLARE a text; n int; r record; BEGIN
  EXECUTE format('SELECT v FROM %I WHERE id >= $1 AND v <> $2 ORDER BY id', name) INTO a USING 1, 'a'; a := a || found;
  EXECUTE 'CREATE TABLE u (id int); INSERT INTO u VALUES (1), (2)'; GET DIAGNOSTICS n = ROW_COUNT;
  FOR r IN EXECUTE 'SELECT id + $1 AS id FROM u ORDER BY 1' USING n LOOP a := a || r.id; END LOOP; EXECUTE ''; RETURN a; END $$;
SELECT format('%I %I %I %I', 'a', 'user', 'name', 'A"b'), quote_ident('1x'); --> ("a ""user"" name ""A""""b""","""1x""")
SELECT dynamic('t'); --> (b!false34)
DO $$ BEGIN EXECUTE NULL; END $$; --> 22004
DO $$ DECLARE x int := 1; BEGIN EXECUTE 'SELECT x'; END $$; --> 42703
DO $$ DECLARE r record; BEGIN FOR r IN SELECT * FROM u LOOP INSERT INTO u VALUES (r.id + 2); END LOOP; FOR r IN DELETE FROM u WHERE id < 3 RETURNING id LOOP INSERT INTO u SELECT 10 + count(*) FROM u; END LOOP; END $$;
SELECT * FROM u ORDER BY id; --> (3) (4) (12) (13)
DO $$ DECLARE r record; BEGIN FOR r IN SELECT * FROM u LOOP ALTER TABLE u ADD x int; END LOOP; END $$; --> 55006
DO $$ DECLARE r record; n int := 0; BEGIN FOR r IN SELECT g FROM generate_series(1, 75) g LOOP n := n + r.g; END LOOP; ASSERT n = 2850; END $$;
CREATE FUNCTION cursors() RETURNS text LANGUAGE plpgsql AS $$ DECLARE s text := ''; c CURSOR (least int) FOR SELECT id FROM t WHERE id >= least ORDER BY id; d refcursor; n int; BEGIN
  FOR r IN c(2) LOOP s := s || r.id; END LOOP; OPEN c(1); LOOP FETCH c INTO n; EXIT WHEN NOT found; s := s || n; END LOOP; CLOSE c;
  OPEN d FOR SELECT 9; FETCH NEXT FROM d INTO n; RETURN s || n; END $$;
SELECT cursors(); --> (2129)

-- # Results
CREATE TABLE t (id int PRIMARY KEY, v varchar(5)); INSERT INTO t VALUES (1, 'a'), (2, 'b');
CREATE FUNCTION many() RETURNS SETOF t LANGUAGE plpgsql AS $$ DECLARE r t; BEGIN RETURN QUERY SELECT * FROM t ORDER BY id; r := (7, found::text); RETURN NEXT r; RETURN NEXT NULL;
  RETURN QUERY EXECUTE 'UPDATE t SET v = $1 WHERE id = 2 RETURNING *' USING 'z'; RETURN; RETURN NEXT r; END $$;
SELECT * FROM many(); --> (1,a) (2,b) (7,true) (,) (2,z)
CREATE FUNCTION listed(n int) RETURNS TABLE (k int, label text) LANGUAGE plpgsql AS $$ BEGIN FOR i IN 1..n LOOP k := i; RETURN NEXT; label := 'later'; END LOOP; END $$;
SELECT *, listed(1) FROM listed(2); --> (1,,"(1,)") (2,later,"(1,)")
CREATE FUNCTION mismatched() RETURNS TABLE (k int, label text) LANGUAGE plpgsql AS $$ BEGIN RETURN QUERY SELECT id, v FROM t; END $$;
SELECT * FROM mismatched(); --> 42804
CREATE FUNCTION outs(a int, OUT b int, OUT c text) LANGUAGE plpgsql AS $$ BEGIN $2 := a + 1; IF a > 1 THEN RETURN; END IF; c := 'end'; END $$;
SELECT outs(1), outs(2); --> ("(2,end)","(3,)")
CREATE FUNCTION idle() RETURNS void LANGUAGE plpgsql AS 'BEGIN END'; CREATE FUNCTION same(x anyelement) RETURNS anyelement LANGUAGE plpgsql AS 'DECLARE y x%TYPE := x; BEGIN RETURN y; END';
SELECT idle() IS NULL, same(1), same('a'::text); --> (f,1,a)
CREATE FUNCTION anon() RETURNS SETOF record LANGUAGE plpgsql AS 'BEGIN RETURN NEXT (1, 2); END';
SELECT * FROM anon() AS (a int, b int); --> (1,2)

-- # Errors
CREATE TABLE t (id int PRIMARY KEY, n int NOT NULL DEFAULT 0 CONSTRAINT small CHECK (n < 10)); CREATE SEQUENCE s;
CREATE FUNCTION try(command text) RETURNS text LANGUAGE plpgsql AS $$ DECLARE d text; h text; c text; BEGIN EXECUTE command; RETURN 'fine';
  EXCEPTION WHEN unique_violation OR SQLSTATE '22012' THEN RETURN 'named ' || SQLSTATE;
  WHEN integrity_constraint_violation THEN GET STACKED DIAGNOSTICS c = CONSTRAINT_NAME, d = COLUMN_NAME, h = TABLE_NAME; RETURN concat_ws('/', 'class', c, d, h);
  WHEN OTHERS THEN GET STACKED DIAGNOSTICS d = PG_EXCEPTION_DETAIL, h = PG_EXCEPTION_HINT; RETURN concat_ws('/', SQLSTATE, SQLERRM, d, h); END $$;
SELECT try('INSERT INTO t VALUES (1)'), try('INSERT INTO t VALUES (2), (1)'), try('SELECT 1 / 0'), try('UPDATE t SET n = 10'), try('UPDATE t SET n = NULL');
SELECT * FROM t; --> (1,0)
SELECT try($q$DO 'BEGIN RAISE ''a % b %% %'', 1.50, NULL USING HINT = ''h'', DETAIL = 2; END'$q$), try($q$DO 'BEGIN RAISE no_data_found; END'$q$); --> ("P0001/a 1.50 b % <NULL>/2/h",P0002/no_data_found//)
SELECT try($q$DO 'BEGIN RAISE EXCEPTION USING ERRCODE = ''AB123'', MESSAGE = ''m''; END'$q$), try($q$DO 'BEGIN RAISE SQLSTATE ''AB000''; END'$q$), try($q$DO 'BEGIN RAISE NOTICE ''x %'', 1; END'$q$); --> (AB123/m//,AB000/AB000//,fine)
SELECT try($q$DO 'BEGIN ASSERT false, ''no''; END'$q$); --> P0004
DO $$ BEGIN RAISE 'a %'; END $$; --> 42601
DO $$ BEGIN RAISE; END $$; --> 0Z002
DO $$ BEGIN RAISE 'a' USING ERRCODE = 'nonsense'; END $$; --> 42704
DO $$ BEGIN RAISE 'a' USING ERRCODE = 'insufficient_privilege'; END $$; --> 42501
DO $$ BEGIN NULL; EXCEPTION WHEN nonsense THEN NULL; END $$; --> 42704
DO $$ BEGIN BEGIN PERFORM 1 / (count(*) - 1) FROM t; EXCEPTION WHEN OTHERS THEN RAISE; END; EXCEPTION WHEN unique_violation THEN NULL; END $$; --> 22012
DO $$ DECLARE n int := 1 / 0; BEGIN NULL; EXCEPTION WHEN OTHERS THEN NULL; END $$; --> 22012
CREATE FUNCTION undone() RETURNS text LANGUAGE plpgsql AS $$ DECLARE step int := 0; BEGIN INSERT INTO t VALUES (2);
  BEGIN INSERT INTO t VALUES (3); PERFORM nextval('s'), set_config('app.x', 'set', false); step := 1; CREATE TABLE made (); BEGIN INSERT INTO t VALUES (4); EXCEPTION WHEN OTHERS THEN NULL; END; INSERT INTO t VALUES (1);
  EXCEPTION WHEN unique_violation THEN INSERT INTO t VALUES (5); END; RETURN step || current_setting('app.x') || nextval('s'); END $$;
SELECT undone(); --> (12)
SELECT id FROM t ORDER BY id; --> (1) (2) (5)
SELECT * FROM made; --> 42P01
UPDATE t SET n = length(try('UPDATE t SET n = 1 WHERE id = 2; SELECT 1 / 0')) - 10 RETURNING id;
DO $$ BEGIN LOOP
  NULL; END LOOP; END $$; --> refused: in line 1 of DO: a loop
DO $$ DECLARE s text := ''; BEGIN LOOP s := s || 'x'; END LOOP; EXCEPTION WHEN OTHERS THEN NULL; END $$; --> refused: may be endless
DO $$ DECLARE x int[]; BEGIN FOREACH x SLICE 1 IN ARRAY ARRAY[1] LOOP END LOOP; END $$; --> refused: SLICE
DO $$ BEGIN IF false THEN ROLLBACK; END IF; END $$;

-- # ROW_COUNT after a subquery, a domain's field, and a function before pg_catalog
CREATE TABLE t (v int); INSERT INTO t VALUES (1), (2);
CREATE FUNCTION counted() RETURNS text LANGUAGE plpgsql AS $$ DECLARE a int; b int; BEGIN UPDATE t SET v = v; a := 0; GET DIAGNOSTICS a = ROW_COUNT; b := (SELECT 0); GET DIAGNOSTICS b = ROW_COUNT; RETURN a || '/' || b; END $$;
SELECT counted(); --> (2/1)
CREATE TYPE pair AS (a int, b int); CREATE DOMAIN rising AS pair CHECK ((VALUE).a < (VALUE).b);
DO $$ DECLARE r rising := (1, 2); BEGIN r.a := 3; END $$; --> 23514
CREATE FUNCTION upper(text) RETURNS text RETURN 'mine';
SELECT upper('a'); --> (A)
SET search_path = public, pg_catalog;
SELECT upper('a'); --> (mine)
