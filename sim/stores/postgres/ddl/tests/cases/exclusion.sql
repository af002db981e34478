-- # Exclusion constraints
CREATE EXTENSION btree_gist;
CREATE TABLE stays (id int PRIMARY KEY, room int, nights daterange, cancelled bool DEFAULT false, EXCLUDE USING gist (room WITH =, nights WITH &&) WHERE (NOT cancelled));
INSERT INTO stays VALUES (1, 1, '[2024-01-01,2024-01-05)'), (2, 1, '[2024-01-05,2024-01-07)'), (3, 2, '[2024-01-01,2024-01-09)');
INSERT INTO stays VALUES (4, 1, '[2024-01-04,2024-01-05)'); --> 23P01
INSERT INTO stays VALUES (1, 1, '[2024-01-04,2024-01-05)'); --> 23505
INSERT INTO stays VALUES (4, 3, '[2024-01-04,)'), (5, 3, '(,2024-01-04]'); --> 23P01
INSERT INTO stays VALUES (4, NULL, '(,)'), (5, NULL, '(,)'), (6, 1, NULL), (7, 1, 'empty'), (8, 1, 'empty');
INSERT INTO stays VALUES (9, 1, '(,)', true);
UPDATE stays SET cancelled = false WHERE id = 9; --> 23P01
UPDATE stays SET nights = '[2024-01-02,2024-01-05)' WHERE id = 1;
UPDATE stays SET room = 1 WHERE id = 3; --> 23P01
INSERT INTO stays VALUES (10, 2, '[2024-01-08,2024-01-10)'), (11, 2, '[2024-01-09,2024-01-12)'), (12, 2, '[2024-01-11,)') ON CONFLICT DO NOTHING RETURNING id; --> (11)
INSERT INTO stays VALUES (13, 2, '(,)') ON CONFLICT ON CONSTRAINT stays_room_nights_excl DO NOTHING RETURNING id; --> no rows
INSERT INTO stays VALUES (13, 2, '(,)') ON CONFLICT (id) DO NOTHING; --> 23P01
INSERT INTO stays VALUES (13, 2, '(,)') ON CONFLICT (room, nights) DO NOTHING; --> 42P10
INSERT INTO stays VALUES (13, 2, '(,)') ON CONFLICT ON CONSTRAINT stays_room_nights_excl DO UPDATE SET room = 3; --> 42809
INSERT INTO stays VALUES (1, 9, NULL) ON CONFLICT (id) DO UPDATE SET nights = '(,)'; --> 23P01
CREATE TABLE copy (LIKE stays INCLUDING ALL);
INSERT INTO copy VALUES (1, 1, '(,)'), (2, 1, '(,)'); --> 23P01
DROP INDEX stays_room_nights_excl; --> 2BP01
ALTER TABLE stays DROP CONSTRAINT stays_room_nights_excl;
UPDATE stays SET cancelled = false;
ALTER TABLE stays ADD EXCLUDE USING gist (room WITH =, nights WITH &&); --> 23P01

-- # On expressions, with other operators, deferred, and before a unique key
CREATE EXTENSION btree_gist;
CREATE TABLE slots (a timestamptz, b timestamptz, CONSTRAINT apart EXCLUDE USING gist (tstzrange(a, b) WITH &&) DEFERRABLE);
INSERT INTO slots VALUES ('2024-01-01 10:00', '2024-01-01 11:00'), ('2024-01-01 11:00', '2024-01-01 12:00');
INSERT INTO slots VALUES ('2024-01-01 10:00', '2024-01-01 11:00'); --> 23P01
UPDATE slots SET a = a + interval '1 hour', b = b + interval '1 hour';
INSERT INTO slots VALUES (NULL, NULL) ON CONFLICT DO NOTHING; --> 55000
BEGIN; SET CONSTRAINTS apart DEFERRED; INSERT INTO slots VALUES (NULL, NULL); DELETE FROM slots WHERE a IS NULL; COMMIT;
BEGIN; SET CONSTRAINTS apart DEFERRED; INSERT INTO slots VALUES (NULL, NULL);
COMMIT; --> 23P01
CREATE TABLE zoo (cage int, animal text, EXCLUDE USING gist (cage WITH =, animal WITH <>));
INSERT INTO zoo VALUES (1, 'zebra'), (1, 'zebra'), (2, 'lion');
INSERT INTO zoo VALUES (1, 'lion'); --> 23P01
CREATE TABLE gaps (r int4range, net cidr, n numeric, EXCLUDE USING gist (r WITH -|-), EXCLUDE USING gist (net inet_ops WITH &&), EXCLUDE (n WITH =));
INSERT INTO gaps VALUES ('[1,3)', '10.0.0.0/8', 1.0), ('[2,4)', '11.0.0.0/8', 2);
INSERT INTO gaps (r) VALUES ('[4,5)'); --> 23P01
INSERT INTO gaps (net) VALUES ('10.1.0.0/16'); --> 23P01
INSERT INTO gaps (n) VALUES (1.00); --> 23P01
ALTER TABLE gaps ADD UNIQUE (n);
INSERT INTO gaps (n) VALUES (2); --> 23P01
