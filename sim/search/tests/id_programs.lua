-- Small random scenarios, one for each seed from `first` to `last`, that generate serial ids, uuids
-- and times. Most of what they do is blind to those values, and a little of it is not.
local riffle = require "riffle"

local random = math.random
local function pick(list) return list[random(#list)] end
local function chance(percent) return random(100) <= percent end

local SCHEMA = [[
  CREATE TABLE orders (id serial PRIMARY KEY, who int, at timestamptz DEFAULT now());
  CREATE TABLE lines (id bigserial PRIMARY KEY, order_id int REFERENCES orders ON DELETE CASCADE,
    who int);
  CREATE TABLE notes (who int, n serial, at timestamptz DEFAULT clock_timestamp());
  CREATE TABLE tokens (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), who int)]]

local SEEDS = {
  "SELECT",
  "SELECT",
  "INSERT INTO orders (who) VALUES (0)",
  "INSERT INTO orders (who) VALUES (0); INSERT INTO lines (order_id, who) VALUES (1, 0)",
  "INSERT INTO orders (id, who) VALUES (2, 0)",
  "ALTER SEQUENCE orders_id_seq INCREMENT 2 RESTART 2",
  "ALTER TABLE orders ADD CHECK (id <> 2)",
  "CREATE UNIQUE INDEX ON orders ((id / 2))",
  "CREATE UNIQUE INDEX ON lines (order_id) WHERE who > 0",
}

-- An operation takes the handle, the actor's number, and a table with the latest id that it has.
local function sql(text)
  return function(db, who, own)
    local statement = text:gsub("WHO", who)
    local row = (text:find "%$1" and db:query(statement, own.id) or db:query(statement))[1]
    own.id = row and row.id or own.id
    return row and row.n
  end
end

local OPEN = {
  sql "INSERT INTO orders (who) VALUES (WHO) RETURNING id",
  sql "INSERT INTO orders (who) VALUES (WHO) RETURNING id",
  sql [[WITH o AS (INSERT INTO orders (who) VALUES (WHO) RETURNING id)
    INSERT INTO lines (order_id, who) SELECT id, WHO FROM o RETURNING order_id AS id]],
  sql "INSERT INTO orders (id, who) VALUES (nextval('orders_id_seq'), WHO) RETURNING id",
}

local BLIND = {
  sql "INSERT INTO lines (order_id, who) VALUES ($1, WHO)",
  sql "INSERT INTO lines (order_id, who) VALUES (currval('orders_id_seq'), WHO)",
  sql "INSERT INTO lines (order_id, who) SELECT id, WHO FROM orders WHERE who <> WHO",
  sql "INSERT INTO notes (who) VALUES (WHO)",
  sql "INSERT INTO tokens (who) VALUES (WHO)",
  sql "UPDATE orders SET who = who + 1, at = now() WHERE id = $1 RETURNING who AS n",
  sql "DELETE FROM orders WHERE id <> $1 RETURNING who AS n",
  sql "SELECT id, who AS n FROM orders WHERE who <> WHO",
  sql "SELECT count(*) AS n FROM orders WHERE id NOT IN (SELECT order_id FROM lines)",
  sql "SELECT count(*) AS n FROM orders WHERE at > now() - interval '1 minute'",
}

local CURIOUS = {
  sql "SELECT count(*) AS n FROM orders WHERE id < $1",
  sql "SELECT who AS n FROM orders ORDER BY id DESC LIMIT 1",
  sql "SELECT id, who AS n FROM orders ORDER BY 1 LIMIT 1",
  sql "SELECT who AS n FROM orders WHERE id = 2",
  sql "SELECT who AS n FROM orders WHERE id = who",
  sql "SELECT who AS n FROM orders WHERE id IN (1, 7)",
  sql "SELECT count(*) AS n FROM orders JOIN lines USING (id)",
  sql "SELECT max(id) AS n FROM orders",
  sql "SELECT $1::int % 2 AS n",
  sql "SELECT length($1::text) AS n",
  sql "SELECT n FROM (SELECT id AS n FROM orders UNION SELECT 1) u ORDER BY n DESC",
  sql "SELECT last_value AS n FROM orders_id_seq",
  sql "SELECT setval('orders_id_seq', 1, false) AS n",
  sql "INSERT INTO orders (id, who) VALUES (2, WHO)",
  sql "INSERT INTO lines (order_id, who) VALUES (1, WHO)",
  sql "INSERT INTO notes (who) VALUES ($1)",
  sql "SELECT count(*) AS n FROM orders WHERE at < now()",
  sql "SELECT who AS n FROM orders ORDER BY at LIMIT 1",
  sql "SELECT count(DISTINCT at) AS n FROM orders",
  function(_, _, own) return own.id end,
  function(_, who, own) return own.id == who end,
  function(_, _, own) return ({ "first" })[own.id] end,
  function(db, _, own) db:emit("id", own.id) end,
  function(db, who) return #db:query("SELECT who FROM orders WHERE id = $1", who) end,
  function(db, _, own) return #db:query("SELECT FROM orders WHERE id = " .. (own.id or 0)) end,
}

local BLIND_VIEWS = {
  "SELECT who FROM orders ORDER BY who",
  "SELECT o.who, l.who AS line FROM orders o LEFT JOIN lines l ON l.order_id = o.id ORDER BY 1, 2",
  "SELECT count(*) AS n FROM lines GROUP BY order_id ORDER BY 1",
  "SELECT count(DISTINCT id) AS n FROM tokens",
  "SELECT who FROM notes ORDER BY who",
}

local CURIOUS_VIEWS = {
  "SELECT who FROM orders",
  "SELECT who FROM orders LIMIT 1",
  "SELECT array_agg(who) AS all_of FROM lines",
  "SELECT min(who) AS who FROM lines GROUP BY order_id",
  "SELECT id FROM orders WHERE who = 1",
  "SELECT who FROM notes ORDER BY n",
  "SELECT who FROM notes ORDER BY at",
  "SELECT who FROM tokens",
  "SELECT who FROM tokens ORDER BY id",
  "SELECT who, at FROM orders ORDER BY who, at",
  "SELECT last_value FROM lines_id_seq",
}

local function make_actor(who, operations, in_block)
  local function work(db)
    local own, seen = {}, {}
    for i, operation in ipairs(operations) do seen[i] = operation(db, who, own) or false end
    return seen
  end
  return function(db)
    local ok, result = pcall(in_block and db.transaction or work, db, in_block and work or nil)
    return ok and result or result.code
  end
end

local function declare(seed)
  math.randomseed(seed)
  local start = pick(SEEDS)
  local view = pick(chance(30) and CURIOUS_VIEWS or BLIND_VIEWS)
  local curious = chance(60) and pick(CURIOUS)
  local atomic = chance(75)
  local actors = {}
  local count = atomic and chance(30) and 3 or 2
  for who = 1, count do
    local operations = { pick(OPEN) }
    for i = 2, (atomic and count == 2) and random(2, 3) or 3 - math.min(who, 2) do
      operations[i] = curious and chance(50) and curious or pick(BLIND)
    end
    actors["a" .. who] = make_actor(who, operations, atomic and count == 2 and chance(40))
  end
  if atomic and count == 2 and chance(20) then actors = { a = riffle.times(2, actors.a1) } end
  local most_lines = 1
  -- Enough copies to be split.
  if riffle.params.many then
    local operations = { pick(OPEN), chance(50) and (curious or pick(BLIND)) or nil }
    actors = { a = riffle.times(6, make_actor(1, operations, false)) }
    atomic, most_lines = true, pick { 5, 99, 99 }
    if chance(70) then view = "SELECT count(*) AS who FROM orders WHERE who <> 1" end
  end
  local function observe(db) return { db:query(view), db:emitted "id" } end
  riffle.scenario {
    name = "seed " .. seed,
    store = "postgres",
    granularity = atomic and "statement" or "row",
    serial = chance(15) and not riffle.params.many,
    setup = function(db) db:exec(SCHEMA .. ";" .. start) end,
    actors = actors,
    observe = observe,
    invariants = {
      ["the first is first"] = function(db)
        local first = db:query(view)[1]
        return not first or first.who ~= 2
      end,
      ["copies see the same"] = riffle.params.many and function(_, results)
        return results.a[1][2] == results.a[6][2]
      end,
      ["few lines"] = function(db)
        return db:query("SELECT count(*) AS n FROM lines")[1].n <= most_lines
      end,
    },
  }
end

for seed = riffle.params.first or 1, riffle.params.last or 20 do declare(seed) end
