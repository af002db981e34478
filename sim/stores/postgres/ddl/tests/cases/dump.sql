-- # What pg_dump 15 writes, with data
\i pg_dump.sql;
SELECT id, uid, email, "prénom", country, prefs, tags, encode(photo, 'hex'), to_json(note), created, neg, ratio FROM customers ORDER BY id; --> (1,bfa6d44b-dba8-423f-8f46-64520f11a9bf,Zoe@x.fr,Zoé,FR,"{""a"": ""b\\\\c\\n""}","{""a b"",NULL,""q\\""r""}",00ff,"""l1\\nl2\\ttab\\\\ it's; \\\\. \\r""","2026-12-25 19:58:55.849362+00",-1,0.5) (2,895bad3e-61ef-471c-9467-baec369913c6,b@x.fr,,FR,{},{},,"""""","2026-12-25 19:58:55.849362+00",-1,0.5) (3,45a696d9-6f12-4659-bbaa-e6be0626ef7e,c@x.fr,"\\N",FR,{},{},,"""COPY x FROM stdin;""","2026-12-25 19:58:55.849362+00",-1,0.5)
SELECT * FROM billing.lines ORDER BY n; --> (1,1,2,9.99,19.98) (1,2,1,5.00,5.00)
SELECT * FROM billing.totals ORDER BY id; --> (1,Zoe@x.fr,2,24.98,F-001000,1) (2,b@x.fr,1,0,F-001001,2) (3,c@x.fr,0,0,,2)
INSERT INTO customers (email, token) VALUES ('ZOE@x.fr', 't'); --> 23505
INSERT INTO customers (email, token) VALUES ('nobody', 't'); --> 23514
INSERT INTO customers (kind, token) VALUES ('robot', 't'); --> 23514
INSERT INTO customers (email, token) VALUES ('d@x.fr', 't') RETURNING id, kind, country, neg, expires - created; --> (7,person,FR,-1,"30 days")
BEGIN;
INSERT INTO customers (email) VALUES ('e@x.fr') RETURNING length(token); --> (16)
ROLLBACK;
INSERT INTO billing.invoices (customer_id) VALUES (1); --> 23505
INSERT INTO billing.invoices (customer_id) VALUES (99); --> 23503
INSERT INTO billing.invoices (customer_id) VALUES (3) RETURNING id, number, state; --> (5,F-001004,brouillon)
UPDATE billing.invoices SET state = 'payée'; --> 23514
DELETE FROM customers WHERE id = 1; --> 23503
DELETE FROM billing.invoices WHERE id = 1;
SELECT count(*) FROM billing.lines; --> (0)
SELECT * FROM active ORDER BY id; --> (1,Zoe@x.fr) (2,b@x.fr) (3,c@x.fr) (7,d@x.fr)

-- # Rows for COPY, as a person might write them
\i copy.sql;
SELECT id, to_json(v), parent FROM t ORDER BY id; --> (1,"""\\b\\f\\u000bABu0043q""",2) (2,"""it's 'so'; -- /* $$""",) (3,"""a\\tb N""",1) (4,"""""",)
SELECT count(*) FROM empty; --> (0)
SELECT to_json(v) FROM quoted; --> ("""\\nCOPY t FROM stdin;\\n\\\\restrict this\\n""")
