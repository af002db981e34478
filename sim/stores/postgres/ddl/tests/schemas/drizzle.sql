CREATE SCHEMA "auth";
--> statement-breakpoint
CREATE TYPE "public"."role" AS ENUM('admin', 'member');--> statement-breakpoint
CREATE SEQUENCE "public"."invoice" INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807 START WITH 100 CACHE 1;--> statement-breakpoint
CREATE TABLE "likes" (
	"post_id" bigint,
	"user_id" integer,
	CONSTRAINT "likes_post_id_user_id_pk" PRIMARY KEY("post_id","user_id")
);
--> statement-breakpoint
CREATE TABLE "posts" (
	"id" bigserial PRIMARY KEY NOT NULL,
	"author_id" integer NOT NULL,
	"title" text NOT NULL,
	"slug" text GENERATED ALWAYS AS (lower(title)) STORED,
	"live" boolean DEFAULT false,
	"views" smallint DEFAULT 0,
	"updated_at" timestamp DEFAULT now()
);
--> statement-breakpoint
CREATE TABLE "auth"."users" (
	"id" integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY (sequence name "auth"."users_id_seq" INCREMENT BY 1 MINVALUE 1 MAXVALUE 2147483647 START WITH 1 CACHE 1),
	"uid" uuid DEFAULT gen_random_uuid() NOT NULL,
	"email" varchar(255) NOT NULL,
	"role" "role" DEFAULT 'member' NOT NULL,
	"prefs" jsonb DEFAULT '{}'::jsonb NOT NULL,
	"tags" text[] DEFAULT '{}' NOT NULL,
	"credit" numeric(10, 2) DEFAULT '0',
	"created_at" timestamp (3) with time zone DEFAULT now() NOT NULL,
	"born" date,
	"ttl" interval,
	"at" time,
	"c" char(2),
	"r" real,
	"d" double precision,
	CONSTRAINT "users_uid_unique" UNIQUE("uid"),
	CONSTRAINT "credit_ok" CHECK ("auth"."users"."credit" >= 0)
);
--> statement-breakpoint
ALTER TABLE "likes" ADD CONSTRAINT "likes_post_id_posts_id_fk" FOREIGN KEY ("post_id") REFERENCES "public"."posts"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "likes" ADD CONSTRAINT "likes_user_id_users_id_fk" FOREIGN KEY ("user_id") REFERENCES "auth"."users"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "posts" ADD CONSTRAINT "posts_author_id_users_id_fk" FOREIGN KEY ("author_id") REFERENCES "auth"."users"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "posts_author_id_updated_at_index" ON "posts" USING btree ("author_id","updated_at" DESC NULLS LAST);--> statement-breakpoint
CREATE UNIQUE INDEX "one_live" ON "posts" USING btree ("author_id") WHERE "posts"."live" = true;--> statement-breakpoint
CREATE INDEX "fts" ON "posts" USING gin (to_tsvector('english', "title"));--> statement-breakpoint
CREATE UNIQUE INDEX "email_idx" ON "auth"."users" USING btree (lower("email"));--> statement-breakpoint
CREATE INDEX "prefs_idx" ON "auth"."users" USING gin ("prefs");--> statement-breakpoint
CREATE VIEW "public"."live_posts" AS (select "id", "author_id", "title", "slug", "live", "views", "updated_at" from "posts" where "posts"."live");
