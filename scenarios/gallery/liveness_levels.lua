-- Two checkers find the same TV silent. One outage must open, at each isolation level.
local riffle = require "riffle"

local OUTAGES = "SELECT id FROM outages WHERE tv = 1"
local LOCK = "SELECT id FROM tvs WHERE id = 1 FOR UPDATE"
local ALERT = "UPDATE tvs SET alert = true WHERE id = 1"

---@param name string
---@param steps {lock: boolean?, alert: boolean?}
---@param breaks_at string? the level at which this checker opens two outages
local function scenarios(name, steps, breaks_at)
  ---@param db riffle.Db
  local function check(db)
    db:transaction(function(tx)
      if steps.lock then tx:query(LOCK) end
      if #tx:query(OUTAGES) > 0 then return end
      tx:exec "INSERT INTO outages (tv) VALUES (1)"
      if steps.alert then tx:exec(ALERT) end
    end, { attempts = 2 })
  end

  for _, level in ipairs { "read committed", "repeatable read", "serializable" } do
    riffle.scenario {
      name = ("liveness %s: %s"):format(name, level),
      store = "postgres",
      isolation = level,
      setup = function(db)
        db:exec [[
          CREATE TABLE tvs (id int PRIMARY KEY, alert boolean NOT NULL);
          CREATE TABLE outages (id serial PRIMARY KEY, tv int NOT NULL REFERENCES tvs);
          INSERT INTO tvs VALUES (1, false)]]
      end,
      actors = { checker = riffle.times(2, check) },
      invariants = { ["one outage"] = function(db) return #db:query(OUTAGES) == 1 end },
      expect = level == breaks_at and { violation = "one outage" } or nil,
    }
  end
end

-- With no lock, both look before either inserts. The higher levels save it: the second UPDATE of
-- the TV fails with 40001, and the retry finds the outage.
scenarios("with no lock", { alert = true }, "read committed")

-- A higher level is not always safer. At repeatable read the loser waits for the lock, but goes on
-- reading its snapshot from before the wait, and a row that was only locked raises no 40001.
scenarios("with only a lock", { lock = true }, "repeatable read")

-- Lock the row and write it too, as reference/liveness does. That holds at every level.
scenarios("with a lock and a write", { lock = true, alert = true })
