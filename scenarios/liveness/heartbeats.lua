-- A TV that reports in while it is being checked.
local riffle = require "riffle"
local fleet = require "fleet"

local JUST_HEARD = "SELECT id FROM tv_devices WHERE last_seen_at > now() - interval '1 second'"

---@param db Db
local function heartbeat(db)
  db:exec "UPDATE tv_devices SET last_seen_at = now() WHERE id = 'tv1'"
end

---@param db Db
---@return integer
local function outages(db)
  return db:query("SELECT count(*) AS n FROM tv_device_downtime")[1].n
end

-- The checker looks again for an outage once it holds the lock, but not at the last heartbeat.
riffle.scenario {
  name = "weak spot: a heartbeat between load and apply",
  store = "postgres",
  setup = fleet.setup { tv1 = fleet.SILENT },
  actors = {
    tv = heartbeat,
    checker = function(db)
      fleet.check(db)
      local heard = #db:query(JUST_HEARD) == 1
      fleet.check(db)
      return { heard_before_next_check = heard }
    end,
  },
  always = {
    ["no outage opens for a TV that has just reported"] = function(db, previous)
      return outages(db) == outages(previous)
        or #previous:query(JUST_HEARD) == 0
    end,
  },
  invariants = {
    ["the next check closes it"] = function(db, results)
      return not results.checker.heard_before_next_check or fleet.open_outages(db) == ""
    end,
  },
  expect = { violation = "no outage opens for a TV that has just reported" },
}

riffle.scenario {
  name = "liveness: 3 checkers and a heartbeat",
  store = "postgres",
  setup = fleet.setup { tv1 = fleet.SILENT },
  actors = { tv = heartbeat, checker = riffle.times(3, fleet.check) },
  always = { ["alerts match outages"] = fleet.alerts_match_outages },
  invariants = {
    ["the counts are the rows written"] = function(db, results)
      local open = fleet.open_outages(db) == "" and 0 or 1
      return fleet.total(results, "newlyDown") == outages(db)
        and fleet.total(results, "recovered") == outages(db) - open
    end,
  },
  reachable = {
    ["the heartbeat comes in time"] = fleet.totals("newlyDown", 0),
    ["an outage opens and closes"] = fleet.totals("recovered", 1),
  },
}
