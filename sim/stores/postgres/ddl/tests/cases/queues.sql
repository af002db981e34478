-- # A queue with states and retries, in the manner of Oban and pg-boss
CREATE TYPE state AS ENUM ('ready', 'retry', 'active', 'done');
CREATE TABLE jobs (id bigserial PRIMARY KEY, state state NOT NULL DEFAULT 'ready', args jsonb, errors jsonb[] NOT NULL DEFAULT ARRAY[]::jsonb[], attempt int DEFAULT 0, key text, due timestamp DEFAULT timezone('UTC', now()));
CREATE UNIQUE INDEX ON jobs (coalesce(key, id::text)) WHERE state <= 'active';
INSERT INTO jobs (args, key) SELECT args, key FROM json_to_recordset('[{"args":{"n":1},"key":"k"},{"args":{"n":2}},{"key":"k"},{}]') AS given (args jsonb, key text) ON CONFLICT DO NOTHING RETURNING id; --> (1) (2) (4)
WITH next AS (SELECT id FROM jobs WHERE state < 'active' ORDER BY due, id LIMIT 2 FOR UPDATE SKIP LOCKED) UPDATE jobs j SET state = 'active', attempt = j.attempt + 1 FROM next WHERE j.id = next.id;
UPDATE jobs SET state = 'retry', errors = array_append(errors, '{"e":1}'), due = due + exp(least(attempt, 10))::int * interval '1 second' WHERE id = 1 RETURNING errors; --> ("{""{\\""e\\"": 1}""}")
WITH gone AS (DELETE FROM jobs WHERE id IN (SELECT unnest('{2}'::int8[])) RETURNING *), again AS (INSERT INTO jobs (id, state, args) SELECT id, CASE WHEN attempt < 2 THEN 'retry'::state ELSE 'done' END, args FROM gone RETURNING *) SELECT count(*) FROM again;
UPDATE jobs SET args = jsonb_set(args, '{n}', to_jsonb((args ->> 'n')::int + 1)) WHERE id IN (SELECT id FROM jobs ORDER BY id FOR NO KEY UPDATE SKIP LOCKED FETCH FIRST ROW ONLY) RETURNING args; --> ("{""n"": 2}")
SELECT id, state, args, attempt FROM jobs WHERE state = ANY ('{ready,retry}') ORDER BY id; --> (1,retry,"{""n"": 2}",1) (2,retry,"{""n"": 2}",0) (4,ready,,0)
SELECT pg_notify('jobs', payload) FROM json_array_elements_text('["a"]') AS payload; --> ("")

-- # Jobs in lanes that run one at a time, in the manner of Graphile Worker
CREATE TABLE lanes (id int PRIMARY KEY, worker text, free bool GENERATED ALWAYS AS (worker IS NULL) STORED);
CREATE TABLE jobs (id int PRIMARY KEY, lane int, flags jsonb, worker text);
INSERT INTO lanes VALUES (1); INSERT INTO jobs VALUES (1, 1), (2, 1), (3, NULL);
WITH j AS (SELECT * FROM jobs WHERE worker IS NULL AND (lane IS NULL OR lane IN (SELECT id FROM lanes WHERE free FOR UPDATE SKIP LOCKED)) AND (flags ?| '{slow}'::text[]) IS NOT TRUE ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED), l AS (UPDATE lanes SET worker = 'a' FROM j WHERE lanes.id = j.lane) UPDATE jobs SET worker = 'a' FROM j WHERE jobs.id = j.id;
SELECT id FROM jobs WHERE worker IS NULL AND (lane IS NULL OR EXISTS (SELECT FROM lanes WHERE id = lane AND free FOR UPDATE SKIP LOCKED)) ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED; --> (3)
DELETE FROM jobs USING unnest('{1}'::int8[]) n (n) WHERE id = n RETURNING id, worker; --> (1,a)

-- # Claims by advisory lock, in the manner of GoodJob
CREATE TABLE jobs (id int PRIMARY KEY); INSERT INTO jobs VALUES (1), (2);
SELECT id FROM jobs WHERE id IN (WITH some_jobs AS MATERIALIZED (SELECT id FROM jobs ORDER BY id LIMIT 5) SELECT id FROM some_jobs WHERE pg_try_advisory_lock(('x' || substr(md5('jobs-' || id), 1, 16))::bit(64)::bigint) LIMIT 1); --> (1)
SELECT pg_advisory_unlock(('x' || substr(md5('jobs-' || id), 1, 16))::bit(64)::bigint) FROM jobs ORDER BY id; --> (t) (f)
