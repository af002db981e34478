CREATE TABLE stock (item text PRIMARY KEY, remaining int NOT NULL);
CREATE TABLE orders (customer text NOT NULL, item text NOT NULL REFERENCES stock);
INSERT INTO stock VALUES ('lamp', 1);
