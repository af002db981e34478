-- # Composite types
CREATE TYPE point2 AS (x int, y numeric(4, 1), label varchar(3));
CREATE TYPE point2 AS (x int); --> 42710
CREATE TYPE twice AS (x int, x int); --> 42701
CREATE TABLE shapes (id int PRIMARY KEY, at point2, path point2[]);
INSERT INTO shapes VALUES (1, ROW(1, 2.25, 'a'), ARRAY[(1, 2, 'b'), (3, 4, NULL)]::point2[]), (2, '(5,,"a """)', '{"(1,1,)"}');
INSERT INTO shapes VALUES (3, ('7', '8', NULL));
INSERT INTO shapes VALUES (4, (1, 2)); --> 42846
INSERT INTO shapes VALUES (4, (1, 2, 'long')); --> 22001
INSERT INTO shapes VALUES (4, '(1,2)'); --> 22P02
INSERT INTO shapes VALUES (4, '(1,2,a,b)'); --> 22P02
INSERT INTO shapes VALUES (4, '(x,2,a)'); --> 22P02
SELECT * FROM shapes ORDER BY id; --> (1,"(1,2.3,a)","{""(1,2.0,b)"",""(3,4.0,)""}") (2,"(5,,""a """""")","{""(1,1.0,)""}") (3,"(7,8.0,)",)
SELECT (at).x, (at).*, path[2].y, pg_typeof(at)::text, to_jsonb(at) FROM shapes WHERE id = 1; --> (1,1,2.3,a,4.0,point2,"{""x"": 1, ""y"": 2.3, ""label"": ""a""}")
SELECT p.* FROM shapes, unnest(path) p ORDER BY 1, 2; --> (1,1.0,) (1,2.0,b) (3,4.0,)
UPDATE shapes SET at.x = (at).x + 1, at.label = 'z', path[1].y = 9 WHERE id = 1 RETURNING *; --> (1,"(2,2.3,z)","{""(1,9.0,b)"",""(3,4.0,)""}")
UPDATE shapes SET at = NULL WHERE id = 3;
UPDATE shapes SET at.y = 1 WHERE id = 3 RETURNING at, at IS NULL, at IS NOT NULL; --> ("(,1.0,)",f,f)
UPDATE shapes SET at.z = 1; --> 42703
UPDATE shapes SET id.z = 1; --> 42804
SELECT id FROM shapes WHERE at = '(2,2.3,z)'::point2 OR at > ROW(4, 0, '')::point2 ORDER BY at; --> (1) (2) (3)
SELECT * FROM jsonb_populate_record(NULL::point2, '{"x": 1, "label": "q"}'); --> (1,,q)
CREATE TYPE other AS (x int, y numeric(4, 1), label varchar(3));
SELECT at::other FROM shapes; --> 42846
SELECT s::shapes FROM shapes s WHERE id = 3; --> ("(3,""(,1.0,)"",)")
ALTER TYPE point2 ADD ATTRIBUTE z int, DROP ATTRIBUTE label;
ALTER TYPE point2 RENAME ATTRIBUTE x TO across;
ALTER TYPE point2 RENAME TO spot;
SELECT at, (at).across, path, pg_typeof(path)::text FROM shapes WHERE id = 1; --> ("(2,2.3,)",2,"{""(1,9.0,)"",""(3,4.0,)""}",spot[])
ALTER TYPE spot ALTER ATTRIBUTE z TYPE text; --> 0A000
ALTER TYPE other ALTER ATTRIBUTE x TYPE text;
ALTER TYPE spot ADD ATTRIBUTE self spot[]; --> 42P16
ALTER TYPE spot ADD VALUE 'a'; --> 42809
CREATE TABLE history (was shapes);
INSERT INTO history SELECT s FROM shapes s WHERE id = 1;
ALTER TABLE shapes ADD note text;
SELECT (was).id, (was).note, ((was).at).y FROM history; --> (1,,2.3)
DROP TABLE shapes; --> 2BP01
DROP TYPE spot; --> 2BP01
DROP TYPE spot CASCADE;
SELECT * FROM history; --> ("(1,)")

-- # Domains
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE DOMAIN small AS positive NOT NULL DEFAULT 3 CONSTRAINT below_ten CHECK (VALUE < 10);
CREATE DOMAIN code AS varchar(3) CHECK (VALUE ~ '^[a-z]+$') DEFAULT 'abc';
CREATE DOMAIN required AS text NOT NULL;
CREATE DOMAIN pair AS int[] CHECK (cardinality(VALUE) = 2);
CREATE DOMAIN wrong AS int UNIQUE; --> 42601
CREATE TABLE t (id positive PRIMARY KEY, s small, c code, list positive[], p pair);
INSERT INTO t (id) VALUES (1) RETURNING *; --> (1,3,abc,,)
INSERT INTO t (id) VALUES (0); --> 23514
INSERT INTO t (id, s) VALUES (2, NULL); --> 23502
INSERT INTO t (id, s) VALUES (2, 10); --> 23514
INSERT INTO t (id, s) VALUES (2, -1); --> 23514
INSERT INTO t (id, c) VALUES (2, 'abcd'); --> 22001
INSERT INTO t (id, c) VALUES (2, 'A'); --> 23514
INSERT INTO t (id, list) VALUES (2, '{1,0}'); --> 23514
INSERT INTO t (id, p) VALUES (2, ARRAY[1]); --> 23514
INSERT INTO t VALUES (2, 9, NULL, ARRAY[1, 2], '{3,4}') RETURNING *; --> (2,9,,"{1,2}","{3,4}")
UPDATE t SET s = s + 1; --> 23514
UPDATE t SET s = 0 WHERE false;
UPDATE t SET list[1] = 0 WHERE id = 2; --> 23514
UPDATE t SET p[3] = 0 WHERE id = 2; --> 23514
SELECT id - 5, pg_typeof(id)::text, pg_typeof(id + 1)::text, 'abcd'::code, coalesce(c, 'too long'), p[1] FROM t WHERE id = '2'; --> (-3,positive,integer,abc,"too long",3)
SELECT 0::positive; --> 23514
SELECT ARRAY[1]::pair; --> 23514
SELECT * FROM t WHERE id = -1; --> no rows
CREATE TABLE r (id int, name required);
INSERT INTO r (id) VALUES (1); --> 23502
ALTER TABLE t ADD name required; --> 23502
CREATE TYPE boxed AS (n positive);
SELECT '(0)'::boxed; --> 23514
SELECT ROW(0)::boxed; --> 23514
SELECT * FROM jsonb_populate_record(NULL::boxed, '{"n": 0}'); --> 23514
SELECT * FROM jsonb_to_recordset('[{"n": 0}]') AS x(n positive); --> 23514
CREATE TABLE parent (id int PRIMARY KEY); CREATE TABLE child (id positive REFERENCES parent ON UPDATE CASCADE);
INSERT INTO parent VALUES (1); INSERT INTO child VALUES (1);
UPDATE parent SET id = 0; --> 23514
ALTER DOMAIN small ADD CHECK (VALUE < 5); --> 23514
ALTER DOMAIN code SET NOT NULL; --> 23502
ALTER DOMAIN small ADD CONSTRAINT even CHECK (VALUE % 2 = 0) NOT VALID;
INSERT INTO t (id) VALUES (3); --> 23514
ALTER DOMAIN small VALIDATE CONSTRAINT even; --> 23514
ALTER DOMAIN small RENAME CONSTRAINT even TO odd;
ALTER DOMAIN small DROP CONSTRAINT odd;
ALTER DOMAIN small DROP CONSTRAINT odd; --> 42704
ALTER DOMAIN small DROP CONSTRAINT IF EXISTS odd;
ALTER DOMAIN small SET DEFAULT 7;
ALTER DOMAIN small RENAME TO little;
ALTER DOMAIN positive DROP CONSTRAINT positive_check;
INSERT INTO t (id) VALUES (-3) RETURNING id, s, pg_typeof(s)::text; --> (-3,7,little)
DROP DOMAIN positive; --> 2BP01
DROP DOMAIN positive CASCADE;
SELECT * FROM t ORDER BY c, p; --> (abc,) (abc,) (,"{3,4}")

-- # An enum inside other types
CREATE TYPE mood AS ENUM ('sad', 'fine');
CREATE DOMAIN good AS mood CHECK (VALUE <> 'sad');
CREATE TYPE feeling AS (m mood, note text);
CREATE TABLE t (g good, f feeling);
INSERT INTO t VALUES ('fine', ('sad', 'sad'));
ALTER TYPE mood ADD VALUE 'great';
INSERT INTO t VALUES ('great', ('great', ''));
ALTER TYPE mood RENAME VALUE 'sad' TO 'low';
INSERT INTO t VALUES ('low'); --> 23514
SELECT * FROM t ORDER BY g; --> (fine,"(low,sad)") (great,"(great,"""")")

-- # Ranges, bits and addresses in tables
CREATE SCHEMA app; CREATE TYPE app.span AS RANGE (subtype = float8, subtype_diff = float8mi);
CREATE TABLE t (s app.span UNIQUE, flags bit(3), more varbit(2), ip inet UNIQUE, net cidr);
INSERT INTO t VALUES (app.span(1, 2.5, '(]'), '101', '1', '10.0.0.1', '10.0.0.0/8');
INSERT INTO t (s) VALUES ('(1,2.5]'); --> 23505
INSERT INTO t (ip) VALUES ('10.0.0.1/32'); --> 23505
INSERT INTO t (flags) VALUES ('1'); --> 22026
INSERT INTO t (more) VALUES (B'111'); --> 22001
SELECT * FROM t WHERE s @> 2::float8 AND ip << net AND flags & B'100' = B'100' AND ip = '10.0.0.1'; --> ("(1,2.5]",101,1,10.0.0.1,10.0.0.0/8)
ALTER TYPE app.span RENAME TO stretch;
SELECT pg_typeof(s)::text FROM t; --> (app.stretch)
DROP TYPE app.stretch; --> 2BP01
