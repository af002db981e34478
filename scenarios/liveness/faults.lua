-- Checkers whose commits abort, whose replies are lost, or which die.
local riffle = require "riffle"
local fleet = require "fleet"

local setup = fleet.setup { tv1 = fleet.SILENT, tv2 = fleet.BACK }
local always = { ["alerts match outages"] = fleet.alerts_match_outages }

riffle.scenario {
  name = "liveness: a retried check counts once",
  store = "postgres",
  faults = { aborts = 2 },
  setup = setup,
  actors = { checker = riffle.times(2, fleet.look_and_check) },
  always = always,
  invariants = {
    ["newlyDown totals 1"] = fleet.totals("newlyDown", 1),
    ["recovered totals 1"] = fleet.totals("recovered", 1),
  },
  reachable = { ["the checkers overlap"] = fleet.checkers_overlap },
}

-- A summary can be lost with its checker, so the totals may fall short. They never run over.
riffle.scenario {
  name = "liveness: crashes and lost replies",
  store = "postgres",
  faults = { crashes = 1, lost_replies = 1 },
  setup = setup,
  actors = {
    checker = riffle.times(2, function(db)
      local done, summary = pcall(fleet.check, db)
      if not done and summary.code ~= "08006" then error(summary) end
      return done and summary or {}
    end),
  },
  always = always,
  invariants = {
    ["the work is done"] = fleet.open_outages_are "tv1",
    ["nothing is counted twice"] = function(_, results)
      return fleet.total(results, "newlyDown") <= 1 and fleet.total(results, "recovered") <= 1
    end,
  },
  reachable = {
    ["a checker crashes"] = function(_, results) return #results.checker == 1 end,
    ["the winner's summary is lost"] = fleet.totals("newlyDown", 0),
  },
}
