-- Each worker means to claim one job.
local riffle = require "riffle"

local NEXT = "SELECT id FROM jobs WHERE NOT claimed ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED"

---@param name string
---@param sql string
---@param expect riffle.Expect?
local function scenario(name, sql, expect)
  riffle.scenario {
    name = "LIMIT under IN: " .. name,
    store = "postgres",
    setup = function(db)
      db:exec "CREATE TABLE jobs (id int PRIMARY KEY, claimed boolean NOT NULL DEFAULT false)"
      db:exec "INSERT INTO jobs VALUES (1), (2), (3)"
    end,
    actors = { worker = riffle.times(2, function(db) return db:exec(sql) end) },
    invariants = {
      ["one each"] = function(_, results)
        return results.worker[1] == 1 and results.worker[2] == 1
      end,
    },
    expect = expect,
  }
end

-- If the planner takes the table for small, it runs the subquery again for each row. Each run
-- passes over the job that the statement has just claimed, and finds the next.
scenario("bug", "UPDATE jobs SET claimed = true WHERE id IN (" .. NEXT .. ")",
  { violation = "one each" })

-- A WITH that locks rows runs once.
scenario("fix", "WITH next AS (" .. NEXT .. ") "
  .. "UPDATE jobs SET claimed = true FROM next WHERE jobs.id = next.id")
