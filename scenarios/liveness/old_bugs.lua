-- The checker as it once was. These bugs must stay findable.
local riffle = require "riffle"
local fleet = require "fleet"

local SILENT_TVS = [[
  SELECT id FROM tv_devices d
  WHERE last_seen_at < now() - interval '180 seconds' AND NOT EXISTS (
    SELECT 1 FROM tv_device_downtime t WHERE t.device_id = d.id AND t.recovered_at IS NULL)
  ORDER BY id]]
local FIND_OUTAGE =
  "SELECT id FROM tv_device_downtime WHERE device_id = $1 AND recovered_at IS NULL"

---@param bug {no_lock: boolean?, counts_intent: boolean?}
---@return fun(db: Db): table
local function old_checker(bug)
  return function(db)
    return db:transaction(function(tx)
      local newly_down, inserted = tx:query(SILENT_TVS), 0
      for _, tv in ipairs(newly_down) do
        if not bug.no_lock then
          tx:query("SELECT id FROM tv_devices WHERE id = $1 FOR UPDATE", tv.id)
        end
        if #tx:query(FIND_OUTAGE, tv.id) == 0 then
          inserted = inserted + tx:exec(
            "INSERT INTO tv_device_downtime (device_id, started_at) VALUES ($1, now())", tv.id)
        end
        tx:exec("UPDATE tv_devices SET alert_state = 'down' WHERE id = $1", tv.id)
      end
      return { newlyDown = bug.counts_intent and #newly_down or inserted }
    end)
  end
end

local invariants = {
  ["newlyDown totals 1"] = fleet.totals("newlyDown", 1),
  ["one unresolved row"] = fleet.open_outages_are "tv1",
}

-- The lock keeps the rows at one, but both checkers report the TV that they classified.
riffle.scenario {
  name = "old liveness: the summary counts intent",
  store = "postgres",
  setup = fleet.setup { tv1 = fleet.SILENT },
  actors = { checker = riffle.times(2, old_checker { counts_intent = true }) },
  invariants = invariants,
  expect = { violation = "newlyDown totals 1", message = "newlyDown totals 2" },
}

riffle.scenario {
  name = "old liveness: no lock",
  store = "postgres",
  setup = fleet.setup { tv1 = fleet.SILENT },
  actors = { checker = riffle.times(2, old_checker { no_lock = true }) },
  invariants = invariants,
  expect = { violation = { "newlyDown totals 1", "one unresolved row" } },
}
