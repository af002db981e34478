-- # What migrations look up before they change something
CREATE SCHEMA app; CREATE EXTENSION citext; CREATE TYPE mood AS ENUM ('sad', 'fine'); CREATE DOMAIN app.positive AS int CHECK (VALUE > 0);
CREATE TABLE app.t (id serial PRIMARY KEY, m mood NOT NULL, name varchar(9) UNIQUE, n app.positive, tags text[], up int REFERENCES app.t, CHECK (id > 0));
CREATE INDEX by_mood ON app.t (m); CREATE VIEW v AS SELECT 1 AS one;
SELECT column_name, ordinal_position, is_nullable, data_type, udt_name, character_maximum_length FROM information_schema.columns WHERE table_schema = 'app' AND table_name = 't' ORDER BY 2; --> (id,1,NO,integer,int4,) (m,2,NO,USER-DEFINED,mood,) (name,3,YES,"character varying",varchar,9) (n,4,YES,integer,int4,) (tags,5,YES,ARRAY,_text,) (up,6,YES,integer,int4,)
SELECT table_schema, table_name, table_type FROM information_schema.tables WHERE table_schema IN ('app', 'public') ORDER BY 2; --> (app,t,"BASE TABLE") (public,v,VIEW)
SELECT constraint_type FROM information_schema.table_constraints WHERE constraint_name = 't_up_fkey'; --> ("FOREIGN KEY")
SELECT c.relname, c.relkind FROM pg_catalog.pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE n.nspname = 'app' ORDER BY 1; --> (by_mood,i) (t,r) (t_id_seq,S) (t_name_key,i) (t_pkey,i)
SELECT conname, contype, confrelid = conrelid FROM pg_constraint WHERE conrelid = 'app.t'::regclass ORDER BY 1; --> (t_id_check,c,f) (t_name_key,u,f) (t_pkey,p,f) (t_up_fkey,f,t)
SELECT attname, atttypid::regtype::text, attnotnull FROM pg_attribute WHERE attrelid = 'app.t'::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum; --> (id,integer,t) (m,mood,t) (name,"character varying",f) (n,app.positive,f) (tags,text[],f) (up,integer,f)
SELECT typname, typtype FROM pg_type WHERE typname IN ('mood', 'positive', 'uuid', 'absent') ORDER BY 1; --> (mood,e) (positive,d) (uuid,b)
SELECT enumlabel FROM pg_enum WHERE enumtypid = 'mood'::regtype ORDER BY enumsortorder; --> (sad) (fine)
SELECT e.enumlabel FROM pg_type t JOIN pg_enum e ON t.oid = e.enumtypid WHERE t.typname = 'mood' AND e.enumlabel = 'sad'; --> (sad)
SELECT indexname FROM pg_indexes WHERE schemaname = 'app' AND tablename = 't' ORDER BY 1; --> (by_mood) (t_name_key) (t_pkey)
SELECT indexrelid::regclass::text, indisunique FROM pg_index WHERE indrelid = to_regclass('app.t') ORDER BY 1; --> (app.by_mood,f) (app.t_name_key,t) (app.t_pkey,t)
SELECT tablename FROM pg_tables WHERE schemaname = 'app'; --> (t)
SELECT sequence_name, start_value, maximum_value, increment FROM information_schema.sequences WHERE sequence_schema = 'app'; --> (t_id_seq,1,2147483647,1)
SELECT count(*) FROM pg_database WHERE datname = current_database(); --> (1)
SELECT t.typname FROM pg_class c JOIN pg_type t ON t.oid = c.reltype WHERE c.oid = 'app.t'::regclass; --> (t)
SELECT word, catcode FROM pg_get_keywords() WHERE word IN ('abort', 'int', 'left', 'null', 'ident', 'nulls_la') ORDER BY 1; --> (abort,U) (int,C) (left,T) (null,R)
SELECT typelem::regtype::text FROM pg_type WHERE typname = 'mood'; --> (-)
SELECT extname FROM pg_extension ORDER BY 1; --> (citext) (plpgsql)
SELECT rolname FROM pg_roles WHERE rolname IN ('postgres', 'nobody_at_all'); --> (postgres)
SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace AND pg_table_is_visible(oid); --> (v)
SELECT to_regclass('t'), to_regclass('app.t'), to_regclass('public.v'), to_regtype('int'), to_regtype('nothing'), to_regnamespace('app'); --> (,app.t,v,integer,,app)
SELECT 'absent'::regclass; --> 42P01
SELECT nextval('app.t_id_seq'::regclass), nextval('app.t_id_seq'::text), 'app.t'::regclass = 'app."t"'::regclass; --> (1,2,t)
CREATE EXTENSION citext; --> 42710
SELECT reltuples FROM pg_class; --> refused: reltuples
SELECT * FROM pg_locks; --> refused: pg_locks

-- # What extensions and event stores call
CREATE EXTENSION pgcrypto; CREATE EXTENSION "uuid-ossp";
SELECT digest('a', 'sha1'), digest('a'::bytea, 'SHA224'), hmac('a', 'key', 'sha256'), hmac('', repeat('k', 200), 'md5'), uuid_generate_v1() <> uuid_generate_v1mc(); --> ("\\x86f7e437faa5a7fce15d1ddcb9eaeaea377667b8","\\xabd37534c7d9a2efb9465de931cd7055ffdb8879563ae98078d6d6d5","\\x780c3db4ce3de5b9e55816fba98f590631d96c075271b26976238d5f4444219b","\\x93578822342dc32c0d59ce09c36b4dd1",t)
CREATE FUNCTION f() RETURNS TABLE (a int, "B" varchar(3)[]) LANGUAGE sql AS 'SELECT 1, NULL::varchar[]'; CREATE FUNCTION g(OUT a int, OUT b int) RETURNS SETOF record LANGUAGE sql AS 'SELECT 1, 2'; CREATE FUNCTION h() RETURNS xid8 LANGUAGE sql AS 'SELECT pg_current_xact_id()';
SELECT pg_get_function_result(oid) FROM pg_proc WHERE proname IN ('f', 'g') ORDER BY proname; --> ("TABLE(a integer, ""B"" character varying[])") ("SETOF record")
SELECT h() > '0'::xid8; --> (t)
