-- # List partitions
CREATE TABLE jobs (id serial, queue text, n int DEFAULT 0 CHECK (n >= 0), twice int GENERATED ALWAYS AS (n * 2) STORED, UNIQUE (id, queue)) PARTITION BY LIST (queue);
INSERT INTO jobs (queue) VALUES ('a'); --> 23514
CREATE TABLE jobs_b PARTITION OF jobs (n DEFAULT 7, CHECK (n < 100)) FOR VALUES IN ('b', NULL);
CREATE TABLE jobs_a PARTITION OF jobs FOR VALUES IN ('a', 'c');
CREATE TABLE jobs_c PARTITION OF jobs FOR VALUES IN ('c'); --> 42P17
CREATE TABLE jobs_c PARTITION OF jobs FOR VALUES FROM (1) TO (2); --> 42P16
CREATE TABLE jobs_rest PARTITION OF jobs DEFAULT;
CREATE TABLE jobs_more PARTITION OF jobs DEFAULT; --> 42P17
INSERT INTO jobs (queue) VALUES ('z'), ('b'), (NULL), ('a') RETURNING *; --> (2,z,0,0) (3,b,0,0) (4,,0,0) (5,a,0,0)
INSERT INTO jobs_b (queue) VALUES ('b') RETURNING *; --> (6,b,7,14)
INSERT INTO jobs_b (queue) VALUES ('a'); --> 23514
INSERT INTO jobs_rest (queue) VALUES ('a'); --> 23514
INSERT INTO jobs VALUES (3, 'b'); --> 23505
INSERT INTO jobs VALUES (9, 'b', 100); --> 23514
INSERT INTO jobs VALUES (9, 'a', -1); --> 23514
SELECT queue FROM jobs WHERE id < 6 AND id <> 4; --> (a) (b) (z)
CREATE TABLE jobs_z PARTITION OF jobs FOR VALUES IN ('z'); --> 23514
CREATE UNIQUE INDEX ON jobs (id); --> 0A000
INSERT INTO jobs VALUES (3, 'b', 1), (3, 'a', 1) ON CONFLICT (id, queue) DO UPDATE SET n = jobs.n + excluded.n + 1 RETURNING *; --> (3,b,2,4) (3,a,1,2)
INSERT INTO jobs VALUES (3, 'b') ON CONFLICT (id, queue) DO UPDATE SET queue = 'y'; --> 0A000
CREATE UNIQUE INDEX one_each ON jobs_a (n);
INSERT INTO jobs VALUES (20, 'c', 1) ON CONFLICT DO NOTHING RETURNING id; --> no rows
INSERT INTO jobs VALUES (20, 'c', 1) ON CONFLICT (id, queue) DO NOTHING; --> 23505
UPDATE jobs SET queue = 'b', n = 5 WHERE queue = 'z' RETURNING *; --> (2,b,5,10)
UPDATE jobs SET queue = 'b' WHERE queue = 'a'; --> 23505
UPDATE jobs_b SET queue = 'z'; --> 23514
UPDATE jobs SET queue = CASE queue WHEN 'a' THEN 'x' ELSE 'a' END, n = id WHERE queue IN ('a', 'x');
SELECT id FROM jobs_rest ORDER BY id; --> (3) (5)
SELECT * FROM jobs WHERE id = 3 AND queue = 'b' FOR UPDATE; --> (3,b,2,4)
DELETE FROM jobs WHERE queue IS NULL RETURNING id; --> (4)
ALTER TABLE jobs ADD note text NOT NULL DEFAULT 'new', DROP twice;
ALTER TABLE jobs RENAME n TO tries;
ALTER TABLE jobs ALTER tries TYPE numeric USING tries + 0.5, ADD CONSTRAINT short CHECK (length(note) < 5);
SELECT * FROM jobs_b ORDER BY id; --> (2,b,5.5,new) (3,b,2.5,new) (6,b,7.5,new)
UPDATE jobs_b SET note = 'too long'; --> 23514
ALTER TABLE jobs DROP CONSTRAINT short;
UPDATE jobs_b SET note = 'too long';
ALTER TABLE jobs DROP queue; --> 42P16
ALTER TABLE jobs_b DROP note; --> 42P16
DROP INDEX jobs_b_id_queue_key; --> 2BP01
ALTER TABLE jobs DETACH PARTITION jobs_b;
SELECT count(*) FROM jobs; --> (2)
INSERT INTO jobs_b (queue) VALUES ('any');
ALTER TABLE jobs ATTACH PARTITION jobs_b FOR VALUES IN ('b'); --> 23514
DROP TABLE jobs_a;
TRUNCATE jobs;
SELECT count(*) FROM jobs_rest; --> (0)
DROP TABLE jobs; --> 2BP01
SELECT * FROM jobs_rest; --> no rows

-- # Range partitions, two levels, other column orders, and the way that pg_dump writes them
CREATE TABLE log (gone int, day date NOT NULL, kind int NOT NULL, note text) PARTITION BY RANGE (day, kind); ALTER TABLE log DROP gone;
CREATE TABLE log_old (note text, kind int NOT NULL, day date NOT NULL); INSERT INTO log_old VALUES ('x', 1, '2023-05-05');
CREATE TABLE log_new (LIKE log) PARTITION BY LIST (kind); CREATE TABLE log_new_all PARTITION OF log_new DEFAULT;
ALTER TABLE ONLY log ATTACH PARTITION log_old FOR VALUES FROM (MINVALUE, MINVALUE) TO ('2023-01-01', 0); --> 23514
ALTER TABLE ONLY log ATTACH PARTITION log_old FOR VALUES FROM (MINVALUE, MINVALUE) TO ('2024-01-01', 5);
ALTER TABLE ONLY log ATTACH PARTITION log_new FOR VALUES FROM ('2024-01-01', 4) TO (MAXVALUE, MAXVALUE); --> 42P17
ALTER TABLE ONLY log ATTACH PARTITION log_new FOR VALUES FROM ('2024-01-01', 5) TO ('2024-01-01', 5); --> 42P17
ALTER TABLE ONLY log ATTACH PARTITION log_new FOR VALUES FROM (date '2023-12-31' + 1, 5) TO ('2025-01-01', MINVALUE);
ALTER TABLE ONLY log ADD CONSTRAINT log_pkey PRIMARY KEY (day, kind); ALTER TABLE ONLY log_old ADD CONSTRAINT log_old_pkey PRIMARY KEY (day, kind); ALTER TABLE log_new ADD PRIMARY KEY (day, kind);
ALTER INDEX log_pkey ATTACH PARTITION log_old_pkey; ALTER INDEX log_pkey ATTACH PARTITION log_new_pkey;
INSERT INTO log VALUES ('2024-01-01', 4, 'a'), ('2024-01-01', 5, 'b'), ('2024-12-31', 0, 'c');
INSERT INTO log VALUES ('2025-01-01', 0, 'd'); --> 23514
INSERT INTO log_new VALUES ('2020-01-01', 0, 'd'); --> 23514
INSERT INTO log VALUES ('2024-01-01', 5, 'again'); --> 23505
SELECT * FROM log_old ORDER BY day; --> (x,1,2023-05-05) (a,4,2024-01-01)
UPDATE log SET kind = 9 - kind, note = note || '!' WHERE note = 'a' OR kind = 1 RETURNING *; --> 23505
UPDATE log SET day = day + 300, note = note || '!' WHERE kind = 1 RETURNING *; --> (2024-02-29,1,x!)
SELECT * FROM log_new_all ORDER BY day; --> (2024-01-01,5,b) (2024-02-29,1,x!) (2024-12-31,0,c)
SELECT note FROM log WHERE day = '2024-01-01' AND kind = 4; --> (a)
SELECT relname, relkind, relispartition FROM pg_class WHERE relname LIKE 'log%' ORDER BY 1; --> (log,p,f) (log_new,p,t) (log_new_all,r,t) (log_new_all_pkey,i,t) (log_new_pkey,I,t) (log_old,r,t) (log_old_pkey,i,t) (log_pkey,I,f)
CREATE TABLE odd (day date NOT NULL, kind bigint NOT NULL, note text);
ALTER TABLE log ATTACH PARTITION odd DEFAULT; --> 42804
CREATE TABLE words (w text) PARTITION BY LIST (lower(left(w, 1))); CREATE TABLE words_a PARTITION OF words FOR VALUES IN ('a');
INSERT INTO words VALUES ('Apple');
INSERT INTO words VALUES ('Pear'); --> 23514

-- # Hash partitions hold what PostgreSQL's do
CREATE TABLE h (i int, b bigint, t text, u uuid, d date, at timestamptz, f bool) PARTITION BY HASH (i, b, t, u, d, at, f);
CREATE TABLE h0 PARTITION OF h FOR VALUES WITH (MODULUS 2, REMAINDER 0); CREATE TABLE h1 PARTITION OF h FOR VALUES WITH (MODULUS 4, REMAINDER 1);
CREATE TABLE h2 PARTITION OF h FOR VALUES WITH (MODULUS 4, REMAINDER 2); --> 42P17
CREATE TABLE h2 PARTITION OF h DEFAULT; --> 42P16
CREATE TABLE h3 PARTITION OF h FOR VALUES WITH (MODULUS 4, REMAINDER 3);
INSERT INTO h SELECT n, n * 5000000000, nullif(repeat('é', n + 9), ''), md5(n::text)::uuid, date '2000-01-01' + n, to_timestamp(n * 1e8), n % 3 = 0 FROM generate_series(-12, 12) n;
SELECT (SELECT array_agg(i ORDER BY i) FROM h1), (SELECT array_agg(i ORDER BY i) FROM h3); --> ("{-12,-10,-8,-5,-4,-2,-1,0,3}",{4})

-- # Foreign keys from and to partitioned tables
CREATE TABLE queues (name text PRIMARY KEY); INSERT INTO queues VALUES ('a'), ('b'), ('c');
CREATE TABLE jobs (id int, queue text REFERENCES queues ON UPDATE CASCADE ON DELETE CASCADE, PRIMARY KEY (queue, id)) PARTITION BY LIST (queue);
CREATE TABLE jobs_a PARTITION OF jobs FOR VALUES IN ('a'); CREATE TABLE jobs_rest PARTITION OF jobs DEFAULT;
CREATE TABLE runs (id int, queue text, FOREIGN KEY (queue, id) REFERENCES jobs ON UPDATE CASCADE);
INSERT INTO jobs VALUES (1, 'a'), (2, 'b'), (3, 'c'); INSERT INTO runs VALUES (1, 'a'), (2, 'b');
INSERT INTO jobs VALUES (4, 'x'); --> 23503
INSERT INTO runs VALUES (2, 'a'); --> 23503
DELETE FROM jobs_a; --> 23503
DELETE FROM queues WHERE name = 'b'; --> 23503
DELETE FROM queues WHERE name = 'c';
UPDATE queues SET name = 'z' WHERE name = 'a';
SELECT * FROM runs NATURAL JOIN jobs_rest ORDER BY id; --> (1,z) (2,b)
TRUNCATE jobs_rest; --> 0A000
ALTER TABLE jobs DROP CONSTRAINT jobs_queue_fkey;
INSERT INTO jobs VALUES (4, 'x');

-- # Triggers and policies of partitioned tables
CREATE TABLE t (id int, bin text, n int) PARTITION BY LIST (bin); CREATE TABLE t_a PARTITION OF t FOR VALUES IN ('a'); CREATE TABLE seen (at serial, what text);
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO seen (what) VALUES (concat_ws(' ', TG_WHEN, TG_OP, TG_TABLE_NAME, NEW.n)); RETURN coalesce(NEW, OLD); END $$;
CREATE FUNCTION total() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO seen (what) SELECT string_agg(bin || n, '' ORDER BY n) FROM fresh; RETURN NULL; END $$;
CREATE TRIGGER early BEFORE INSERT OR UPDATE OR DELETE ON t FOR EACH ROW EXECUTE FUNCTION note();
CREATE TRIGGER late AFTER INSERT OR UPDATE OF n OR DELETE ON t FOR EACH ROW EXECUTE FUNCTION note();
CREATE TRIGGER big AFTER UPDATE ON t FOR EACH ROW WHEN (NEW.n > 5) EXECUTE FUNCTION note();
CREATE TRIGGER whole AFTER UPDATE ON t REFERENCING NEW TABLE AS fresh EXECUTE FUNCTION total();
CREATE TABLE t_b (n int, bin text, id int); ALTER TABLE t ATTACH PARTITION t_b FOR VALUES IN ('b');
INSERT INTO t VALUES (1, 'a', 1), (2, 'b', 7);
UPDATE t SET bin = 'b', n = n + 1;
SELECT what FROM seen ORDER BY at; --> ("BEFORE INSERT t_a 1") ("BEFORE INSERT t_b 7") ("AFTER INSERT t_a 1") ("AFTER INSERT t_b 7") ("BEFORE UPDATE t_a 2") ("BEFORE DELETE t_a") ("BEFORE INSERT t_b 2") ("BEFORE UPDATE t_b 8") ("AFTER DELETE t_a") ("AFTER INSERT t_b 2") ("AFTER UPDATE t_b 8") ("AFTER UPDATE t_b 8") (b2b8)
DROP TRIGGER early ON t; ALTER TABLE t DISABLE TRIGGER late; TRUNCATE seen; DELETE FROM t WHERE id = 1;
SELECT what FROM seen; --> no rows
ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY small ON t USING (n < 5); GRANT ALL ON t, seen, seen_at_seq TO pg_monitor; SET ROLE pg_monitor;
INSERT INTO t VALUES (9, 'b', 1) RETURNING *; --> (9,b,1)
INSERT INTO t VALUES (1, 'b', 9); --> 42501
UPDATE t SET bin = 'a', n = 6; --> 42501
SELECT * FROM t; --> (9,b,1)

-- # Typed tables, temporary tables, and statements inside CREATE SCHEMA
CREATE TYPE pair AS (a int, b text); CREATE TABLE pairs OF pair (a PRIMARY KEY, b DEFAULT 'none'); INSERT INTO pairs VALUES (1);
CREATE TEMP TABLE pairs AS SELECT a + 1 AS a FROM pairs; CREATE TABLE kept AS SELECT * FROM pairs;
SELECT * FROM pairs, public.pairs AS lasting, public.kept; --> (2,1,none,2)
DROP TABLE pairs;
BEGIN; CREATE TEMP TABLE brief (n serial PRIMARY KEY) ON COMMIT DROP; INSERT INTO brief DEFAULT VALUES; INSERT INTO pairs SELECT n + 5 FROM brief; COMMIT;
SELECT * FROM brief; --> 42P01
CREATE TABLE brief () ON COMMIT DROP; --> 42P16
CREATE SCHEMA app CREATE TABLE things (n int) CREATE VIEW all_of AS SELECT count(*) FROM things, pairs;
SELECT * FROM app.all_of; --> (0)
