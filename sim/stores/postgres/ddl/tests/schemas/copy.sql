\set ON_ERROR_STOP on
\echo Loading
CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, v text, parent int REFERENCES t);
CREATE TABLE empty (a int);
COPY empty (a) FROM stdin;
\.
copy t from STDIN;
1	\b\f\v\101\x42\u0043\q	2
2	it's \'so\'; -- /* $$	\N
3	a\	b \N	1
4		\N
\.
CREATE TABLE quoted AS SELECT $$
COPY t FROM stdin;
\restrict this
$$::text AS v;
