-- # Privileges
DROP ROLE IF EXISTS riffle_ann, riffle_staff; CREATE ROLE riffle_staff; CREATE USER riffle_ann IN ROLE riffle_staff;
CREATE ROLE riffle_ann; --> 42710
CREATE SCHEMA hidden; CREATE TABLE hidden.t (id int); GRANT SELECT ON hidden.t TO PUBLIC; CREATE TABLE t (id serial PRIMARY KEY, open text, secret text); INSERT INTO t (open) VALUES ('a');
CREATE VIEW v AS SELECT secret FROM t; CREATE VIEW own WITH (security_invoker) AS SELECT secret FROM t; GRANT SELECT ON v, own TO riffle_staff;
CREATE FUNCTION who() RETURNS text LANGUAGE sql AS 'SELECT current_user::text'; CREATE FUNCTION peek() RETURNS text SECURITY DEFINER LANGUAGE sql AS 'SELECT count(secret) || who() FROM t';
CREATE FUNCTION barred() RETURNS int RETURN 1; REVOKE EXECUTE ON FUNCTION barred FROM PUBLIC; CREATE FUNCTION escape() RETURNS void SECURITY DEFINER LANGUAGE plpgsql AS 'BEGIN RESET ROLE; END';
SET ROLE riffle_nobody; --> 22023
SET ROLE riffle_ann;
SELECT who(), peek(), who(), session_user, current_setting('role'), pg_has_role('riffle_staff', 'member'); --> (riffle_ann,0postgres,riffle_ann,postgres,riffle_ann,t)
SELECT count(*) FROM t; --> 42501
SELECT * FROM hidden.t; --> 42501
SELECT barred(); --> 42501
SELECT escape(); --> 42501
SELECT * FROM v; --> ()
SELECT * FROM own; --> 42501
RESET ALL;
TRUNCATE t; --> 42501
RESET ROLE; GRANT SELECT (id, open), UPDATE (open), INSERT (open) ON t TO riffle_staff; SET ROLE riffle_ann;
SELECT count(*), max(open) FROM t; --> (1,a)
SELECT * FROM t; --> 42501
SELECT id FROM t WHERE secret IS NULL; --> 42501
UPDATE t SET open = open || 'b' RETURNING id; --> (1)
UPDATE t SET secret = 'x'; --> 42501
DELETE FROM t; --> 42501
INSERT INTO t (open) VALUES ('c'); --> 42501
RESET ROLE; GRANT USAGE ON ALL SEQUENCES IN SCHEMA public TO riffle_ann; GRANT USAGE ON SCHEMA hidden TO riffle_ann; SET ROLE riffle_ann;
INSERT INTO t (open) VALUES ('c') RETURNING id; --> (2)
INSERT INTO t (secret) VALUES ('c'); --> 42501
SELECT * FROM hidden.t; --> no rows
RESET ROLE; ALTER ROLE riffle_ann NOINHERIT;
BEGIN; SET LOCAL ROLE riffle_ann;
SELECT id FROM t; --> 42501
ROLLBACK; ALTER ROLE riffle_ann INHERIT; REVOKE ALL ON t FROM riffle_staff; ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT SELECT ON TABLES TO riffle_ann; CREATE TABLE later (id int);
SELECT set_config('role', 'riffle_ann', false); --> (riffle_ann)
SELECT id FROM t; --> 42501
SELECT * FROM later; --> no rows
SET SESSION AUTHORIZATION riffle_ann;
SET ROLE postgres; --> 42501
SET ROLE riffle_staff; DISCARD SEQUENCES;
SELECT current_user, session_user; --> (riffle_staff,riffle_ann)
RESET SESSION AUTHORIZATION; ALTER TABLE t OWNER TO riffle_staff; SET ROLE riffle_ann;
DELETE FROM t RETURNING id; --> (1) (2)

-- # Policies
DROP ROLE IF EXISTS riffle_ann, riffle_staff; CREATE ROLE riffle_staff BYPASSRLS; CREATE ROLE riffle_ann;
CREATE TABLE notes (id int PRIMARY KEY, owner text, shared bool DEFAULT false, body text); CREATE TABLE tags (note int REFERENCES notes, tag text); GRANT ALL ON ALL TABLES IN SCHEMA public TO PUBLIC;
INSERT INTO notes VALUES (1, 'ann', false, '1'), (2, 'bob', true, '2'), (3, 'bob', false, 'x'); INSERT INTO tags VALUES (1, 'a'), (3, 'c');
CREATE FUNCTION me() RETURNS text STABLE RETURN current_setting('app.me', true); ALTER TABLE notes ENABLE ROW LEVEL SECURITY; SET app.me = 'ann'; SET ROLE riffle_ann;
SELECT id FROM notes; --> no rows
INSERT INTO notes VALUES (4, 'ann'); --> 42501
RESET ROLE; CREATE POLICY mine ON notes USING (owner = (SELECT me())); CREATE POLICY seen ON notes FOR SELECT TO riffle_ann USING (shared); CREATE POLICY others ON notes TO riffle_staff USING (true); SET ROLE riffle_ann;
SELECT id FROM notes WHERE body::int > 0 ORDER BY id; --> (1) (2)
SELECT id FROM notes FOR UPDATE; --> (1)
SELECT tag, id FROM tags LEFT JOIN notes ON id = note ORDER BY tag; --> (a,1) (c,)
UPDATE notes SET body = '5' RETURNING id; --> (1)
UPDATE notes SET owner = 'bob'; --> 42501
DELETE FROM notes WHERE id > 1 RETURNING id; --> no rows
INSERT INTO notes VALUES (4, 'ann') RETURNING id; --> (4)
INSERT INTO notes VALUES (3, 'ann'); --> 23505
INSERT INTO notes VALUES (3, 'ann') ON CONFLICT DO NOTHING RETURNING id; --> no rows
INSERT INTO notes VALUES (2, 'ann') ON CONFLICT (id) DO UPDATE SET owner = 'ann'; --> 42501
INSERT INTO notes VALUES (4, 'ann') ON CONFLICT (id) DO UPDATE SET owner = 'bob'; --> 42501
INSERT INTO notes VALUES (4, 'ann') ON CONFLICT (id) DO UPDATE SET body = '4' RETURNING body; --> (4)
INSERT INTO tags VALUES (3, 'unseen');
RESET ROLE; CREATE POLICY drop_box ON notes FOR INSERT WITH CHECK (true); CREATE POLICY small ON notes AS RESTRICTIVE USING (id <> 4) WITH CHECK (id < 10); SET ROLE riffle_ann;
INSERT INTO notes VALUES (5, 'bob');
INSERT INTO notes VALUES (6, 'bob') RETURNING id; --> 42501
INSERT INTO notes VALUES (10, 'ann'); --> 42501
SELECT id FROM notes ORDER BY id; --> (1) (2)
RESET ROLE; ALTER TABLE tags ENABLE ROW LEVEL SECURITY; CREATE POLICY via ON tags USING (EXISTS (SELECT FROM notes WHERE notes.id = tags.note));
CREATE VIEW all_tags AS SELECT * FROM tags; CREATE VIEW my_tags WITH (security_invoker = on) AS SELECT * FROM tags; GRANT SELECT ON all_tags, my_tags TO PUBLIC; SET ROLE riffle_ann;
SELECT (SELECT count(*) FROM tags), (SELECT count(*) FROM all_tags), (SELECT count(*) FROM my_tags); --> (1,3,1)
RESET ROLE; ALTER POLICY seen ON notes USING (id IN (SELECT note FROM tags)); SET ROLE riffle_ann;
SELECT id FROM notes; --> 42P17
RESET ROLE; CREATE FUNCTION tagged(int) RETURNS bool SECURITY DEFINER LANGUAGE sql AS 'SELECT $1 IN (SELECT note FROM tags)'; ALTER POLICY seen ON notes USING (tagged(id)); SET ROLE riffle_ann;
SELECT id FROM notes ORDER BY id; --> (1) (3)
SET ROLE riffle_staff;
SELECT count(*) FROM notes; --> (5)
RESET ROLE;
DROP FUNCTION tagged; --> 2BP01
ALTER TABLE notes DROP owner; --> 2BP01
CREATE POLICY mine ON notes USING (true); --> 42710
CREATE POLICY wrong ON notes FOR SELECT WITH CHECK (true); --> 42601
CREATE POLICY wrong ON notes USING (nothing); --> 42703
DROP POLICY seen ON notes; ALTER POLICY mine ON notes RENAME TO owned; ALTER TABLE notes OWNER TO riffle_ann; SET ROLE riffle_ann;
SELECT count(*) FROM notes; --> (5)
ALTER TABLE notes FORCE ROW LEVEL SECURITY;
SELECT count(*) FROM notes; --> (1)
ALTER TABLE notes DISABLE ROW LEVEL SECURITY;
SELECT count(*) FROM notes; --> (5)

-- # One text is planned again for each role
DROP ROLE IF EXISTS riffle_ann, riffle_staff; CREATE ROLE riffle_staff; CREATE ROLE riffle_ann;
CREATE TABLE t (id int); INSERT INTO t VALUES (1), (2); GRANT SELECT ON t TO riffle_ann; ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING (id = 1);
SELECT count(*) FROM t; --> (2)
SET ROLE riffle_ann;
SELECT count(*) FROM t; --> (1)
SET row_security = off;
SELECT count(*) FROM t; --> 42501
RESET row_security; SET ROLE riffle_staff;
SELECT count(*) FROM t; --> 42501

-- # Views, sequences, functions and settings
DROP ROLE IF EXISTS riffle_ann, riffle_staff; CREATE ROLE riffle_ann;
CREATE TABLE t (id int GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY, v int, secret int); CREATE VIEW shown AS SELECT * FROM t;
CREATE FUNCTION f(int) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN 1; END'; REVOKE ALL ON FUNCTION f FROM PUBLIC;
CREATE FUNCTION quiet() RETURNS text SECURITY DEFINER SET session_replication_role = replica RETURN current_setting('session_replication_role');
GRANT SELECT (id) ON shown TO riffle_ann; GRANT SELECT (id, v), INSERT, UPDATE ON t TO riffle_ann; SET ROLE riffle_ann;
INSERT INTO t DEFAULT VALUES RETURNING id; --> (1)
SELECT id FROM shown; --> (1)
SELECT secret FROM shown; --> 42501
SELECT id FROM shown FOR UPDATE; --> 42501
SELECT last_value FROM t_id_seq; --> 42501
SELECT setval('t_id_seq', 5); --> 42501
INSERT INTO t VALUES (1, 1, 1) ON CONFLICT (id) DO UPDATE SET v = excluded.v;
INSERT INTO t VALUES (1, 1, 1) ON CONFLICT (id) DO UPDATE SET v = excluded.secret; --> 42501
SELECT f(v) FROM t WHERE v = 9; --> 42501
SET session_replication_role = replica; --> 42501
SELECT quiet(); --> (replica)
RESET ROLE; GRANT SET ON PARAMETER session_replication_role TO riffle_ann; SET ROLE riffle_ann;
SET session_replication_role = replica;
RESET ROLE; REVOKE SET ON PARAMETER session_replication_role FROM riffle_ann;

-- # Owners
DROP ROLE IF EXISTS riffle_ann, riffle_staff; CREATE ROLE riffle_staff; CREATE ROLE riffle_ann;
CREATE TABLE p (id int PRIMARY KEY); CREATE TABLE c (id int REFERENCES p ON DELETE CASCADE); INSERT INTO p VALUES (1), (2); INSERT INTO c VALUES (1), (2);
CREATE TABLE log (what text); GRANT ALL ON p, log TO PUBLIC; ALTER TABLE c OWNER TO riffle_staff;
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO log VALUES (TG_WHEN || ':' || current_user); RETURN OLD; END $$;
CREATE TRIGGER b BEFORE DELETE ON c FOR EACH ROW EXECUTE FUNCTION note(); CREATE TRIGGER a AFTER DELETE ON c FOR EACH ROW EXECUTE FUNCTION note();
SET ROLE riffle_ann; DELETE FROM p WHERE id = 1;
SELECT * FROM log ORDER BY 1; --> (AFTER:riffle_ann) (BEFORE:riffle_staff)
RESET ROLE; REVOKE DELETE ON c FROM riffle_staff;
DELETE FROM p; --> 42501
SET ROLE riffle_staff;
SELECT * FROM c; --> (2)
DELETE FROM c; --> 42501
RESET ROLE; ALTER TABLE c OWNER TO riffle_ann; SET ROLE riffle_ann;
DELETE FROM c; --> 42501
GRANT ALL ON c TO riffle_ann;
DELETE FROM c RETURNING id; --> (2)

-- # A role's own schema
DROP ROLE IF EXISTS riffle_ann, riffle_staff; CREATE ROLE riffle_ann; CREATE SCHEMA AUTHORIZATION riffle_ann;
CREATE VIEW here AS SELECT 'public' AS name; CREATE VIEW riffle_ann.here AS SELECT 'own' AS name; GRANT SELECT ON here, riffle_ann.here TO PUBLIC; SET ROLE riffle_ann;
SELECT * FROM here; --> (own)
SET search_path = public, "$user";
SELECT * FROM here; --> (public)
SET search_path = "$user";
SELECT * FROM here; --> (own)

-- # Handing over what a role owns
DROP ROLE IF EXISTS riffle_ann, riffle_staff; CREATE ROLE riffle_ann; CREATE ROLE riffle_staff;
CREATE SCHEMA s AUTHORIZATION riffle_ann CREATE TABLE t (id int); CREATE TABLE other (id int); GRANT ALL ON other TO riffle_ann; SET ROLE riffle_ann;
SELECT * FROM s.t, other; --> no rows
RESET ROLE; REASSIGN OWNED BY riffle_ann TO riffle_staff; DROP OWNED BY riffle_ann; SET ROLE riffle_ann;
SELECT * FROM s.t; --> 42501
SELECT * FROM other; --> 42501
SET ROLE riffle_staff;
SELECT * FROM s.t; --> no rows
RESET ROLE; DROP ROLE riffle_ann;
