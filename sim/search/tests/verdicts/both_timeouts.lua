-- The shorter of two timeouts ends a wait.
local riffle = require "riffle"

riffle.scenario {
  name = "bug: every timeout is handled: the statement's limit is shorter than the lock's",
  store = "postgres",
  setup = function(db)
    db:exec [[
      CREATE TABLE kilns (id int PRIMARY KEY, heat int);
      INSERT INTO kilns VALUES (1, 0)]] end,
  actors = {
    holder = function(db) db:transaction(function(tx) tx:exec "UPDATE kilns SET heat = 1" end) end,
    waiter = function(db)
      db:exec "SET lock_timeout = '10s'; SET statement_timeout = '1s'"
      local ok, failure = pcall(db.exec, db, "UPDATE kilns SET heat = 2")
      return ok or failure.code == "55P03"
    end,
  },
  invariants = { ["every timeout is handled"] = function(_, results) return results.waiter end },
}
