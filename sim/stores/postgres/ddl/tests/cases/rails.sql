-- # What Active Record 6.1 sends
SET client_min_messages TO 'warning';
SET standard_conforming_strings = on;
SET SESSION timezone TO 'UTC';
SELECT 1; --> (1)
CREATE EXTENSION IF NOT EXISTS "pgcrypto";
CREATE EXTENSION IF NOT EXISTS "citext";
DROP TABLE IF EXISTS "users" CASCADE;
CREATE TABLE "users" ("id" bigserial primary key, "email" citext NOT NULL, "name" character varying(80), "balance" decimal(10,2) DEFAULT 0.0, "prefs" jsonb DEFAULT '{}', "tags" character varying[] DEFAULT '{}', "lock_version" integer DEFAULT 0, "posts_count" integer DEFAULT 0, "last_ip" inet, "admin" boolean DEFAULT FALSE, "created_at" timestamp(6) NOT NULL, "updated_at" timestamp(6) NOT NULL);
CREATE UNIQUE INDEX "index_users_on_email" ON "users" ("email");
CREATE TABLE "posts" ("id" uuid DEFAULT md5('post')::uuid NOT NULL PRIMARY KEY, "user_id" bigint, "title" text, "state" integer DEFAULT 0, "day" date, "created_at" timestamp(6) NOT NULL, "updated_at" timestamp(6) NOT NULL, CONSTRAINT "fk_rails_5b5ddfd518" FOREIGN KEY ("user_id") REFERENCES "users" ("id") ON DELETE CASCADE, CONSTRAINT st CHECK (state >= 0));
CREATE INDEX "index_posts_on_user_id" ON "posts" ("user_id");
COMMENT ON COLUMN "posts"."title" IS 't';
CREATE TABLE "ready" ("id" bigserial primary key, "job_id" bigint NOT NULL, "queue_name" character varying, "priority" integer DEFAULT 0);
CREATE INDEX "index_ready_on_priority_and_job_id" ON "ready" ("priority", "job_id");
CREATE UNIQUE INDEX "index_users_on_lower_name" ON "users" (lower(name)) WHERE admin;
ALTER TABLE "posts" RENAME COLUMN "title" TO "subject";
ALTER TABLE "posts" ALTER COLUMN "state" TYPE bigint;
UPDATE "posts" SET "subject"='x' WHERE "subject" IS NULL;
ALTER TABLE "posts" ALTER COLUMN "subject" SET NOT NULL;
ALTER TABLE "posts" ALTER COLUMN "subject" SET DEFAULT 's';
ALTER TABLE "ready" RENAME TO "readies";
ALTER INDEX "ready_pkey" RENAME TO "readies_pkey";
ALTER TABLE "public"."ready_id_seq" RENAME TO "readies_id_seq";
ALTER INDEX "index_ready_on_priority_and_job_id" RENAME TO "index_readies_on_priority_and_job_id";
ALTER TABLE "posts" ADD "owner_type" character varying;
ALTER TABLE "posts" ADD "owner_id" bigint;
CREATE INDEX "index_posts_on_owner" ON "posts" ("owner_type", "owner_id");
ALTER TABLE "posts" DROP COLUMN "owner_type";
BEGIN;
SELECT 1 AS one FROM "users" WHERE LOWER("users"."email") = LOWER('A@x.io') LIMIT '1'; --> no rows
INSERT INTO "users" ("email", "name", "prefs", "tags", "created_at", "updated_at", "lock_version") VALUES ('A@x.io', 'Ann', '{"a": 1}', '{x}', '2025-06-01 12:00:00', '2025-06-01 12:00:00', '0') RETURNING "id"; --> (1)
COMMIT;
BEGIN;
INSERT INTO "posts" ("user_id", "subject", "day", "created_at", "updated_at") VALUES ('1', 'p', '2025-01-02', '2025-06-01 12:00:00', '2025-06-01 12:00:00') RETURNING "id"; --> (42b90196-b487-c540-6909-7a68fe98ab6f)
UPDATE "users" SET "posts_count" = COALESCE("posts_count", 0) + '1', "lock_version" = COALESCE("lock_version", 0) + '1', "updated_at" = '2025-06-01 12:00:00' WHERE "users"."id" = '1';
COMMIT;
SELECT "users".* FROM "users" WHERE "users"."email" = 'a@X.io' LIMIT '1'; --> (1,A@x.io,Ann,0.00,"{""a"": 1}",{x},1,1,,f,"2025-06-01 12:00:00","2025-06-01 12:00:00")
SELECT "users".* FROM "users" WHERE "users"."email" = 'b@x.io' LIMIT '1'; --> no rows
BEGIN;
SELECT 1 AS one FROM "users" WHERE LOWER("users"."email") = LOWER('b@x.io') LIMIT '1'; --> no rows
INSERT INTO "users" ("email", "created_at", "updated_at", "lock_version") VALUES ('b@x.io', '2025-06-01 12:00:00', '2025-06-01 12:00:00', '0') RETURNING "id"; --> (2)
COMMIT;
BEGIN;
INSERT INTO "readies" ("job_id") VALUES ('1') RETURNING "id"; --> (1)
COMMIT;
SELECT "users".* FROM "users" WHERE "users"."id" = '1' LIMIT '1'; --> (1,A@x.io,Ann,0.00,"{""a"": 1}",{x},1,1,,f,"2025-06-01 12:00:00","2025-06-01 12:00:00")
BEGIN;
SELECT "users".* FROM "users" WHERE "users"."id" = '1' LIMIT '1' FOR UPDATE; --> (1,A@x.io,Ann,0.00,"{""a"": 1}",{x},1,1,,f,"2025-06-01 12:00:00","2025-06-01 12:00:00")
SELECT 1 AS one FROM "users" WHERE LOWER("users"."email") = LOWER('A@x.io') AND "users"."id" != '1' LIMIT '1'; --> no rows
UPDATE "users" SET "balance" = '5.5', "updated_at" = '2025-06-01 12:00:00', "lock_version" = '2' WHERE "users"."id" = '1' AND "users"."lock_version" = '1';
COMMIT;
UPDATE "users" SET "balance" = COALESCE("balance", 0) + '2.0', "lock_version" = COALESCE("lock_version", 0) + '1' WHERE "users"."id" = '1';
BEGIN;
SET TRANSACTION ISOLATION LEVEL SERIALIZABLE;
SAVEPOINT active_record_1;
SELECT COUNT(*) FROM "users"; --> (2)
RELEASE SAVEPOINT active_record_1;
COMMIT;
INSERT INTO "users" ("email","name","created_at","updated_at") VALUES ('a@x.io', 'Z', '2025-06-01 12:00:00', '2025-06-01 12:00:00') ON CONFLICT ("email") DO UPDATE SET "name"=excluded."name","created_at"=excluded."created_at","updated_at"=excluded."updated_at" RETURNING "id"; --> (1)
INSERT INTO "readies" ("job_id") VALUES (2), (3) ON CONFLICT DO NOTHING RETURNING "id"; --> (2) (3)
SELECT DISTINCT "users"."id" AS alias_0, "users"."id" FROM "users" LEFT OUTER JOIN "posts" ON "posts"."user_id" = "users"."id" ORDER BY "users"."id" ASC LIMIT '2'; --> (1,1) (2,2)
SELECT "users"."id" AS t0_r0, "users"."email" AS t0_r1, "users"."name" AS t0_r2, "users"."balance" AS t0_r3, "users"."prefs" AS t0_r4, "users"."tags" AS t0_r5, "users"."lock_version" AS t0_r6, "users"."posts_count" AS t0_r7, "users"."last_ip" AS t0_r8, "users"."admin" AS t0_r9, "users"."created_at" AS t0_r10, "users"."updated_at" AS t0_r11, "posts"."id" AS t1_r0, "posts"."user_id" AS t1_r1, "posts"."subject" AS t1_r2, "posts"."state" AS t1_r3, "posts"."day" AS t1_r4, "posts"."created_at" AS t1_r5, "posts"."updated_at" AS t1_r6, "posts"."owner_id" AS t1_r7 FROM "users" LEFT OUTER JOIN "posts" ON "posts"."user_id" = "users"."id" WHERE "users"."id" IN ('1', '2') ORDER BY "users"."id" ASC; --> (1,A@x.io,Z,7.50,"{""a"": 1}",{x},3,1,,f,"2025-06-01 12:00:00","2025-06-01 12:00:00",42b90196-b487-c540-6909-7a68fe98ab6f,1,p,0,2025-01-02,"2025-06-01 12:00:00","2025-06-01 12:00:00",) (2,b@x.io,,0.00,{},{},0,0,,f,"2025-06-01 12:00:00","2025-06-01 12:00:00",,,,,,,,)
SELECT "users".* FROM "users" ORDER BY 1; --> (1,A@x.io,Z,7.50,"{""a"": 1}",{x},3,1,,f,"2025-06-01 12:00:00","2025-06-01 12:00:00") (2,b@x.io,,0.00,{},{},0,0,,f,"2025-06-01 12:00:00","2025-06-01 12:00:00")
SELECT "posts".* FROM "posts" WHERE "posts"."user_id" IN ('2', '1'); --> (42b90196-b487-c540-6909-7a68fe98ab6f,1,p,0,2025-01-02,"2025-06-01 12:00:00","2025-06-01 12:00:00",)
SELECT "users".* FROM "users" LEFT OUTER JOIN "posts" ON "posts"."user_id" = "users"."id" WHERE "posts"."id" IS NULL; --> (2,b@x.io,,0.00,{},{},0,0,,f,"2025-06-01 12:00:00","2025-06-01 12:00:00")
SELECT COUNT(*) AS count_all, "users"."id" AS users_id FROM "users" INNER JOIN "posts" ON "posts"."user_id" = "users"."id" GROUP BY "users"."id" HAVING (count(*) > 0); --> (1,1)
SELECT 1 AS one FROM "users" WHERE ('x' = ANY (tags)) LIMIT '1'; --> (1)
SELECT "users"."id" FROM "users" WHERE (prefs @> '{"a":1}'); --> (1)
SELECT SUM("users"."balance") FROM "users" WHERE ("users"."id" BETWEEN '1' AND '5' OR "users"."admin" = 't'); --> (7.50)
SELECT "users".* FROM "users" ORDER BY "users"."id" ASC LIMIT '1000'; --> (1,A@x.io,Z,7.50,"{""a"": 1}",{x},3,1,,f,"2025-06-01 12:00:00","2025-06-01 12:00:00") (2,b@x.io,,0.00,{},{},0,0,,f,"2025-06-01 12:00:00","2025-06-01 12:00:00")
UPDATE "posts" SET "state" = '0' WHERE "posts"."id" IN (SELECT "posts"."id" FROM "posts" WHERE "posts"."state" = '1' LIMIT '1');
UPDATE "users" SET "admin" = 't', "lock_version" = COALESCE("lock_version", 0) + '1' WHERE "users"."id" IN (SELECT "users"."id" FROM "users" INNER JOIN "posts" ON "posts"."user_id" = "users"."id");
SELECT COUNT(*) AS count_all, DATE(created_at) AS date_created_at FROM "posts" GROUP BY DATE(created_at); --> (1,2025-06-01)
SELECT AVG("users"."balance") FROM "users" WHERE (email ILIKE 'a%'); --> (7.5000000000000000)
BEGIN;
SELECT "readies"."id" FROM "readies" ORDER BY "readies"."priority" ASC, "readies"."job_id" ASC LIMIT '2' FOR UPDATE SKIP LOCKED; --> (1) (2)
DELETE FROM "readies" WHERE "readies"."id" IN ('1', '2');
COMMIT;
SELECT pg_try_advisory_lock(12345678901); --> (t)
SELECT pg_advisory_unlock(12345678901); --> (t)
SELECT "users".* FROM "users" WHERE "users"."id" = '1' LIMIT '1'; --> (1,A@x.io,Z,7.50,"{""a"": 1}",{x},4,1,,t,"2025-06-01 12:00:00","2025-06-01 12:00:00")
SELECT 1 AS one FROM "users" WHERE LOWER("users"."email") = LOWER('A@x.io') AND "users"."id" != '1' LIMIT '1'; --> no rows
BEGIN;
SELECT "posts".* FROM "posts" WHERE "posts"."user_id" = '1'; --> (42b90196-b487-c540-6909-7a68fe98ab6f,1,p,0,2025-01-02,"2025-06-01 12:00:00","2025-06-01 12:00:00",)
DELETE FROM "posts" WHERE "posts"."id" = '26d5a0c7-419e-4bdb-bb84-8c90205e64dc';
DELETE FROM "users" WHERE "users"."id" = '1' AND "users"."lock_version" = '5';
COMMIT;
SELECT MAX("id") FROM "users"; --> (2)
SELECT setval('"public"."users_id_seq"', 2, true); --> (2)
TRUNCATE TABLE "posts", "users";
