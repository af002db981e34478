-- Liveness checkers on Drizzle, unmodified. One TV has fallen silent and one has come back.
local riffle = require "riffle"

---@param name string
---@param env table<string, string>
---@param expect riffle.Expect?
local function scenario(name, env, expect)
  local checker = riffle.command { "node", "checker.mjs", env = env }
  riffle.scenario {
    name = "checkers on Drizzle: " .. name,
    store = "postgres",
    setup = function(db) db:migrate "checker.sql" end,
    actors = { checker = riffle.times(riffle.params.n or 2, checker) },
    invariants = {
      ["one outage is open"] = function(db)
        return #db:query "SELECT id FROM outages WHERE ended_at IS NULL" == 1
      end,
      ["each change is reported once"] = function(_, results)
        local down, recovered = 0, 0
        for _, result in ipairs(results.checker) do
          down, recovered = down + result.newlyDown, recovered + result.recovered
        end
        return down == 1 and recovered == 1, down .. " down and " .. recovered .. " recovered"
      end,
    },
    expect = expect,
  }
end

scenario("bug", {}, { violation = "each change is reported once" })
scenario("fix", { FIXED = "1" })
