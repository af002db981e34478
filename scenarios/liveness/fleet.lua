-- What the liveness scenarios share: TVs in known states, and questions about them.
local riffle = require "riffle"
local liveness = require "liveness"

---@class Tv
---@field silent integer? seconds since it was last seen; nil if it never was
---@field down_for integer? the age in seconds of its unresolved outage
---@field tenant string? "acme" unless given

local SCHEMA = riffle.read_file "../../reference/liveness/schema.sql"

local fleet = {
  LEVELS = { "read committed", "repeatable read", "serializable" },
  SILENT = { silent = 181 },
  BACK = { silent = 0, down_for = 600 },
}

---@param tvs table<string, Tv> by id
---@return fun(db: Db)
function fleet.setup(tvs)
  return function(db)
    db:exec(SCHEMA)
    for id, tv in pairs(tvs) do
      db:exec([[INSERT INTO tv_devices (id, tenant_id, last_seen_at, alert_state)
                VALUES ($1, $2, $3, $4)]],
        id, tv.tenant or "acme", tv.silent and db:now() - tv.silent, tv.down_for and "down" or "ok")
      if tv.down_for then
        db:exec("INSERT INTO tv_device_downtime (device_id, started_at) VALUES ($1, $2)",
          id, db:now() - tv.down_for)
      end
    end
  end
end

---@param db Db
---@param sql string
---@return string
local function ids(db, sql)
  local list = {}
  for i, row in ipairs(db:query(sql)) do list[i] = row.id end
  return table.concat(list, " ")
end

---The device of each unresolved downtime row, as in "tv1 tv2".
---@param db Db
---@return string
function fleet.open_outages(db)
  return ids(db, [[SELECT device_id AS id FROM tv_device_downtime
                   WHERE recovered_at IS NULL ORDER BY device_id]])
end

---Runs the reference for the tenant "acme".
---@param db Db
---@return {scanned: integer, newlyDown: integer, recovered: integer}
function fleet.check(db)
  return liveness.check(db, "acme")
end

---The same, with the open outages that it `saw` just before, which tell whether checks overlapped.
---@param db Db
---@return table
function fleet.look_and_check(db)
  local saw = fleet.open_outages(db)
  local summary = fleet.check(db)
  summary.saw = saw
  return summary
end

---@param _ Db
---@param results table
---@return boolean
function fleet.checkers_overlap(_, results)
  for _, summary in ipairs(results.checker) do
    if summary.saw ~= results.checker[1].saw then return false end
  end
  return true
end

---@param results table
---@param counter string
---@return integer
function fleet.total(results, counter)
  local total = 0
  for _, summary in ipairs(results.checker) do total = total + (summary[counter] or 0) end
  return total
end

---An invariant: the checkers' summaries add up to `expected`.
---@param counter string
---@param expected integer
---@return fun(db: Db, results: table): boolean, string
function fleet.totals(counter, expected)
  return function(_, results)
    local total = fleet.total(results, counter)
    return total == expected, ("%s totals %d"):format(counter, total)
  end
end

---An invariant: exactly these devices have an unresolved row, one each.
---@param expected string
---@return fun(db: Db): boolean, string
function fleet.open_outages_are(expected)
  return function(db)
    local open = fleet.open_outages(db)
    return open == expected, "the unresolved rows are for: " .. open
  end
end

---Each device that is down has one unresolved row, and no other device has any.
---@param db Db
---@return boolean
function fleet.alerts_match_outages(db)
  local down = ids(db, "SELECT id FROM tv_devices WHERE alert_state = 'down' ORDER BY id")
  return down == fleet.open_outages(db)
end

return fleet
