-- # Sequences
CREATE SEQUENCE up; CREATE SEQUENCE IF NOT EXISTS up START 9; CREATE SEQUENCE down AS smallint INCREMENT -2;
CREATE SEQUENCE ring MINVALUE 5 MAXVALUE 6 START 6 CYCLE CACHE 1; CREATE SEQUENCE big START 9223372036854775807 NO MAXVALUE NO CYCLE;
SELECT nextval('up'), nextval('down'), nextval('down'), nextval('ring'), nextval('ring'), nextval('big'); --> (1,-1,-3,6,5,9223372036854775807)
SELECT nextval('big'); --> 2200H
CREATE SEQUENCE up; --> 42P07
CREATE SEQUENCE s INCREMENT 0; --> 22023
CREATE SEQUENCE s START 0; --> 22023
CREATE SEQUENCE s START 1.5; --> 22P02
CREATE SEQUENCE s START 1 START 2; --> 42601
CREATE SEQUENCE s AS text; --> 22023
CREATE SEQUENCE s AS int MAXVALUE 3000000000; --> 22023
CREATE SEQUENCE s MINVALUE 3 MAXVALUE 3; --> 22023
CREATE SEQUENCE s CACHE 0; --> 22023
ALTER SEQUENCE up INCREMENT 10;
SELECT nextval('up'); --> (11)
ALTER SEQUENCE up MAXVALUE 5; --> 22023
ALTER SEQUENCE up RESTART 0; --> 22023
ALTER SEQUENCE up START 3 RESTART; ALTER SEQUENCE down AS int RESTART WITH -40000; ALTER SEQUENCE ring NO MAXVALUE NO MINVALUE RESTART 7;
SELECT nextval('up'), nextval('down'), nextval('ring'); --> (3,-40000,7)
ALTER SEQUENCE nothing RESTART; --> 42P01
ALTER SEQUENCE IF EXISTS nothing RESTART;

-- # A default follows its sequence
CREATE SCHEMA other; CREATE SEQUENCE s; CREATE SEQUENCE other.s START 100;
CREATE TABLE t (id int DEFAULT nextval('s'::regclass), code text DEFAULT 'N-' || nextval('s'));
ALTER SEQUENCE s RENAME TO renamed; SET search_path = other, public; INSERT INTO t DEFAULT VALUES; RESET search_path;
SELECT * FROM t; --> (1,N-2)
ALTER SEQUENCE other.s OWNED BY t.id; --> 55000
ALTER SEQUENCE renamed OWNED BY t.nothing; --> 42703
ALTER SEQUENCE renamed OWNED BY nothing.id; --> 42P01
ALTER SEQUENCE renamed OWNED BY t; --> 42601
ALTER SEQUENCE renamed OWNED BY public.t.id;
SELECT pg_get_serial_sequence('t', 'id'); --> (public.renamed)
ALTER SEQUENCE renamed SET SCHEMA other; --> 0A000
ALTER TABLE t DROP id; --> 2BP01
ALTER SEQUENCE renamed OWNED BY NONE; ALTER TABLE t DROP id;
DROP SEQUENCE renamed; --> 2BP01
DROP SEQUENCE renamed CASCADE; INSERT INTO t DEFAULT VALUES;
SELECT * FROM t ORDER BY 1; --> (N-2) ()

-- # Enums
CREATE TYPE mood AS ENUM ('sad', 'ok');
CREATE TABLE t (m mood PRIMARY KEY DEFAULT 'ok', ms mood[], note text DEFAULT 'ok', CHECK (m <> 'ok' OR note = 'ok'));
CREATE UNIQUE INDEX ON t (note) WHERE m = 'ok'; CREATE VIEW fine AS SELECT note, 'ok' AS word FROM t WHERE m = 'ok';
CREATE TABLE c (m mood REFERENCES t); CREATE TABLE apart (v text CHECK (v::mood = 'ok')); CREATE VIEW plain AS SELECT 'ok' AS word;
INSERT INTO t (ms) VALUES ('{ok,sad}'); INSERT INTO c VALUES ('ok');
CREATE TYPE mood AS ENUM (); --> 42710
CREATE TYPE t AS ENUM (); --> 42710
CREATE TABLE mood (a int); --> 42710
CREATE TYPE twice AS ENUM ('a', 'a'); --> 23505
CREATE TYPE long AS ENUM ('0123456789012345678901234567890123456789012345678901234567890123'); --> 42602
ALTER TYPE mood ADD VALUE 'ok'; --> 42710
ALTER TYPE mood ADD VALUE 'x' AFTER 'nothing'; --> 22023
ALTER TYPE nothing ADD VALUE 'x'; --> 42704
ALTER TYPE mood ADD VALUE IF NOT EXISTS 'ok'; ALTER TYPE mood ADD VALUE 'glad'; ALTER TYPE mood ADD VALUE 'low' BEFORE 'sad';
ALTER TYPE mood ADD VALUE 'meh' AFTER 'sad';
INSERT INTO t (m) VALUES ('glad'), ('low'), ('meh');
SELECT m FROM t ORDER BY m; --> (low) (meh) (ok) (glad)
ALTER TYPE mood RENAME VALUE 'nothing' TO 'x'; --> 22023
ALTER TYPE mood RENAME VALUE 'ok' TO 'sad'; --> 42710
ALTER TYPE mood RENAME VALUE 'ok' TO 'good'; ALTER TYPE mood RENAME TO feeling;
SELECT * FROM t WHERE m = 'good'::feeling; --> (good,"{good,sad}",ok)
SELECT * FROM fine, plain, c; --> (ok,ok,ok,good)
INSERT INTO t DEFAULT VALUES; --> 23505
UPDATE t SET note = 'good'; --> 23514
INSERT INTO apart VALUES ('good');
DROP TYPE feeling; --> 2BP01
DROP TYPE feeling CASCADE;
SELECT * FROM t; --> (ok) (ok) (ok) (ok)
SELECT * FROM fine; --> 42P01
INSERT INTO apart VALUES ('anything');

-- # Views
CREATE TABLE t (id int PRIMARY KEY, v text, unused int); INSERT INTO t VALUES (1, 'a'), (2, 'b');
CREATE VIEW w (k) WITH (security_barrier) AS SELECT id, v FROM t WHERE id > 1;
SELECT k, v FROM w; --> (2,b)
CREATE VIEW w AS SELECT 1; --> 42P07
CREATE VIEW x (a, b) AS SELECT 1; --> 42601
CREATE VIEW x AS SELECT 1 AS a, 2 AS a; --> 42701
CREATE VIEW x AS SELECT nothing FROM t; --> 42703
CREATE VIEW x AS WITH d AS (DELETE FROM t RETURNING id) SELECT * FROM d; --> 0A000
CREATE OR REPLACE VIEW t AS SELECT 1; --> 42809
CREATE OR REPLACE VIEW w AS SELECT id AS k FROM t; --> 42P16
CREATE OR REPLACE VIEW w AS SELECT id, v FROM t; --> 42P16
CREATE OR REPLACE VIEW w AS SELECT v AS k, v FROM t; --> 42P16
CREATE OR REPLACE VIEW w AS SELECT id AS k, v, 0 AS more FROM t;
ALTER VIEW w RENAME more TO v; --> 42701
ALTER VIEW w RENAME nothing TO x; --> 42703
ALTER VIEW w RENAME more TO zero;
CREATE OR REPLACE VIEW above AS SELECT sum(k + zero) AS total FROM w;
CREATE RECURSIVE VIEW counted (n) AS SELECT 1 UNION ALL SELECT n + 1 FROM counted WHERE n < 3;
SELECT * FROM above, counted ORDER BY n; --> (3,1) (3,2) (3,3)
ALTER TABLE t DROP unused;
ALTER TABLE t DROP v; --> 2BP01
DROP VIEW w; --> 2BP01
DROP TABLE t; --> 2BP01
ALTER TABLE t DROP v CASCADE;
SELECT * FROM above; --> 42P01

-- # Schemas
CREATE SCHEMA a; CREATE SCHEMA IF NOT EXISTS a; CREATE SCHEMA b AUTHORIZATION CURRENT_USER;
CREATE SCHEMA a; --> 42P06
CREATE SCHEMA pg_mine; --> 42939
CREATE TYPE a.e AS ENUM ('x'); CREATE TYPE b.e AS ENUM ('x');
CREATE TABLE a.t (id serial PRIMARY KEY, e a.e DEFAULT 'x'); CREATE TABLE b.t (id serial PRIMARY KEY, e b.e);
INSERT INTO a.t DEFAULT VALUES; CREATE VIEW w AS SELECT * FROM a.t;
SELECT * FROM a.t, b.t other WHERE t.e = other.e; --> 42883
ALTER TABLE a.t SET SCHEMA b; --> 42P07
ALTER TABLE a.t SET SCHEMA nowhere; --> 3F000
ALTER TABLE a.t_pkey SET SCHEMA b; --> 42809
ALTER TABLE a.t SET SCHEMA a; ALTER TABLE IF EXISTS nothing SET SCHEMA a;
ALTER TABLE a.t SET SCHEMA public; ALTER TYPE a.e SET SCHEMA public; ALTER VIEW w SET SCHEMA a;
INSERT INTO t (e) VALUES ('x'::e); ALTER INDEX t_pkey RENAME TO pk;
SELECT *, currval('public.t_id_seq') FROM a.w ORDER BY id; --> (1,x,2) (2,x,2)
ALTER SCHEMA b RENAME TO a; --> 42P06
ALTER SCHEMA b RENAME TO c; INSERT INTO c.t (e) VALUES ('x'::c.e);
SELECT *, pg_get_serial_sequence('c.t', 'id') FROM c.t; --> (1,x,c.t_id_seq)
CREATE TABLE child (t int REFERENCES c.t, e c.e); INSERT INTO child VALUES (1, 'x');
DROP SCHEMA c; --> 2BP01
DROP SCHEMA b; --> 3F000
DROP SCHEMA IF EXISTS b, c CASCADE; INSERT INTO child VALUES (2);
SELECT * FROM child ORDER BY 1; --> (1) (2)
DROP SCHEMA public CASCADE; DROP SCHEMA a; CREATE SCHEMA public; CREATE TABLE t (id serial PRIMARY KEY);
SELECT * FROM t; --> no rows

-- # The DO block that makes a statement repeatable
DO $$ BEGIN CREATE TYPE e AS ENUM ('a'); EXCEPTION WHEN duplicate_object THEN null; END $$;
DO $$ BEGIN CREATE TABLE t (a int); CREATE TYPE e AS ENUM ('b'); EXCEPTION WHEN duplicate_object THEN null; END $$;
SELECT * FROM t; --> 42P01
DO LANGUAGE plpgsql 'begin create table t (a e); create index on t (a); end;';
DO $$ BEGIN CREATE TABLE t (a int); EXCEPTION WHEN duplicate_object THEN null; END $$; --> 42P07
DO $$ BEGIN CREATE TABLE t (a int); END $$; --> 42P07
DO $$ BEGIN ALTER TABLE t ADD a int; EXCEPTION WHEN duplicate_table THEN NULL; --> 42601
  WHEN undefined_table OR duplicate_column THEN RAISE NOTICE 'there when needed'; END $$;
INSERT INTO t VALUES ('a'), ('a');
DO $$ BEGIN ALTER TABLE t ADD UNIQUE (a); EXCEPTION WHEN others THEN null; END $$;
SELECT * FROM t; --> (a) (a)
