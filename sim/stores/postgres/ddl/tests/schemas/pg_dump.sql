--
-- PostgreSQL database dump
--

\restrict example

-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: billing; Type: SCHEMA; Schema: -; Owner: postgres
--

CREATE SCHEMA billing;


ALTER SCHEMA billing OWNER TO postgres;

--
-- Name: SCHEMA billing; Type: COMMENT; Schema: -; Owner: postgres
--

COMMENT ON SCHEMA billing IS 'Café';


--
-- Name: citext; Type: EXTENSION; Schema: -; Owner: -
--

CREATE EXTENSION IF NOT EXISTS citext WITH SCHEMA public;


--
-- Name: EXTENSION citext; Type: COMMENT; Schema: -; Owner: 
--

COMMENT ON EXTENSION citext IS 'data type for case-insensitive character strings';


--
-- Name: pg_trgm; Type: EXTENSION; Schema: -; Owner: -
--

CREATE EXTENSION IF NOT EXISTS pg_trgm WITH SCHEMA public;


--
-- Name: EXTENSION pg_trgm; Type: COMMENT; Schema: -; Owner: 
--

COMMENT ON EXTENSION pg_trgm IS 'text similarity measurement and index searching based on trigrams';


--
-- Name: pgcrypto; Type: EXTENSION; Schema: -; Owner: -
--

CREATE EXTENSION IF NOT EXISTS pgcrypto WITH SCHEMA public;


--
-- Name: EXTENSION pgcrypto; Type: COMMENT; Schema: -; Owner: 
--

COMMENT ON EXTENSION pgcrypto IS 'cryptographic functions';


--
-- Name: uuid-ossp; Type: EXTENSION; Schema: -; Owner: -
--

CREATE EXTENSION IF NOT EXISTS "uuid-ossp" WITH SCHEMA public;


--
-- Name: EXTENSION "uuid-ossp"; Type: COMMENT; Schema: -; Owner: 
--

COMMENT ON EXTENSION "uuid-ossp" IS 'generate universally unique identifiers (UUIDs)';


--
-- Name: state; Type: TYPE; Schema: billing; Owner: postgres
--

CREATE TYPE billing.state AS ENUM (
    'brouillon',
    'envoyée',
    'payée'
);


ALTER TYPE billing.state OWNER TO postgres;

--
-- Name: numbers; Type: SEQUENCE; Schema: billing; Owner: postgres
--

CREATE SEQUENCE billing.numbers
    START WITH 1000
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER TABLE billing.numbers OWNER TO postgres;

SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: invoices; Type: TABLE; Schema: billing; Owner: postgres
--

CREATE TABLE billing.invoices (
    id integer NOT NULL,
    number text DEFAULT ('F-'::text || lpad((nextval('billing.numbers'::regclass))::text, 6, '0'::text)),
    customer_id bigint NOT NULL,
    state billing.state DEFAULT 'brouillon'::billing.state NOT NULL,
    issued date DEFAULT CURRENT_DATE,
    due date,
    CONSTRAINT invoices_check CHECK (((due IS NULL) OR ((due >= issued) AND (due <= (issued + 90))))),
    CONSTRAINT invoices_check1 CHECK (
CASE
    WHEN (state = 'payée'::billing.state) THEN (due IS NOT NULL)
    ELSE true
END),
    CONSTRAINT invoices_check2 CHECK ((num_nonnulls(due, issued) > 0))
)
WITH (fillfactor='80');


ALTER TABLE billing.invoices OWNER TO postgres;

--
-- Name: invoices_id_seq; Type: SEQUENCE; Schema: billing; Owner: postgres
--

CREATE SEQUENCE billing.invoices_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER TABLE billing.invoices_id_seq OWNER TO postgres;

--
-- Name: invoices_id_seq; Type: SEQUENCE OWNED BY; Schema: billing; Owner: postgres
--

ALTER SEQUENCE billing.invoices_id_seq OWNED BY billing.invoices.id;


--
-- Name: lines; Type: TABLE; Schema: billing; Owner: postgres
--

CREATE UNLOGGED TABLE billing.lines (
    invoice_id integer NOT NULL,
    n smallint NOT NULL,
    qty integer,
    price numeric(10,2),
    total numeric GENERATED ALWAYS AS (((qty)::numeric * price)) STORED,
    CONSTRAINT lines_qty_check CHECK ((qty > 0))
);


ALTER TABLE billing.lines OWNER TO postgres;

--
-- Name: totals; Type: VIEW; Schema: billing; Owner: postgres
--

CREATE VIEW billing.totals AS
SELECT
    NULL::bigint AS id,
    NULL::public.citext AS email,
    NULL::bigint AS open,
    NULL::numeric AS total,
    NULL::text AS nums,
    NULL::bigint AS rank;


ALTER TABLE billing.totals OWNER TO postgres;

--
-- Name: customers; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.customers (
    id bigint NOT NULL,
    uid uuid DEFAULT public.uuid_generate_v4() NOT NULL,
    token text DEFAULT encode(public.gen_random_bytes(8), 'hex'::text),
    email public.citext,
    "prénom" character varying(40),
    kind character varying(10) DEFAULT 'person'::character varying NOT NULL,
    country character(2) DEFAULT 'FR'::bpchar COLLATE pg_catalog."C",
    prefs jsonb DEFAULT '{}'::jsonb NOT NULL,
    tags text[] DEFAULT '{}'::text[],
    photo bytea,
    note text,
    created timestamp with time zone DEFAULT now(),
    utc timestamp without time zone DEFAULT (now() AT TIME ZONE 'utc'::text),
    epoch bigint DEFAULT EXTRACT(epoch FROM now()),
    expires timestamp with time zone DEFAULT (now() + '30 days'::interval),
    deleted_at timestamp with time zone,
    search tsvector,
    ip inet,
    neg integer DEFAULT '-1'::integer,
    ratio real DEFAULT 0.5,
    CONSTRAINT customers_email_check CHECK ((email OPERATOR(public.~*) '^[^@]+@[^@]+$'::public.citext)),
    CONSTRAINT customers_kind_check CHECK (((kind)::text = ANY ((ARRAY['person'::character varying, 'firm'::character varying])::text[]))),
    CONSTRAINT customers_note_check CHECK (((note !~~ 'x%'::text) AND (note ~ similar_to_escape('%'::text)))),
    CONSTRAINT customers_prefs_check CHECK ((jsonb_typeof(prefs) = 'object'::text)),
    CONSTRAINT "customers_prénom_check" CHECK ((char_length(TRIM(BOTH FROM "prénom")) > 0)),
    CONSTRAINT customers_tags_check CHECK ((cardinality(tags) < 5))
);

ALTER TABLE ONLY public.customers REPLICA IDENTITY FULL;


ALTER TABLE public.customers OWNER TO postgres;

--
-- Name: COLUMN customers.email; Type: COMMENT; Schema: public; Owner: postgres
--

COMMENT ON COLUMN public.customers.email IS 'x';


--
-- Name: active; Type: VIEW; Schema: public; Owner: postgres
--

CREATE VIEW public.active AS
 SELECT customers.id,
    customers.email
   FROM public.customers
  WHERE (customers.deleted_at IS NULL)
  WITH CASCADED CHECK OPTION;


ALTER TABLE public.active OWNER TO postgres;

--
-- Name: VIEW active; Type: COMMENT; Schema: public; Owner: postgres
--

COMMENT ON VIEW public.active IS 'y';


--
-- Name: customers_id_seq; Type: SEQUENCE; Schema: public; Owner: postgres
--

ALTER TABLE public.customers ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.customers_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: invoices id; Type: DEFAULT; Schema: billing; Owner: postgres
--

ALTER TABLE ONLY billing.invoices ALTER COLUMN id SET DEFAULT nextval('billing.invoices_id_seq'::regclass);


--
-- Data for Name: invoices; Type: TABLE DATA; Schema: billing; Owner: postgres
--

COPY billing.invoices (id, number, customer_id, state, issued, due) FROM stdin;
1	F-001000	1	brouillon	2026-12-25	\N
2	F-001001	2	brouillon	2026-12-25	\N
\.


--
-- Data for Name: lines; Type: TABLE DATA; Schema: billing; Owner: postgres
--

COPY billing.lines (invoice_id, n, qty, price) FROM stdin;
1	1	2	9.99
1	2	1	5.00
\.


--
-- Data for Name: customers; Type: TABLE DATA; Schema: public; Owner: postgres
--

COPY public.customers (id, uid, token, email, "prénom", kind, country, prefs, tags, photo, note, created, utc, epoch, expires, deleted_at, search, ip, neg, ratio) FROM stdin;
1	bfa6d44b-dba8-423f-8f46-64520f11a9bf	6374da0c21154cc2	Zoe@x.fr	Zoé	person	FR	{"a": "b\\\\c\\n"}	{"a b",NULL,"q\\"r"}	\\x00ff	l1\nl2\ttab\\ it's; \\. \r	2026-12-25 19:58:55.849362+00	2026-12-25 19:58:55.849362	1798228736	2027-01-24 19:58:55.849362+00	\N	\N	\N	-1	0.5
2	895bad3e-61ef-471c-9467-baec369913c6	5583d17b2c3daae5	b@x.fr	\N	person	FR	{}	{}	\N		2026-12-25 19:58:55.849362+00	2026-12-25 19:58:55.849362	1798228736	2027-01-24 19:58:55.849362+00	\N	\N	\N	-1	0.5
3	45a696d9-6f12-4659-bbaa-e6be0626ef7e	d16d232184a2cc72	c@x.fr	\\N	person	FR	{}	{}	\N	COPY x FROM stdin;	2026-12-25 19:58:55.849362+00	2026-12-25 19:58:55.849362	1798228736	2027-01-24 19:58:55.849362+00	\N	\N	\N	-1	0.5
\.


--
-- Name: invoices_id_seq; Type: SEQUENCE SET; Schema: billing; Owner: postgres
--

SELECT pg_catalog.setval('billing.invoices_id_seq', 2, true);


--
-- Name: numbers; Type: SEQUENCE SET; Schema: billing; Owner: postgres
--

SELECT pg_catalog.setval('billing.numbers', 1001, true);


--
-- Name: customers_id_seq; Type: SEQUENCE SET; Schema: public; Owner: postgres
--

SELECT pg_catalog.setval('public.customers_id_seq', 3, true);


--
-- Name: invoices invoices_number_key; Type: CONSTRAINT; Schema: billing; Owner: postgres
--

ALTER TABLE ONLY billing.invoices
    ADD CONSTRAINT invoices_number_key UNIQUE (number);


--
-- Name: invoices invoices_pkey; Type: CONSTRAINT; Schema: billing; Owner: postgres
--

ALTER TABLE ONLY billing.invoices
    ADD CONSTRAINT invoices_pkey PRIMARY KEY (id);


--
-- Name: lines lines_invoice_id_qty_key; Type: CONSTRAINT; Schema: billing; Owner: postgres
--

ALTER TABLE ONLY billing.lines
    ADD CONSTRAINT lines_invoice_id_qty_key UNIQUE NULLS NOT DISTINCT (invoice_id, qty) DEFERRABLE;


--
-- Name: lines lines_pkey; Type: CONSTRAINT; Schema: billing; Owner: postgres
--

ALTER TABLE ONLY billing.lines
    ADD CONSTRAINT lines_pkey PRIMARY KEY (invoice_id, n);


--
-- Name: customers customers_email_key; Type: CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.customers
    ADD CONSTRAINT customers_email_key UNIQUE (email);


--
-- Name: customers customers_pkey; Type: CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.customers
    ADD CONSTRAINT customers_pkey PRIMARY KEY (id);

ALTER TABLE public.customers CLUSTER ON customers_pkey;


--
-- Name: one_open; Type: INDEX; Schema: billing; Owner: postgres
--

CREATE UNIQUE INDEX one_open ON billing.invoices USING btree (customer_id) WHERE (state = ANY (ARRAY['brouillon'::billing.state, 'envoyée'::billing.state]));


--
-- Name: INDEX one_open; Type: COMMENT; Schema: billing; Owner: postgres
--

COMMENT ON INDEX billing.one_open IS 'z';


--
-- Name: customers_lower_expr_idx; Type: INDEX; Schema: public; Owner: postgres
--

CREATE UNIQUE INDEX customers_lower_expr_idx ON public.customers USING btree (lower(("prénom")::text), ((prefs ->> 'ref'::text))) WHERE (deleted_at IS NULL);


--
-- Name: customers_prefs_idx; Type: INDEX; Schema: public; Owner: postgres
--

CREATE INDEX customers_prefs_idx ON public.customers USING gin (prefs jsonb_path_ops);


--
-- Name: customers_prénom_idx; Type: INDEX; Schema: public; Owner: postgres
--

CREATE INDEX "customers_prénom_idx" ON public.customers USING gin ("prénom" public.gin_trgm_ops);


--
-- Name: customers_search_idx; Type: INDEX; Schema: public; Owner: postgres
--

CREATE INDEX customers_search_idx ON public.customers USING gin (search);


--
-- Name: st; Type: STATISTICS; Schema: public; Owner: postgres
--

CREATE STATISTICS public.st ON kind, country FROM public.customers;


ALTER STATISTICS public.st OWNER TO postgres;

--
-- Name: totals _RETURN; Type: RULE; Schema: billing; Owner: postgres
--

CREATE OR REPLACE VIEW billing.totals AS
 SELECT c.id,
    c.email,
    count(*) FILTER (WHERE (i.state <> 'payée'::billing.state)) AS open,
    COALESCE(sum(l.total), (0)::numeric) AS total,
    string_agg(DISTINCT i.number, ','::text ORDER BY i.number) AS nums,
    rank() OVER (ORDER BY (sum(l.total)) DESC NULLS LAST) AS rank
   FROM ((public.customers c
     LEFT JOIN billing.invoices i ON ((i.customer_id = c.id)))
     LEFT JOIN billing.lines l ON ((l.invoice_id = i.id)))
  WHERE (((c.kind)::text = ANY ((ARRAY['person'::character varying, 'firm'::character varying])::text[])) AND (c.created > (now() - '100 years'::interval)))
  GROUP BY c.id;


--
-- Name: invoices invoices_customer_id_fkey; Type: FK CONSTRAINT; Schema: billing; Owner: postgres
--

ALTER TABLE ONLY billing.invoices
    ADD CONSTRAINT invoices_customer_id_fkey FOREIGN KEY (customer_id) REFERENCES public.customers(id) ON DELETE RESTRICT DEFERRABLE INITIALLY DEFERRED;


--
-- Name: lines lines_invoice_id_fkey; Type: FK CONSTRAINT; Schema: billing; Owner: postgres
--

ALTER TABLE ONLY billing.lines
    ADD CONSTRAINT lines_invoice_id_fkey FOREIGN KEY (invoice_id) REFERENCES billing.invoices(id) ON DELETE CASCADE;


--
-- Name: SEQUENCE numbers; Type: ACL; Schema: billing; Owner: postgres
--

GRANT USAGE ON SEQUENCE billing.numbers TO PUBLIC;


--
-- Name: TABLE invoices; Type: ACL; Schema: billing; Owner: postgres
--

GRANT SELECT ON TABLE billing.invoices TO PUBLIC;


--
-- Name: TABLE lines; Type: ACL; Schema: billing; Owner: postgres
--

GRANT SELECT ON TABLE billing.lines TO PUBLIC;


--
-- Name: TABLE totals; Type: ACL; Schema: billing; Owner: postgres
--

GRANT SELECT ON TABLE billing.totals TO PUBLIC;


--
-- Name: COLUMN customers.email; Type: ACL; Schema: public; Owner: postgres
--

GRANT SELECT(email) ON TABLE public.customers TO PUBLIC;


--
-- Name: DEFAULT PRIVILEGES FOR TABLES; Type: DEFAULT ACL; Schema: billing; Owner: postgres
--

ALTER DEFAULT PRIVILEGES FOR ROLE postgres IN SCHEMA billing GRANT SELECT ON TABLES  TO PUBLIC;


--
-- PostgreSQL database dump complete
--

\unrestrict example

