-- # What riffle does not model is refused by name
CREATE TABLE t (id int PRIMARY KEY, v text, d date UNIQUE, g int GENERATED ALWAYS AS (id) STORED);
CREATE VIEW w AS SELECT id FROM t; CREATE VIEW above AS SELECT * FROM w; CREATE UNIQUE INDEX i ON t (v);
DO $$ BEGIN PERFORM soundex('a'); EXCEPTION WHEN others THEN null; END $$; --> refused: soundex
DO LANGUAGE plperl 'BEGIN CREATE TABLE u (); END'; --> refused: DO block
CREATE TABLE u AS WITH d AS (DELETE FROM t RETURNING id) SELECT * FROM d; --> refused: writes
CREATE TYPE e AS ENUM ('a'); CREATE TABLE u (es e[] DEFAULT '{a}');
ALTER TYPE e RENAME VALUE 'a' TO 'b'; --> refused: inside an array
COPY t TO stdout; --> refused: COPY
\connect app; --> refused: psql command \connect
DROP EXTENSION IF EXISTS citext CASCADE; CREATE EXTENSION citext;
DROP EXTENSION citext CASCADE; --> refused: extension

-- # A relation that riffle lacks loads, and is refused where a statement reaches it
CREATE TABLE t (id int PRIMARY KEY, v text, d date UNIQUE); INSERT INTO t VALUES (1, 'a', '2024-01-01'); CREATE VIEW w AS SELECT id FROM t;
CREATE TABLE heir (more int) INHERITS (t); CREATE INDEX heir_v ON heir (v); ALTER TABLE heir ADD UNIQUE (id), ALTER v SET NOT NULL;
COMMENT ON COLUMN heir.v IS ''; GRANT SELECT (v) ON heir TO PUBLIC; CREATE VIEW heirs AS SELECT v FROM heir; DROP INDEX heir_v;
INSERT INTO heir VALUES (2); --> refused: inheritance
SELECT * FROM heirs; --> refused: inheritance
TRUNCATE heir; --> refused: inheritance
ALTER TABLE heir RENAME TO child;
SELECT * FROM child; --> refused: inheritance
DROP TABLE child CASCADE;
CREATE MATERIALIZED VIEW m AS SELECT id FROM t; CREATE UNIQUE INDEX ON m (id); REFRESH MATERIALIZED VIEW m; ALTER MATERIALIZED VIEW m OWNER TO postgres;
SELECT * FROM m; --> refused: materialized view
DROP MATERIALIZED VIEW m;
CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw; CREATE FOREIGN TABLE remote (a int) SERVER far;
SELECT * FROM remote; --> refused: foreign table
CREATE TABLE columns (a int) USING columnar;
SELECT * FROM columns; --> refused: columnar
CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false); CREATE TABLE named (a text COLLATE caseless PRIMARY KEY);
INSERT INTO named VALUES ('a'); --> refused: caseless
CREATE TABLE refers (id int, a text REFERENCES named);
SELECT * FROM refers; --> no rows
INSERT INTO refers VALUES (1, 'a'); --> refused: caseless
CREATE DOMAIN word AS text COLLATE caseless; CREATE TABLE words (w word); CREATE TABLE odd (a no_such_type);
SELECT * FROM words; --> refused: caseless
SELECT * FROM odd; --> refused: no_such_type
CREATE TABLE like_view (LIKE w); CREATE TABLE of_rows AS SELECT t FROM t;
SELECT * FROM like_view; --> refused: LIKE
SELECT * FROM of_rows; --> refused: column of type record
CREATE SEQUENCE s CACHE 20;
SELECT nextval('s'); --> refused: CACHE
ALTER SEQUENCE s CACHE 1;
SELECT nextval('s'); --> (1)
SELECT * FROM w; --> (1)
CREATE TABLE other (LIKE t); ALTER TABLE other INHERIT t;
SELECT * FROM w; --> refused: inheritance

-- # A rule, an index or a constraint that riffle lacks refuses the writes that would meet it
CREATE TABLE t (id int PRIMARY KEY, v text, d date UNIQUE); INSERT INTO t VALUES (1, 'a', '2024-01-01');
CREATE RULE keep AS ON DELETE TO t DO INSTEAD NOTHING; CREATE INDEX ON t USING rum (v); ALTER TABLE t ENABLE RULE keep;
DELETE FROM t WHERE false; --> refused: the rule keep
UPDATE t SET v = 'b';
DROP RULE keep ON t;
CREATE UNIQUE INDEX words ON t (to_tsvector('english', v));
UPDATE t SET v = 'c'; --> refused: to_tsvector
DROP INDEX words;
ALTER TABLE t ADD CONSTRAINT sounds CHECK (soundex(v) <> '');
INSERT INTO t VALUES (2); --> refused: soundex
SELECT * FROM t; --> (1,b,2024-01-01)
ALTER TABLE t DROP CONSTRAINT sounds;
CREATE TABLE shapes (a box, EXCLUDE USING gist (a WITH &&));
INSERT INTO shapes VALUES (NULL); --> refused: && on box
CREATE TABLE c (id int REFERENCES t ON DELETE CASCADE, at timestamp); INSERT INTO c VALUES (1); CREATE RULE keep AS ON DELETE TO c DO ALSO NOTHING;
DELETE FROM t; --> refused: the rule keep
ALTER TABLE c ADD FOREIGN KEY (at) REFERENCES t (d);
UPDATE t SET d = NULL; --> refused: foreign key from timestamp

-- # So are the operators, casts, aggregates, extensions and event triggers of a schema
CREATE TYPE e AS ENUM ('a'); CREATE TABLE t (id uuid, e e, doc jsonb); CREATE PUBLICATION p FOR TABLE t;
CREATE FUNCTION minus(jsonb, jsonb) RETURNS jsonb LANGUAGE sql AS 'SELECT $1'; CREATE OPERATOR - (leftarg = jsonb, rightarg = jsonb, function = minus);
SELECT doc - 'a' FROM t; --> refused: the operator -(jsonb, jsonb)
SELECT doc - 'a'::text, 2 - 1 FROM t; --> no rows
CREATE CAST (varchar AS e) WITH INOUT AS IMPLICIT;
INSERT INTO t (e) VALUES ('a'::varchar); --> refused: the cast (character varying, e)
INSERT INTO t (e) VALUES ('a');
CREATE AGGREGATE max(uuid) (sfunc = larger, stype = uuid);
SELECT max(id) FROM t; --> refused: the aggregate max(uuid)
SELECT max(e) FROM t; --> (a)
CREATE EXTENSION timescaledb; CREATE EXTENSION pg_cron; GRANT USAGE ON SCHEMA cron TO PUBLIC; CREATE VIEW jobs AS SELECT * FROM cron.job;
SELECT create_hypertable('t', 'id'); --> refused: create_hypertable
SELECT * FROM jobs; --> refused: pg_cron
CREATE EVENT TRIGGER watch ON ddl_command_end WHEN TAG IN ('CREATE TABLE') EXECUTE FUNCTION watch();
CREATE INDEX ON t (id);
CREATE TABLE u (); --> refused: event trigger watch
DROP EVENT TRIGGER watch; CREATE TABLE u ();

-- # What riffle cannot evaluate is refused only where it is needed
CREATE EXTENSION fuzzystrmatch; CREATE TYPE e AS ENUM ('a'); CREATE TABLE p (id text PRIMARY KEY); INSERT INTO p VALUES ('p');
CREATE TABLE t (id int, e e, token text DEFAULT soundex('a'));
INSERT INTO t (id) VALUES (1); --> refused: soundex
ALTER TABLE t ADD more text DEFAULT soundex('b'), ALTER token TYPE varchar(9);
INSERT INTO t VALUES (1, 'a', 'given', 'too');
CREATE TABLE filled AS SELECT 1 AS id; ALTER TABLE filled ADD late text DEFAULT soundex('c');
SELECT * FROM filled; --> refused: soundex
CREATE TABLE checked (v text CHECK (soundex(v) <> ''), n int); ALTER TABLE checked ALTER n TYPE bigint;
INSERT INTO checked VALUES ('a'); --> refused: soundex
CREATE TABLE made (v text, sound text GENERATED ALWAYS AS (soundex(v)) STORED); CREATE TABLE copied (LIKE made INCLUDING ALL);
INSERT INTO copied VALUES ('a'); --> refused: soundex
CREATE TABLE keyed (v text); CREATE UNIQUE INDEX ON keyed (soundex(v));
INSERT INTO keyed VALUES ('a'); --> refused: soundex
CREATE TABLE c (p text DEFAULT soundex('a') REFERENCES p ON DELETE SET DEFAULT);
INSERT INTO c VALUES ('p'); DELETE FROM p; --> refused: soundex
CREATE VIEW w AS SELECT soundex(token) AS sound FROM t; CREATE VIEW above AS SELECT * FROM w; ALTER VIEW w RENAME sound TO s;
SELECT * FROM above; --> refused: soundex
ALTER TYPE e RENAME VALUE 'a' TO 'b';
DROP TABLE t; --> 2BP01
DROP VIEW above; CREATE OR REPLACE VIEW w AS SELECT token::text AS s FROM t;
SELECT * FROM w; --> (given)

-- # A sequence read as a table
CREATE TABLE pairs (id serial, n int);
SELECT * FROM pairs_id_seq; --> refused: log_cnt

-- # A migration may mend the rows of an empty table in any way
CREATE TABLE t (v text); CREATE TABLE log (n int);
DELETE FROM t WHERE ctid NOT IN (SELECT min(ctid) FROM t GROUP BY v); UPDATE t SET v = soundex(v);
WITH noted AS (INSERT INTO log VALUES (1)) UPDATE t SET v = soundex(v); --> refused: soundex
INSERT INTO t VALUES ('a');
UPDATE t SET v = soundex(v); --> refused: soundex
