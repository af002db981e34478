-- A fault budget adds schedules. It must not excuse an outcome of a schedule that has no fault.
local riffle = require "riffle"
local function bump(lock)
  return function(db)
    db:transaction(function(tx)
      local n = tx:query("SELECT n FROM hits WHERE id = 1" .. lock)[1].n
      tx:exec("UPDATE hits SET n = $1 WHERE id = 1", n + 1)
    end)
  end
end
local function scenario(name, actor, faults)
  riffle.scenario {
    name = name, store = "postgres", faults = faults, serial = true,
    setup = function(db)
      db:exec "CREATE TABLE hits (id int PRIMARY KEY, n int); INSERT INTO hits VALUES (1, 0)" end,
    actors = { a = actor, b = actor },
    observe = function(db) return db:query("SELECT n FROM hits")[1].n end,
  }
end
scenario("bug: not serial: a lost update", bump "", {})
scenario("bug: not serial: a lost update, with a crash allowed", bump "", { crashes = 1 })
scenario("ok: a locked update, with a crash allowed", bump " FOR UPDATE", { crashes = 1 })
