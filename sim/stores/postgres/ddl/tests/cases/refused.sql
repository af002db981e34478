-- # What riffle does not model is refused by name
CREATE TABLE t (id int PRIMARY KEY, v text, d date UNIQUE, g int GENERATED ALWAYS AS (id) STORED);
CREATE VIEW w AS SELECT id FROM t; CREATE VIEW above AS SELECT * FROM w; CREATE UNIQUE INDEX i ON t (v);
DO $$ BEGIN IF true THEN CREATE TABLE u (); END IF; END $$; --> refused: PL/pgSQL
DO $$ DECLARE n int; BEGIN CREATE TABLE u (); END $$; --> refused: PL/pgSQL
DO $$ BEGIN INSERT INTO t VALUES (1); END $$; --> refused: PL/pgSQL
DO $$ BEGIN SELECT 1 INTO u; END $$; --> refused: PL/pgSQL
DO $$ BEGIN CREATE TABLE t (); EXCEPTION WHEN others THEN DROP TABLE t; END $$; --> refused: PL/pgSQL
DO $$ BEGIN CREATE TABLE t (); EXCEPTION WHEN no_data THEN null; END $$; --> refused: no_data
DO $$ BEGIN CREATE TEMP TABLE u (); EXCEPTION WHEN others THEN null; END $$; --> refused: temporary
DO LANGUAGE plperl 'BEGIN CREATE TABLE u (); END'; --> refused: DO block
CREATE TABLE u (a int) PARTITION BY RANGE (a); --> refused: partitioning
CREATE TABLE u PARTITION OF t DEFAULT; --> refused: partitioning
ALTER TABLE t ATTACH PARTITION u DEFAULT; --> refused: partitioning
CREATE TABLE u () INHERITS (t); --> refused: inheritance
ALTER TABLE t INHERIT u; --> refused: inheritance
CREATE TABLE u OF pair; --> refused: typed table
ALTER TABLE t NOT OF; --> refused: typed
CREATE TABLE u (a int, EXCLUDE (a WITH =)); --> refused: exclusion constraint
ALTER TABLE t ADD EXCLUDE (id WITH =); --> refused: exclusion constraint
CREATE RULE r AS ON INSERT TO t DO INSTEAD NOTHING; --> refused: RULE
ALTER TABLE t DISABLE RULE r; --> refused: rule
CREATE TEMP TABLE IF NOT EXISTS t (a int); --> refused: temporary
CREATE TABLE u (a int) ON COMMIT DROP; --> refused: temporary
CREATE TABLE pg_temp.u (a int); --> refused: pg_temp
CREATE OR REPLACE TEMP VIEW w AS SELECT 1; --> refused: temporary
CREATE MATERIALIZED VIEW m AS SELECT 1; --> refused: materialized view
CREATE TABLE u (a int) USING columnar; --> refused: columnar
ALTER TABLE t SET ACCESS METHOD columnar; --> refused: ACCESS METHOD
CREATE TABLE u (a text COLLATE "en_US"); --> refused: en_US
ALTER TABLE t ALTER v TYPE text COLLATE "en_US"; --> refused: en_US
CREATE TABLE u (a timestamp REFERENCES t (d)); --> refused: foreign key from timestamp
CREATE TABLE u (LIKE w); --> refused: LIKE
CREATE TABLE u AS SELECT t FROM t; --> refused: column of type record
CREATE TABLE u AS EXECUTE prepared; --> refused: EXECUTE
CREATE TABLE u AS WITH d AS (DELETE FROM t RETURNING id) SELECT * FROM d; --> refused: writes
INSERT INTO t VALUES (1, 'a'); CREATE UNIQUE INDEX ON t (to_tsvector('english', v)); --> refused: to_tsvector
CREATE INDEX ON t USING rum (v); --> refused: rum
ALTER TABLE t ADD UNIQUE USING INDEX i DEFERRABLE; --> refused: USING INDEX
ALTER TABLE t ALTER g TYPE bigint USING 1; --> refused: generated column
CREATE SEQUENCE s CACHE 20; --> refused: CACHE
CREATE EXTENSION timescaledb; --> refused: timescaledb
DROP EXTENSION citext CASCADE; --> refused: extension
CREATE SCHEMA s CREATE TABLE u (); --> refused: CREATE SCHEMA
CREATE SCHEMA AUTHORIZATION CURRENT_USER; --> refused: current user
ALTER VIEW w ALTER id SET DEFAULT 1; --> refused: view
ALTER VIEW w RENAME id TO k; --> refused: another view
CREATE OR REPLACE VIEW w AS SELECT id, v FROM t; --> refused: another view
ALTER DATABASE app SET default_transaction_isolation = serializable; --> refused: ALTER DATABASE
CREATE PUBLICATION p FOR TABLE t; --> refused: PUBLICATION
CREATE TYPE e AS ENUM ('a'); CREATE TABLE u (es e[] DEFAULT '{a}');
ALTER TYPE e RENAME VALUE 'a' TO 'b'; --> refused: inside an array
COPY t TO stdout; --> refused: COPY
\connect app; --> refused: psql command \connect

-- # What riffle cannot evaluate is refused only where it is needed
CREATE EXTENSION fuzzystrmatch; CREATE TYPE e AS ENUM ('a'); CREATE TABLE p (id text PRIMARY KEY); INSERT INTO p VALUES ('p');
CREATE TABLE t (id int, e e, token text DEFAULT soundex('a'));
INSERT INTO t (id) VALUES (1); --> refused: soundex
ALTER TABLE t ADD more text DEFAULT soundex('b'), ALTER token TYPE varchar(9);
INSERT INTO t VALUES (1, 'a', 'given', 'too');
ALTER TABLE t ADD late text DEFAULT soundex('c'); --> refused: soundex
ALTER TABLE t ADD CHECK (soundex(token) <> ''); --> refused: soundex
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
