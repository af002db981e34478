-- Each scenario fails with a message that tells its schedule from others. format_1.json has the
-- schedules that version 0.1.0 printed for them.
local riffle = require "riffle"

local function scenario(name, keys, state, wrong)
  keys.name = name
  keys.invariants = {
    holds = function(db, results)
      local found = tostring(state(db, results))
      return found ~= wrong, "it is " .. found
    end,
  }
  riffle.scenario(keys)
end

local function postgres(keys)
  keys.store = "postgres"
  keys.setup = function(db)
    db:exec "CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (2, 0), (1, 0)"
  end
  return keys
end

local function firestore(keys)
  keys.store = "firestore"
  keys.setup = function(db) db:set("c/n", { n = 0 }) end
  return keys
end

local function sum(db) return db:query("SELECT sum(n) AS n FROM t")[1].n end
local function count(db) return db:get("c/n").n end

local function bump_all(db)
  db:transaction(function(tx)
    for _, row in ipairs(tx:query "SELECT id, n, now() AS at FROM t") do
      tx:exec("UPDATE t SET n = $2 WHERE id = $1", row.id, row.n + 1)
    end
  end)
end
scenario("unsorted rows", postgres { actors = { a = riffle.times(2, bump_all) } }, sum, "2")

local function lock(first, second)
  return function(db)
    return (pcall(db.transaction, db, function(tx)
      tx:exec("UPDATE t SET n = n + $2 WHERE id = $1", first, first)
      tx:exec("UPDATE t SET n = n + $2 WHERE id = $1", second, first)
    end))
  end
end
scenario("a victim", postgres { actors = { a = lock(1, 2), ["b c"] = lock(2, 1) } }, sum, "4")
scenario("an abort", postgres { actors = { a = lock(1, 2) }, faults = { aborts = 1 } }, sum, "0")
scenario("a crash", postgres { actors = { a = lock(1, 2) }, faults = { crashes = 1 } }, sum, "0")

local function add_once(id)
  return function(db)
    db:exec("INSERT INTO t SELECT $1, 1 WHERE NOT EXISTS (SELECT FROM t WHERE n = 1)", id)
  end
end
scenario("inside statements",
  postgres { granularity = "row", actors = { a = add_once(3), b = add_once(4) } }, sum, "2")

local function claim(db)
  db:exec "UPDATE t SET n = n + 1 WHERE id IN (SELECT id FROM t LIMIT 1 FOR UPDATE SKIP LOCKED)"
end
scenario("a plan", postgres { isolation = "serializable", actors = { a = claim } }, sum, "1")

local function draw(db)
  db:set("c/n", { n = db:choose(3) * 100 + math.random(4) * 10 + math.random(5000) // 5001 })
end
scenario("choices", firestore { actors = { a = draw } }, count, "230")

local function bump(db)
  db:transaction(function(tx) tx:set("c/n", { n = count(tx) + 1 }) end)
end
scenario("a lost reply",
  firestore { actors = { a = bump, b = bump }, faults = { lost_replies = 1 } }, count, "3")
scenario("a redelivery", firestore {
  actors = { a = function(db) db:add("likes", {}) end },
  triggers = { ["likes/{id}"] = bump },
  faults = { redeliveries = 1 },
}, count, "2")
