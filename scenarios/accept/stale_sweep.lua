-- A weak spot, now closed. A sweep reads a pending wave, and its write lands after the accept.
-- The device's clock is wrong and no time has to pass, so this also replays on a real emulator.
local riffle = require "riffle"
local browser = require "browser"
local world = require "world"

local actors = { bob = world.accept_status, sweep = browser.sweep(100 * 365 * world.DAY) }
local invariants = {
  ["a connected wave stays accepted"] = function(db)
    local status = world.status(db)
    return #world.connections(db) == 0 or status == "accepted",
      ("the wave is %s while its connection lives"):format(status)
  end,
}

riffle.scenario {
  name = "weak spot: a stale sweep under after.rules",
  store = "firestore",
  rules = world.AFTER,
  setup = world.setup(),
  actors = actors,
  invariants = invariants,
  expect = { violation = "a connected wave stays accepted" },
}

riffle.scenario {
  name = "rules: hardened.rules stops a stale sweep",
  store = "firestore",
  rules = world.HARDENED,
  setup = world.setup(),
  actors = actors,
  invariants = invariants,
  reachable = {
    ["the sweep is denied"] = function(_, results) return results.sweep == "PERMISSION_DENIED" end,
  },
}
