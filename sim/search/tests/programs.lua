-- Small random scenarios, one for each seed from `first` to `last`, that use every feature that a
-- reduction has to respect. Even seeds run on PostgreSQL and odd ones on Firestore.
local riffle = require "riffle"

local random = math.random
local function pick(list) return list[random(#list)] end
local function chance(percent) return random(100) <= percent end

-- An operation takes the handle, a key, and the sum of what the actor has seen. It gives a number.
local ambient = {
  function(db) return db:choose(2) end,
  function(db) return db:now() - riffle.timestamp "2026-01-01T00:00:00Z" end,
  function(db) db:advance(1) return 0 end,
  function(db, key, seen) db:emit("mail" .. key, seen) return 0 end,
  function(db, key) return #db:emitted("mail" .. key) end,
}

local function sql(text)
  return function(db, key, seen)
    local rows = db:query(text:gsub("SEEN", seen % 3), key)
    return rows[1] and rows[1].n or -1
  end
end

local postgres = {
  setup = function(db)
    db:exec [[
      CREATE TABLE t (id int PRIMARY KEY, n int NOT NULL, at timestamptz);
      CREATE TABLE log (id serial PRIMARY KEY, t_id int REFERENCES t ON DELETE CASCADE);
      INSERT INTO t VALUES (1, 0), (2, 0), (3, 0)]]
  end,
  observe = function(db)
    return { db:query "SELECT * FROM t ORDER BY id", db:query "SELECT * FROM log ORDER BY id" }
  end,
  total = function(db) return db:query("SELECT coalesce(sum(n), 0) AS n FROM t")[1].n end,
  reads = {
    sql "SELECT n FROM t WHERE id = $1",
    sql "SELECT n FROM t WHERE id = $1 FOR UPDATE",
    sql "SELECT n FROM t WHERE id = $1 FOR SHARE",
    sql "SELECT n FROM t WHERE id = $1 FOR UPDATE NOWAIT",
    sql "SELECT id AS n FROM t WHERE id >= $1 ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED",
    sql "SELECT count(*) AS n FROM t WHERE n < $1",
    sql "SELECT pg_try_advisory_xact_lock($1)::int AS n",
  },
  writes = {
    sql "UPDATE t SET n = n + 1 WHERE id = $1 RETURNING n",
    sql "UPDATE t SET n = SEEN WHERE id = $1 RETURNING n",
    sql "UPDATE t SET at = now() WHERE id = $1 AND n = 0 RETURNING n",
    sql "UPDATE t SET n = n + 1 WHERE id <= $1 RETURNING n",
    sql "UPDATE t SET id = id + 3 WHERE id = $1 RETURNING n",
    sql "DELETE FROM t WHERE id = $1 RETURNING n",
    sql "INSERT INTO t VALUES ($1 + 3, SEEN) RETURNING n",
    sql "INSERT INTO t VALUES ($1, 5) ON CONFLICT (id) DO UPDATE SET n = t.n + 2 RETURNING n",
    sql "INSERT INTO log (t_id) VALUES ($1) RETURNING id AS n",
    function(db) return db:exec "LOCK TABLE t IN SHARE MODE" end,
  },
  vary = function(scenario)
    scenario.isolation = chance(50) and pick { "repeatable read", "serializable" } or nil
    if chance(15) then scenario.granularity = "row" end
  end,
}

local function write(method, data)
  return function(db, key, seen)
    db[method](db, "t/" .. key, data and data(seen))
    return 0
  end
end

local function everything(db, collection)
  local documents = {}
  for _, document in ipairs(db:query(collection)) do documents[document.id] = document.data end
  return documents
end

local firestore = {
  setup = function(db)
    for key = 1, 2 do db:set("t/" .. key, { n = 0 }) end
  end,
  observe = function(db) return { everything(db, "t"), everything(db, "log") } end,
  total = function(db)
    local total = 0
    for _, data in pairs(everything(db, "t")) do total = total + data.n end
    return total
  end,
  reads = {
    function(db, key) return (db:get("t/" .. key) or { n = -1 }).n end,
    function(db, key) return (db:get("t/" .. key) or { n = -1 }).n end,
    function(db, key) return #db:query("t", { where = { { "n", "<", key } } }) end,
  },
  writes = {
    write("set", function(seen) return { n = seen % 3 } end),
    write("set", function() return { n = 1, at = riffle.server_timestamp } end),
    write("update", function() return { n = riffle.increment(1) } end),
    write("create", function() return { n = 1 } end),
    write "delete",
    function(db, key) return #db:add("log", { key = key }) end,
  },
  vary = function(scenario)
    if chance(30) then scenario.concurrency = "optimistic" end
    if not chance(15) then return end
    scenario.triggers = {
      ["t/{id}"] = function(db, event)
        if event.params.id == "1" then db:emit("changed", event.after and event.after.n) end
      end,
    }
    scenario.reachable = { fires = function(db) return #db:emitted "changed" > 1 end }
  end,
}

-- One call, or a transaction of a read and a write. Returns it with about how many steps it takes.
local function make_part(store, keys)
  local read, change, a, b = pick(store.reads), pick(store.writes), pick(keys), pick(keys)
  local kind = random(10)
  if kind <= 5 then
    local only = kind <= 2 and pick(ambient) or kind <= 3 and read or change
    return function(db, seen) return only(db, a, seen) end, 1
  end
  local options = { attempts = random(2) }
  return function(db)
    return db:transaction(function(tx)
      local value = read(tx, a, 0)
      return value + change(tx, b, value + 1)
    end, options)
  end, store == postgres and 4 or 3
end

local function make_actor(store, keys, budget)
  local parts, hints, careless = {}, chance(40), chance(10)
  while budget > 0 do
    local part, steps = make_part(store, keys)
    if steps <= budget + 1 then parts[#parts + 1], budget = part, budget - steps end
  end
  return function(db)
    local seen = 0
    for i, part in ipairs(parts) do
      if hints then db:checkpoint(i, seen) end
      local ok, value = pcall(part, db, seen)
      if not ok and (careless or type(value) ~= "table") then error(value, 0) end
      seen = (seen * 2 + (ok and value or #value.code + value.code:byte(-1))) % 7
    end
    return seen
  end
end

local function declare(seed)
  math.randomseed(seed)
  local store = seed % 2 == 0 and postgres or firestore
  local scenario = {
    name = "seed " .. seed,
    store = store == postgres and "postgres" or "firestore",
    setup = store.setup,
    observe = store.observe,
    serial = chance(20),
    actors = {},
  }
  store.vary(scenario)
  if chance(35) then
    scenario.faults = { [pick { "aborts", "lost_replies", "crashes" }] = 1 }
    if scenario.triggers and chance(50) then scenario.faults = { redeliveries = 1 } end
  end
  scenario.faults = scenario.faults or scenario.triggers and {}
  if scenario.triggers then scenario.faults.redeliveries = scenario.faults.redeliveries or 0 end
  local costly = scenario.faults or scenario.triggers or scenario.granularity
  local count = chance(costly and 10 or 45) and 3 or 2
  local budget = count == 3 and (costly and 1 or random(2, 3)) or (costly and 3 or 5)
  local apart = chance(35)
  local copies = chance(40) and random(2, count) or 1
  for i = copies, count do
    local actor = make_actor(store, apart and { i } or { 1, 1, 2, 3 }, budget)
    scenario.actors["a" .. i] = i == copies and i > 1 and riffle.times(i, actor) or actor
    if count == 3 and i == 2 then budget = math.min(budget, 2) end
  end
  local bound = random(3)
  scenario.invariants = { small = function(db) return store.total(db) <= bound end }
  if chance(25) then
    scenario.always = {
      rising = function(db, previous) return store.total(db) >= store.total(previous) end,
    }
  end
  riffle.scenario(scenario)
end

local params = riffle.params
for seed = params.first or 1, params.last or 20, params.step or 1 do declare(seed) end
