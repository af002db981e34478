-- Families of statements for grammar.lua whose results hang on the stored order, on the plan, or on
-- what another connection does in the middle of them.
local BY_KEY = "UPDATE p SET @set WHERE id = @key"
local TWO_KEYS = "UPDATE p SET @set WHERE id = @K; UPDATE p SET @set WHERE id = @J"
local CHILD = "UPDATE c SET w = w + @N WHERE id = <0|1|2>"

return {
  writes = {
    "UPDATE p SET @set<| WHERE @live| WHERE v = 1| WHERE id IN (2, 1)| WHERE @range>@back",
    "UPDATE p SET @set<| WHERE @live| WHERE v = 1| WHERE id = 1 OR v = 2>",
    "DELETE FROM p WHERE <@live|v = 1|id IN (1, 2)>@back",
    "UPDATE p SET <id = id + 1|u = u + 10|u = u - 10> WHERE @live",
    BY_KEY, TWO_KEYS,
  },
  orders = {
    "SELECT id FROM p<| WHERE @live| ORDER BY v>< LIMIT 1| LIMIT 2| OFFSET 1|>",
    "SELECT string_agg(id::text, '') AS ids FROM p",
    "SELECT DISTINCT v FROM p",
    "SELECT v, count(*) AS n FROM p GROUP BY v",
    "SELECT DISTINCT ON (v) v, id FROM p< ORDER BY v|>",
    "SELECT id, row_number() OVER (<|ORDER BY v>) AS n FROM p ORDER BY id",
    "SELECT v FROM p WHERE id = 1 UNION< ALL|> SELECT v FROM p WHERE id > 1",
    "UPDATE p SET v = (SELECT id FROM p LIMIT 1) WHERE id = @key",
    BY_KEY,
  },
  row_locks = {
    "SELECT id FROM p<| WHERE @live| WHERE id IN (1, 2)| ORDER BY v>< LIMIT 1|> @lock",
    "SELECT count(*) AS n FROM (SELECT id FROM p @lock) held",
    "SELECT id FROM (SELECT id FROM p ORDER BY id @lock) held LIMIT 1",
    "SELECT EXISTS (SELECT 1 FROM p WHERE @live @lock) AS found",
    BY_KEY, TWO_KEYS,
  },
  joins = {
    "SELECT p.id, c.w FROM c JOIN p ON p.id = c.pid< LIMIT 1|> FOR @mode< OF p| OF c|>",
    "UPDATE p SET v = c.id + 5 FROM c WHERE p.id = c.pid<| AND p.id = 1>@back_of_p",
    "UPDATE c SET w = w + p.v FROM p WHERE p.id = c.pid",
    "DELETE FROM c USING p WHERE p.id = c.pid AND p.@live",
    "UPDATE p SET v = v + d.n FROM (VALUES (@K, 1), (@J, 2)) d (k, n) WHERE id = d.k",
    "UPDATE p SET @set WHERE <id IN (SELECT pid FROM c )|EXISTS (SELECT FROM c WHERE pid = p.id)>",
    BY_KEY, CHILD,
  },
  cascades = {
    "DELETE FROM p WHERE <id = 1|id = @key|@live>",
    "UPDATE p SET id = 4 WHERE id = 1",
    "UPDATE c SET w = 1 WHERE id = @K - 1; UPDATE c SET w = 2 WHERE id = @J - 1",
    "UPDATE c SET pid = <1|2> WHERE w = 0",
    CHILD,
  },
  claims = {
    "UPDATE p SET v = 0 WHERE id <IN|IN|=> (SELECT id FROM p WHERE @live< ORDER BY id|> LIMIT 1"
      .. "< @lock| @lock|>)@back",
    "DELETE FROM p WHERE id IN (SELECT id FROM p ORDER BY id< DESC|> LIMIT <1|2> @lock)@back",
    "UPDATE p SET v = 0 FROM (SELECT id FROM p WHERE @live ORDER BY id LIMIT 1 @lock) l "
      .. "WHERE p.id = l.id@back_of_p",
    "DELETE FROM p USING (SELECT id FROM p ORDER BY id LIMIT 1 @lock) l WHERE p.id = l.id",
    "WITH l AS (SELECT id FROM p WHERE @live LIMIT <1|2> @lock) "
      .. "UPDATE p SET v = 0 <FROM l WHERE p.id = l.id|WHERE id IN (SELECT id FROM l)>@back_of_p",
    "UPDATE p SET v = 0 WHERE id = ANY (ARRAY(SELECT id FROM p WHERE @live LIMIT 2 @lock))",
    BY_KEY,
  },
  sorted_locks = {
    "UPDATE p SET @set WHERE id IN (SELECT id FROM p ORDER BY id FOR <UPDATE|NO KEY UPDATE>)",
    "UPDATE p SET @set FROM (SELECT id FROM p ORDER BY id FOR UPDATE) l WHERE p.id = l.id",
    "WITH l AS (SELECT id FROM p ORDER BY id FOR UPDATE) "
      .. "UPDATE p SET @set FROM l WHERE p.id = l.id",
    "UPDATE p SET @set WHERE v = 1 AND id IN (SELECT id FROM p ORDER BY id @lock)",
    "SELECT id FROM p WHERE id = @key @lock",
    BY_KEY, TWO_KEYS,
  },
  copies = {
    "INSERT INTO q (owner) SELECT v FROM p WHERE id = 1",
    "INSERT INTO q (owner) SELECT @N WHERE NOT EXISTS (SELECT FROM q WHERE owner > 0)",
    "INSERT INTO q (owner) SELECT id FROM p WHERE @live RETURNING id, owner",
    "INSERT INTO p SELECT id, @N, NULL FROM q ON CONFLICT (id) @upsert",
    "UPDATE q SET owner = (SELECT max(owner) + 1 FROM q) WHERE id = <1|2>",
    BY_KEY,
  },
  advisory_locks = {
    "SELECT id FROM p WHERE pg_try_advisory_xact_lock(id)< ORDER BY id| ORDER BY v|> LIMIT 1",
    "SELECT id FROM p WHERE v = 1 AND pg_try_advisory_xact_lock(id) ORDER BY id",
    "SELECT count(pg_advisory_xact_lock(id)) AS n FROM p",
    "SELECT pg_try_advisory_xact_lock(id) AS got FROM p< ORDER BY id|>< LIMIT 1|>",
    "SELECT pg_<try_|>advisory_xact_lock(@key) AS got",
  },
}
