-- Checks that run at the same time, at each isolation level.
local riffle = require "riffle"
local fleet = require "fleet"

for _, level in ipairs(fleet.LEVELS) do
  for count = 2, 3 do
    riffle.scenario {
      name = ("liveness: %d checkers, one silent TV, %s"):format(count, level),
      store = "postgres",
      isolation = level,
      setup = fleet.setup { tv1 = fleet.SILENT },
      actors = { checker = riffle.times(count, fleet.look_and_check) },
      invariants = {
        ["newlyDown totals 1"] = fleet.totals("newlyDown", 1),
        ["one unresolved row"] = fleet.open_outages_are "tv1",
        ["alerts match outages"] = fleet.alerts_match_outages,
      },
      reachable = { ["the checkers overlap"] = fleet.checkers_overlap },
    }
  end

  riffle.scenario {
    name = "liveness: 2 checkers, one returning TV, " .. level,
    store = "postgres",
    isolation = level,
    setup = fleet.setup { tv1 = fleet.BACK },
    actors = { checker = riffle.times(2, fleet.look_and_check) },
    invariants = {
      ["recovered totals 1"] = fleet.totals("recovered", 1),
      ["alerts match outages"] = fleet.alerts_match_outages,
      ["the outage is closed with its length"] = function(db)
        local outage = db:query("SELECT recovered_at, duration_sec FROM tv_device_downtime")[1]
        return outage.recovered_at ~= nil and outage.duration_sec == fleet.BACK.down_for
      end,
    },
    reachable = { ["the checkers overlap"] = fleet.checkers_overlap },
  }
end
