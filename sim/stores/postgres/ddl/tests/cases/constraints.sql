-- # The names that PostgreSQL makes up
CREATE TABLE p (a int, b int, PRIMARY KEY (a, b));
CREATE TABLE t (id int UNIQUE PRIMARY KEY, a int UNIQUE CHECK (a > 0) CHECK (a < 9), b int CHECK (a < b),
  UNIQUE (a, b), UNIQUE (b) INCLUDE (a), CHECK (true), FOREIGN KEY (b, a) REFERENCES p, CONSTRAINT named UNIQUE (a));
ALTER TABLE t DROP CONSTRAINT t_id_key; --> 42704
ALTER TABLE t DROP CONSTRAINT t_a_key; --> 42704
ALTER TABLE t DROP CONSTRAINT t_pkey, DROP CONSTRAINT named, DROP CONSTRAINT t_a_b_key, DROP CONSTRAINT t_b_a_key;
ALTER TABLE t DROP CONSTRAINT t_a_check, DROP CONSTRAINT t_a_check1, DROP CONSTRAINT t_check,
  DROP CONSTRAINT t_check1, DROP CONSTRAINT t_b_a_fkey;
CREATE INDEX ON t (a); CREATE INDEX ON t (a); CREATE UNIQUE INDEX ON t ((a + b), (a - b), abs(a), (b), (a::text));
DROP INDEX t_a_idx, t_a_idx1, t_expr_expr1_abs_b_a_idx;
CREATE TABLE u_pkey (x int CONSTRAINT u_a_check CHECK (x > 0)); CREATE SEQUENCE u_a_seq;
CREATE TABLE u (a serial PRIMARY KEY CHECK (a > 0));
SELECT pg_get_serial_sequence('u', 'a'); --> (public.u_a_seq1)
ALTER TABLE u DROP CONSTRAINT u_pkey1, DROP CONSTRAINT u_a_check1;
CREATE TABLE a_table_whose_name_is_very_long_indeed_and_goes_on (and_a_column_that_is_just_as_wordy serial);
SELECT pg_get_serial_sequence('a_table_whose_name_is_very_long_indeed_and_goes_on', 'and_a_column_that_is_just_as_wordy'); --> (public.a_table_whose_name_is_very_lo_and_a_column_that_is_just_as__seq)
CREATE TABLE "ééééééééééééééééééééééééééééééé" (id serial);
SELECT pg_get_serial_sequence('"ééééééééééééééééééééééééééééééé"', 'id'); --> ("public.""éééééééééééééééééééééééééééé_id_seq""")

-- # Keys and checks
CREATE TABLE t (a int PRIMARY KEY, b int PRIMARY KEY); --> 42P16
CREATE TABLE t (a int, UNIQUE (a, a)); --> 42701
CREATE TABLE t (a int, UNIQUE (b)); --> 42703
CREATE TABLE t (a int CONSTRAINT c CHECK (a > 0), CONSTRAINT c CHECK (a > 1)); --> 42710
CREATE TABLE t (a int CONSTRAINT c CHECK (a > 0) CONSTRAINT c UNIQUE); --> 42710
CREATE TABLE t (a int CONSTRAINT t UNIQUE); --> 42P07
CREATE TABLE t (a int CHECK (a)); --> 42804
CREATE TABLE t (a int CHECK (b > 0)); --> 42703
CREATE TABLE t (a int CHECK (a IN (SELECT 1))); --> 0A000
CREATE TABLE t (a int, UNIQUE USING INDEX i); --> 0A000
CREATE TABLE t (a int, b int UNIQUE NULLS NOT DISTINCT, c int UNIQUE DEFERRABLE, PRIMARY KEY (a),
  d int UNIQUE INITIALLY DEFERRED, CHECK (t.a > 0) NOT VALID);
INSERT INTO t VALUES (NULL, 1, 1, 1); --> 23502
INSERT INTO t VALUES (0, 1, 1, 1); --> 23514
INSERT INTO t VALUES (1, NULL, 1, 1), (2, 2, 2, 2);
INSERT INTO t VALUES (3, NULL, 3, 3); --> 23505
UPDATE t SET c = c + 1;
BEGIN; UPDATE t SET d = 1;
COMMIT; --> 23505

-- # Indexes
CREATE TABLE t (id int PRIMARY KEY, email text, gone bool DEFAULT false, doc json, tags text[]);
INSERT INTO t (id, email, gone) VALUES (1, 'a', false), (2, 'A', true);
CREATE UNIQUE INDEX lowered ON t (lower(email)); --> 23505
CREATE UNIQUE INDEX lowered ON t (lower(email) text_pattern_ops DESC NULLS LAST) WHERE NOT gone;
INSERT INTO t (id, email) VALUES (3, 'A'); --> 23505
INSERT INTO t (id, email) VALUES (3, 'A') ON CONFLICT (lower(email)) WHERE NOT gone DO UPDATE SET id = 9;
SELECT id, email FROM t ORDER BY id; --> (2,A) (9,a)
CREATE INDEX lowered ON t (id); --> 42P07
CREATE UNIQUE INDEX IF NOT EXISTS lowered ON t (gone);
CREATE INDEX CONCURRENTLY ON ONLY t USING gin (tags) WITH (fastupdate = off);
CREATE INDEX ON t USING gin (to_tsvector('english', email)) WHERE to_tsvector('english', email) IS NOT NULL;
CREATE UNIQUE INDEX ON t ((email COLLATE "C"));
INSERT INTO t (id, email) VALUES (4, 'd') ON CONFLICT (email) DO NOTHING;
CREATE INDEX ON t (nothing); --> 42703
CREATE INDEX ON nothing (id); --> 42P01
CREATE INDEX ON t (doc); --> 42704
CREATE INDEX ON t (id) INCLUDE ((id + 1)); --> 0A000
CREATE INDEX ON t (id) WHERE id; --> 42804
CREATE INDEX ON t (id) WHERE now() > '2020-01-01'; --> 42P17
CREATE INDEX ON t ((1 / (id - 2))); --> 22012
CREATE UNIQUE INDEX ON t USING hash (id); --> 0A000
CREATE INDEX ON t (id, id, id, id, id, id, id, id, id, id, id, id, id, id, id, id, id,
  id, id, id, id, id, id, id, id, id, id, id, id, id, id, id, id); --> 54011
ALTER TABLE t DROP email;
DROP INDEX t_to_tsvector_idx; --> 42704

-- # Foreign keys
CREATE TABLE p (id bigint PRIMARY KEY, a int, b text, late int UNIQUE DEFERRABLE, plain int, UNIQUE (a, b));
CREATE TABLE keyless (id int);
CREATE TABLE c (p int REFERENCES nothing); --> 42P01
CREATE TABLE c (p int REFERENCES keyless); --> 42704
CREATE TABLE c (p int REFERENCES p (plain)); --> 42830
CREATE TABLE c (p int REFERENCES p (late)); --> 55000
CREATE TABLE c (p int REFERENCES p (nothing)); --> 42703
CREATE TABLE c (p int REFERENCES p (a, b)); --> 42830
CREATE TABLE c (p text REFERENCES p); --> 42804
CREATE TABLE c (p numeric REFERENCES p); --> 42804
CREATE TABLE c (p int, q int, FOREIGN KEY (p, q) REFERENCES p (a, a)); --> 42830
CREATE TABLE c (p int, q int, FOREIGN KEY (p) REFERENCES p ON DELETE SET NULL (q)); --> 42P10
CREATE TABLE c (p int GENERATED ALWAYS AS (1) STORED REFERENCES p ON DELETE SET NULL); --> 42601
CREATE TABLE c (p int CONSTRAINT k REFERENCES p CONSTRAINT k REFERENCES p); --> 42710
CREATE TABLE c (id int PRIMARY KEY, up int REFERENCES c ON DELETE CASCADE, x varchar(5), y smallint,
  FOREIGN KEY (x, y) REFERENCES p (b, a) ON UPDATE CASCADE ON DELETE SET NULL (x));
INSERT INTO p (id, a, b) VALUES (1, 1, 'one'); INSERT INTO c VALUES (1, NULL, 'one', 1), (2, 1, NULL, 5);
INSERT INTO c VALUES (3, NULL, 'one', 2); --> 23503
UPDATE p SET a = 2, b = 'two';
SELECT * FROM c ORDER BY id; --> (1,,two,2) (2,1,,5)
DELETE FROM p;
SELECT * FROM c ORDER BY id; --> (1,,,2) (2,1,,5)
DELETE FROM c WHERE id = 1;
SELECT * FROM c; --> no rows
CREATE TABLE whole (a int, b text, FOREIGN KEY (a, b) REFERENCES p (a, b) MATCH FULL);
INSERT INTO whole VALUES (1, NULL); --> 23503

-- # A table cannot change while it owes a deferred check
CREATE TABLE p (id int PRIMARY KEY); INSERT INTO p VALUES (1);
CREATE TABLE c (p int CONSTRAINT k REFERENCES p DEFERRABLE INITIALLY DEFERRED);
BEGIN; INSERT INTO c VALUES (2);
ALTER TABLE p ADD note text;
ALTER TABLE c ADD note text; --> 55006
ROLLBACK;
BEGIN; INSERT INTO c VALUES (2);
TRUNCATE c; --> 55006
ROLLBACK;
BEGIN; INSERT INTO c VALUES (2);
DROP TABLE c; --> 55006
ROLLBACK;
BEGIN; DELETE FROM p;
CREATE INDEX ON c (p);
ALTER TABLE c DROP CONSTRAINT k; --> 55006
ROLLBACK;
BEGIN; DELETE FROM p;
CREATE INDEX ON p (id); --> 55006
ROLLBACK;
BEGIN; INSERT INTO c VALUES (1); SET CONSTRAINTS k IMMEDIATE; ALTER TABLE c DROP CONSTRAINT k; COMMIT;

-- # ON CONFLICT chooses a partial index only if its condition implies the index's
CREATE TABLE t (id int, n int, s text);
CREATE UNIQUE INDEX ON t (id) WHERE n > 0 AND (s IS NOT NULL OR n = 9);
INSERT INTO t VALUES (1, 1, 'a') ON CONFLICT (id) WHERE n >= 1 AND s = 'a' DO NOTHING;
INSERT INTO t VALUES (1, 1, 'a') ON CONFLICT (id) WHERE NOT (n <= 0 OR s IS NULL) DO NOTHING;
INSERT INTO t VALUES (1, 1, 'a') ON CONFLICT (id) WHERE n = ANY ('{9}') DO NOTHING;
INSERT INTO t VALUES (1, 1, 'a') ON CONFLICT (id) WHERE n >= 0 AND s = 'a' DO NOTHING; --> 42P10
INSERT INTO t VALUES (1, 1, 'a') ON CONFLICT (id) WHERE n IN (9, 8) DO NOTHING; --> 42P10
INSERT INTO t VALUES (1, 1, 'a') ON CONFLICT (id) WHERE n <> 9 AND s = 'a' DO NOTHING; --> 42P10
INSERT INTO t VALUES (1, 1, 'a') ON CONFLICT (id) WHERE n > 0 OR s = 'a' DO NOTHING; --> 42P10
INSERT INTO t VALUES (1, 1, 'a') ON CONFLICT (id) DO NOTHING; --> 42P10
SELECT count(*) FROM t; --> (1)
CREATE TABLE whole (id int PRIMARY KEY, n int);
INSERT INTO whole VALUES (1, 1);
INSERT INTO whole VALUES (1, 2) ON CONFLICT (id) DO UPDATE SET (id, n) = ROW(excluded.*) RETURNING *; --> (1,2)
