-- Wave accept as it was written, on Google's SDKs. `make sdks` installs them.
local riffle = require "riffle"

---Two taps by Bo on Ada's wave.
---@param name string
---@param program string
---@param expect riffle.Expect?
local function double_tap(name, program, expect)
  riffle.scenario {
    name = name,
    store = "firestore",
    rules = "../../rules/lantern/before.rules",
    setup = function(db)
      for path, fields in pairs(riffle.read_json "pending_wave.json") do db:set(path, fields) end
    end,
    actors = { taps = riffle.times(2, riffle.command { "node", program }) },
    invariants = {
      ["one connection per wave"] = function(db) return #db:query "connections" == 1 end,
      ["each tap succeeds"] = function(_, results)
        return results.taps[1].status == 200 and results.taps[2].status == 200
      end,
    },
    expect = expect,
  }
end

double_tap("one transaction, on the Admin SDK", "admin_accept.mjs")
double_tap("create and then flip, on the web SDK", "browser_accept.mjs", {
  violation = "one connection per wave",
})
