-- Workers claim jobs from a queue, of which only one may run at a time.
local riffle = require "riffle"

local RUNNING = "SELECT id FROM jobs WHERE state = 'running'"
local CLAIM = [[
  UPDATE jobs SET state = 'running' WHERE id = (
    SELECT id FROM jobs
    WHERE state = 'queued' AND (SELECT count(*) FROM jobs WHERE state = 'running') < 1
    ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED)
  RETURNING id]]

---@param name string
---@param claim fun(tx: riffle.Db): table
---@param expect riffle.Expect?
local function scenario(name, claim, expect)
  riffle.scenario {
    name = "SKIP LOCKED passes its limit: " .. name,
    store = "postgres",
    setup = function(db)
      db:exec [[
        CREATE TABLE jobs (id serial PRIMARY KEY, state text NOT NULL);
        INSERT INTO jobs (state) VALUES ('queued'), ('queued')]]
    end,
    actors = { worker = riffle.times(2, function(db) return db:transaction(claim) end) },
    always = { ["at most one job runs"] = function(db) return #db:query(RUNNING) <= 1 end },
    invariants = { ["a job starts"] = function(db) return #db:query(RUNNING) > 0 end },
    expect = expect,
  }
end

-- The second worker skips the first one's job, and does not count it, as it has not committed.
scenario("bug", function(tx) return tx:query(CLAIM) end, { violation = "at most one job runs" })

-- Claim one at a time. The lock needs a statement of its own, so that the count is taken after it.
scenario("fix", function(tx)
  tx:query "SELECT pg_advisory_xact_lock(1)"
  return tx:query(CLAIM)
end)
