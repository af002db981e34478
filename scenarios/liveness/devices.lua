-- Several devices, several tenants, and the threshold.
local riffle = require "riffle"
local liveness = require "liveness"
local fleet = require "fleet"

riffle.scenario {
  name = "liveness: 2 checkers, a TV in every state",
  store = "postgres",
  setup = fleet.setup {
    tv1 = fleet.SILENT,
    tv2 = fleet.BACK,
    tv3 = fleet.SILENT,
    tv4 = { silent = 180 }, -- on the threshold, so not down yet
    tv5 = {}, -- never seen
    tv6 = { silent = 900, down_for = 900 },
  },
  actors = { checker = riffle.times(2, fleet.look_and_check) },
  always = { ["alerts match outages"] = fleet.alerts_match_outages },
  invariants = {
    ["each scans all 6"] = fleet.totals("scanned", 12),
    ["newlyDown totals 2"] = fleet.totals("newlyDown", 2),
    ["recovered totals 1"] = fleet.totals("recovered", 1),
    ["one unresolved row for each silent TV"] = fleet.open_outages_are "tv1 tv3 tv6",
  },
  reachable = { ["the checkers overlap"] = fleet.checkers_overlap },
}

-- Globex allows its TVs ten minutes of silence. Nobody checks Initech.
riffle.scenario {
  name = "liveness: tenants are kept apart",
  store = "postgres",
  setup = fleet.setup {
    tv1 = fleet.SILENT,
    tv2 = { tenant = "globex", silent = 601 },
    tv3 = { tenant = "globex", silent = 600 },
    tv4 = { tenant = "initech", silent = 900 },
  },
  actors = {
    acme = fleet.check,
    globex = function(db) return liveness.check(db, "globex", 600) end,
  },
  invariants = {
    ["each counts only its own"] = function(_, results)
      local acme, globex = results.acme, results.globex
      return acme.scanned == 1 and acme.newlyDown == 1
        and globex.scanned == 2 and globex.newlyDown == 1
    end,
    ["each marks only its own"] = fleet.open_outages_are "tv1 tv2",
  },
}
