-- Small random scenarios, one for each seed from `first` to `last`, that use every feature that a
-- reduction has to respect. Every third seed runs on Firestore, and the others on PostgreSQL. With
-- `large`, they have too many schedules to run one by one.
local riffle = require "riffle"

local params = riffle.params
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

local function script(text)
  return function(db, key) return db:exec((text:gsub("KEY", key))) end
end

local postgres = {
  setup = function(db)
    db:exec [[
      CREATE TABLE t (id int PRIMARY KEY, n int NOT NULL CHECK (n BETWEEN 0 AND 6), code int UNIQUE,
        at timestamptz);
      CREATE TABLE log (id serial PRIMARY KEY, t_id int REFERENCES t ON DELETE CASCADE);
      CREATE TABLE marks (t_id int REFERENCES t, n int);
      CREATE TABLE seats (id int PRIMARY KEY, place int UNIQUE DEFERRABLE INITIALLY DEFERRED);
      INSERT INTO t VALUES (1, 0, 1), (2, 0, 2), (3, 1, NULL);
      INSERT INTO marks VALUES (1, 0);
      INSERT INTO seats VALUES (1, 1), (2, 2)]]
  end,
  observe = function(db)
    return {
      db:query "SELECT * FROM t ORDER BY id",
      db:query "SELECT * FROM log ORDER BY id",
      db:query "SELECT * FROM marks ORDER BY t_id, n",
      db:query "SELECT * FROM seats ORDER BY id",
    }
  end,
  total = function(db, last)
    return db:query("SELECT coalesce(sum(n), 0) AS n FROM t WHERE id <= $1", last)[1].n
  end,
  value = sql "SELECT n FROM t WHERE id = $1",
  -- What most programs are made of. It leaves every shortcut in place.
  reads = {
    sql "SELECT n FROM t WHERE id = $1",
    sql "SELECT n FROM t WHERE id = $1 FOR UPDATE",
    sql "SELECT n FROM t WHERE id = $1 FOR NO KEY UPDATE",
    sql "SELECT n FROM t WHERE code = $1",
    sql "SELECT count(*) AS n FROM marks WHERE t_id = $1",
    sql "SELECT 1 AS n FROM pg_advisory_xact_lock($1)",
  },
  writes = {
    sql "UPDATE t SET n = n + 1 WHERE id = $1 RETURNING n",
    sql "UPDATE t SET n = n - 1 WHERE id = $1 RETURNING n",
    sql "UPDATE t SET n = SEEN WHERE id = $1 RETURNING n",
    sql "INSERT INTO t VALUES ($1 + 3, SEEN) RETURNING n",
    sql "INSERT INTO t VALUES ($1, 5) ON CONFLICT (id) DO UPDATE SET n = t.n + 2 RETURNING n",
    sql "INSERT INTO marks VALUES ($1, SEEN) RETURNING n",
  },
  rare = {
    sql "SELECT n FROM t WHERE id = $1 + 3",
    sql "SELECT n FROM t WHERE id = $1 FOR SHARE",
    sql "SELECT n FROM t WHERE id = $1 FOR KEY SHARE",
    sql "SELECT n FROM t WHERE id = $1 FOR UPDATE NOWAIT",
    sql "SELECT 6 / n AS n FROM t WHERE id = $1 FOR UPDATE",
    sql "SELECT id AS n FROM t WHERE id >= $1 ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED",
    sql "SELECT count(*) AS n FROM t WHERE n < $1",
    sql "SELECT id AS n FROM t WHERE n = $1 - 1 LIMIT 1",
    sql "SELECT pg_try_advisory_xact_lock($1)::int AS n",
    sql "SELECT 1 AS n FROM pg_advisory_xact_lock_shared($1)",
    sql "SELECT 1 AS n FROM pg_advisory_lock($1)",
    sql "SELECT pg_advisory_unlock($1)::int AS n",
    sql "SELECT nextval('log_id_seq') + $1 AS n",
    sql "UPDATE t SET at = now() WHERE id = $1 RETURNING n",
    sql "UPDATE t SET n = 2 WHERE id = $1 AND n = 0 RETURNING n",
    sql "UPDATE t SET n = n + 1 WHERE id <= $1 RETURNING 1 AS n",
    sql "UPDATE t SET n = n + 1 WHERE id = $1 RETURNING (SELECT count(*) FROM marks) AS n",
    sql "UPDATE t SET id = id + 3 WHERE id = $1 RETURNING n",
    sql "UPDATE t SET code = 3 - SEEN WHERE id = $1 RETURNING n",
    sql "SELECT 1 AS n FROM marks WHERE t_id = $1 FOR KEY SHARE",
    sql "SELECT 1 AS n FROM marks WHERE t_id = $1 FOR UPDATE NOWAIT",
    sql "UPDATE marks SET n = n + 1 WHERE t_id = $1 RETURNING 1 AS n",
    sql "UPDATE seats SET place = SEEN + 1 WHERE id = $1 RETURNING place AS n",
    sql "DELETE FROM t WHERE id = $1 RETURNING n",
    sql "DELETE FROM marks WHERE t_id = $1 RETURNING 1 AS n",
    sql "INSERT INTO t VALUES ($1 + 3, 1, 3) ON CONFLICT DO NOTHING RETURNING n",
    sql "INSERT INTO log (t_id) VALUES ($1) RETURNING id AS n",
    sql "INSERT INTO marks SELECT $1, 0 WHERE NOT EXISTS (SELECT FROM marks) RETURNING n",
    script "DELETE FROM t WHERE id = KEY; INSERT INTO t VALUES (KEY, 4)",
    script "SAVEPOINT a; UPDATE t SET n = 3 WHERE id = KEY; ROLLBACK TO a",
    script "SET LOCAL lock_timeout = '1s'; UPDATE t SET n = 3 WHERE id = KEY",
    script "LOCK TABLE t IN SHARE MODE",
    script "TRUNCATE marks",
  },
  vary = function(scenario)
    scenario.isolation = chance(40) and pick { "repeatable read", "serializable" } or nil
    if chance(params.large and 15 or 40) then scenario.granularity = "statement" end
    if chance(50) then scenario.assume = { "simple plans" } end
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
  total = function(db, last)
    local total = 0
    for id, data in pairs(everything(db, "t")) do
      if tonumber(id) <= last then total = total + data.n end
    end
    return total
  end,
  value = function(db, key) return (db:get("t/" .. key) or { n = -1 }).n end,
  reads = {
    function(db, key) return (db:get("t/" .. key) or { n = -1 }).n end,
    function(db, key) return (db:get("t/" .. key) or { n = -1 }).n end,
    },
  writes = {
    write("set", function(seen) return { n = seen % 3 } end),
    write("update", function() return { n = riffle.increment(1) } end),
  },
  rare = {
    function(db, key) return #db:query("t", { where = { { "n", "<", key } } }) end,
    write("set", function() return { n = 1, at = riffle.server_timestamp } end),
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
        if event.params.id == "2" then db:set("t/3", { n = 2 }) end
      end,
    }
    scenario.reachable = { fires = function(db) return #db:emitted "changed" > 1 end }
  end,
}

-- One call, or a transaction of a few. Returns it with about how many steps it takes.
local function make_part(store, keys)
  local function draw(usual) return { pick(chance(35) and store.odd or usual), pick(keys) } end
  local kind = random(10)
  if kind <= 4 then
    local only = draw(kind <= 2 and store.reads or store.writes)
    return function(db, seen) return only[1](db, only[2], seen) end, 1
  end
  local calls = { draw(store.reads), draw(store.writes) }
  if params.large and chance(50) then table.insert(calls, random(2, 3), draw(store.writes)) end
  local options = { attempts = random(2) }
  if store == postgres and chance(10) then options.isolation = "repeatable read" end
  return function(db)
    return db:transaction(function(tx)
      local value = 0
      for _, call in ipairs(calls) do value = value + call[1](tx, call[2], math.abs(value) + 1) end
      return value
    end, options)
  end, #calls + (store == postgres and 2 or 1)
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
  local store = seed % 3 == 0 and firestore or postgres
  -- A program has only a few of the operations that make the search give a shortcut up.
  store.odd = { pick(store.rare), pick(chance(30) and ambient or store.rare) }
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
  if scenario.triggers and not scenario.faults then scenario.faults = {} end
  if scenario.triggers then scenario.faults.redeliveries = scenario.faults.redeliveries or 0 end
  local costly = scenario.faults or scenario.triggers
    or (store == postgres and not scenario.granularity)
  local count = chance(costly and 10 or 45) and 3 or 2
  local budget = count == 3 and (costly and 1 or random(2, 3)) or (costly and 3 or 5)
  if params.large then count, budget = random(3, scenario.triggers and 3 or 4), random(3, 5) end
  local apart = chance(40)
  local copies = chance(40) and random(2, count) or 1
  for i = copies, count do
    local own = (i - 1) % 3 + 1
    local keys = apart and { own, chance(50) and own or i % 3 + 1 } or { 1, 1, 2, 3 }
    local actor = make_actor(store, keys, budget)
    scenario.actors["a" .. i] = i == copies and i > 1 and riffle.times(i, actor) or actor
    if i >= (params.large and 3 or 2) and i < count then budget = math.min(budget, 2) end
  end
  local bound = random(3)
  scenario.invariants = { small = function(db) return store.total(db, 6) <= bound end }
  if chance(25) then
    local last, a, b = random(3), random(3), random(3)
    scenario.always = pick {
      { rising = function(db, previous)
        return store.total(db, last) >= store.total(previous, last)
      end },
      { ordered = function(db) return store.value(db, a, 0) <= store.value(db, b, 0) + 1 end },
    }
  end
  if not scenario.reachable and chance(15) then
    scenario.reachable = { even = function(db) return store.total(db, 6) % 2 == 0 end }
  end
  riffle.scenario(scenario)
end

for seed = params.first or 1, params.last or 20, params.step or 1 do declare(seed) end
