-- Two workers on Python and psycopg2 take jobs from one queue.
local riffle = require "riffle"

---@param name string
---@param env table<string, string>
---@param expect riffle.Expect?
local function scenario(name, env, expect)
  local worker = riffle.command { "/usr/bin/python3", "worker.py", env = env }
  riffle.scenario {
    name = "workers on psycopg2: " .. name,
    store = "postgres",
    setup = function(db) db:migrate "worker.sql" end,
    actors = { worker = riffle.times(2, worker) },
    invariants = {
      ["no job is taken twice"] = function(_, results)
        return results.worker[1] ~= results.worker[2]
      end,
    },
    expect = expect,
  }
end

scenario("bug", {}, { violation = "no job is taken twice" })
scenario("fix", { FIXED = "1" })
