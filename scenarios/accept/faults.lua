-- Commits that abort, replies that are lost, and processes that die.
local riffle = require "riffle"
local browser = require "browser"
local world = require "world"

---@param db Db
---@return string
local function connection_id(db)
  local body = world.accept(db).body
  return body.connection and body.connection.id or body.error.code
end

riffle.scenario {
  name = "accept: double tap under any mix of faults",
  store = "firestore",
  faults = { aborts = 1, lost_replies = 1, crashes = 1 },
  setup = world.setup(),
  actors = { tap = riffle.times(2, connection_id) },
  always = {
    ["one connection per wave"] = world.one_connection_per_wave,
    ["nothing is half done"] = world.nothing_half_done,
  },
  invariants = {
    ["an answer names the stored connection"] = function(db, results)
      for _, id in ipairs(results.tap) do
        if id ~= db:get("waves/w1").connectionId then return false end
      end
      return true
    end,
  },
  reachable = { ["a tap crashes"] = function(_, results) return #results.tap == 1 end },
}

riffle.scenario {
  name = "old accept: a crash leaves an orphan connection",
  store = "firestore",
  rules = world.BEFORE,
  faults = { crashes = 1 },
  setup = world.setup(),
  actors = { tab = browser.legacy_accept },
  invariants = {
    ["no orphan connection"] = function(db)
      return world.status(db) == "accepted" or #world.connections(db) == 0
    end,
  },
  expect = { violation = "no orphan connection" },
}

-- While both kinds of client are about, the server adopts what a browser has begun.
riffle.scenario {
  name = "accept: adopts the connection of an old accept",
  store = "firestore",
  rules = world.BEFORE,
  faults = { crashes = 1 },
  setup = world.setup(),
  actors = { tab = browser.legacy_accept, server = connection_id },
  invariants = { ["one connection per wave"] = world.one_connection_per_wave },
  reachable = {
    ["an orphan is adopted"] = function(db, results)
      return results.tab == nil and db:get("connections/" .. results.server).user1Name == nil
    end,
  },
}
