-- Two guests ask an HTTP server for the last seat of a show.
local riffle = require "riffle"

---@param name string
---@param env table<string, string>
---@param expect riffle.Expect?
local function scenario(name, env, expect)
  local server = riffle.server { "node", "bookings.mjs", env = env }
  local path = "/shows/1/bookings"
  riffle.scenario {
    name = "the last seat over HTTP: " .. name,
    store = "postgres",
    setup = function(db) db:migrate "bookings.sql" end,
    actors = {
      ada = server:request { method = "POST", path = path, json = { guest = "ada" } },
      bo = server:request { method = "POST", path = path, json = { guest = "bo" } },
    },
    invariants = {
      ["one guest gets the seat"] = function(db, results)
        local booked = #db:query "SELECT id FROM bookings"
        return booked == 1 and results.ada.status ~= results.bo.status, booked .. " are booked"
      end,
    },
    reachable = { ["bo can get it"] = function(_, results) return results.bo.status == 201 end },
    expect = expect,
  }
end

scenario("bug", {}, { violation = "one guest gets the seat" })
scenario("fix", { FIXED = "1" })
