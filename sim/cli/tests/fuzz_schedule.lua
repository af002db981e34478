-- A scenario with every kind of move that a schedule can name.
local riffle = require "riffle"

local function bump(db)
  local path = "counters/" .. db:choose(2)
  pcall(db.transaction, db, function(tx)
    tx:set(path, { n = (tx:get(path) or { n = 0 }).n + 1 })
  end)
end

riffle.scenario {
  name = "fuzz",
  store = "firestore",
  actors = { a = riffle.times(2, bump), ["b c"] = function(db) db:advance(1) end },
  triggers = { ["counters/{id}"] = function(db, event) db:emit("changed", event.after.n) end },
  faults = { aborts = 1, lost_replies = 1, crashes = 1, redeliveries = 1 },
  always = { ["three at most"] = function(db) return #db:emitted "changed" <= 3 end },
}
